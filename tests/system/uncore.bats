#!/usr/bin/env bats
# Uncore counters: discovery, groups, the checks, planted faults, events= and uncore.bandwidth.
# shellcheck disable=SC2016,SC2154 # jq has its own variables, and bats sets stderr
load common

NO_UMC="groups saturation"
INTEL_ONLY=(freeze reset threshold)

# passes_but MACHINE SKIPPED [FLAG...]: every uncore. test passes but those and the other vendor's.
passes_but() {
	local foreign=(l3-masks)
	boot 0 --sim "$1" "${@:3}" 'tests=uncore.*'
	if [[ $output == *AuthenticAMD* ]]; then foreign=("${INTEL_ONLY[@]}"); fi
	holds '(.tests | length == 17) and all(.notes[]; .kind == "observation")'
	holds --arg skipped "${foreign[*]} $2" \
		'[.tests[] | select(.verdict != "pass").name | ltrimstr("uncore.")] == ($skipped | [scan("[^ ]+")] | sort)'
}

quiet_and_noisy() {
	passes_but "$@" --noisy
	passes_but "$@"
}

# lists TEXT: the report's uncore PMUs, each as NAME:COUNTERS:CPUMASK.
lists() {
	local found
	found=$(value '[.tables.pmus[] | select(.name | test("^(amd|uncore)_"))
		| "\(.name):\(.counters):\(.cpumask)"] | join(" ")')
	[[ $found == "$1" ]] || fail "the PMUs are: $found"
}

# Each node's stream shows on its own socket, to within 2% of the bytes moved, and on no other.
streams_stay_home() {
	holds --argjson nodes "$1" '.tables as $t | ($t.bandwidth | length == $nodes) and
		all($t.bandwidth[]; . as $stream | all($t.socket_bandwidth[] | select(.node == $stream.node);
			(.total / $stream.moved - (if .socket == $stream.socket then 1 else 0 end) | fabs) < 0.02))'
}

# channels NODE NAMES: the channels that carried that node's stream, in even shares.
channels() {
	holds --argjson node "$1" --arg names "$2" '[.tables.channel_bandwidth[]
		| select(.node == $node and .total > 1e8)]
		| map(.channel) == ($names | split(" ")) and (map(.total) | max / min < 1.05)'
}

umcs() {
	seq -s ' ' -f amd_umc_%g "$1" "$2"
}

# refused MACHINE TEXT OPTION...
refused() {
	expect 2 pmuscope run --accel tcg --timeout 600 --sim "$1" "${@:3}"
	contains "$output$stderr" "$2"
}

# like PROFILE SIGNATURE: writes the profile to model.cpuid, with another leaf 1 EAX.
like() {
	pmuscope-sim --dump "$1" | sed -E "/^ *0x00000001 /s/eax=0x[0-9a-f]+/eax=$2/" >model.cpuid
}

@test "zen4-2s: each node's traffic shows only on its own UMCs" {
	quiet_and_noisy zen4-2s ""
	lists "amd_df:16:0,3 amd_l3:6:0,2-4 amd_umc_0:4:0 amd_umc_1:4:0 amd_umc_2:4:3 amd_umc_3:4:3"
	streams_stay_home 2
	channels 0 "$(umcs 0 1)"
	channels 1 "$(umcs 2 3)"
	holds 'all(.tables.bandwidth[]; .l3_miss_rate > 0.99 and .buffer_mib == 4)'
}

@test "the same with sparse masks that differ between the nodes" {
	quiet_and_noisy zen4-2s-uneven ""
	streams_stay_home 2
	channels 0 "$(umcs 0 2)"
	channels 1 "$(umcs 3 4)"
	holds '[.tables.pmus[].features | capture("node=(?<n>.),channel=(?<c>.)") | .n + .c]
		== ["01", "04", "09", "10", "11"]'
}

@test "a UMC is refused to a CPU of the other node, which is told the right ones" {
	refused zen4-2s "CPU 0 is outside amd_umc_3, whose CPUs are 3-4" events=amd_umc_3/event=0x0a/ cpus=0
	refused zen4-2s-uneven "CPU 2 is outside amd_umc_2, whose CPUs are 0-1" events=amd_umc_2/event=0x0a/ cpus=2
}

@test "Genoa: 24 UMCs in two groups" {
	make_dump genoa
	passes_but genoa.cpuid ""
	streams_stay_home 2
	channels 0 "$(umcs 0 11)"
	channels 1 "$(umcs 12 23)"
	holds 'all(.tables.bandwidth[]; .buffer_mib == 128)'
	refused genoa.cpuid "outside amd_umc_12, whose CPUs are 3-4" \
		events=amd_umc_12/event=0x0a/ cpus=2
}

@test "Shimada Peak: eight UMCs under a sparse mask" {
	make_dump shimada
	passes_but shimada.cpuid groups
	streams_stay_home 1
	channels 0 "$(umcs 0 7)"
	holds '[.tables.pmus[].features | capture("channel=(?<c>.*)").c | tonumber] == [0, 2, 3, 5, 6, 8, 9, 11]'
}

@test "Naples: four fabric nodes in one socket and one NUMA node" {
	make_dump naples
	passes_but naples.cpuid "$NO_UMC"
	lists "amd_df:4:0,3,5,7 amd_l3:6:0,2-7"
	streams_stay_home 1
	channels 0 "$(echo amd_df.{0..3}.{0,1})"
}

@test "identify gives the cpumasks of a whole machine" {
	make_dump genoa
	expect 0 pmuscope identify genoa.cpuid --format json
	holds '.uncore_pmus | length == 26 and (.[1].cpumask | split(",") | length == 24)
		and .[2].cpus != .[25].cpus and .[0].cpumask == "\(.[2].cpumask),\(.[25].cpumask)"'
}

@test "the other AMD generations" {
	quiet_and_noisy zen1 "$NO_UMC"
	lists "amd_df:4:0,3 amd_l3:6:0,2-4"
	quiet_and_noisy zen3 "$NO_UMC"
	quiet_and_noisy zen5 groups
	pmuscope-sim --dump zen4 | sed -E '/^ *0x80000022 /s/ecx=0x[0-9a-f]+/ecx=0x00000000/' >model.cpuid
	quiet_and_noisy model.cpuid "$NO_UMC"
	channels 0 "amd_df.0.0 amd_df.0.1"
	like zen2 0x00700f01 # family 16h
	quiet_and_noisy model.cpuid "bandwidth counts direction groups hand-over l3 l3-masks locality saturation wrap"
	lists "amd_nb:4:0 amd_l2:4:0"
}

@test "Intel's clients" {
	quiet_and_noisy skylake "$NO_UMC reset"
	lists "$(echo uncore_cbox_{0..3}:2:0) uncore_arb:2:0 uncore_clock:1:0"
	streams_stay_home 1
	quiet_and_noisy alderlake "groups l3 reset saturation"
	lists "$(echo uncore_cbox_{0..3}:2:0 uncore_arb_{0,1}:2:0) uncore_clock:1:0"
	like skylake 0x000706e5 # Ice Lake
	quiet_and_noisy model.cpuid "freeze groups l3 reset saturation"
	lists "$(echo uncore_cbox_{0..3}:2:0) uncore_arb:1:0 uncore_clock:1:0"
	like skylake 0x000806c1 # Tiger Lake
	quiet_and_noisy model.cpuid "groups l3 reset saturation"
}

@test "Intel's clients from Meteor Lake on, and a clock whose width is found by trial" {
	boot 0 --sim arrowlake --noisy 'tests=uncore.*'
	lists "$(echo uncore_cbox_{0..7}:2:0 uncore_arb_{0,1}:2:0 uncore_cncu:1:0 uncore_hac_{cbox,arb}_{0,1}:2:0) uncore_sncu:1:0"
	verdict uncore.counts pass
	boot 0 --sim lunarlake 'tests=uncore.*'
	lists "$(echo uncore_cbox_{0..3}:2:0 uncore_arb_{0,1}:2:0)"
	verdict uncore.registers pass
	refused lunarlake "mask 0x2, are taken" events=uncore_arb_0/event=1,counters=2/,uncore_arb_0/event=2,counters=2/
	for part in skylake:44-bit alderlake:48-bit; do
		boot 0 --sim "${part%:*}" tests=uncore.wrap
		equal "$(value '.tables.pmus[] | select(.name == "uncore_clock").features')" "${part#*:}" "the clock"
	done
}

@test "Intel's servers" {
	quiet_and_noisy skylake-sp "groups l3 saturation"
	lists "$(echo uncore_cha_{0..6}:4:0,2)"
	streams_stay_home 2
	like skylake-sp 0x000606a6 # Ice Lake-SP
	quiet_and_noisy model.cpuid "groups l3 saturation"
	lists "$(echo uncore_cha_{0..35}:4:0,2)"
	streams_stay_home 2
	boot 0 --sim model.cpuid "events=$(echo uncore_cha/event=0x50,umask={1,2,4,8}/ | tr ' ' ,)" duration=1
	holds '.tables.counts | length == 2 * 36 * 4'
	quiet_and_noisy sapphirerapids "groups l3 saturation"
	lists "$(echo uncore_cha_{0..3}:4:0)"
}

@test "an unknown model, an old one and hidden registers are skips that say why" {
	local machine
	for machine in "pantherlake:not in the table" "k10:CPUID shows no" "skylake-guest:a guest has no"; do
		boot 0 --sim "${machine%:*}" 'tests=uncore.*'
		holds --arg why "${machine#*:}" 'all(.tests[]; .verdict == "skip" and (.reason | contains($why)))'
		lists ""
	done
	refused pantherlake "not in the table" events=uncore_clock//
}

@test "each planted bug is caught by its check" {
	catches uncore-crossed-sockets uncore.locality
	catches uncore-dead-counter uncore.counts
	catches uncore-df-per-socket uncore.scope
	catches uncore-l3-hits-miss uncore.l3
	catches uncore-l3-per-socket uncore.scope
	catches uncore-l3-thread-mask uncore.l3-masks
	catches uncore-no-slices uncore.registers
	catches uncore-lost-carry uncore.wrap
	catches uncore-lost-carry uncore.wrap --sim sapphirerapids
	catches uncore-no-freeze uncore.freeze
	catches uncore-no-freeze uncore.freeze --sim skylake
	catches uncore-reset-both uncore.reset
	catches uncore-runs-on uncore.counts
	catches uncore-stuck-select uncore.selects
	catches uncore-threshold uncore.threshold
	catches uncore-umc-aliased uncore.registers
	catches uncore-umc-direction uncore.direction
	catches uncore-umc-missing uncore.registers
	catches uncore-umc-wraps uncore.saturation
	same_file <(pmuscope list faults | grep -o '^uncore-[^ ]*' | sort) \
		<(sed -n 's/^\tcatches \([^ ]*\).*/\1/p' "$BATS_TEST_FILENAME" | sort -u)
}

@test "each bug put in the driver is caught by its check" {
	boot 1 --sim zen4-2s --kernel "$BUILD/mutants/uncore-one-group.elf" tests=uncore.groups
	verdict uncore.groups fail
	boot 1 --sim zen4-2s --kernel "$BUILD/mutants/uncore-events-stay.elf" tests=uncore.hand-over
	verdict uncore.hand-over fail
	boot 1 --sim zen4-2s --kernel "$BUILD/mutants/uncore-opener-owns.elf" tests=uncore.sharing
	verdict uncore.sharing fail
	boot 1 --sim zen4-2s --kernel "$BUILD/mutants/uncore-no-poll.elf" tests=uncore.wrap
	verdict uncore.wrap fail
}

@test "an L3 counter that sets its overflow flag is no failure" {
	boot 0 --sim zen2 tests=uncore.wrap
	holds '.tests[0].notes | any(.text | contains("amd_l3 sets bit 48"))'
}

@test "events= counts once on each set of counters" {
	boot 0 --sim zen4-2s events=amd_umc_3/event=0x0a/,amd_l3/event=4,umask=1/ workload=stream duration=1
	holds '[.tables.counts[] | "\(.pmu)@\(.cpu)"] | sort
		== ["amd_l3@0", "amd_l3@2", "amd_l3@3", "amd_l3@4", "amd_umc_3@3"]'
	# Each miss is a read from one of the node's two channels; the lines that were set up go back.
	holds '.tables.counts | map(select(.cpu == 3) | {(.pmu): .count}) | add
		| .amd_l3 > 100000 and .amd_umc_3 / .amd_l3 > 0.49 and .amd_umc_3 / .amd_l3 < 0.6'
	boot 0 --sim zen4-2s 'events={amd_umc/event=0xa,rdwrmask=1/,amd_umc/event=0/}' duration=1
	holds '.tables.counts | length == 8 and all(.count > 1000)'
}

@test "CPUs that cpus= leaves out hand their counters over" {
	passes_but zen4-2s "" cpus=1,2,4
	lists "amd_df:16:1,4 amd_l3:6:1-4 amd_umc_0:4:1 amd_umc_1:4:1 amd_umc_2:4:4 amd_umc_3:4:4"
	holds '[.tables.bandwidth[].cpu] == [1, 4]'
	boot 0 --sim zen4-2s events=amd_umc_0/event=0/,amd_l3/event=4/ cpus=1,2 workload=spin duration=1
	holds '[.tables.counts[] | "\(.pmu)@\(.cpu)"] == ["amd_umc_0@1", "amd_l3@1", "amd_l3@2"]'
}

@test "what an uncore counter cannot do is refused with the cause" {
	refused zen4 "takes no period" events=amd_l3/event=4,period=1000/
	refused zen4 "takes no u or k" events=amd_df/event=1/u
	refused zen4 "has 4 counters" "events=$(echo amd_umc_0/event={0..4}/ | tr ' ' ,)"
	refused skylake "only counter 0" events=uncore_arb/event=0x80,umask=1/,uncore_arb/event=0x83,umask=1/
	refused skylake-sp "share one filter" \
		events=uncore_cha_0/event=0x34,filter_state=1/,uncore_cha_0/event=0x34,filter_state=2/
}

@test "bandwidth shows background traffic as the baseline, and follows duration=" {
	boot 0 --sim zen4 --noisy tests=uncore.bandwidth duration=2
	holds '.tables | .bandwidth[0] as $stream | .socket_bandwidth[0]
		| .idle > 0.02 * $stream.moved and ((.total - .idle) / $stream.moved - 1 | fabs) < 0.02
		and $stream.bytes > 4 * 1048576'
}

@test "bandwidth is skipped where no node can hold four times the L3" {
	make_dump genoa
	boot 0 --sim genoa.cpuid --memory 200 tests=uncore.bandwidth
	verdict uncore.bandwidth skip
	holds '.tests[0].reason | contains("128 MiB")'
}
