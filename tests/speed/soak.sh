#!/bin/bash
# The soaks' own overhead beside that of Linux's tools, in instructions, on one simulated CPU.
# There an instruction takes a nanosecond, and a tick of the TSC.
# Debian's kernel has neither the hwlat nor the osnoise tracer, so the gap loop's peer is oslat.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
status=0

"$root/build/pmuscope" run --sim skylake --cpus 1 --timeout 600 --format json \
	tests=soak.timer,soak.gaps duration=50ms >"$work/ours.json" 2>"$work/log"
"$root/tests/crosscheck/boot-linux.sh" skylake latency_timer --cpus 1 >"$work/linux"
# oslat runs for two seconds at the least, so here an instruction takes 8 ns.
QEMU_OPTIONS="-icount shift=3" "$root/tests/crosscheck/boot-linux.sh" skylake latency_gaps --cpus 1 >>"$work/linux"

# ours TEST FILTER
ours() {
	jq -e --arg name "$1" ".measurements[] | select(.name == \$name) | $2" "$work/ours.json"
}

# linux CASE FILTER
linux() {
	sed -n "/^@@ begin $1\$/,/^@@ end $1 0\$/{/^@@/!p}" "$work/linux" | jq -e ".thread[\"0\"] | $2"
}

# row NAME OURS LINUX FACTOR
row() {
	printf '%s\t%.1f\t%.1f\n' "$1" "$2" "$3"
	if ! jq -en "$2 * $4 <= $3" >/dev/null; then
		echo "soak: $1: not $4 times fewer than Linux" >&2
		status=1
	fi
}

our_turn=$(ours soak.gaps '(.elapsed - .unwatched) / .turns')
linux_turn=$(linux latency_gaps '.duration * 1e9 / 8 / ([.histogram[]] | add)')
row soak.gaps.instructions-a-turn "$our_turn" "$linux_turn" 3
our_latency=$(ours soak.timer .p50)
linux_latency=$(linux latency_timer .min)
row soak.timer.instructions "$our_latency" "$linux_latency" 20
exit "$status"
