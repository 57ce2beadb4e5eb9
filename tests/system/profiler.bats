#!/usr/bin/env bats
# The profiler's own conduct: progress, and keeping itself out of a profile.
# shellcheck disable=SC2016,SC2154 # jq has its own variables, and bats sets output and stderr
load common

@test "raw=on alone on dead counters skips the sampling, and runs the other tests" {
	need_simulator
	boot 0 --sim skylake --fault pmc-dead tests=nmi.latch raw=on
	verdict nmi.latch pass
	holds '.tests[1] | .name == "pmc.events" and .verdict == "skip" and (.reason | contains("do not count"))'
}

@test "a long duration= gives progress records" {
	need_simulator
	boot 0 --sim zen4 --cpus 1 events=instructions workload=spin duration=101
	contains "$(<run.log)" ' progress test="pmc.events" cpu=0 done_ms=100 total_ms=101 '
	verdict pmc.events pass
}

@test "a profile at a short period shows the workload, and not the filing of its samples" {
	need_simulator
	boot 0 --sim zen4 events=cycles,instructions period=300 duration=2
	holds '[.tables.profile | group_by(.event)[] | map(select(.symbol | startswith("workload_")).percent) | add]
		| length == 2 and all(. > 85)'
}
