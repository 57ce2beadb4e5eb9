#!/usr/bin/env bats
# IBS on the simulator.
# shellcheck disable=SC2154 # bats sets stderr
load common

PROFILES=(k10 bulldozer zen2 zen3 zen4 zen5 zen6)

healthy() {
	holds '.complete and .violations == [] and .summary.nmis_unknown == .summary.nmis_planted'
	holds '[.tests[] | select(.verdict == "pass")] | length >= 30'
	holds '.tables.sweeps | length == 2 and all(.points > 1000 and .late > 0 and .untested < .points / 50)'
}

# with_caps PROFILE EAX: writes the profile to model.cpuid, with other IBS capabilities.
with_caps() {
	pmuscope-sim --dump "$1" | sed -E "/^ *0x8000001b /s/eax=0x[0-9a-f]+/eax=$2/" >model.cpuid
}

@test "every IBS check passes on each healthy profile" {
	for profile in "${PROFILES[@]}"; do
		boot 0 --sim "$profile" 'tests=ibs.*'
		healthy
		lacks "$output" 'went untested'
	done
	holds '[.tests[] | select(.verdict != "pass").name] == ["ibs.op.remote", "ibs.op.tagged"]'
	boot 0 --sim zen4-2s tests=ibs.op.remote,ibs.op.tagged
	holds 'all(.tests[]; .verdict == "pass")'
}

@test "every IBS check passes on each noisy profile, whether interrupts are quick or slow" {
	local delays=(0 60 20000 1500 60 5000 300)
	for seed in "${!PROFILES[@]}"; do
		boot 0 --sim "${PROFILES[seed]}" --noisy --seed "$seed" --delay "${delays[seed]}" \
			'tests=ibs.*,-ibs.op.long-period' samples=100
		healthy
	done
}

@test "a CPU with only the op engine, or with no capability flags, passes too" {
	with_caps zen3 0x000003fd
	boot 0 --sim model.cpuid tests=ibs.stop,ibs.enable,ibs.hold,ibs.scope,ibs.registers,ibs.each-cpu
	holds 'all(.tests[]; .verdict == "pass")'
	with_caps k10 0x00000000
	boot 0 --sim model.cpuid 'tests=ibs.op.*,-*.race' samples=100
	verdict ibs.op.load-latency pass
}

@test "a named check fails for each planted bug in what a sample says" {
	catches ibs-fetch-address ibs.fetch.address
	boot 1 --fault ibs-fetch-misses tests=ibs.fetch.cache,ibs.fetch.tlb
	verdict ibs.fetch.cache fail
	verdict ibs.fetch.tlb fail
	catches ibs-fetch-page-size ibs.fetch.page-size
	catches ibs-op-branch-target ibs.op.branch-target
	boot 1 --fault ibs-op-data-source tests=ibs.op.capture,ibs.op.data-source,ibs.op.remote
	verdict ibs.op.capture fail
	verdict ibs.op.data-source fail
	verdict ibs.op.remote fail
	catches ibs-op-linear ibs.op.address
	catches ibs-op-locked ibs.op.attributes
	catches ibs-op-miss-latency ibs.op.latencies
	catches ibs-op-page-size ibs.op.page-size
	catches ibs-op-physical ibs.op.address
	catches ibs-op-prefetch ibs.op.prefetch
	catches ibs-op-rip ibs.op.rip
	catches ibs-op-tlb ibs.op.tlb
	catches ibs-op-width ibs.op.access
	catches ibs-op-taken ibs.op.branch
	contains "$(value '.tests[0].reason')" \
		'IbsOpData.IbsOpBrnTaken, in 48 of 48 samples of a conditional branch that is taken, is 0, expected 1'
}

@test "a named check fails for each planted bug in a control bit" {
	boot 1 --fault ibs-ctl2 tests=ibs.address-filter,ibs.enable,ibs.fetch.latency-filter,ibs.op.streaming-filter
	verdict ibs.address-filter fail
	verdict ibs.enable fail
	verdict ibs.fetch.latency-filter fail
	verdict ibs.op.streaming-filter fail
	catches ibs-fetch-l3-filter ibs.fetch.l3-filter
	catches ibs-fetch-rand-en ibs.fetch.counter
	boot 1 --fault ibs-op-cntctl tests=ibs.op.count-ops,ibs.registers
	verdict ibs.op.count-ops fail
	verdict ibs.registers fail
	catches ibs-op-l3-filter ibs.op.l3-filter
	catches ibs-op-latency-filter ibs.op.latency-filter
	catches ibs-op-overwrites ibs.hold
	boot 1 --fault ibs-op-shared tests=ibs.scope,ibs.each-cpu
	verdict ibs.scope fail
	verdict ibs.each-cpu fail
}

@test "a named check fails for each planted bug in counting and interrupting" {
	boot 1 --fault ibs-fetch-period tests=ibs.fetch.period,ibs.fetch.long-period
	verdict ibs.fetch.period fail
	verdict ibs.fetch.long-period fail
	catches ibs-op-biased ibs.op.spread
	catches ibs-op-curcnt ibs.op.count
	boot 1 --fault ibs-op-double-nmi tests=ibs.op.total,ibs.together,ibs.throttle
	verdict ibs.op.total fail
	verdict ibs.together fail
	verdict ibs.throttle fail
	catches ibs-op-kernel-only ibs.op.user
	catches ibs-op-lost-nmi ibs.op.total
	catches ibs-op-maxcnt-20 ibs.op.wide-period
	catches ibs-op-period ibs.op.period
	catches ibs-op-period ibs.op.long-period --sim k10
	catches ibs-op-runs-on ibs.stop
	catches ibs-op-start-count ibs.op.counter
	catches ibs-op-uncounted ibs.op.tagged
}

@test "every planted IBS bug is in those lists" {
	same_file <(pmuscope list faults | grep -o '^ibs-[^ ]*' | sort) \
		<(grep -oP '^\t(catches|boot 1 --fault) \K\S+' "$BATS_TEST_FILENAME" | sort -u)
}

@test "a sample that never comes is counted as lost" {
	boot 1 --fault ibs-op-lost-nmi tests=ibs.op.cost
	holds '.measurements[0].lost == 3'
}

@test "the race sweep catches a re-arm inside stop, and a start that trusts an old Val" {
	boot 1 --sim zen4 --kernel "$BUILD/mutants/ibs-rearm-in-stop.elf" 'tests=ibs.*.race'
	holds 'all(.tests[]; .reason | contains("with an overflow in stop, at "))'
	verdict ibs.op.race fail
	verdict ibs.fetch.race fail
	boot 1 --sim zen4 --kernel "$BUILD/mutants/ibs-stale-valid.elf" 'tests=ibs.*.race'
	holds 'all(.tests[]; .verdict == "fail" and (.reason | contains("with a foreign NMI in start")))'
}

@test "errata are reported by number, and the new page-size form as a capability" {
	boot 0 --sim k10 tests=ibs.stop
	holds '.tests[0].notes | any(.kind == "erratum" and (.text | startswith("420")))'
	boot 0 --sim zen3 tests=ibs.op.prefetch
	holds '.tests[0].notes | any(.kind == "erratum" and (.text | startswith("1293")))'
	lacks "$output" dtlb-page-size
	boot 0 --sim zen5 tests=ibs.op.page-size
	holds '.tables.pmus[] | select(.name == "ibs_op").features | contains("dtlb-page-size")'
}

@test "skid follows the delivery delay, and load latency rises with the distance" {
	for delay in 30 130; do
		boot 0 --sim zen4 --delay "$delay" tests=ibs.op.skid,ibs.op.load-latency
		skid[delay]=$(value '.measurements[] | select(.name == "ibs.op.skid").p50')
	done
	number "$((skid[130] - skid[30]))" '==' 100
	holds '[.measurements[] | select(.name == "ibs.op.load-latency").p50] | length == 4 and . == unique'
}

@test "both engines profile a workload together, and raw samples decode as the kernel said" {
	boot 0 --sim zen5 events=ibs_op/cnt_ctl=1/,ibs_fetch// period=20000 workload=chase raw=on samples=50
	for pmu in ibs_op ibs_fetch; do
		holds "first(.tables.profile[] | select(.pmu == \"$pmu\")) | .symbol == \"workload_chase\" and .percent > 50"
	done
	holds '(.tables.samples | length) == 100 and all(.tables.sampling[]; .samples >= 50)'
	read -r data_src address ctl rip data data2 data3 lin phys _ < <(value \
		'first(.tables.samples[] | select(.weight > 0)) | [.data_src, .address, .registers[]] | join(" ")')
	expect 0 pmuscope decode ibs-op --cpu zen5 --format json "ctl=$ctl" "rip=$rip" "data=$data" \
		"data2=$data2" "data3=$data3" "lin=$lin" "phys=$phys"
	holds ".load and .dc_miss and .data_src == \"$data_src\" and .linear == \"$address\""
}

@test "with no period, MaxCnt in the raw config gives it" {
	boot 0 --sim zen4 events=ibs_op/config=0x800/ samples=10
	holds '.tables.sampling[0] | .period == 32768 and .samples >= 10'
}

@test "the longest period counts, and the shortest is throttled" {
	boot 0 --sim k10 events=ibs_op// period=9223372036854775807 duration=5
	holds '.tables.sampling[0] | .samples == 0 and .total > 1048560'
	boot 0 --sim zen4 events=ibs_op//,ibs_fetch/period=16/ period=144 duration=2
	holds 'all(.tables.sampling[]; .throttled > 0 and .samples > 0)'
}

@test "a bad period or a filter that the CPU lacks is refused with its limit" {
	boot 2 --sim zen4 events=ibs_op// period=128
	contains "$output$stderr" 'below the minimum of ibs_op, 144'
	boot 2 --sim zen4 events=ibs_op/ldlat=256/
	contains "$output$stderr" 'ldlat needs CPUID Fn8000_001B EAX[12]'
}

@test "without IBS its tests skip and say why" {
	boot 0 --sim skylake 'tests=ibs.*'
	holds 'all(.tests[]; .verdict == "skip" and (.reason | contains("only AMD")))'
}
