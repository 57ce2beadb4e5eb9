#!/usr/bin/env bats
# IBS on the simulator.
# shellcheck disable=SC2154 # bats sets stderr
load common

PROFILES=(k10 bulldozer zen2 zen3 zen4 zen5 zen6)

healthy() {
	holds '.complete and .violations == [] and .summary.nmis_unknown == .summary.nmis_planted'
	holds '[.tests[] | select(.verdict == "pass")] | length >= 22'
	holds '.tables.sweeps | length == 2 and all(.points > 1000 and .late > 0 and .untested < .points / 50)'
}

@test "every IBS check passes on each healthy profile" {
	for profile in "${PROFILES[@]}"; do
		boot 0 --sim "$profile" 'tests=ibs.*'
		healthy
		lacks "$output" 'went untested'
	done
	holds 'all(.tests[]; .verdict == "pass")'
}

@test "every IBS check passes on each noisy profile" {
	for seed in "${!PROFILES[@]}"; do
		boot 0 --sim "${PROFILES[seed]}" --noisy --seed "$seed" 'tests=ibs.*'
		healthy
	done
}

@test "a named check fails for each planted IBS bug" {
	declare -A caught_by=(
		[ibs-fetch-address]=ibs.fetch.address
		[ibs-fetch-period]=ibs.fetch.period
		[ibs-op-branch-target]=ibs.op.branch-target
		[ibs-op-curcnt]=ibs.op.count
		[ibs-op-double-nmi]=ibs.op.total
		[ibs-op-l3-filter]=ibs.op.l3-filter
		[ibs-op-latency-filter]=ibs.op.latency-filter
		[ibs-op-linear]=ibs.op.address
		[ibs-op-lost-nmi]=ibs.op.total
		[ibs-op-maxcnt-20]=ibs.op.wide-period
		[ibs-op-page-size]=ibs.op.page-size
		[ibs-op-period]=ibs.op.period
		[ibs-op-physical]=ibs.op.address
		[ibs-op-rip]=ibs.op.rip
	)
	mapfile -t faults < <(pmuscope list faults | grep -o '^ibs-[^ ]*')
	number "${#faults[@]}" '==' "${#caught_by[@]}"
	for fault in "${faults[@]}"; do
		catches "$fault" "${caught_by[$fault]}"
	done
}

@test "a sample that never comes is counted as lost" {
	boot 1 --fault ibs-op-lost-nmi tests=ibs.op.cost
	holds '.measurements[0].lost == 3'
}

@test "the race sweep catches a re-arm inside stop, and a start that trusts an old Val" {
	boot 1 --sim zen4 --kernel "$BUILD/mutants/ibs-rearm-in-stop.elf" 'tests=ibs.*.race'
	holds 'all(.tests[]; .verdict == "fail" and (.reason | startswith("with an overflow in stop, at ibs_")))'
	boot 1 --sim zen4 --kernel "$BUILD/mutants/ibs-stale-valid.elf" 'tests=ibs.*.race'
	holds 'all(.tests[]; .verdict == "fail" and (.reason | startswith("with a foreign NMI in start")))'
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
