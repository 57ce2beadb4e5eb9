#!/usr/bin/env bats
# Several runs in one report, and the job for LAVA.
# shellcheck disable=SC2154,SC2016 # variables of bats, logs.bash, jq and perl
load common
load logs

FAILS='s/^(result name="nmi.latch") .*/\1 verdict="fail" reason="two were latched"/'

# Two kinds of machine, of which the second is twice as slow. Each differs a little from the next.
make_rack() {
	for i in 0 1 2 3 4; do
		edited "s/1926/$((1900 + 20 * i))/g" >a$i.log
		edited "s/1926/$((3800 + 40 * i))/g; s/model=17/model=33/" >b$i.log
	done
}

@test "like machines are grouped, and none stands out for its kind or its noise" {
	make_rack
	expect 0 pmuscope report ./*.log --format json
	holds '(.runs | length) == 10 and all(.machines[]; .stands_out | not)'
	holds '[.machines[].group] | group_by(.) | map(length) == [5, 5]'
	holds --argjson alone "$(pmuscope report b4.log --format json)" '.runs[9] == $alone'
}

@test "the machine that differs from its group comes first, with what else differs there" {
	make_rack
	edited "$FAILS; s/microcode=0x51/microcode=0x52/" >a3.log
	edited 's/1926/3800/g; s/firmware_version="[^"]*"/firmware_version="2.0"/' >a4.log
	expect 1 pmuscope report b?.log a?.log
	equal "$(grep -o '^.* stands out$' <<<"$output" | xargs)" 'a3.log stands out a4.log stands out'
	contains "$output" 'FAIL nmi.latch: two were latched (again: pmuscope run --sim zen4 tests=nmi.latch'
	contains "$output" "microcode is '0x52', where 4 of 5 have '0x51'"
	contains "$output" 'nmi.cross cpu 0 to 1 smt spin: p50 is 3800 ns, where the group has 1926'
	contains "$output" "firmware_version is '2.0'"
	has_line "$output" '^  a3.log \* *2 *FAIL *FAIL *ok *-  *1926/1926 ns  *7/7 ns$'
}

@test "a machine whose tests turn into skips stands out, though it passes" {
	edited 's/^(result name="pmc.events") .*/\1 verdict="skip" reason="no PMU"/' >hidden.log
	expect 0 pmuscope report "$FIXTURE" hidden.log "$FIXTURE" --format json
	holds '.machines[0] | .name == "hidden.log" and .differences == ["pmc.events: skip, where 2 of 3 pass"]'
}

@test "a damaged or absent log hides no other, in any format, and the worst status counts" {
	edited "$FAILS" >'<failed>.log'
	up_to 'start name="nmi.self"' >half.log
	: >empty.log
	local logs=(empty.log '<failed>.log' absent.log half.log "$FIXTURE")
	expect 3 pmuscope report "${logs[@]}" --format json
	holds '[.runs[].status] == [2, 1, 2, 3, 0] and .runs[0].problems == ["empty.log is empty"]'
	expect 3 pmuscope report "${logs[@]}" --format tap
	has_line "$output" '^not ok 3 - <failed>.log: nmi.latch$'
	equal "${lines[-1]}" "1..$(grep -Ec '^(not )?ok' <<<"$output")"
	expect 3 pmuscope report "${logs[@]}" --format junit
	equal "$(xmllint --xpath 'concat(count(//testsuite), //testsuite[.//failure]/@name)' - <<<"$output")" '5<failed>.log'
	expect 3 pmuscope report "${logs[@]}" --format csv
	has_line "$output" ',platform,machine,verdict,run_verdict$'
	has_line "$output" '^nmi.latch,.*,simulator,<failed>.log,fail,fail$'
	has_line "$output" ',absent.log,,error$'
	expect 3 pmuscope report "${logs[@]}" --format html
	contains "$output" '&lt;failed&gt;.log'
	expect 3 pmuscope report "${logs[@]}"
	contains "${lines[-1]}" 'of 5 runs, 1 passed, 1 failed, 3 had an error or were incomplete'
}

@test "--boots gives one log with a seed for each boot, which --run all and diff read" {
	boot 0 --sim zen4 --noisy --boots 3 tests=nmi.self --require nmi.self
	holds '[.runs[].machine.simulator] == ["zen4 seed=1 noisy", "zen4 seed=2 noisy", "zen4 seed=3 noisy"]'
	local runs
	runs=$(value -c .runs)
	expect 0 pmuscope report run.log --run all --format json
	equal "$(value -c .runs)" "$runs"
	expect 0 pmuscope diff run.log run.log --fail-on 'p50>+10%' --format json
	holds '.old.boots == 3 and .warnings == []'
}

@test "the LAVA job names its image, and its pattern takes each verdict and measurement" {
	expect 0 pmuscope image --kind lava -o job.yaml tests=nmi.self
	contains "$(<job.yaml)" "url: 'file://$PWD/job.iso'"
	equal "$(grep -c "'tests=nmi.self'" job.iso)" 1 "the matches in job.iso"
	edited -e "$FAILS" -e 's/^end .*/panic text="x"/' >run.log
	PATTERN=$(sed -n "s/^ *pattern: '\(.*\)'$/\1/p" job.yaml) expect 0 perl -ne \
		'print "$+{test_case_id}|$+{result}|$+{measurement}|$+{units}\n" if /$ENV{PATTERN}/' run.log
	equal "${#lines[@]}" 12
	for line in 'nmi.self" case="cpu 0|measure|7|tsc' 'nmi.latch|fail||' 'lbr.from-quirk|skip||' 'panic|panic||'; do
		has_line "$output" "^$line$"
	done
}
