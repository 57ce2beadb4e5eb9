#!/bin/bash
# The handler's instructions for each PEBS sample, in pmuscope and in Linux, on a simulated Skylake:
# the median over the interrupts, divided by the samples that an interrupt brings.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

MOST_WITH_MANY=10

# per_sample STATS-FILE SAMPLES
per_sample() {
	jq -e --argjson samples "$2" '.pmc | .instructions / ([$samples / .nmis, 1] | max)' "$1"
}

# ours BATCH PERIOD SAMPLES
ours() {
	"$root/build/pmuscope" run --sim skylake --cpus 1 --timeout 600 --format json --sim-stats "$work/ours.json" \
		"events=instructions/batch=$1/pp" workload=spin "period=$2" "samples=$3" >"$work/report" 2>"$work/log"
	jq -e --argjson batch "$1" '.pmc.instructions / $batch' "$work/ours.json"
}

# linux CASE
linux() {
	"$root/tests/crosscheck/boot-linux.sh" skylake "$1" --cpus 1 --stats "$work/linux.json" >"$work/log"
	per_sample "$work/linux.json" "$(sed -n "/^@@ begin $1\$/,/^@@ end/p" "$work/log" | grep -x '[0-9]\+')"
}

our_many=$(ours 256 4001 2000)
linux_many=$(linux cost_pebs_many)
our_one=$(ours 1 20011 400)
linux_one=$(linux cost_pebs_one)
printf '%s\t%.1f\t%.1f\n' pebs.many.instructions "$our_many" "$linux_many" pebs.one.instructions "$our_one" "$linux_one"
if ! jq -en "$our_many <= $MOST_WITH_MANY" >/dev/null; then
	echo "pebs: more than $MOST_WITH_MANY instructions a sample with a large threshold" >&2
	exit 1
fi
