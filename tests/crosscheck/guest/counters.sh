# shellcheck shell=sh

count() {
	perf stat -x, -e cycles:u,instructions:u,branches:u known spin 1000000
}

count_misses() {
	perf stat -x, -e L1-dcache-load-misses:u known miss 100000
}

sample_cycles() {
	sample ip -e cycles:u -c 100000 known spin 10000000
}

sample_branches() {
	sample ip -e branches:u -c 10000 known spin 1000000
}

hybrid_cpus() {
	grep . /sys/devices/cpu_*/cpus
}

# on PMU COMMAND...: runs it on that PMU's first CPU.
on() {
	cpus=$(cat "/sys/devices/$1/cpus")
	shift
	taskset -pc "${cpus%%[-,]*}" "$(exec sh -c 'echo $PPID')" >/dev/null && "$@"
}

count_both() {
	perf stat -x, -e cpu_core/instructions/u,cpu_atom/instructions/u known spin 1000000
}

count_on_core() { on cpu_core count_both; }
count_on_atom() { on cpu_atom count_both; }
sample_on_core() { on cpu_core sample ip -e cpu_core/cpu-cycles/u -c 100000 known spin 10000000; }
sample_on_atom() { on cpu_atom sample ip -e cpu_atom/cpu-cycles/u -c 100000 known spin 10000000; }

count_on_lowpower() {
	on cpu_lowpower perf stat -x, -e cpu_lowpower/instructions/u,cpu_atom/instructions/u known spin 1000000
}
