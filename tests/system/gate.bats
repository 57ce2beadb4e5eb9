#!/usr/bin/env bats
# --require, --expect-fail and --fail-on with limits, on one run.
# shellcheck disable=SC2154 # variables of bats and logs.bash
load common
load logs

# gate STATUS LOG FLAG...: every format has that status, and TAP and JUnit show a failure if it is not 0.
gate() {
	local wanted=$1 bad format
	expect "$wanted" pmuscope report "${@:2}" --format tap
	bad=$(grep -c '^not ok' <<<"$output" || true)
	equal $((bad > 0)) $((wanted > 0)) "whether TAP has a failure"
	has_line "$output" "^1\.\.$(grep -Ec '^(not )?ok' <<<"$output")$"
	expect "$wanted" pmuscope report "${@:2}" --format junit
	equal "$(xmllint --xpath 'concat(count(//failure | //error), " ", //@failures + //@errors)' - <<<"$output")" "$bad $bad"
	for format in csv json text; do
		expect "$wanted" pmuscope report "${@:2}" --format "$format"
	done
}

@test "a limit is judged in time, or in the measurement's own unit" {
	edited 's/tsc_hz=[0-9]+/tsc_hz=2000000000/' >run.log
	for rule in 'nmi.cross:p99>963ns' 'NMI.* : P99.9 > 1 µs' 'max>1926' 'lost>0' 'nmi.self:min<7' 'mean>0.001ms'; do
		gate 0 run.log --fail-on "$rule"
	done
	for rule in 'max>1925' 'nmi.self:min<8' 'count<41' 'lost>0,nmi.cross:p99>0.9us'; do
		gate 1 run.log --fail-on "$rule"
	done
	contains "$output" 'FAIL nmi.cross:p99>0.9us: p99 of nmi.cross cpu 0 to 1 smt spin is 963 ns'
}

@test "a measurement that lost every interrupt is past any limit" {
	edited '/name="nmi.self" case/s/count=40 lost=0(.*) min=.* mean=[0-9]+/count=0 lost=40\1/' >run.log
	gate 1 run.log --fail-on 'nmi.self:p99>1s'
	contains "$output" 'lost every interrupt'
}

@test "a rule that finds nothing to judge is an error, and says why" {
	gate 2 "$FIXTURE" --fail-on 'nmi.slef:p99>5us'
	contains "$stderr" 'did you mean nmi.self?'
	gate 2 "$FIXTURE" --fail-on 'lbr.*:p99>5us'
	contains "$stderr" 'lbr.from-quirk was skipped'
	gate 2 "$FIXTURE" --expect-fail 'ibs.*'
	edited 's/tsc_hz=[0-9]+/tsc_hz=null/' >ticks.log
	gate 2 ticks.log --fail-on 'p99>5us'
	for rule in 'p99>+10%' 'p99>5 parsecs' 'lost>1us' 'p99>-1'; do
		expect 2 pmuscope report "$FIXTURE" --fail-on "$rule"
		contains "$stderr" "such as"
	done
}

@test "--require fails on a skip, and on each glob that matches nothing" {
	gate 0 "$FIXTURE" --require 'nmi.*' --require pmc.events
	gate 0 "$FIXTURE" --require '*,-lbr.*'
	gate 1 "$FIXTURE" --require 'nmi.*,ibs.*'
	gate 1 "$FIXTURE" --require 'lbr.*'
	contains "$output" 'only LBR format 4'
	up_to 'start name="nmi.self"' >half.log
	gate 3 half.log --require pmc.events
}

@test "an expected failure costs nothing, and one that does not come fails" {
	edited 's/^(result name="nmi.latch") .*/\1 verdict="fail" reason="two were latched"/' >failed.log
	gate 0 failed.log --require 'nmi.*' --expect-fail nmi.latch
	contains "$output" 'expected failure in nmi.latch: two were latched'
	gate 1 failed.log --expect-fail nmi.latch,nmi.self
	gate 1 failed.log --expect-fail nmi.latch,lbr.from-quirk
	expect 1 pmuscope capture "$FIXTURE" --expect-fail nmi.latch --format json
	holds '.status == 1 and .fired == ["nmi.latch: it passed, but --expect-fail names it"]'
}

@test "one command fails when the PMU vanishes, under the user's own QEMU" {
	printf '#!/bin/sh\ntouch used\nexec qemu-system-x86_64 "$@"\n' >my-qemu
	chmod +x my-qemu
	boot 0 --sim zen4 tests=pmc.instructions --require 'pmc.*'
	boot 1 --qemu ./my-qemu --firmware direct tests=pmc.instructions --require 'pmc.*'
	verdict pmc.instructions skip
	exists used
}

@test "a mistyped name gets the nearest, before any boot" {
	while IFS='|' read -r arguments nearest; do
		read -ra words <<<"$arguments"
		expect 2 pmuscope "${words[@]}"
		contains "$stderr" "did you mean $nearest"
	done <<-'END'
		run tests=nmi.latch,nmi.slef|nmi.self?
		run tests=isb.*|ibs.*
		run tests=uncore|uncore.*
		run --require pmc.instructoins|pmc.instructions
		run smaples=5|samples
		image -o x --cpu skylaek events=INST_RETIRED.ANY_P|skylake
		run --sim sapphirrapids|sapphirerapids
		run --fault ibs-op-rpi|ibs-op-rip
		repotr|report
	END
}
