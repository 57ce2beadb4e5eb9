#!/usr/bin/env bats
# However a boot goes wrong, it says where; and a log is enough to study the machine that wrote it.
# shellcheck disable=SC2154 # bats sets stderr
load common
load machines

@test "a fault before the console opens is reported, with its symbol" {
	boot 3 --firmware direct --kernel "$BUILD/mutants/tables-fault.elf"
	has_line "$(cat run.log)" 'panic text="#UD on CPU 0 at firmware_init'
}

@test "a log that stops in start-up names the step, and smp=off leaves the other CPUs alone" {
	boot 0 --firmware direct tests=nmi.late
	sed '/ step text="the other CPUs/q' run.log >cut.log
	expect 3 pmuscope report cut.log
	contains "$output$stderr" 'while starting the other CPUs (smp=off leaves them out)'
	boot 0 --firmware direct --cpus 4 smp=off tests=nmi.late
	holds '.machine | .cpus_listed == 4 and .cpus_online == 1'
	lacks "$output" 'did not start'
}

@test "a machine check gives its banks" {
	qemu_start 'tests=soak.timer duration=100s end=halt' -smp 2
	soon_logged ' start name='
	monitor 'mce 1 3 0xbe00000000800400 5 0x12345000 0x86'
	soon_logged ' panic '
	qemu_finish
	expect 3 pmuscope report run.log
	contains "$output$stderr" 'CPU 1 bank 3: STATUS 0xbe00000000800400 ADDR 0x12345000 MISC 0x86'
}

@test "the twin of a simulated machine has its CPUs, its PMUs and its verdicts" {
	need_simulator
	tests='tests=pmc.counters,pmc.width,hybrid.*,lbr.chain,lbr.depth,ibs.op.rip,uncore.scope'
	same='[(.machine | .cpu, .cpus_online, .cores, .l3_domains, .packages, .core_types), .tables.pmus,
		.tables.branch_records, [.tests[] | [.name, .verdict, .reason]]]'
	for profile in zen4-2s arrowlake skylake-guest; do
		boot 0 --sim "$profile" "$tests"
		original=$(value -c "$same")
		mv run.log machine.log
		boot 0 --sim machine.log "$tests"
		equal "$(value -c "$same")" "$original" "the twin of $profile"
	done
	expect 0 pmuscope identify machine.log
	contains "$output" skylake-guest
	sed '0,/ cpuid cpu=1 /{/ cpuid cpu=1 /d}' machine.log >cut.log
	expect 2 pmuscope run --sim cut.log
	contains "$stderr" 'not whole'
	expect 2 pmuscope run --sim "$ROOT/tests/system/fixtures/release-1/ibs.log"
	contains "$stderr" 'no CPUID in it'
}

@test "a twin has the LBR format that its machine's MSR gave, whatever its model has" {
	need_simulator
	{
		pmuscope-sim --dump skylake
		echo '0xffffffff 0x345: eax=0x00003000 ebx=0x00000000 ecx=0x00000000 edx=0x00000000'
	} | awk '/^CPU 1:/ { skip = 1 } /^0xffffffff/ { skip = 0 } !skip' >odd.cpuid
	boot 0 --sim odd.cpuid tests=lbr.depth
	mv run.log machine.log
	boot 0 --sim machine.log tests=lbr.depth
	verdict lbr.depth skip
	contains "$output" 'IA32_PERF_CAPABILITIES gives no LBR format'
}
