#!/usr/bin/env bats
# events= on the core counters: spellings, groups, hybrid rules and vendor names.
# shellcheck disable=SC2016,SC2154 # jq has its own variables, and bats sets output and stderr
load common

# Counting runs 500 steps of the workload, and a step of `spin` is 10,000 turns of 2 instructions.
TURNS=5000000

# count PROFILE EVENTS [OPTION...]
count() {
	boot 0 --sim "$1" "events=$2" workload=spin "${@:3}"
}

# counted EVENT PMU N: to within the 4% that the code between the steps adds.
counted() {
	holds --arg event "$1" --arg pmu "$2" --argjson n "$3" '[.tables.counts[]
		| select(.event == $event and .pmu == $pmu).count] | length == 1 and .[0] >= $n and .[0] <= $n * 1.04'
}

# refused PROFILE EVENTS TEXT [OPTION...]
refused() {
	boot 2 --sim "$1" "events=$2" "${@:4}"
	contains "$stderr" "$3"
}

# built_in ARGUMENT...: sets $output to the menu entry that `image` writes.
built_in() {
	expect 0 pmuscope image --kind menu -o entry "$@"
	output=$(<entry)
}

@test "generic, raw and PMU spellings count the same loop" {
	count skylake 'cycles,Instructions:k,instructions:u,cpu/event=0xc4,umask=0,name=jumps/,ref-cycles'
	counted cycles cpu $((2 * TURNS))
	counted Instructions:k cpu $((2 * TURNS))
	counted instructions:u cpu 0
	counted jumps cpu $TURNS
	count zen4 'rc0,cpu/instructions/,type=4/config=76/,type=6/config=800000001/'
	holds '.tables.counts | length == 4 and all(.[]; .count > 10000000 and .count < 10400000)'
}

@test "cache events tell a pointer chase from a loop, on Intel and AMD" {
	for profile in haswell zen2; do
		boot 0 --sim "$profile" events=L1-dcache-loads,L1-dcache-load-misses workload=chase
		holds '.tables.counts | .[0].count > 3000000 and .[1].count > 0.9 * .[0].count'
		count "$profile" L1-dcache-load-misses
		holds '.tables.counts[0].count < 1000'
	done
	boot 0 --sim skylake events=LLC-loads,LLC-load-misses workload=stream
	holds '.tables.counts | .[1].count > 2000000 and .[0].count >= .[1].count'
}

@test "a period gives a profile, also beside IBS and in a group with a count" {
	count zen4 'cycles,ibs_op/cnt_ctl=1,period=12336/' period=10000
	holds '[.tables.sampling[] | select(.samples >= 200 and (.total / .period - .samples | fabs) < 2).pmu]
		== ["cpu", "ibs_op"]'
	holds '[.tables.profile[] | select(.symbol == "workload_spin" and .percent > 75).pmu] == ["cpu", "ibs_op"]'
	count haswell '{cpu/cycles,period=10000/,cycles}'
	holds '.tables.sampling[0].total == .tables.counts[0].count'
}

@test "events move to make room, and the simulator finds each on a counter that can count it" {
	count haswell '{rc4,rc5,r01c0,r0148}'
	counted r01c0 cpu $((2 * TURNS))
	count sapphirerapids '{branches,branches,branches,branches,r81d0,r81d0,r81d0,r81d0}' duration=1
	holds '.tables.counts | length == 8'
	count zen2 '{cycles,r03,instructions,r03}' duration=1
	holds '.tables.counts | length == 4'
}

@test "a set that does not fit is refused, with the limit" {
	refused zen4 '{cycles,cycles,cycles,cycles,cycles,cycles,branches}' \
		"event 'branches': it does not fit beside the 6 events before it: it can use 6 of the 6 general"
	refused haswell r01c0,r01c0 "it can use 1 of the 4 general and 0 of the 3 fixed"
	refused zen2 r03,r03,r03,cycles "does not fit"
	refused skylake LLC-loads,LLC-stores,node-loads "2 offcore response registers"
	refused zen4 '{cycles,ibs_op//}' "a group must be on one PMU" period=10000
}

@test "a front-end event takes the core's one front-end register" {
	boot 0 --sim skylake --cpus 1 workload=spin events=cpu/event=0xc6,umask=1,frontend=0x11/
	holds '.tables.counts | length == 1'
	boot 2 --sim skylake --cpus 1 events=cpu/config=0x1c6,config1=0x11/,cpu/config=0x1c6,config1=0x12/
	contains "$stderr" "one front-end register"
}

@test "an event or a period that the core lacks is refused" {
	refused zen2 ref-cycles "cpu (Zen2 and Zen3) has no such event"
	refused skylake iTLB-stores "no meaning"
	refused skylake r100000000000 "no event-select bits 0x100000000000"
	refused zen4 cpu/any/ "unknown term 'any'"
	refused haswell cycles "below the minimum of cpu, 32" period=31
	refused haswell r01c0 "below the minimum of cpu, 128" period=127
}

@test "an event that names no PMU runs on every core type, and one that names a PMU on that" {
	count arrowlake cycles,r01c2,cpu_atom/instructions/,cpu_lowpower/cycles/
	holds '[.tables.counts[] | "\(.pmu) \(.event)"] == ["cpu_core cycles", "cpu_core r01c2",
		"cpu_atom cycles", "cpu_atom r01c2", "cpu_atom cpu_atom/instructions/",
		"cpu_lowpower cycles", "cpu_lowpower r01c2", "cpu_lowpower cpu_lowpower/cycles/"]'
	counted cycles cpu_lowpower $((2 * TURNS))
}

@test "a core type that lacks a generic event is left out, unless it is the only one" {
	count alderlake cycles,L1-dcache-load-misses duration=1
	holds '[.tables.counts[].pmu] == ["cpu_core", "cpu_core", "cpu_atom"]'
	contains "$output" "'L1-dcache-load-misses' is left out on cpu_atom"
	refused alderlake L1-dcache-load-misses "cpu_atom (Gracemont) has no such event" cpus=2
	refused alderlake cpu_atom/L1-dcache-load-misses/ "has no such event"
}

@test "both encodings name a PMU by its id" {
	count alderlake type=6/config=900000004/,type=0/config=900000004/,type=7/config=800000005/,type=3/config=800000005/
	counted type=6/config=900000004/ cpu_atom $TURNS
	counted type=0/config=900000004/ cpu_atom $TURNS
	counted type=7/config=800000005/ cpu_core $TURNS
	counted type=3/config=800000005/ cpu_core $TURNS
	holds '.tables.counts | length == 4'
}

@test "a CPU outside the PMU and an unknown id are refused, and nothing falls back" {
	refused alderlake cpu_atom/cycles/ "CPU 0 is outside cpu_atom, whose CPUs are 2" cpus=0
	refused alderlake type=6/config=800000000/ "CPU 2 is outside cpu_core" cpus=2
	refused alderlake type=0/config=6300000000/ "no PMU has the id 99"
	refused alderlake type=7/config=6300000000/ "no PMU has the id 99"
	refused alderlake type=6/config=1/ "needs a PMU id"
	refused zen4 type=6/config=900000000/ "has no generic events"
	refused skylake cpu_atom/cycles/ "no PMU is named cpu_atom"
}

@test "with no PMU at all, the skip speaks of the PMU that was asked for" {
	boot 0 --firmware direct events=ibs_op//
	holds '.tests[0] | .verdict == "skip" and (.reason | contains("no IBS"))'
	boot 0 --firmware direct events=cycles
	holds '.tests[0] | .verdict == "skip" and (.reason | contains("core counters"))'
}

@test "run turns vendor names into the simulated machine's codes" {
	count skylake inst_retired.any_p,INST_RETIRED.ANY_P:u,BR_INST_RETIRED.NEAR_TAKEN
	counted inst_retired.any_p cpu $((2 * TURNS))
	counted INST_RETIRED.ANY_P:u cpu 0
	counted BR_INST_RETIRED.NEAR_TAKEN cpu $TURNS
	count zen4 cpu/RETIRED_INSTRUCTIONS,period=10000/
	holds '.tables.sampling[0] | .event == "RETIRED_INSTRUCTIONS" and .config == "0xc0" and .samples >= 200'
	count alderlake cpu_core/spr::INST_RETIRED.ANY_P/
	counted spr::INST_RETIRED.ANY_P cpu_core $((2 * TURNS))
}

@test "image builds vendor names in as raw codes" {
	built_in 'events={cycles,hsw::BR_INST_RETIRED.NEAR_TAKEN:c=1:i},cpu/inv,event=1/'
	contains "$output" 'events={cycles,cpu/config=0x18020c4,name=hsw::BR_INST_RETIRED.NEAR_TAKEN:c=1:i/},cpu/inv,event=1/'
	built_in --cpu skylake events=OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE
	contains "$output" 'cpu/config=0x1b7,config1=0x10001,'
	built_in --cpu zen4 events=IC_TAG_HIT_MISS.IC_MISS:k
	contains "$output" 'cpu/config=0x10000188e,name=IC_TAG_HIT_MISS.IC_MISS:k/k'
}

@test "a vendor name that cannot be encoded is refused, and no image is written" {
	expect 2 pmuscope image -o x.iso events=INST_RETIRED.ANY_P
	contains "$stderr" "write TABLE::NAME, or name the machine"
	expect 2 pmuscope image -o x.iso --cpu zen4 events=INST_RETIRED.ANY_P
	contains "$stderr" "'INST_RETIRED.ANY_P' is not among those of zen4"
	expect 2 pmuscope image -o x.iso --cpu arrowlake events=INST_RETIRED.ANY_P
	contains "$stderr" "tables lack this CPU"
	expect 2 pmuscope image -o x.iso --cpu skylake events=cpu_atom/INST_RETIRED.ANY_P/
	contains "$stderr" "no PMU named cpu_atom"
	expect 2 pmuscope image -o x.iso events=skx_unc_imc0::UNC_M_CLOCKTICKS
	contains "$stderr" "no core event"
	absent x.iso
}
