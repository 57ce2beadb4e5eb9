#!/bin/bash
# How fast `pmuscope report` reads a large log, in each format, beside `gzip -1` on the same bytes in
# the same run, and how its time and memory grow from 10 MB to 100 MB. The same from 100 logs to
# 1,000. The baseline of each figure is its target. Time is CPU time, best of three.
set -euo pipefail
export LC_ALL=C

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
status=0

# The least speed for each format, as a multiple of the yardstick's.
declare -A LEAST_RATIO=([text]=1.3 [tap]=1.3 [junit]=1.3 [csv]=1.1 [html]=0.8 [json]=0.7)
MOST_FLEET_MB=500
MOST_DIFF_MEMORY=3 # bytes for each byte of the logs, so that two of 560 MB compare in 4 GB
MOST_GROWTH=12 # for ten times the input, with room for caches

# make_log pairs|samples BYTES: what pairs=all or raw=on gives on a large machine.
make_log() {
	awk -v shape="$1" -v wanted="$2" '
	function send(text) { print text; size += length(text) + 32; sequence++ }
	function list(count, first, step,   text, i) {
		for (i = 0; i < count; i++)
			text = text (i ? "," : "") (first + i * step)
		return "[" text "]"
	}
	function pair(n,   cpu, peer, least, of) {
		cpu = int(n / 384); peer = n % 384; least = 900 + n % 701; of = sequence
		send("measure test=\"nmi.cross\" name=\"nmi.cross\" case=\"cpu " cpu " to " peer \
			" l3 spin\" cpu=" cpu " peer=" peer " distance=\"l3\" target=\"spin\" unit=\"tsc\"" \
			" count=1950 lost=0 smi=0 min=" least " p50=" least + 400 " p99=" least + 928 \
			" p999=" least + 950 " max=" least + 959 " mean=" least + 480 " timer_cost=26" \
			" warm_up=16 from=\"before the ICR write\" to=\"the sender sees the store\"")
		send("histogram of=" of " low=" list(30, least, 32) " high=" list(30, least + 31, 32) \
			" count=" list(30, 94, -2))
		send("batches of=" of " min=" list(20, least, 1) " p50=" list(20, least + 390, 1) \
			" p99=" list(20, least + 910, 1) " p999=" list(20, least + 930, 1) \
			" max=" list(20, least + 940, 1))
	}
	function sample(n,   ip, at) {
		ip = sprintf("0xffffffff8022%04x", n % 4099); at = sprintf("%08x", n * 64)
		send("row test=\"pmc.events\" table=\"samples\" event=\"ibs_op//\" pmu=\"ibs_op\" cpu=0" \
			" tsc=" 1000 + n "0000 ip=" ip " exact=true period=10000 caps=0xbff registers=[" \
			"0x1910006186a," ip ",0xc01330001,0x3,0x12c05160081,0xffff8000" at ",0x" at \
			",0x0,0x0] data_src=0x1a29081042 address=0xffff8000" at " physical=0x" at " weight=300")
	}
	BEGIN {
		test = shape == "pairs" ? "nmi.cross" : "pmc.events"
		send("begin format=1")
		send("machine platform=\"simulator\" tsc_hz=2600000000")
		send("start name=\"" test "\" kind=\"measurement\"")
		for (n = 0; size < wanted; n++)
			shape == "pairs" ? pair(n) : sample(n)
		send("result name=\"" test "\" verdict=\"pass\"")
		send("end passed=1")
	}' | "$root/build/seal"
}

# cost COMMAND...: prints seconds and KiB.
cost() {
	local TIMEFORMAT='%3U %3S'
	for _ in 1 2 3; do
		{ time /usr/bin/time -f %M -o "$work/memory" "$@" >/dev/null; } 2>"$work/time" || return
		awk -v memory="$(<"$work/memory")" '{ print $1 + $2, memory }' "$work/time"
	done | sort -n | sed -n 1p
}

# result NAME EXPRESSION '<='|'>=' TARGET
result() {
	awk "BEGIN { printf \"%s\t%.1f\t%.1f\n\", \"$1\", $2, $4; exit !($2 $3 $4) }" || {
		echo "report: $1 misses its target" >&2
		status=1
	}
}

for shape in pairs samples; do
	make_log $shape 10000000 >"$work/small.log"
	make_log $shape 100000000 >"$work/large.log"
	size=$(stat -c %s "$work/large.log")
	yardstick=$(cost gzip -1c "$work/large.log")
	for format in text tap junit csv html json; do
		large=$(cost "$root/build/pmuscope" report "$work/large.log" --format $format)
		result "report.$shape.$format.mb-per-second" "$size / 1e6 / ${large% *}" '>=' \
			"${LEAST_RATIO[$format]} * $size / 1e6 / ${yardstick% *}"
	done
	small=$(cost "$root/build/pmuscope" report "$work/small.log" --format json)
	result "report.$shape.json.time-growth" "${large% *} / ${small% *}" '<=' $MOST_GROWTH
	result "report.$shape.json.memory-growth" "${large#* } / ${small#* }" '<=' $MOST_GROWTH
	if [[ $shape == pairs ]]; then
		compared=$(cost "$root/build/pmuscope" diff "$work/large.log" "$work/large.log")
		result diff.pairs.memory-per-byte "${compared#* } * 1024 / (2 * $size)" '<=' $MOST_DIFF_MEMORY
	fi
done

# Each log is a whole default run on an emulator, with as many records as a machine's has.
mkdir "$work/rack"
for machine in {000..999}; do
	cp "$root/tests/system/fixtures/release-1/emulated.log" "$work/rack/$machine.log"
done
for format in text json; do
	hundred=$(cost "$root/build/pmuscope" report --format $format "$work"/rack/0??.log)
	thousand=$(cost "$root/build/pmuscope" report --format $format "$work"/rack/*.log)
	result "report.fleet.$format.time-growth" "${thousand% *} / ${hundred% *}" '<=' $MOST_GROWTH
	result "report.fleet.$format.memory-mb" "${thousand#* } * 1024 / 1e6" '<=' $MOST_FLEET_MB
done
exit $status
