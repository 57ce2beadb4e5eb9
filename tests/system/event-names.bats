#!/usr/bin/env bats
# Event names from perf's tables, and perf's grammar, as the host turns them into codes.
# shellcheck disable=SC2016,SC2154 # jq has its own variables, and bats sets output and stderr
load common

TABLES=$BUILD/pmu-events

# becomes PROFILE EVENTS CODES [FLAG...]: what `image` builds in, with the labels left out.
becomes() {
	expect 0 pmuscope image --kind menu -o entry --cpu "$1" "events=$2" "${@:4}"
	equal "$(grep -o "events=[^']*" entry | sed -E 's/,(name|as)=[^,/]*//g')" "events=$3" "the codes of $2"
}

# refused PROFILE EVENTS TEXT: `run` says so, and boots nothing.
refused() {
	expect 2 pmuscope run --sim "$1" --log refused.log "events=$2"
	contains "$stderr" "$3"
	absent refused.log
}

@test "every core event of every profile gets the code in perf's table, or a reason" {
	seen=' '
	for profile in $(pmuscope list profiles | cut -d' ' -f1); do
		pmuscope list events --cpu "$profile" --format json >listed.json
		table=$(jq -r '.table // empty' listed.json)
		[[ $table && $seen != *" $table "* ]] || continue
		seen+="$table "
		find "$TABLES/$table" -name '*.json' ! -name 'uncore*' -exec cat {} + |
			jq -rs --slurpfile listed listed.json -f "$BATS_TEST_DIRNAME/event-codes.jq" >wrong
		equal "$(<wrong)" "" "wrong events of $profile"
	done
	number "$(wc -w <<<"$seen")" '>=' 14 "tables tried"
}

@test "names that libpfm4 gets wrong or lacks have perf's codes" {
	becomes sapphirerapids TOPDOWN.BACKEND_BOUND_SLOTS,spr::topdown:backend_bound_slots:c=1 \
		cpu/config=0x2a4/,cpu/config=0x10002a4/
	becomes sapphirerapids cpu/slots/,Topdown.Slots:k cpu/config=0x400/,cpu/config=0x400/k
	becomes skylake inst_retired.any,cpu_clk_unhalted.ref_tsc cpu/config=0xc0/,cpu/config=0x300/
	becomes zen3 cpu/branch-brs/,EX_RET_INSTR cpu/config=0xc4/,cpu/config=0xc0/
	becomes zen4 amdzen4::op_cache_hit_miss.op_cache_miss cpu/config=0x20000048f/
}

@test "a name brings its counter limit and its extra register" {
	becomes haswell l1d_pend_miss.pending cpu/config=0x148,counters=0x7f00000004/
	becomes skylake offcore_response.demand_data_rd.any_response cpu/config=0x1b7,config1=0x10001/
	becomes skylake frontend_retired.dsb_miss cpu/config=0x1c6,config1=0x11/
	boot 2 --sim sapphirerapids events=topdown.bad_spec_slots,topdown.br_mispredict_slots
	contains "$stderr" "does not fit"
}

@test "uncore names go to their PMU, and count there" {
	becomes zen4 amd_umc/umc_cas_cmd.all/,l3_lookup_state.l3_miss amd_umc/event=0xa/,amd_l3/event=0x4,umask=0x1/
	becomes skylake-sp cha_1/unc_cha_tor_inserts.ia_miss_drd/ cha_1/event=0x35,umask=0x21,config1=0x4043300000000/
	becomes skylake unc_clock.socket uncore_clock/event=0xff/
	boot 0 --sim zen4 --cpus 1 events=umc_cas_cmd.rd workload=stream duration=5
	holds '[.tables.counts[] | select(.event == "umc_cas_cmd.rd").count] | add > 1000'
	refused skylake-sp unc_m_cas_count.all "uncore_imc, which pmuscope does not drive"
	refused zen4 amd_l3/umc_cas_cmd.all/ "is an event of amd_umc"
}

@test "each core type of a hybrid part gets its own code" {
	becomes alderlake inst_retired.any,br_inst_retired.near_taken \
		cpu/config=0xc0/,cpu_core/config=0x20c4/,cpu_atom/config=0xc0c4/
	becomes alderlake topdown.slots cpu_core/config=0x400/
	contains "$stderr" "left out on the core types that lack it"
	refused alderlake cpu_atom/topdown.slots/ "is not among those of alderlake"
}

@test "groups, terms and names follow perf's grammar" {
	boot 0 --sim skylake --cpus 1 workload=spin duration=1 \
		"events={cycles,inst_retired.any}:k, cpu/name=foo,inst_retired.any_p/,cpu/event=0xc4,name='A.B,c'/,instructions:u"
	holds '[.tables.counts[] | [.event, .count > 0]] == [["cycles", true], ["inst_retired.any", true],
		["foo", true], ["A.B,c", true], ["instructions:u", false]]'
	holds '[.. | objects | select(.kind == "warning").text | select(contains("ring 0"))] | length == 1'
	boot 0 --sim skylake --cpus 1 workload=spin samples=5 events=cycles/period=100000/,br_inst_retired.all_branches/period=7001/k
	holds '[.tables.sampling[] | [.event, .period]] == [["cycles/period=100000/", 100000],
		["br_inst_retired.all_branches/period=7001/k", 7001]]'
	becomes zen4 cpu/instructions,cmask=2/ cpu/config=0xc0,cmask=2/
}

@test "a bad event is refused before the boot, with the nearest names" {
	refused skylake inst_retired.amy "did you mean INST_RETIRED.ANY?"
	refused zen4 cycels "did you mean cycles?"
	refused zen4 cpu/evnt=1/ "unknown term 'evnt'; did you mean event?"
	refused zen4 amd_l3/umsk=1/ "did you mean umask?"
	refused zen4 ibs_op/cntctl/ "cnt_ctl"
	refused zen4 cpuu/event=1/ "did you mean cpu?"
	refused zen4 cpu/slots/ "is not among those of zen4"
	refused skylake cpu/slots/ "no counter of cpu can count"
	refused skylake cycles/freq=4000/ "give a period"
	refused skylake mem_trans_retired.load_latency_gt_4 "only while PEBS records it"
	refused nehalem offcore_response.any_data.any_dram "needs MSR 0x1a6"
}

@test "dozens of vendor names reach the kernel, and too many are refused" {
	names=$(pmuscope list events --cpu skylake 'br_*_retired.*' | cut -d' ' -f1 | paste -sd,)
	boot 0 --sim skylake --cpus 1 --asm nop "events=$names,$names,$names" samples=3
	equal "$(value '[.tables.code[].event] | join(",")')" "$names,$names,$names" "the events counted"
	expect 2 pmuscope image -o x.iso --cpu skylake "events=$names,$names,$names,$names,$names"
	contains "$stderr" "longer than 3000 characters"
}

@test "list events searches names and descriptions, for a profile, a dump or a log" {
	expect 0 pmuscope list events --cpu zen4 Retired far
	has_line "$output" '^ex_ret_brn_far  *cpu  *Retired far control'
	lacks "$output" ex_ret_instr
	pmuscope-sim --dump alderlake >lab.cpuid
	expect 0 pmuscope list events --cpu lab.cpuid 'inst_retired.any'
	has_line "$output" '^INST_RETIRED.ANY  *cpu_atom'
	expect 0 pmuscope list events --cpu "$BATS_TEST_DIRNAME/fixtures/release-1/ibs.log" 'umc_cas*'
	has_line "$output" '^umc_cas_cmd.all  *amd_umc'
	expect 0 pmuscope list events --cpu k10
	has_line "$output" '^instructions '
	contains "$stderr" "tables lack this CPU"
}

@test "a log serves as its machine's dump does, for libpfm4's names and for refusals" {
	expect 0 pmuscope run --sim zen4 --log lab.log tests=nmi.unknown
	expect 0 pmuscope run --sim lab.log events=RETIRED_INSTRUCTIONS
	contains "$output" RETIRED_INSTRUCTIONS
	expect 0 pmuscope list events --cpu zen4
	local of_profile=$output
	expect 0 pmuscope list events --cpu lab.log
	equal "${output//lab.log/zen4}" "$of_profile"
}

@test "--event-tables names a newer Linux's tables, and a bad folder is refused" {
	folder=linux/tools/perf/pmu-events/arch/x86
	mkdir -p $folder/arrowlake
	printf 'Family-model,Version,Filename,EventType\r\nGenuineIntel-6-C[56],v1,arrowlake,core\r\n' >$folder/mapfile.csv
	echo '[{"EventName": "NEW.ONE", "EventCode": "0x12", "UMask": "0x134", "Unit": "cpu_core"}]' >$folder/arrowlake/a.json
	becomes arrowlake new.one cpu_core/config=0x10000003412/ --event-tables linux
	echo '[{' >$folder/arrowlake/a.json
	expect 2 pmuscope list events --cpu arrowlake --event-tables linux/tools/perf/pmu-events
	contains "$stderr" "a.json is no JSON"
	expect 2 pmuscope list events --cpu arrowlake --event-tables .
	contains "$stderr" "holds no mapfile.csv"
}

@test "without the tables, libpfm4's wrong codes are refused" {
	mkdir bare
	cp "$BUILD"/pmuscope{,.elf,-sim} bare
	expect 2 bare/pmuscope image --kind menu -o entry --cpu sapphirerapids events=TOPDOWN.BACKEND_BOUND_SLOTS
	contains "$stderr" "would count another event"
	expect 0 bare/pmuscope image --kind menu -o entry --cpu sapphirerapids events=TOPDOWN.SLOTS
	contains "$stderr" "make event-tables"
}
