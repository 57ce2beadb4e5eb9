#!/usr/bin/env bats
# Linux's core counter drivers, on code whose instructions are known.
load common

# The C library's start adds less than this to any count.
START=30000

exactly() {
	between "$2" $(($2 + START)) "$(counted "$1")" "$1"
}

counts_and_samples() {
	linux "$1" count,count_misses,sample_cycles,sample_branches --cpus 1
	result count
	exactly cycles:u 2000000
	exactly instructions:u 2000000
	exactly branches:u 1000000
	result count_misses
	between 100000 101000 "$(counted L1-dcache-load-misses)" "L1 misses"
	spin_samples sample_cycles 200
	spin_samples sample_branches 100
}

both_core_types() {
	linux "$1" hybrid_cpus,count_on_core,count_on_atom,sample_on_core,sample_on_atom --cpus 2
	result hybrid_cpus
	contains "$output" cpu_core/cpus:0
	contains "$output" cpu_atom/cpus:1
	result count_on_core
	exactly cpu_core/instructions/u 2000000
	contains "$(counted cpu_atom/instructions/u)" "not counted"
	result count_on_atom
	exactly cpu_atom/instructions/u 2000000
	contains "$(counted cpu_core/instructions/u)" "not counted"
	spin_samples sample_on_core 200
	spin_samples sample_on_atom 200
}

@test "counters on k10, through the legacy registers" {
	counts_and_samples k10
}

@test "counters on zen2, which has no global registers" {
	counts_and_samples zen2
}

@test "counters on zen4, with PerfMonV2" {
	counts_and_samples zen4
}

@test "counters on haswell, which is strict about the order of unmasking" {
	counts_and_samples haswell
}

@test "counters on skylake" {
	counts_and_samples skylake
}

@test "counters on sapphirerapids" {
	counts_and_samples sapphirerapids
}

@test "counters on lunarlake: perfmon v6, enumerated by leaf 0x23" {
	both_core_types lunarlake
}

@test "counters on alderlake: cpu_core and cpu_atom" {
	both_core_types alderlake
}

@test "counters on arrowlake: a third PMU for the low-power cores" {
	need_linux_7 "three core types"
	linux arrowlake hybrid_cpus,count_on_lowpower --cpus 3
	result hybrid_cpus
	contains "$output" cpu_lowpower/cpus:2
	result count_on_lowpower
	exactly cpu_lowpower/instructions/u 2000000
	contains "$(counted cpu_atom/instructions/u)" "not counted"
}

@test "counters: an MSR that faults under Linux fails the cross-check" {
	run ! linux skylake count --cpus 1 --fault pmc-phantom
	contains "$output" "Broken PMU"
}
