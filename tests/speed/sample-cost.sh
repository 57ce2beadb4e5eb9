#!/bin/bash
# What a sample costs from NMI entry to IRET, in pmuscope and in Linux, on one simulated machine.
# The simulator counts both from below, and gives the median over a few hundred samples.
# Usage: sample-cost.sh [NAME...]
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
status=0

IBS_OP_MOST=125
LEAST_SAMPLES=300
declare -A kernel_options=(
	[ibs_op]="events=ibs_op// workload=mixed"
	[pmc]="events=cycles workload=spin"
	[lbr]="events=cycles workload=spin branches=any"
)

# figure ours|linux KEY
figure() {
	jq -e --arg source "$source" ".[\$source].$2" "$work/$1.json"
}

miss() {
	echo "sample-cost: $name: $*" >&2
	status=1
}

# measure PROFILE KIND
measure() {
	local options side
	read -ra options <<<"${kernel_options[$2]}"
	"$root/build/pmuscope" run --sim "$1" --cpus 1 --timeout 600 --sim-stats "$work/ours.json" \
		tests=pmc.events period=20000 samples=400 "${options[@]}" >"$work/log" 2>&1 &&
		"$root/tests/crosscheck/boot-linux.sh" "$1" "cost_$2" --cpus 1 \
			--stats "$work/linux.json" >"$work/log" 2>&1 &&
		grep -qx "@@ end cost_$2 0" "$work/log" || return
	for side in ours linux; do
		(($(figure "$side" nmis) >= LEAST_SAMPLES)) || return
	done
}

# row KEY: prints a line of the table, and sets $ours and $linux.
row() {
	ours=$(figure ours "$1")
	linux=$(figure linux "$1")
	printf '%s\t%s\t%s\n' "$name.${1//_/-}" "$ours" "$linux"
}

judge_ibs_op() {
	row instructions
	((ours <= IBS_OP_MOST)) || miss "more than $IBS_OP_MOST instructions"
	row instructions_p99
	row msr_accesses
	row unfilled_reads
	((ours == 0)) || miss "it read registers that the samples did not fill"
}

# judge_counter FACTOR
judge_counter() {
	row instructions
	((ours * $1 <= linux)) || miss "not $1 times fewer instructions than Linux"
	row msr_accesses
	((ours <= linux)) || miss "more MSR accesses than Linux"
}

while read -r -u 3 name profile kind source factor; do
	[[ $# == 0 || " $* " == *" $name "* ]] || continue
	if ! measure "$profile" "$kind"; then
		miss "a run failed or took too few samples:"$'\n'"$(tail "$work/log")"
	elif [[ $kind == ibs_op ]]; then
		judge_ibs_op
	else
		judge_counter "$factor"
	fi
done 3<<'TABLE'
ibs-op   zen4     ibs_op  ibs-op
pmc      skylake  pmc     pmc     15
pmc-amd  zen4     pmc     pmc     15
lbr      skylake  lbr     pmc     8
lbr-amd  zen4     lbr     pmc     8
TABLE
exit "$status"
