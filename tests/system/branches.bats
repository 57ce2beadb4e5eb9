#!/usr/bin/env bats
# Branch records: the checks on each kind, planted faults, reports and `decode lbr`.
# shellcheck disable=SC2016,SC2154 # jq has its own variables, and bats sets stderr
load common

# passes_but PROFILE CHECK...: noisy and quiet, every lbr. test passes but these, which are skipped.
passes_but() {
	local profile=$1 noise
	shift
	case $profile in
	sapphirerapids | alderlake | arrowlake | lunarlake | pantherlake) ;;
	*) set -- "$@" xsaves xrstors ;;
	esac
	for noise in --noisy --seed=1; do
		boot 0 --sim "$profile" "$noise" --cpus 1 'tests=lbr.*' samples=3
		holds '.tests | length >= 24'
		holds --arg skipped "$*" \
			'[.tests[] | select(.verdict != "pass").name | ltrimstr("lbr.")] | sort == ($skipped | split(" ") | sort)'
	done
}

# profile STATUS PROFILE OPTION...: samples the workload of known branches.
profile() {
	boot "$1" --sim "$2" --cpus 1 workload=branches period=4999 samples=60 "${@:3}"
}

# refused PROFILE MESSAGE OPTION...
refused() {
	profile 2 "$1" "${@:3}"
	contains "$stderr" "$2"
}

@test "the checks pass on model-specific LBR in formats 0 to 3" {
	local old=(brs depths call-stack context-switch from-quirk cycles flags inserts)
	passes_but merom "${old[@]}" mispredict filter.type filter.ring
	passes_but bonnell "${old[@]}" mispredict filter.type filter.ring freeze freeze-bit
	passes_but penryn "${old[@]}" mispredict filter.type filter.ring
	passes_but nehalem "${old[@]}"
}

@test "the checks pass on formats 4 to 7 and on architectural LBR" {
	passes_but haswell brs depths cycles
	contains "$output" "faults on 0x1fffffff81010794 and takes 0x7fffffff81010794"
	passes_but haswell-tsx brs depths cycles
	lacks "$output" "faults on"
	passes_but skylake brs depths from-quirk
	passes_but goldmont brs depths from-quirk inserts flags
	passes_but goldmont-plus brs depths from-quirk inserts
	passes_but sapphirerapids brs from-quirk inserts
}

@test "the checks pass on LbrExtV2 and BRS, and erratum 1452 is named" {
	local intel=(call-stack context-switch from-quirk cycles debug depths inserts)
	passes_but zen4 "${intel[@]}" brs
	contains "$output" 1452
	passes_but zen4-client "${intel[@]}" brs freeze freeze-bit
	passes_but zen3 "${intel[@]}" chain cost depth each-cpu enable far flags filter.ring filter.type \
		freeze freeze-bit mispredict read-back restore shared
}

@test "the checks pass on every core type of a hybrid part, and a stack adds to a sample's cost" {
	boot 0 --sim arrowlake 'tests=lbr.*,-lbr.from-quirk,-lbr.brs' samples=3
	holds 'all(.tests[]; .verdict == "pass")'
	holds '[.measurements[] | select(.name == "lbr.sample-cost")] | group_by(.cpu) |
		length == 3 and all(.[]; (.[0].case | endswith("plain")) and .[1].p50 > .[0].p50)'
}

@test "a guest that is denied LBR skips every test, and says why" {
	boot 0 --sim skylake-guest --cpus 1 'tests=lbr.*'
	holds 'all(.tests[]; .verdict == "skip" and (.reason | contains("MSRs fault")))'
	boot 0 --firmware direct --cpus 1 'tests=lbr.*' -- -cpu Haswell
	holds 'all(.tests[]; .verdict == "skip" and (.reason | contains("no LBR")))'
}

@test "a named check fails for each fault in what is recorded" {
	catches lbr-source-after lbr.chain --cpus 1
	catches lbr-stale-top lbr.chain --cpus 1
	catches lbr-swapped-types lbr.chain --cpus 1
	catches lbr-unmarked-strays lbr.chain --cpus 1
	catches lbr-short-stack lbr.depth --cpus 1
	catches lbr-no-cycles lbr.cycles --cpus 1
	catches lbr-no-mispredicts lbr.mispredict --cpus 1
}

@test "a named check fails for each fault in filters, restore and sampling" {
	catches lbr-type-leak lbr.filter.type --cpus 1
	catches lbr-ring-leak lbr.filter.ring --cpus 1
	catches lbr-no-pop lbr.call-stack --cpus 1
	catches lbr-top-ignores-writes lbr.context-switch --cpus 1
	catches lbr-top-ignores-writes lbr.restore --cpus 1
	catches lbr-quirk-with-tsx lbr.from-quirk --cpus 1
	catches lbr-no-freeze lbr.freeze --cpus 1
	catches lbr-brs-early-nmi lbr.sample --cpus 1
}

@test "a named check fails for each fault in a register or a control bit" {
	catches lbr-top-ignores-writes lbr.read-back
	matches "$output" "MSR_LASTBRANCH_TOS .MSR 0x1c9., read back, is 0x[0-9a-f]+, expected 0x1f"
	catches lbr-no-enable lbr.present
	catches lbr-no-enable msr.debugctl
	catches lbr-false-abort lbr.flags
	catches lbr-short-stack lbr.depths --sim sapphirerapids
	catches lbr-enable-shifts lbr.enable
	catches lbr-survives-debug lbr.debug
	catches lbr-no-freeze lbr.freeze-bit
	catches lbr-brs-early-nmi lbr.brs
	catches lbr-brs-offset-stuck lbr.brs
	catches lbr-source-after lbr.far
	catches lbr-type-leak lbr.inserts --sim skylake
	catches lbr-shared-filter lbr.each-cpu
	catches lbr-xrstors-stale lbr.xrstors
}

@test "a sample's stack is whole however long its interrupt takes" {
	boot 0 --sim skylake --cpus 1 --delay 1500 tests=lbr.sample,lbr.freeze
	holds '.summary.passed == 2'
}

@test "lbr.shared fails on a driver that loses count of its running events" {
	boot 1 --sim skylake --cpus 1 --kernel "$BUILD/mutants/lbr-never-stops.elf" tests=lbr.shared
	verdict lbr.shared fail
}

@test "without the quirk in the driver, restore faults on haswell and not on haswell-tsx" {
	local mutant=$BUILD/mutants/lbr-no-from-quirk.elf
	boot 1 --sim haswell --cpus 1 --kernel "$mutant" tests=lbr.restore
	holds '.tests[0].reason | test("WRMSR.*0x68") and contains("0x1fffffff8")'
	boot 0 --sim haswell-tsx --cpus 1 --kernel "$mutant" tests=lbr.restore
	verdict lbr.restore pass
}

@test "the report names the hot branches of known code, on each kind" {
	local machine
	for machine in haswell:cycles sapphirerapids:cycles zen4-client:cycles zen3:rc4; do
		profile 0 "${machine%:*}" --noisy "events=${machine#*:}" branches=any
		holds '.tables.branches[:6] | map("\(.from) \(.type) \(.to)") | sort == [
			"workload_branches+0x13 cond workload_branches+0x7",
			"workload_branches+0x7 call workload_caller+0x0",
			"workload_branches+0xc jmp workload_branches+0xf",
			"workload_caller+0x0 ind_call workload_leaf+0x0",
			"workload_caller+0x2 ret workload_branches+0xc",
			"workload_leaf+0x0 ret workload_caller+0x2"]'
		holds '(.tables.branch_stack | length) >= .tables.branch_records[0].depth - 2'
	done
}

# Which stack is hottest, and what calls the workload, depend on code that this does not judge.
# Noise keeps the period from falling into step with the loop.
@test "the report names hot call stacks" {
	for machine in haswell sapphirerapids; do
		profile 0 "$machine" --noisy events=cycles branches=stack samples=300
		equal "$(value '.tables.call_stacks[].stack' | grep -o '^.*workload_branches' | sort -u)" \
			"workload_branches
workload_caller < workload_branches
workload_leaf < workload_caller < workload_branches" "the workload's stacks on $machine"
	done
}

@test "raw samples carry their stacks, filtered in software where the hardware cannot" {
	for machine in skylake merom; do
		profile 0 "$machine" events=cycles branches=ind_call raw=on
		holds '.tables | (.symbols[] | select(.name == "workload_leaf").address) as $leaf |
			[.samples[].to[]] | length >= 20 and (map(select(. == $leaf)) | length) >= 0.7 * length'
		holds '.tables.branches | all(.type == "ind_call")'
	done
	profile 0 skylake events=cycles branches=u
	contains "$output" "no branch got past the filter"
}

@test "a branch stack that the machine cannot give is refused" {
	refused zen3 "only for the event rc4" events=cycles branches=any
	refused zen3 "period above 16" events=cpu/event=0xc4,period=16/ branches=any
	refused zen4 "no call-stack mode" events=cycles branches=stack
	refused zen4 "needs a core counter" events=ibs_op// branches=any
	refused skylake "no branch type" events=cycles branches=stack,cond
	refused skylake "one branch filter" events=cycles:k,instructions branches=any
	refused skylake-guest "no branch records" events=cycles branches=any
}

@test "decode lbr takes raw values" {
	expect 0 pmuscope decode lbr --cpu haswell from=0x9fffffff81010794 --format json
	holds '.from == "0xffffffff81010794" and .mispredicted and .to == null and .in_tsx == null'
	holds '.from_quirk and .from_to_write == "0xffffffff81010794"'
	expect 0 pmuscope decode lbr --cpu haswell from=0x7fffffff81010794 --format json
	holds '.mispredicted == false and .tsx_abort == null'
	expect 0 pmuscope decode lbr --cpu haswell-tsx from=0x7fffffff81010794 --format json
	holds '.in_tsx and .tsx_abort and .from_quirk == false'
	expect 0 pmuscope decode lbr --cpu skylake format=6 from=0x401000 to=0x0042ffff81010794 --format json
	holds '.to == "0xffffffff81010794" and .cycles == 66'
	expect 0 pmuscope decode lbr --cpu sapphirerapids from=0x401000 info=0x1400000000000009 --format json
	holds '.type == "call" and .cycles == 9'
	expect 0 pmuscope decode lbr --cpu zen4 from=0x401000 to=0xa000000000402000
	contains "$output" "erratum 1452"
}

@test "decode lbr says what is wrong with its input" {
	expect 2 pmuscope decode lbr --cpu zen2 from=0x1
	contains "$stderr" "neither LbrExtV2"
	expect 2 pmuscope decode lbr --cpu haswell format=9 from=0x1
	contains "$stderr" "from 0 to 7"
	expect 2 pmuscope decode lbr --cpu zen4 format=4 from=0x1
	contains "$stderr" "model-specific"
	expect 2 pmuscope decode lbr --cpu haswell to=0x1
	contains "$stderr" "needs from="
}
