#!/usr/bin/env bats
# Linux's PEBS driver and top-down metrics, on code whose instructions and addresses are known.
# shellcheck disable=SC2154 # bats sets output
load common

# The end of perf_mem_data_src for a load from local RAM.
RAM_LOAD='[0-9a-f]*1042'

# The assists' own cycles count too, which adds one sample in a hundred.
exact_cycles() {
	spin_samples pebs_cycles 101
	result pebs_exact
	between 99 104 "$(matching 0x4002)" "samples flagged as exact"
}

loads_and_registers() {
	result pebs_loads
	between 99 100 "$(matching "^ *$(address known known_word) +$(address known known_hit) .*AX:0xf4240")" \
		"samples with the load's address, and the value that it loaded"
}

# loads_from_ram CASE: half of 100,000 loads are tagged, and one in 1,000 of those is sampled.
loads_from_ram() {
	result "$1"
	between 45 55 "$(matching "^ *$(address known known_word) +$RAM_LOAD .* 300 +$(address known known_miss)$")" \
		"$1: loads from RAM that take 300 cycles"
}

branch_stacks() {
	result pebs_branches
	between 68 72 "$(matching "0x$(address branchy call_from)/0x$(address branchy call_to)/")" \
		"records with the loop's branches"
}

# topdown PMU WIDTH: the loop is a million instructions, each in one slot, and waits for memory.
topdown() {
	local slots sum=0 name
	result topdown
	slots=$(counted "$1/slots/u")
	between $(($2 * 1000000)) $(($2 * 1030000)) "$slots" slots
	for name in retiring bad-spec fe-bound be-bound; do
		sum=$((sum + $(counted "$1/topdown-$name/u")))
	done
	between 98 102 $((100 * sum / slots)) "the four shares, in percent"
	between 970000 1060000 "$(counted "$1/topdown-retiring/u")" "retiring slots"
	between 80 88 $((100 * $(counted "$1/topdown-mem-bound/u") / slots)) "memory's share, in percent"
}

@test "PEBS format 1 on nehalem, where Linux finds the exact address through the LBR" {
	linux nehalem pebs_cycles,pebs_exact,pebs_memory --cpus 1
	exact_cycles
	loads_from_ram pebs_memory
}

fixed_format() {
	linux "$1" pebs_cycles,pebs_exact,pebs_loads,pebs_memory --cpus 1
	exact_cycles
	loads_and_registers
	loads_from_ram pebs_memory
}

@test "PEBS format 2 on haswell" {
	fixed_format haswell
}

@test "PEBS format 3 on skylake" {
	fixed_format skylake
}

GROUPS_AND_METRICS=pebs_cycles,pebs_exact,pebs_loads,pebs_memory,pebs_branches,topdown

groups_and_metrics() {
	exact_cycles
	loads_and_registers
	loads_from_ram pebs_memory
	branch_stacks
	topdown "$@"
}

@test "PEBS format 4 and the metrics on sapphirerapids, in x2APIC mode" {
	linux sapphirerapids "$GROUPS_AND_METRICS" --cpus 1 --lock-x2apic
	groups_and_metrics cpu 6
}

both_core_types() {
	linux "$1" "first_cpu,$GROUPS_AND_METRICS,pebs_snapshots,pebs_memory_on_atom" --cpus 2
	groups_and_metrics cpu_core 8
	loads_from_ram pebs_memory_on_atom
	[ "$LINUX" = 7 ] || return 0
	result pebs_snapshots
	between 18 20 "$(matching '^ *50000 .*branch-instructions')" "snapshots with one branch in two instructions"
}

@test "PEBS format 6 and the metrics on lunarlake" {
	both_core_types lunarlake
}

@test "architectural PEBS and the metrics on pantherlake" {
	need_linux_7 "architectural PEBS"
	both_core_types pantherlake
}
