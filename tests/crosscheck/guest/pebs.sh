# shellcheck shell=sh

PMU=cpu
[ -e /sys/devices/cpu ] || PMU=cpu_core

# On a hybrid part the cases that follow this one stay on a big core.
first_cpu() {
	taskset -pc 0 1
}

pebs_cycles() {
	sample ip -e $PMU/cpu-cycles/upp -c 20000 known spin 1000000
}

# Bit 14 of a sample's flags says that its address is exact.
pebs_exact() {
	perf script -D | grep -o 'SAMPLE(IP, 0x[0-9a-f]*)'
}

# The load leaves the number of rounds, 0xf4240, in RAX.
pebs_loads() {
	sample addr,ip,iregs -d --intr-regs=ax -e $PMU/event=0xd0,umask=0x81/upp -c 10000 known hit 1000000
}

pebs_memory() {
	perf mem -t load record --ldlat 30 -U -q -B -N --no-bpf-event --synth=no -c 1000 known miss 100000 &&
		perf script -F addr,data_src,weight,ip
}

pebs_branches() {
	sample brstack -b -e $PMU/cpu-cycles/upp -c 100003 branchy chain 1000000
}

# The record itself holds the second counter.
pebs_snapshots() {
	sample event,period -e "{$PMU/instructions/upp,$PMU/branch-instructions/u}:S" -c 100000 known spin 1000000
}

pebs_memory_on_atom() {
	on cpu_atom sample addr,data_src,weight,ip -d -W -e cpu_atom/mem-loads,ldlat=30/upp -c 1000 known miss 100000
}

topdown() {
	events=$PMU/slots/u
	for name in retiring bad-spec fe-bound be-bound mem-bound; do
		events=$events,$PMU/topdown-$name/u
	done
	perf stat -x, -e "{$events}" known miss 250000
}
