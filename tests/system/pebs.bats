#!/usr/bin/env bats
# Precise sampling and top-down, on the simulator.
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets stderr
load common

CHECKS='tests=pebs.*,pmc.topdown.shares,-pebs.race'

@test "every check passes on every format, with noise" {
	for profile in penryn:0 nehalem:1 haswell:2 skylake:3 sapphirerapids:4 lunarlake:6 pantherlake:15; do
		boot 0 --sim "${profile%:*}" --noisy "$CHECKS" samples=10
		holds --argjson format "${profile#*:}" 'all(.tables.pebs[]; .format == $format) and .summary.passed >= 12'
	done
	holds '.summary.skipped == 0'
	holds '[.measurements[] | select(.name == "pebs.skid" and .cpu == 0) | .p50] | .[0] > 50 and .[2] == 0'
}

@test "the sweep finds nothing in the driver, and finds a drain that races" {
	boot 0 --sim skylake --cpus 1 --noisy tests=pebs.race
	verdict pebs.race pass
	boot 1 --kernel "$BUILD/mutants/pebs-drains-twice.elf" --sim skylake --cpus 1 tests=pebs.race
	verdict pebs.race fail
}

@test "each planted fault fails its check" {
	catches pebs-after-stop pebs.off
	catches pebs-always-adaptive pebs.adaptive
	catches pebs-dead-counter pebs.counters
	catches pebs-empty-pmi pebs.threshold
	catches pebs-empty-snapshot pebs.snapshots
	catches pebs-flat-latency pebs.latency
	catches pebs-keeps-status pebs.period
	catches pebs-late-pmi pebs.threshold
	catches pebs-leaks-lbr pebs.off
	catches pebs-leaks-lbr pebs.branches
	catches pebs-no-counters pebs.beside
	catches pebs-no-ldlat pebs.load-latency
	catches pebs-no-pdist pebs.pdist
	catches pebs-no-reload pebs.period
	catches pebs-no-retire-latency pebs.retire-latency
	catches pebs-no-status pebs.threshold
	catches pebs-overrun pebs.full
	catches pebs-ring-leak pebs.rings
	catches pebs-wrong-address pebs.address
	catches pebs-wrong-ip pebs.ip
	catches pebs-wrong-ip pebs.mispredict
	catches pebs-wrong-registers pebs.registers
	catches pebs-wrong-reset pebs.counters
	catches pebs-wrong-size pebs.adaptive
	catches pebs-wrong-source pebs.source
	catches pebs-wrong-tsc pebs.tsc
	catches pebs-wrong-xmm pebs.xmm
}

@test "the checks catch bugs put into the driver" {
	boot 1 --kernel "$BUILD/mutants/pebs-claims-more-counters.elf" --sim goldmont tests=pebs.enumeration
	verdict pebs.enumeration fail
	boot 1 --kernel "$BUILD/mutants/topdown-forgets-retired.elf" --sim zen4 tests=pmc.topdown.shares
	verdict pmc.topdown.shares fail
}

@test "a pointer chase shows in perf as loads from RAM, at the load" {
	for profile in skylake pantherlake; do
		boot 0 --sim $profile events=mem-loads/ldlat=30,period=211/pp workload=chase raw=on samples=100 cpus=0
		load=$(value '.tables.symbols[] | select(.name == "workload_chase").address')
		holds --arg ip "$(printf '0x%x' $((load + 3)))" '[.tables.samples[] | select(.ip == $ip and .exact and .source == "RAM" and .weight == 300)] | length > 90'
		holds '[.tables.samples[].address] | unique | length > 90'
		expect 0 pmuscope export run.log -o perf.data
		expect 0 perf report -i perf.data --mem-mode --stdio --sort mem,sym
		has_line "$output" '^ *\(9[0-9]\|100\)\.[0-9]*% .*RAM.* hit .* workload_chase'
	done
}

@test "precise events run beside counters and branch records, on both kinds of core, and lose no event" {
	boot 0 --sim alderlake events=instructions:ppp,branches:pp,instructions/period=7001/ branches=any period=5003 samples=40 raw=on
	holds '[.tables.sampling[].pmu] | unique == ["cpu_atom", "cpu_core"]'
	holds 'all(.tables.sampling[]; (.total / .period - .samples | fabs) < 2 and .dropped == 0)'
	holds 'all(.tables.samples[]; .exact == (.event | contains(":p")) and (.from | length) > 0)'
}

@test "one interrupt takes many records, or as many as batch= says" {
	boot 0 --sim sapphirerapids events=instructions:pp period=1009 samples=1000
	holds '.tables.sampling[0].samples > 100 * .summary.nmis'
	boot 0 --sim sapphirerapids events=instructions/batch=1/pp period=5003 samples=100
	holds '.summary.nmis >= 100'
	boot 0 --sim haswell events=branches:pp period=33 samples=500
	holds '.tables.sampling[0].samples >= 500'
}

@test "what cannot be precise is refused, :P takes what there is, and AMD uses IBS" {
	while IFS='|' read -r profile event reason; do
		expect 2 pmuscope run --sim "$profile" --timeout 600 "events=$event"
		contains "$stderr" "$reason"
	done <<-'TABLE'
		nehalem|cycles:pp|names the instruction after
		skylake|cache-misses:p|not one that this core's PEBS can record
		skylake|branches:ppp|no counter with the least skid
		skylake|mem-loads/ldlat=2/|ldlat is from 3
		skylake|mem-loads/ldlat=9/,mem-loads/ldlat=50/|has one ldlat
		skylake-guest|cycles:p|the hypervisor offers no PEBS
		zen4|instructions:p|only cycles and rc1
		zen2|topdown|top-down is known for
	TABLE
	boot 0 --sim nehalem events=branches:P,cache-references:P period=1009 samples=5 raw=on
	holds '.tables.samples | length > 0 and all(.exact == false)'
	boot 0 --sim zen4 events=cycles:pp period=4096 samples=5 raw=on
	holds '.tables.samples | length > 0 and all(.pmu == "ibs_op" and .exact)'
}

@test "top-down adds up at both levels, by each method" {
	for profile in skylake goldmont alderlake lunarlake zen5; do
		boot 0 --sim $profile events=topdown workload=branches duration=200us
		holds '.tables.topdown | group_by(.cpu) | all(map(select(.level == 1).percent) | add | . > 98 and . < 102)'
	done
	holds '.tables.topdown | map(select(.level == 2).percent) | length == 8 and add > 98 and add < 102'
}

@test "the user's own code is sampled precisely, and analysed" {
	cat >walk.c <<-'EOF'
		void bench_walk(void *scratch) { for (int i = 0; i < 4000; i++) ((volatile char *)scratch)[i * 64]; }
	EOF
	boot 0 --sim sapphirerapids --code walk.c events=topdown,mem-loads/period=101/pp samples=20
	holds '.tables.profile[0].symbol == "bench_walk"'
	holds 'any(.tables.topdown[]; .name == "walk" and .metric == "memory_bound" and .percent > 50)'
}

@test "the host decodes a load's fields" {
	expect 0 pmuscope decode pebs --cpu sapphirerapids --format json source=1a latency=c8000000d2
	holds '.source == "RAM" and .stlb_miss and .weight == 200 and .instruction_latency == 210 and .data_src == "0x11a50201042"'
	expect 2 pmuscope decode pebs --cpu zen4 source=1
}
