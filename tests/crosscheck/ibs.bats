#!/usr/bin/env bats
# Linux's IBS driver, on code whose instructions and addresses are known.
load common

# perf_mem_data_src of a load that hits the L1 TLB, and the L1 cache or local DRAM.
L1_LOAD=229080142
DRAM_LOAD=1a29081042

# load_samples CASE SYMBOL REGEX: every sample of that load has the word's address, then the rest.
load_samples() {
	local load all
	result "$1"
	load=$(address known "$2")
	all=$(matching " $load$")
	between 25 75 "$all" "$1: samples of the load"
	between "$all" "$all" "$(matching "^ *$(address known known_word) +$3 $load$")" \
		"$1: samples with the right address and source"
}

# The loop is 20 million instructions. IBS also counts the kernel's, which start and end the program.
periods() {
	result ibs_total
	between 20000000 22000000 "$(counted ibs_op/config=0x186a/)" "the op engine's total"
	spin_samples ibs_op 200
	spin_samples ibs_fetch 200
}

data_sources() {
	load_samples ibs_hit known_hit "$L1_LOAD .*"
	load_samples ibs_miss known_miss "$DRAM_LOAD .* 300 +"
}

@test "IBS on k10: the interrupt set up through PCI, and a period wider than the counter" {
	linux k10 ibs_total,ibs_op,ibs_fetch,ibs_op_wide --cpus 1
	periods
	spin_samples ibs_op_wide 10
}

periods_and_data_sources() {
	linux "$1" ibs_total,ibs_op,ibs_fetch,ibs_hit,ibs_miss --cpus 1 "${@:2}"
	periods
	data_sources
}

@test "IBS on zen2: periods, addresses and data sources" {
	periods_and_data_sources zen2
}

@test "IBS on zen3, with its errata" {
	periods_and_data_sources zen3
}

@test "IBS on zen5, in x2APIC mode" {
	periods_and_data_sources zen5 --lock-x2apic
	result dmesg
	matches "$output" "APIC routing to: [a-z]+ x2apic"
}

# Of 400 periods, a quarter end on the load, or all do if they fall into step with the loop.
load_latency_filter() {
	result ibs_slow_loads
	between 50 400 "$(matching "^ *300 +$(address known known_miss)$")" "samples of the load that takes 300 cycles"
	result ibs_slower_loads
	between 0 0 "$(matching " $(address known known_miss)$")" "samples above 512 cycles"
}

@test "IBS on zen5: the load latency filter and the page sizes" {
	local raw size
	need_linux_7 "them"
	linux zen5 ibs_slow_loads,ibs_slower_loads,ibs_page_sizes --cpus 1
	load_latency_filter
	result ibs_page_sizes
	# Bits 5:4 give the size, if bit 18 says that the physical address is valid.
	output=$(while read -r raw size; do
		((!(0x$raw >> 18 & 1))) || echo "$((0x$raw >> 4 & 3)):$size"
	done <<<"$output" | sort -u | xargs)
	equal "$output" "0:4K 1:2M" "the codes and sizes seen"
}

@test "IBS on zen6: the second control registers, with their ring and latency filters" {
	local in_loop
	need_linux_7 "Zen 6"
	in_loop=" ($(address known known_spin)|$(address known known_spin_branch))$"
	linux zen6 ibs_user,ibs_kernel,ibs_slow_loads,ibs_slower_loads,ibs_slow_fetches --cpus 1
	# The engine counts the kernel's handler too, and only then drops the kernel's samples.
	result ibs_user
	between 98 110 "$(matching "$in_loop")" "samples in the loop"
	between 0 0 "$(matching ' *ffffffff')" "kernel samples with the user's filter"
	result ibs_kernel
	between 10 1000 "$(matching '^ *ffffffff')" "kernel samples"
	between 0 0 "$(matching '^ *4[0-9a-f]{5}$')" "user samples with the kernel's filter"
	load_latency_filter
	result ibs_slow_fetches
	between 0 1 "$(matching "$in_loop")" "slow fetches in a loop whose line misses only once"
}

@test "IBS on zen4: 27-bit periods, addresses, data sources and the L3-miss filter" {
	linux zen4 ibs_total,ibs_op,ibs_fetch,ibs_op_wide,ibs_hit,ibs_miss,ibs_l3_filter --cpus 1
	periods
	spin_samples ibs_op_wide 10
	data_sources
	result ibs_l3_filter
	between 300 500 "$(matching " $(address known known_miss)$")" "samples of the load that misses"
	between 0 5 "$(grep -cvE " $(address known known_miss)$" <<<"$output")" "other samples"
}

@test "IBS: Linux's samples show a planted wrong address" {
	linux zen4 ibs_hit --cpus 1 --fault ibs-op-linear
	run ! load_samples ibs_hit known_hit "$L1_LOAD .*"
	contains "$output" "right address and source: '0'"
}
