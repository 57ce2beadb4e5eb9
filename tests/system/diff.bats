#!/usr/bin/env bats
# `pmuscope diff`. tests/unit/shift_test.c has the rates of false alarms and of finds.
# shellcheck disable=SC2154 # variables of bats and logs.bash
load common
load logs

# with_batches P50 BATCH...: the fixture, where the first distribution has these medians.
with_batches() {
	local list=${*:2}
	edited -e "/^measure.*p50=1926/s/p50=1926/p50=$1/" \
		-e "/^batches of=10/s/p50=[^ ]*/p50=[${list// /,}]/"
}

@test "a log does not differ from itself" {
	expect 0 pmuscope diff "$FIXTURE" "$FIXTURE" --fail-on 'p99>+0%,p50<-0%,verdict'
	contains "$output" 'Changed: 0 of 6 distributions; verdicts: 0; facts of the machine: 0'
	contains "$output" 'Platform: simulator'
}

@test "it shows what changed in the machine, but not the wander of a calibration" {
	edited 's/microcode=0x51/microcode=0x52/; s/tsc_hz=[0-9]+/tsc_hz=1000000123/' >new.log
	expect 0 pmuscope diff "$FIXTURE" new.log --format json
	holds '.machine == [{name: "microcode", old: "0x51", new: "0x52"}]'
	expect 0 pmuscope diff "$FIXTURE" new.log
	grep -Eq 'microcode +0x51 +0x52' <<<"$output"
}

@test "a test that stops passing fires the rule on verdicts, and one that recovers does not" {
	for verdict in fail skip; do
		edited "s/^(result name=\"nmi.latch\") .*/\\1 verdict=\"$verdict\"/" >new.log
		expect 0 pmuscope diff "$FIXTURE" new.log
		expect 1 pmuscope diff "$FIXTURE" new.log --fail-on verdict
		contains "$output" "FAIL verdict: nmi.latch went from pass to $verdict"
		expect 0 pmuscope diff "$FIXTURE" new.log --fail-on 'pmc.*:verdict'
		expect 0 pmuscope diff new.log "$FIXTURE" --fail-on verdict
	done
}

@test "a rule fires on its own quantile, direction, limit and glob" {
	edited 's/1926/2311/g' >new.log
	for rule in 'p99>+10%' 'p99 > 19.9%' 'nmi.cross:P50>+10%' 'p99.9>+10%' 'min<-1%,max>+1%'; do
		expect 1 pmuscope diff "$FIXTURE" new.log --fail-on "$rule"
		contains "$output" 'nmi.cross cpu 0 to 1 smt spin changed by +20.0%'
	done
	for rule in 'p99>+21%' 'p99<-1%' 'nmi.self*:p99>+10%'; do
		expect 0 pmuscope diff "$FIXTURE" new.log --fail-on "$rule"
	done
	expect 1 pmuscope diff new.log "$FIXTURE" --fail-on 'p50<-15%' --format json
	holds '(.fired | length) == 1 and (.measurements[0].p50 | .old == 2311 and .new == 1926 and .changed)'
}

@test "a change within the noise of the batches fires no rule, and that is said" {
	with_batches 2000 1000 3000 1500 2500 >old.log
	with_batches 2400 3400 1400 2900 1900 >new.log
	expect 0 pmuscope diff old.log new.log --fail-on 'p50>+10%'
	contains "$stderr" 'changed by +20.0%, but noise can explain that'
}

@test "with several boots a side, their own spread counts as noise" {
	for median in 1500 2000 2500 1800 2400 3000; do
		edited "s/1926/$median/g" >"$median.log"
	done
	expect 1 pmuscope diff 2000.log 2400.log --fail-on 'p50>+10%'
	contains "$output" 'One boot a side'
	cat 1500.log 2000.log 2500.log >old.log
	expect 0 pmuscope diff old.log 1800.log --new 2400.log --new 3000.log --fail-on 'p50>+10%' --format json
	holds '.old.boots == 3 and .new.boots == 3 and (.measurements[0].p50 | .percent > 19 and (.changed | not))'
}

@test "machines with different TSC rates are compared in nanoseconds" {
	edited 's/tsc_hz=[0-9]+/tsc_hz=1999967808/; s/1926/3852/g' >new.log
	expect 0 pmuscope diff "$FIXTURE" new.log --format json
	holds '.measurements[0] | .unit == "ns" and .p50.changed == false'
	holds '.measurements[2].p50 | .changed and .percent == -50'
}

@test "lost interrupts, and a measurement on one side only, are remarked on" {
	edited 's/name="nmi.self.return"/name="nmi.other"/; /p50=7 /s/lost=0/lost=3/' >new.log
	expect 0 pmuscope diff "$FIXTURE" new.log
	contains "$output" 'lost interrupts went from 0 to 3'
	grep -Eq 'nmi.self.return cpu 0 +has samples only in OLD' <<<"$output"
}

@test "a gate cannot pass by having nothing to judge" {
	expect 2 pmuscope diff "$FIXTURE" "$FIXTURE" --fail-on 'irq.*:p99>+10%'
	contains "$stderr" 'finds nothing to judge'
	up_to 'start name="nmi.self"' >half.log
	expect 3 pmuscope diff "$FIXTURE" half.log --fail-on 'p99>+10%'
	contains "$stderr" 'half.log: the run is incomplete'
}

@test "a bad rule or log is exit 2" {
	for rule in '' p99 'p98>+1%' 'p99>+10' 'p99>-10%' 'p99>+1%,'; do
		expect 2 pmuscope diff "$FIXTURE" "$FIXTURE" --fail-on "$rule"
		contains "$stderr" "such as 'p99>+10%'"
	done
	expect 2 pmuscope diff "$FIXTURE" "$ROOT/LICENSE"
	contains "$stderr" 'LICENSE is not a pmuscope log'
}

@test "a rule fires on a side so slow that it stopped at fewer samples" {
	edited '/^measure.*p50=1926/s/count=40/count=2000/' >old.log
	edited 's/1926/90000/g' >fewer.log
	edited -e 's/1926/90000/g; /^measure.*p50=90000/s/count=40/count=5/' -e '/^batches of=10/s/,90000//g' >five.log
	edited '/^measure.*p50=1926/s/count=40 lost=0(.*) min=.* mean=[0-9]+/count=0 lost=40\1/' >none.log
	for new in fewer five none; do
		expect 1 pmuscope diff old.log $new.log --fail-on 'nmi.cross:p99>+10%'
		contains "$output" 'FAIL nmi.cross:p99>+10%: nmi.cross cpu 0 to 1 smt spin'
	done
}

@test "a test that fails in more boots than before is reported by its share" {
	edited 's/^(result name="nmi.latch") .*/\1 verdict="fail"/' >failed.log
	cat "$FIXTURE" failed.log "$FIXTURE" >old.log
	cat failed.log failed.log failed.log >new.log
	expect 1 pmuscope diff old.log new.log --fail-on verdict
	contains "$output" 'nmi.latch went from fail in 1 of 3 to fail in 3 of 3'
	expect 0 pmuscope diff new.log old.log --fail-on verdict --format json
	holds '.verdicts[0] | .old_boots.fail == 3 and .new_boots == {pass: 2, fail: 1, skip: 0}'
}

@test "a side that mixes machines gets a warning, and a new violation or a limit fires its rule" {
	edited 's/stepping=1/stepping=2/' >other.log
	expect 0 pmuscope diff "$FIXTURE" "$FIXTURE" --new other.log
	contains "$stderr" 'NEW mixes boots of different machines'
	echo 'pmuscope-sim: violation: some-rule: some text' | cat "$FIXTURE" - >violating.log
	expect 1 pmuscope diff "$FIXTURE" violating.log --fail-on verdict
	expect 0 pmuscope diff violating.log "$FIXTURE" --fail-on 'verdict,p99>2us'
	expect 1 pmuscope diff "$FIXTURE" "$FIXTURE" --fail-on 'p99>1us'
}
