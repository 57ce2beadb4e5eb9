#!/usr/bin/env bats
# The simulator as a user meets it: strict, repeatable, and clear about a bad request.
# shellcheck disable=SC2016,SC2154 # an assembler has its own dollars, and bats sets stderr
load common

SAMPLING=(--cpus 1 tests=pmc.events events=ibs_op// workload=spin samples=20)

# refuses CAUSE FLAG...
refuses() {
	expect 2 pmuscope run --timeout 600 "${@:2}"
	contains "$stderr" "$1"
	equal "$output" ""
}

@test "a reserved bit raises #GP, which fails the test and names the MSR" {
	boot 1 --sim zen2 --kernel "$BUILD/mutants/ibs-reserved-bit.elf" "${SAMPLING[@]}" period=5008
	holds '.tests[0].reason | test("WRMSR.*0xc0011033")'
}

@test "profiles and faults take any letter case" {
	boot 1 --sim Zen4 --fault IBS-OP-RIP tests=ibs.op.rip
	verdict ibs.op.rip fail
}

@test "a violation fails a run whose tests pass, and stays in the saved log" {
	boot 1 --sim zen4 --kernel "$BUILD/mutants/ibs-short-period.elf" "${SAMPLING[@]}" period=128
	verdict pmc.events pass
	holds '.violations[0] | .rule == "ibs-op-count" and (.text | contains("0x80"))'
	expect 1 pmuscope report run.log
	contains "$output$stderr" "below the minimum"
}

@test "a noisy run on several CPUs repeats from its seed, and differs with another" {
	local seed
	for seed in 7 07 8; do
		boot 0 --sim zen4 --noisy --seed "$seed" tests=nmi.cross,ibs.op.skid targets=hlt samples=20
		mv run.log "$seed.log"
		value .measurements >"$seed.json"
	done
	same_file 07.log 7.log
	differ 7.json 8.json
	holds '.machine.platform == "simulator" and .machine.cpus_online == 2'
}

@test "a dump with CRLF, timestamps and a prompt runs as its profile does" {
	boot 0 --sim zen5 "${SAMPLING[@]}" period=5008
	value .tables >profile.json
	{ echo '$ cpuid -r' && pmuscope-sim --dump zen5; } | sed 's/^/12:00:01 /; s/$/\r/' >"my cpu,1.txt"
	boot 0 --sim "my cpu,1.txt" "${SAMPLING[@]}" period=5008
	value .tables | diff - profile.json
	has_line "$(<profile.json)" workload_spin
}

@test "the default memory has room for a 1G page" {
	boot 1 --fault ibs-op-page-size --cpus 1 tests=ibs.op.page-size
	holds 'any(.tests[0].notes[]; .text | contains("from a 1G page"))'
}

@test "each PMU interrupts in x2APIC mode, whether it is asked for or firmware has locked it on" {
	local tests=tests=nmi.cross,pmi.period,ibs.op.rip,lbr.chain
	boot 0 --sim zen4 apic=x2apic "$tests" samples=10
	holds '.machine.apic == "x2apic" and .machine.cpus_online == 2 and all(.tests[]; .verdict == "pass")'
	boot 0 --sim sapphirerapids --lock-x2apic --firmware bios apic=xapic "$tests,-ibs.*" samples=10
	holds '.machine.apic == "x2apic" and .machine.cpus_online == 2 and all(.tests[]; .verdict == "pass")'
	refuses "k10 has no x2APIC" --sim k10 --lock-x2apic
}

@test "a guest pays for each MSR access, and a dump's hypervisor bit makes one" {
	boot 0 --sim zen4 --guest --cpus 1 tests=msr.cost,pmi.period samples=10
	verdict pmi.period pass
	holds '[.measurements[] | select(.case | test("rdmsr")).min] | length > 0 and min >= 1500'
	pmuscope-sim --dump zen1 | sed -E '/^ *0x00000001 /s/ecx=0x./ecx=0xb/' >guest.cpuid
	boot 0 --sim guest.cpuid --cpus 1 tests=ibs.op.rip
	holds '.tests[0].reason | contains("the hypervisor does not offer it")'
}

@test "a transaction aborts at once where RTM is listed, and is an invalid opcode elsewhere" {
	local aborts='xbegin 1f; ud2; 1: xtest; jz 2f; ud2; 2: xabort $1'
	boot 0 --sim skylake --cpus 1 --asm "$aborts" samples=10
	verdict code.asm pass
	boot 1 --sim haswell --cpus 1 --asm "$aborts" samples=10
	verdict code.asm fail
}

@test "a bad machine, fault or number is refused with its cause" {
	pmuscope-sim --dump zen4 >good
	head -c 700 good >short
	echo "model name : AMD EPYC" >cpuinfo
	refuses "neither a profile" --sim zen9
	refuses "short: line" --sim short
	refuses "cpuid -r" --sim cpuinfo
	refuses "directory" --sim .
	refuses "larger than the limit of 64" --sim /dev/zero
	refuses "unknown fault 'ibs-op'" --fault ibs-op
	refuses "does not apply to skylake" --sim skylake --fault ibs-op-rip
	refuses "has only 8" --sim good --cpus 9
	refuses "--seed" --sim good --seed x
	refuses "--delay" --sim good --delay 1000001
}

@test "without the patched QEMU, the error says how to build it" {
	XDG_CACHE_HOME=$PWD refuses "--build" --sim zen4
}

@test "a QEMU tarball is used only with its checksum" {
	export XDG_CACHE_HOME=$PWD/cache PMUSCOPE_QEMU_TARBALL=qemu.tar
	mkdir qemu
	echo 7.2.22 >qemu/VERSION
	tar -cf qemu.tar qemu
	expect 2 pmuscope-sim --build
	contains "$stderr" "set PMUSCOPE_QEMU_SHA256"
	PMUSCOPE_QEMU_SHA256=$(printf '%064d' 0) expect 2 pmuscope-sim --build
	contains "$stderr" "does not have the checksum"

	PMUSCOPE_QEMU_SHA256=$(sha256sum qemu.tar | cut -c -64)
	export PMUSCOPE_QEMU_SHA256
	for PMUSCOPE_QEMU_TARBALL in qemu.tar "file://$PWD/qemu.tar"; do
		expect 2 pmuscope-sim --build
		contains "$stderr" "is QEMU 7.2.22"
	done
}
