#!/bin/bash
# How long a result of --asm takes on the simulator, against the shortest boot there.
set -euo pipefail
shopt -s inherit_errexit

build=$(cd "$(dirname "$0")/../.." && pwd)/build
RUNS=11
MOST_PERCENT=300

# Prints how many microseconds a run takes.
time_run() {
	local began=${EPOCHREALTIME/[.,]/}
	"$build/pmuscope" run --sim zen4 --timeout 60 "$@" >/dev/null 2>&1
	echo $((${EPOCHREALTIME/[.,]/} - began))
}

median() {
	printf '%s\n' "$@" | sort -n | sed -n "$((RUNS / 2 + 1))p"
}

snippets=() boots=()
for ((i = 0; i < RUNS; i++)); do
	snippets+=("$(time_run --asm 'imul %rax, %rax' events=cycles,instructions)")
	boots+=("$(time_run tests=nmi.self samples=1)")
done
ours=$(median "${snippets[@]}") baseline=$(median "${boots[@]}")
printf 'code.asm-result-us\t%s\t%s\n' "$ours" "$baseline"
((ours * 100 <= baseline * MOST_PERCENT)) || {
	echo "code: an --asm result takes more than $MOST_PERCENT% of the shortest boot" >&2
	exit 1
}
