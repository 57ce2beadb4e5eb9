#!/usr/bin/env bats
# `pmuscope export`, as Linux's perf reads it.
# shellcheck disable=SC2154,SC2016 # variables of bats, logs.bash and jq
load common
load logs

# sample PROFILE OPTION...: takes raw samples, into run.json and perf.data.
sample() {
	boot 0 --sim "$1" "${@:2}" raw=on
	printf '%s\n' "$output" >run.json
	expect 0 pmuscope export run.log -o perf.data
	contains "$stderr" 'Platform: simulator'
}

# from_log [JQ-OPTION...] FILTER
from_log() {
	jq -r "$@" run.json
}

# Runs perf, which must not complain. $output has no comments, and single spaces.
ask_perf() {
	expect 0 perf "$1" -i perf.data "${@:2}"
	[[ -z $stderr ]] || fail "$stderr"
	output=$(awk 'NF && !/^#/ { $1 = $1; print }' <<<"$output")
}

same_lines() {
	matches "$1" .
	diff <(echo "$1") <(echo "$2")
}

# agrees_with_perf ibs-op|ibs-fetch REGISTERS FIELDS: `perf report -D` and `pmuscope decode` agree
# on each sample. FIELDS maps perf's names to ours, where null is a field that is not valid.
agrees_with_perf() {
	from_log --arg names "$2" '.tables.samples[] | [($names | split(" ")), .registers] | transpose |
		map(select(.[0]) | join("=")) | join(" ")' |
		xargs -L1 pmuscope decode "$1" --cpu zen4 --format json | jq -s "map($3)" >ours.json
	perf report -i perf.data -D | grep -Ei '^(ic_)?ibs' | sed 's/^ibs_[a-z]*_ctl/;&/' | tr '\n\t' '  ' |
		jq -R 'split(";")[1:] | map([scan("(?<= )([A-Z]\\w+):? +([0-9a-f]+)") | {(.[0]): .[1]}] | add)' >perf.json
	output=$(jq -s '
		def text: if . == true then "1" elif . == false then "0" else tostring | ltrimstr("0x") end;
		def bare: sub("^0+(?=.)"; "");
		transpose | map(.[1] as $perf | .[0] | to_entries[] | select(.value != null) |
			{key, ours: (.value | text), perf: ($perf[.key] // "absent" | bare)})' ours.json perf.json)
	value '.[] | select(.ours != .perf)'
	holds 'all(.ours == .perf)'
}

# varied FIELD...: the comparison saw each with more than one value.
varied() {
	for field; do
		holds --arg key "$field" 'map(select(.key == $key).ours) | unique | length > 1'
	done
}

@test "perf report and perf script show IBS op samples by symbol, as the kernel counted them" {
	sample zen4 events=ibs_op// period=20000 samples=100
	ask_perf report --stdio --fields sample,symbol
	same_lines "$(sort <<<"$output")" "$(from_log '.tables.profile[] | "\(.samples) [k] \(.symbol)"' | sort)"
	ask_perf script --fields cpu,period,event,addr,ip
	same_lines "$output" "$(from_log '.tables.samples[] |
		"[000] 20000 ibs_op//: \((.address // "0x0")[2:]) \(.ip[2:])"')"
	ask_perf script
	grep -Eq ' workload_spin\+0x[0-9a-f] ' <<<"$output"
}

@test "perf report --mem-mode shows data sources and their latency" {
	pmuscope export "$FIXTURE" -o perf.data
	ask_perf report --stdio --mem-mode
	grep -Eq ' 300 (Local )?RAM.* hit \[k\] workload_chase ' <<<"$output"
	ask_perf report --stdio --mem-mode --show-nr-samples --sort mem
	grep -Eq '% 16 (Local )?RAM' <<<"$output"
}

@test "perf report -D decodes IBS op fields as we do" {
	# A period near the length of a step, 20,000, keeps in phase and can miss every cache miss.
	sample zen4 events=ibs_op// period=7008 samples=100
	agrees_with_perf ibs-op 'ctl rip data data2 data3 lin phys target' '{
		MaxCnt: .period, CurCnt: .count, En: .enabled, Val: .sampled, CntCtl: .counts_ops,
		L3MissOnly: .l3_miss_only, IbsOpRip: .rip, CompToRetCtr: .completion_to_retire,
		TagToRetCtr: .tag_to_retire, BrnRet: .branch, OpBrnTaken: .taken, OpBrnMisp: .mispredicted,
		OpReturn: .is_return, BrnFuse: .fused, Microcode: .microcode, IbsBrTarget: .target,
		LdOp: .load, StOp: .store, SwPf: .prefetch, OpMemWidth: .width, IbsDCLinAd: .linear,
		IbsDCPhysAd: .physical, DcMisAcc: .misaligned, DcLockedOp: .locked, DcUcMemAcc: .uncached,
		DcWcMemAcc: .write_combining, DcMiss: .dc_miss, L2Miss: .l2_miss, DcMissLat: .miss_latency,
		DcMissNoMabAlloc: .joined_miss, OpDcMissOpenMemReqs: .open_requests, RmtNode: .remote_node,
		DataSrc: (if .level == "dram" then 3 else null end), DcL1TlbMiss: .l1_tlb_miss,
		DcL2TlbMiss: .l2_tlb_miss, TlbRefillLat: .tlb_refill_latency,
		DcL1TlbHit2M: (if .tlb == "l1-hit" then .page_size == 2097152 else null end)}'
	varied IbsOpRip CurCnt BrnRet IbsBrTarget LdOp StOp DcMiss IbsDCLinAd IbsDCPhysAd
	holds 'any(.key == "DataSrc") and any(.key == "DcMissLat")'
}

@test "perf report -D decodes IBS fetch fields as we do" {
	sample zen4 events=ibs_fetch// period=20000 samples=30
	agrees_with_perf ibs-fetch 'ctl lin phys extd' '{
		MaxCnt: .period, Cnt: .count, Lat: .latency, En: .enabled, Val: .sampled, Comp: .completed,
		RandEn: .randomised, L3MissOnly: .l3_miss_only, IcMiss: .ic_miss, L2Miss: .l2_miss,
		FetchOcMiss: .op_cache_miss, FetchL3Miss: .l3_miss, L1TlbMiss: .l1_tlb_miss,
		L2TlbMiss: .l2_tlb_miss, IbsFetchLinAd: .linear, IbsFetchPhysAd: .physical,
		IbsItlbRefillLat: .tlb_refill_latency}'
	varied IbsFetchLinAd IbsFetchPhysAd Lat IcMiss
}

@test "the file says which newer IBS features the CPU has, as perf needs to decode Zen5" {
	sample zen5 events=ibs_op// samples=2
	expect 0 perf report -i perf.data --header-only
	has_line "$output" 'ibs_op pmu capabilities: zen4_ibs_extensions=1, ldlat=1, dtlb_pgsize=1$'
}

@test "perf report -b and perf script show branch stacks" {
	sample skylake events=cycles period=50000 branches=any samples=20
	ask_perf report --stdio -b
	contains "$output" '[k] workload_caller [k] workload_leaf'
	# This order takes the path through perf that its interactive browser takes.
	expect 0 perf report -i perf.data --stdio -b --sort symbol_from
	ask_perf script --fields brstack
	same_lines "$(sed -E 's#/[PM-]/[^ ]*##g' <<<"$output")" \
		"$(from_log '.tables.samples[] | [.from, .to] | transpose | map(join("/")) | join(" ")')"
	ask_perf script --fields brstacksym
	grep -Eq 'workload_leaf\+0x0/workload_caller\+0x2/P/-/-/[0-9]+/RET' <<<"$output"
}

@test "several events on several CPUs stay apart" {
	sample zen4 events=ibs_op//,instructions period=50000 samples=10 cpus=all
	ask_perf script --fields cpu,event
	same_lines "$(sort <<<"$output")" "$(from_log '.tables.samples[] | "[00\(.cpu)] \(.event):"' | sort)"
	number "$(sort -u <<<"$output" | wc -l)" '==' 4
}

@test "a damaged log exports its intact samples, with exit 3" {
	sed '/^@pmu \w* 40 /s/period=1/period=2/' "$FIXTURE" >damaged.log
	expect 3 pmuscope export damaged.log -o perf.data
	ask_perf script --fields period
	equal "$(uniq -c <<<"$output" | xargs)" '39 100000'
}

@test "raw=on with no events= samples IBS ops, or else cycles, besides the tests" {
	for each in zen4:ibs_op skylake:cpu; do
		sample "${each%:*}" tests=nmi.latch samples=5
		equal "$(from_log '[.tests[].name, (.tables.samples | length, .[0].pmu)] | join(" ")')" \
			"nmi.latch pmc.events 5 ${each#*:}"
	done
}

@test "with no raw samples, or onto the log itself, nothing is written" {
	edited '/table="samples"/d' >plain.log
	expect 2 pmuscope export plain.log -o perf.data
	contains "$stderr" 'raw=on'
	absent perf.data
	cp "$FIXTURE" run.log
	expect 2 pmuscope export run.log -o ./run.log
	same_file run.log "$FIXTURE"
}
