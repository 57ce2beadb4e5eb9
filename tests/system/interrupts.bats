#!/usr/bin/env bats
# The interrupt measurements, the NMI checks, and the runner's recovery from a test that goes wrong.
# shellcheck disable=SC2016 # jq has its own variables
load common
load machines

# mutant STATUS NAME ARGUMENT...: boots the kernel with tests/mutations/NAME.patch applied.
mutant() {
	boot "$1" --firmware direct --kernel "$BUILD/mutants/$2.elf" "${@:3}"
}

@test "each measurement gives ordered quantiles, a histogram of every sample, and its end points" {
	boot 0 --firmware direct samples=100 'tests=nmi.*,irq.*,smi.*'
	holds '[.measurements[].name] | unique == ["irq.exception", "irq.ipi", "irq.timer", "nmi.cross",
		"nmi.cross.one-way", "nmi.latched", "nmi.self", "nmi.self.return", "smi.gaps"]'
	holds 'all(.measurements[]; .count == 100 and .unit == "tsc" and .max > 0 and .timer_cost > 0 and
		([.min, .p50, .p99, .p999, .max] | . == sort) and .from != null and .to != null and
		(.histogram.count | add) == 100)'
	holds '[.measurements[] | select(.name == "nmi.cross").target] == ["spin", "hlt", "mwait"]'
	holds 'all(.measurements[] | select(.name == "nmi.cross.one-way" or .name == "irq.timer"); .error_bound > 0)'
	holds '.summary | .nmis == .nmis_sample + .nmis_late + .nmis_unknown and .nmis_unknown == .nmis_planted'
}

# With -icount, stock QEMU 10 aborts at an access to an x2APIC register, so these boots ask for xAPIC.
@test "where the TSC counts instructions, latencies are short, constant and in proportion" {
	for shift in 0 3; do
		boot 0 --firmware direct samples=50 tests=nmi.self,irq.exception apic=xapic -- -icount "shift=$shift,sleep=off"
		holds 'all(.measurements[]; .min == .max)'
		ticks[shift]=$(value '.measurements[] | select(.name == "nmi.self").p50')
	done
	number "$((ticks[0]))" '>' 0
	number "$((ticks[0]))" '<' 40
	number "$((ticks[3]))" '==' "$((8 * ticks[0]))"
}

@test "pairs=all measures every ordered pair of the listed CPUs" {
	boot 0 --firmware direct --cpus 4 samples=5 tests=nmi.cross pairs=all targets=hlt cpus=0,2-3
	holds '[.measurements[] | select(.name == "nmi.cross") | [.cpu, .peer]] ==
		[[0, 2], [0, 3], [2, 0], [2, 3], [3, 0], [3, 2]]'
}

@test "an NMI from outside is counted as unknown, and the run goes on" {
	qemu_start 'tests=smi.gaps pace=1500' -bios qboot.rom
	soon_logged 'machine platform'
	monitor nmi
	qemu_wait
	expect 0 pmuscope report run.log --format json
	holds '.summary | .nmis == 1 and .nmis_unknown == 1 and .nmis_planted == 0 and .passed == 1'
}

@test "SMIs show in smi.gaps, and other measurements set their samples aside" {
	boot 0 --sim skylake tests=smi.gaps samples=500
	holds '.measurements[0] | .smi == 0 and .max < 100'
	boot 0 --sim skylake --noisy tests=smi.gaps,nmi.latched samples=2000
	holds '.measurements[] | select(.name == "smi.gaps") | .smi > 0 and .max > 1000'
	holds '.measurements[] | select(.name == "nmi.latched") | .smi > 0 and .count == 2000 and .max < 1000'
}

@test "each NMI check fails on a kernel that breaks its rule" {
	mutant 1 nmi-unblocked tests=nmi.blocked,nmi.latch
	verdict nmi.blocked fail
	verdict nmi.latch fail
	mutant 1 nmi-spoils-register tests=nmi.registers
	verdict nmi.registers fail
	contains "$output" 'R11 changed'
	mutant 1 nmi-always-late tests=nmi.unknown,nmi.late
	verdict nmi.unknown fail
	verdict nmi.late fail
	mutant 1 nmi-polls-one-source tests=nmi.sources
	verdict nmi.sources fail
	mutant 1 nmi-doubled tests=nmi.none-lost apic=xapic -- -icount shift=10,sleep=off
	contains "$output" 'the number of NMIs that reach CPU 0 is 201, expected 200'
	mutant 1 nmi-lost tests=nmi.none-lost,nmi.self samples=200 apic=xapic -- -icount shift=10,sleep=off
	verdict nmi.none-lost fail
	contains "$output" "the guest may have stalled, and the check runs again"
	holds '.measurements[0].lost > 0'
}

@test "unknown NMIs that leave the interrupted code no time fail the test, and the run goes on" {
	mutant 1 nmi-storm --sim zen4 --cpus 1 tests=irq.ipi,smi.gaps samples=20
	holds '.tests | map(.verdict) == ["fail", "pass"]'
	contains "$output" "unknown NMIs came without end"
	# As many, as close together, are no storm while the code gets on.
	mutant 0 nmi-flurry --sim zen4 --cpus 1 tests=irq.ipi samples=20 apic=xapic
	holds '.summary | .passed == 1 and .nmis_unknown > 10000'
}

@test "a test that faults or never ends costs one test, and the report names the place" {
	mutant 1 test-faults --sim zen4 'tests=irq.*'
	holds '.tests | map(.verdict) == ["pass", "fail", "pass"]'
	holds '.tests[1].reason | test("^#GP on CPU 0 at irq_ipi\\+0x.*WRMSR 0xc0011033")'
	# A microsecond an instruction, so that the watchdog's time passes quickly.
	mutant 1 test-spins 'tests=irq.*' samples=20 cpus=1 apic=xapic -- -icount shift=10,sleep=off
	holds '.tests | map(.verdict) == ["pass", "fail", "pass"]'
	holds '.tests[1].reason | contains("time-out on CPU 1 at irq_ipi")'
}

# pester: has the monitor send NMIs, a few milliseconds apart, until the run ends.
pester() {
	soon_logged ' plan '
	trap '' PIPE
	while monitor nmi 2>/dev/null; do sleep 0.002; done
	qemu_wait
}

@test "trials that an NMI from outside falls in are set apart, and no latency is below zero" {
	qemu_start 'tests=nmi.self,nmi.latched samples=40000' -bios qboot.rom
	pester
	expect 0 pmuscope report run.log --format json
	holds '.measurements | length == 3 and all(.count == 40000 and .max < 1e12) and any(.foreign > 0)'
	contains "$output" "met an NMI from elsewhere"
}

@test "NMIs from outside fail no check: it runs again, or is skipped and says why" {
	boot 0 --sim zen4 --cpus 1 --disturb nmi:1:700 'tests=nmi.*,pmi.period,pmi.status,pmi.race' samples=10
	verdict pmi.period skip
	contains "$output" "NMIs from outside spoiled every attempt"
	verdict pmi.status pass
	boot 0 --sim zen4 --cpus 1 --disturb nmi:1:4100 'tests=pmi.*,-pmi.race*' samples=10
	holds 'any(.tests[]; .verdict == "pass" and any(.notes[]; .text | contains("the check runs again")))'
}

@test "a measurement gives its CPU's clock, and says what blurs it" {
	boot 0 --sim skylake tests=nmi.cross,smi.gaps samples=200
	holds '.machine | .c1e == true and .acpi_mode == false'
	holds '.machine.aperf_mperf as $ratio | all(.measurements[];
		[.aperf_mperf, .peer_aperf_mperf // $ratio] | all(. / $ratio | . > 0.95 and . < 1.05))'
	holds '[.measurements[] | select(.name == "nmi.cross") | [.target, .c1e]] | unique ==
		[["hlt", true], ["mwait", true], ["spin", null]]'
	contains "$output" "C1E promotion is on"
	contains "$output" "the chipset is in legacy mode"
	contains "$output" "can miss an SMI that comes less often"
}
