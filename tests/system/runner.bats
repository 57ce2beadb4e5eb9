#!/usr/bin/env bats
# What the runner makes of tests that break its rules.
# shellcheck disable=SC2154 # bats sets stderr
load common

UNRULY=(--firmware direct --kernel "$BUILD/mutants/test-breaks-rules.elf")

@test "nothing judged and no sample are skips, a dropped call fails, and nested records stay whole" {
	boot 1 "${UNRULY[@]}" 'tests=x.*'
	verdict x.only-observes 'skip it judged nothing'
	verdict x.all-smis 'skip no sample: every trial met an SMI;'
	verdict x.all-spoiled 'skip no sample: every trial met an NMI'
	verdict x.two-calls fail
	contains "$output" 'a second call before the first was finished'
	verdict x.sent-twice fail
	verdict x.nested-rows pass
	holds '.complete and (.tables.outer[0] | .before == 1 and .after == 2)'
	holds '[.tables.inner[].i] == [range(100)] and (.tables.once | length) == 1'
}

@test "a fault before the first test is named, whether or not anything protects it" {
	boot 2 "${UNRULY[@]}" samples=1
	contains "$output" 'while trying the options: CPU 7 does not answer'
	boot 3 "${UNRULY[@]}" samples=2
	contains "$(cat run.log)" 'panic text="CPU 7 does not answer"'
}
