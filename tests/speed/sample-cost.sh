#!/bin/bash
# What a sample costs in pmuscope and in Linux, on one simulated machine. The simulator counts both
# from below, and gives the median over a few hundred samples.
# Usage: sample-cost.sh [NAME...]
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
status=0

LEAST_SAMPLES=300
WHOLE_RUN_FACTOR=10
# Each kind's case in Linux, then our options. Linux's default stands beside our cheaper modes too.
declare -A kinds=(
	[ibs_op]="ibs_op events=ibs_op// workload=mixed"
	[ibs_ip]="ibs_op events=ibs_op/ip_only/ workload=mixed"
	[ibs_spin]="ibs_spin events=ibs_op// workload=spin"
	[pmc]="pmc events=cycles workload=spin"
	[no_pause]="pmc events=cpu/cycles,no_pause/ workload=spin"
	[lbr]="lbr events=cycles workload=spin branches=any"
	[no_info]="lbr events=cycles workload=spin branches=any,no_flags,no_cycles"
)

miss() {
	echo "sample-cost: $name: $*" >&2
	status=1
}

# Leaves the simulator's figures in $our_figures and $linux_figures. Each Linux run is made once.
measure() {
	local words lock=() file
	read -ra words <<<"${kinds[$kind]}"
	[[ $apic == xapic ]] || lock=(--lock-x2apic)
	our_figures=$work/ours.json linux_figures=$work/$profile-${words[0]}-$apic.json
	"$root/build/pmuscope" run --sim "$profile" --cpus 1 --timeout 600 --sim-stats "$our_figures" \
		tests=pmc.events period=20000 samples=400 "apic=$apic" "${words[@]:1}" >"$work/log" 2>&1 || return
	if [[ ! -e $linux_figures ]]; then
		"$root/tests/crosscheck/boot-linux.sh" "$profile" "cost_${words[0]}" --cpus 1 "${lock[@]}" \
			--stats "$linux_figures" >"$work/log" 2>&1 &&
			grep -qx "@@ end cost_${words[0]} 0" "$work/log" || return
	fi
	for file in "$our_figures" "$linux_figures"; do
		(($(jq "$source.nmis" "$file") >= LEAST_SAMPLES)) || return
	done
}

# row KEY [OBJECT]: prints a line of the table, and sets $ours and $linux.
row() {
	ours=$(jq -e "${2-$source}.$1" "$our_figures")
	linux=$(jq -e "${2-$source}.$1" "$linux_figures")
	printf '%s\t%s\t%s\n' "$name.${1//_/-}" "$ours" "$linux"
}

judge() {
	row instructions
	[[ $instructions == - ]] || ((ours <= instructions)) || miss "more than $instructions instructions"
	row msr_accesses
	((ours <= accesses)) || miss "more than $accesses MSR accesses"
	((ours <= linux)) || miss "more MSR accesses than Linux"
	row code_lines
	row data_lines
	if [[ $kind == ibs_* ]]; then
		row instructions_p99
		row unfilled_reads
		((ours == 0)) || miss "it read registers that the samples did not fill"
	fi
	if [[ $whole == whole ]]; then
		row outside_hottest_loop ""
		((ours * WHOLE_RUN_FACTOR <= linux)) ||
			miss "over the whole run, not $WHOLE_RUN_FACTOR times fewer instructions than Linux"
	fi
}

while read -r -u 3 name profile apic kind instructions accesses whole; do
	[[ $# == 0 || " $* " == *" $name "* ]] || continue
	source=.pmc
	[[ $kind != ibs_* ]] || source='.["ibs-op"]'
	if measure; then
		judge
	else
		miss "a run failed or took too few samples:"$'\n'"$(tail "$work/log")"
	fi
done 3<<'TABLE'
ibs-op           zen4            xapic   ibs_op    95   6
ibs-op-ip        zen4            xapic   ibs_ip    95   4
ibs-op-spin      zen4            xapic   ibs_spin  95   6    whole
ibs-op-zen6      zen6            xapic   ibs_op    115  8
pmc              skylake         xapic   pmc       100  4    whole
pmc-no-pause     skylake         xapic   no_pause  100  2
pmc-amd          zen4            xapic   pmc       100  4    whole
lbr              skylake         xapic   lbr       520  101  whole
lbr-no-info      skylake         xapic   no_info   520  69
lbr-amd          zen4            xapic   lbr       -    36   whole
lbr-arch         sapphirerapids  xapic   lbr       200  8    whole
ibs-op-x2apic    zen4            x2apic  ibs_op    -    6
pmc-x2apic       skylake         x2apic  pmc       -    5
pmc-amd-x2apic   zen4            x2apic  pmc       -    4
lbr-x2apic       skylake         x2apic  lbr       -    102
lbr-amd-x2apic   zen4            x2apic  lbr       -    36
lbr-arch-x2apic  sapphirerapids  x2apic  lbr       -    8
TABLE
exit "$status"
