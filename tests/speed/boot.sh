#!/bin/bash
# How soon the kernel speaks, how long and how large its default run is, and how soon the NMI
# stub reads the time. Where there is no other program to compare with, the baseline is the target.
set -euo pipefail

build=$(cd "$(dirname "$0")/../.." && pwd)/build
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
status=0

BOOTS=21
BYTES_A_SECOND=11520 # 115200 baud, 8N1

# row NAME OURS BASELINE [PERCENT]: the target is that share of the baseline, or less.
row() {
	printf '%s\t%s\t%s\n' "$1" "$2" "$3"
	(($2 * 100 <= $3 * ${4:-100})) || {
		echo "boot: $1 misses its target" >&2
		status=1
	}
}

now_us() {
	echo "${EPOCHREALTIME/[.,]/}"
}

first_record_us() {
	local began line
	began=$(now_us)
	coproc guest {
		exec timeout 60 qemu-system-x86_64 -accel tcg -cpu max -M q35 -smp 2 -m 512 -nodefaults \
			-nic none -display none -serial stdio -kernel "$1" 2>/dev/null
	}
	while read -r line && [[ $line != *@pmu* ]]; do :; done <&"${guest[0]}"
	echo $(($(now_us) - began))
	# shellcheck disable=SC2154 # coproc sets it
	kill "$guest_PID"
	wait
	[[ $line == *@pmu* ]]
}

median() {
	sort -n "$1" | sed -n "$((BOOTS / 2 + 1))p"
}

row nmi-entry.instructions-to-tsc "$(objdump --disassemble=nmi_entry --no-show-raw-insn "$build/pmuscope.elf" |
	awk '/^[0-9a-f]+:/ { count++ } $2 == "rdtsc" && !found++ { print count }')" 5

for ((i = 0; i < BOOTS; i++)); do
	first_record_us "$build/pmuscope.elf" >>"$work/ours"
	first_record_us "$build/bench/empty.elf" >>"$work/empty"
done
row boot.first-record-us "$(median "$work/ours")" "$(median "$work/empty")" 150

began=$(now_us)
"$build/pmuscope" run --accel tcg --memory 64 --timeout 120 >/dev/null 2>&1
row boot.default-run-in-64-mib-ms $((($(now_us) - began) / 1000)) 10000

# Two full sockets, with every PMU and every distance.
"$build/pmuscope" run --sim zen4-384 --cpus 384 --timeout 3600 --silence 600 --format json \
	--log "$work/log" 2>/dev/null | jq -e '.machine.cpus_online == 384' >/dev/null
row report.384-cpus-at-115200-ms $(($(wc -c <"$work/log") * 1000 / BYTES_A_SECOND)) 60000
exit "$status"
