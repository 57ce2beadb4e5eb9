#!/usr/bin/env bats
# The core counters: their checks on every profile, planted faults and bugs, and the measurements.
# shellcheck disable=SC2016,SC2154 # jq has its own variables, and bats sets output and stderr
load common

ALL='tests=pmc.*,pmi.*,msr.*,hybrid.*,-pmc.events,-pmc.topdown*,-pmi.race*'

# skips_only TEST...: every other test in the report passes, and no NMI is unexplained.
skips_only() {
	holds --arg skipped "$*" '(.tests | length > 30) and
		([.tests[] | select(.verdict != "pass").name] | sort == ($skipped | split(" ") | sort))'
	lacks "$output" "unknown NMIs arrived"
}

# passes_but PROFILE TEST...: quiet and noisy.
passes_but() {
	boot 0 --sim "$1" "$ALL" samples=10
	skips_only "${@:2}"
	boot 0 --sim "$1" --noisy --seed 2 "$ALL" samples=10
	skips_only "${@:2}"
}

# variant PROFILE OLD NEW: writes variant.cpuid, the profile with one value changed.
variant() {
	pmuscope-sim --dump "$1" >original.cpuid
	sed "s/$2/$3/" original.cpuid >variant.cpuid
	differ original.cpuid variant.cpuid
}

# survives FAULT: only pmc.counters fails, and the counters that are left pass the other checks.
survives() {
	boot 1 --fault "$1" "$ALL" samples=10
	holds '[.tests[] | select(.verdict == "fail").name] == ["pmc.counters"]'
	verdict pmi.period pass
}

# caught_in MUTANT PROFILE CHECK TEXT
caught_in() {
	boot 1 --sim "$2" --kernel "$BUILD/mutants/$1.elf" "tests=$3"
	holds --arg text "$4" '.tests[0] | .verdict == "fail" and (.reason | contains($text))'
}

# The checks that each kind of machine skips.
HYBRID=(hybrid.routing hybrid.types)
INTEL=(msr.reserved pmc.capabilities pmc.sign-extension pmi.freeze pmi.unmask-order pmc.in-use pmc.slots)
AMD=(pmc.guest-only pmc.irperf)
GLOBALS=(pmc.reserved-status pmi.status pmi.status-clear)
VERSION_4=(pmc.in-use pmi.status-set)

@test "the checks pass on AMD: legacy, PerfCtrExtCore and PerfMonV2" {
	local before_zen4=("${HYBRID[@]}" "${INTEL[@]}" "${GLOBALS[@]}" pmi.status-set pmc.reference-cycles)
	passes_but k10 "${before_zen4[@]}" pmc.smt-leak pmc.aliases pmc.irperf
	for profile in zen2 zen3; do
		passes_but "$profile" "${before_zen4[@]}"
	done
	for profile in zen4 zen5; do
		passes_but "$profile" "${HYBRID[@]}" "${INTEL[@]}"
	done
}

@test "the checks pass on Intel's versions 1 to 5" {
	local old=("${HYBRID[@]}" "${AMD[@]}" pmc.slots)
	variant skylake eax=0x07300404 eax=0x07300401
	passes_but variant.cpuid "${old[@]}" "${GLOBALS[@]}" "${VERSION_4[@]}" pmi.freeze pmc.reference-cycles \
		pmc.capabilities
	passes_but penryn "${old[@]}" "${VERSION_4[@]}" pmc.smt-leak pmc.aliases msr.switches
	passes_but nehalem "${old[@]}" "${VERSION_4[@]}" pmc.smt-leak pmc.aliases pmc.loads
	passes_but haswell "${old[@]}" "${VERSION_4[@]}"
	passes_but haswell-tsx "${old[@]}" "${VERSION_4[@]}"
	passes_but goldmont "${old[@]}" pmc.smt-leak msr.switches
	passes_but skylake "${old[@]}"
	passes_but sapphirerapids "${HYBRID[@]}" "${AMD[@]}"
}

@test "the checks pass on each core type of a hybrid part, and on version 6" {
	passes_but alderlake "${AMD[@]}"
	passes_but lunarlake "${AMD[@]}" pmc.smt-leak msr.switches
	passes_but arrowlake "${AMD[@]}" pmc.smt-leak msr.switches
	holds '[.tables.core_types[] | [.pmu, .core, .counters]] == [
		["cpu_core", "Lion Cove", "0xf000003ff"], ["cpu_atom", "Skymont", "0x77000000ff"],
		["cpu_lowpower", "Crestmont", "0x7000000ff"]]'
	holds '[.measurements[] | select(.name == "pmi.latency") | .core_type as $type
		| select(.case | startswith($type)) | $type] == ["core.3", "atom.3", "atom.2"]'
}

@test "the checks pass when an interrupt takes no time, and when it takes long" {
	for delay in 0 9000; do
		boot 0 --sim zen2 --delay "$delay" "$ALL" samples=10
		boot 0 --sim haswell --delay "$delay" "$ALL" samples=10
	done
}

@test "a known erratum is named, and fails nothing" {
	boot 0 --sim haswell tests=pmc.smt-leak,pmi.unmask-order
	contains "$output" HSD29
	contains "$output" "unmasking early gives"
	boot 0 --sim haswell --fault pmc-slight-overcount tests=pmc.instructions,pmc.rings,pmc.iret,pmc.neighbours
	contains "$output" HSD140
	catches pmc-overcount pmc.instructions --sim haswell
	catches pmc-slight-overcount pmc.instructions
	for profile in goldmont alderlake; do
		boot 0 --sim "$profile" tests=pmc.iret
		contains "$output" "500 IRETs add 500 instructions"
		contains "$output" SRF7
	done
}

@test "counters that firmware or microcode holds are left alone" {
	boot 0 --sim skylake --noisy --seed 2 tests=pmc.counters,pmc.reserved-status
	contains "$output" "firmware holds counter 3"
	contains "$output" "firmware holds fixed counter 1"
	contains "$output" "was 0x8000000000000002 at boot"
	holds '.tables.pmus[0].counters == 5'
	variant skylake '\(0x00000007 0x00:.*\)edx=0x00000000' '\1edx=0x00002000'
	boot 0 --sim variant.cpuid tests=pmc.group
	holds '.tables.pmus[0].counters == 6'
}

@test "a driver that takes firmware's counter breaks a rule of the simulator" {
	boot 1 --sim skylake --noisy --kernel "$BUILD/mutants/pmc-ignores-firmware.elf" tests=pmc.counters
	contains "$stderr" "firmware is using it"
}

@test "pmi.latency moves by exactly the change in the delivery delay, by NMI and by vector" {
	local profile delay first
	for profile in zen2 zen4 skylake; do
		first=
		for delay in 0 37 500 4000; do
			boot 0 --sim "$profile" --delay "$delay" 'tests=pmi.latency*,pmi.skid*' samples=20
			holds '.measurements | length == 6 and all(.[]; .count == 20 and .lost == 0)'
			first=${first:-$(value '.measurements[0].min')}
			holds --argjson wanted $((first + delay)) \
				'all(.measurements[] | select(.unit != "branches"); .min == $wanted and .max == $wanted)'
		done
		# The stub reads the counter within a dozen instructions; the waiting loop has a branch in three.
		number "$first" '<=' 12
		holds 'all(.measurements[] | select(.unit == "branches"); .min >= 1000 and .max <= 2010)'
	done
}

@test "pmi.late gives the time from a served NMI to each empty one" {
	boot 0 --sim zen4 --delay 1000 tests=pmi.late
	holds '.measurements[0] | .name == "pmi.late" and .count > 10 and .min > 100 and .max < 2000'
}

@test "on AMD a core counter sets aside the samples that an SMI falls in" {
	boot 0 --sim zen4 --noisy tests=pmi.latency samples=20000
	holds '.measurements[0] | .smi > 0 and .count == 20000 and .max < 1000'
}

@test "msr.cost times each instruction on each kind of register" {
	boot 0 --sim skylake tests=msr.cost samples=5
	holds '[.measurements[] | "\(.instruction) \(.index)"] | contains(["rdmsr 0x189", "wrmsr 0x4c4",
		"wrmsr 0xc4", "rdpmc 0x3", "rdpmc 0x40000000", "wrmsr 0x38f", "wrmsr 0x1a6", "rdmsr 0xdc0"])'
	holds 'all(.measurements[]; .count == 5 and .min > .timer_cost)'
	boot 0 --sim zen4 tests=msr.cost samples=5
	holds '[.measurements[] | "\(.instruction) \(.index)"] | contains(["wrmsr 0xc001020b", "rdpmc 0x5",
		"rdmsr 0xc0000300", "wrmsr 0xc0011033", "rdmsr 0xc0010300", "rdmsr 0xc0010801"])'
}

@test "a named check fails for each fault in counting" {
	catches pmc-overcount pmc.instructions
	catches pmc-lossy pmc.branches
	catches pmc-lossy pmc.group
	catches pmc-slow-cycles pmc.cycles
	catches pmc-iret-overcount pmc.iret
	catches pmc-ring-filter pmc.rings
	catches pmc-smt-leak pmc.smt-leak
	catches pmc-global-ctrl pmc.enable
	catches pmc-rdpmc pmc.rdpmc
	catches pmc-rdpmc pmc.loads
	catches pmc-no-sign-extension pmc.sign-extension
	catches pmc-no-gp msr.reserved
	catches pmc-reserved-status pmc.reserved-status
}

@test "a named check fails for each fault in a register, and names the register and the values" {
	catches pmc-stuck-select pmc.read-back
	contains "$output" "CPU 0: IA32_PERFEVTSEL2 (MSR 0x188), read back, is 0x3ffb3ffff, expected 0x3ffb7ffff"
	catches pmc-no-carry pmc.carry
	catches pmc-wrong-alias pmc.aliases
	catches pmc-in-use pmc.in-use
	catches pmc-no-umask pmc.event-codes
	catches pmc-no-invert pmc.threshold
	catches pmc-no-edge pmc.edge
	catches pmc-guest-in-host pmc.guest-only
	catches pmc-one-offcore pmc.event-codes
	catches pmc-reference-is-core pmc.reference-cycles --noisy
	catches pmc-slow-cycles pmc.slots --sim sapphirerapids
	catches pmc-irperf-always pmc.irperf
	catches pmc-rdpmc pmc.neighbours
	catches pmc-understates pmc.capabilities
	contains "$output" "IA32_PERF_CAPABILITIES.FW_WRITE, on Skylake, is 0, expected 1"
	catches pmc-metrics-read-only pmc.topdown.metrics
	catches pmc-no-metrics pmc.topdown.metrics
	contains "$output" "should have IA32_PERF_METRICS"
	catches msr-stuck-mperf msr.evidence
	catches msr-stuck-prefetcher msr.switches
}

@test "a named check fails for each fault in interrupts" {
	catches pmi-none-in-user pmi.user
	catches pmi-always pmi.enable
	catches pmi-clears-all pmi.status-clear
	catches pmi-clears-all pmi.status-set
	catches pmi-shared-status pmc.each-cpu
	catches pmc-jumps-at-wrap pmi.exact
	catches pmi-lost pmi.once
	catches pmi-none pmi.each-counter
	catches pmi-none pmi.period
	catches pmi-none pmi.vector
	catches pmi-none pmi.latency
	catches pmi-none lbr.sample-cost
	contains "$output" "interrupts never came"
	catches pmi-no-status pmi.status
	catches pmi-no-status pmi.short-period
	catches pmi-no-status pmi.long-period
	catches pmi-freeze-always pmi.no-freeze
	catches pmi-freeze-never pmi.freeze
}

@test "a named check fails for each of KVM's bugs, and sampling survives the masking ones" {
	catches pmc-not-truncated pmc.width
	catches pmi-double pmi.once
	catches pmi-double pmi.late
	catches pmi-double pmi.unmask-order
	for fault in pmi-not-masked pmi-masked-amd; do
		boot 1 --fault "$fault" tests=pmi.mask,pmi.period
		verdict pmi.mask fail
		verdict pmi.period pass
	done
}

@test "every counter fault has a test here" {
	local fault count=0
	for fault in $(pmuscope list faults | grep -oE '^(pm[ci]|msr|hybrid)-[a-z-]+'); do
		grep -qE " $fault\\b" "$BATS_TEST_FILENAME" || fail "$fault is not tested"
		count=$((count + 1))
	done
	number "$count" '>=' 10
}

@test "of a partial PMU, what is missing is named and the rest is used" {
	survives pmc-phantom
	contains "$output" "counter 3 is claimed, but an access to it faults"
	survives pmc-no-fixed
	survives pmc-no-rdpmc
	survives hybrid-common-counters
}

@test "a fault that ends the search for counters fails a check, and in a guest only skips" {
	catches pmc-enable-faults pmc.counters
	contains "$output" "WRMSR 0x186"
	boot 0 --fault pmc-enable-faults --guest tests=pmc.counters
	verdict pmc.counters skip
}

@test "a counter that the host's watchdog keeps is left alone in a guest, and is a fault elsewhere" {
	catches pmc-watchdog pmc.group
	for profile in zen2 zen4 skylake; do
		boot 0 --sim $profile --guest --fault pmc-watchdog "$ALL,pmc.topdown.shares" samples=10
		verdict pmc.group pass
		contains "$output" "the host's NMI watchdog may hold one"
	done
	boot 0 --sim zen2 --guest tests=pmc.counters
	lacks "$output" watchdog
}

@test "on a dead or absent PMU nothing passes" {
	boot 1 --fault pmc-dead "$ALL"
	verdict pmc.counters fail
	holds '[.tests[] | select(.verdict != "skip") | [.name, .verdict]] == [["pmc.counters", "fail"]]'
	for model in EPYC-Milan Opteron_G3; do
		boot 0 --firmware direct "$ALL,pmi.race*" -- -cpu "$model"
		holds 'all(.tests[]; .verdict == "skip" and (.reason | contains("counters are dead")))'
	done
	boot 0 --firmware direct "$ALL,pmi.race*" events=cycles -- -cpu Skylake-Client
	holds 'all(.tests[]; .verdict == "skip" and (.reason | contains("give the guest a virtual PMU")))'
}

@test "a guest that lists no event, or no fixed counter, is not accused" {
	variant skylake-guest 'eax=0x07300404 ebx=0x00000000' 'eax=0x07300401 ebx=0x0000007f'
	boot 0 --sim variant.cpuid "$ALL,pmc.topdown.shares" samples=10
	verdict pmc.counters pass
	boot 0 --sim variant.cpuid --fault pmc-dead tests=pmc.counters
	contains "$output" "marks cycles and instructions as absent"
	variant skylake-guest 'eax=0x07300404 .*' 'eax=0x07300402 ebx=0x00000000 ecx=0x00000000 edx=0x00000000'
	boot 0 --sim variant.cpuid "$ALL" samples=10
	verdict pmc.width pass
}

@test "a failure that the PMU's own unknown NMIs come with stands, after two more attempts" {
	catches pmi-double pmi.period
	holds '[.tests[0].notes[] | select(.text | contains("does not count"))] | length == 2'
}

@test "hybrid.types fails when one CPU lacks its counters" {
	pmuscope-sim --dump alderlake | sed '/^CPU 1:/,/^CPU 2:/s/eax=0x07300605/eax=0x00000000/' >odd.cpuid
	boot 1 --sim odd.cpuid --cpus 8 tests=hybrid.types
	verdict hybrid.types fail
	contains "$output" "CPU 1 has no core PMU"
}

@test "the race sweep passes where an interrupt takes longer than the stepping" {
	boot 0 --sim skylake --cpus 1 --delay 4000 tests=pmi.race
	verdict pmi.race pass
}

@test "the race sweep passes on each handler, and with several sources on one NMI" {
	local profile
	for profile in zen2 zen4 nehalem haswell goldmont; do
		boot 0 --sim "$profile" --cpus 1 --noisy 'tests=pmi.race*'
		holds '.tables.sweeps | length >= 2 and
			all(.[]; .points > 3 * .boundaries and .boundaries > 300 and .untested == 0 and .late > 0)'
		[[ $profile != zen* ]] || holds 'any(.tables.sweeps[]; .pmus == "cpu,ibs_op,ibs_fetch")'
	done
}

@test "the checks catch bugs put into the driver" {
	caught_in pmc-enable-order skylake pmi.race "in start"
	caught_in pmc-stale-status zen4 pmi.race "with a foreign NMI in start"
	caught_in pmc-stale-status zen4 pmi.race.pair "with a foreign NMI in start"
	caught_in pmc-stale-status zen4 pmi.race.ibs "with a foreign NMI in start"
	caught_in pmc-books-twice-rarely skylake pmi.race booked
	caught_in pmc-books-twice-rarely k10 pmi.race "tries that went wrong"
	caught_in pmc-torn-read zen2 pmi.race "in read"
	caught_in pmc-no-poll zen2 pmc.total "after three wraps is"
	caught_in pmc-claims-any-nmi skylake pmi.foreign unknown
	caught_in pmc-unknown-id-falls-back alderlake hybrid.routing "an id that no PMU has"
}
