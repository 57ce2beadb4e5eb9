#!/usr/bin/env bats
# What a release promised. The logs in fixtures/release-1 were written by the kernel of commit
# 5be6004, and the JSON beside each by that commit's host program. Never make them again.
load common

RELEASE=$BATS_TEST_DIRNAME/fixtures/release-1

# Prints each value of the released JSON that $output lacks or has changed. New keys are welcome.
changes_since() {
	# shellcheck disable=SC2016 # jq's variables
	jq -r --slurpfile released "$1" '. as $now | $released[0] | path(..) as $path | getpath($path) as $was
		| ($now | try getpath($path) catch "nothing") as $is
		| ($now | try (getpath($path[:-1]) | $path == [] or has($path[-1])) catch false) as $kept
		| select(($kept | not) or ($was | type) != ($is | type) or
			($was | type == "array" and length != ($is | length)) or ($was | [scalars] != [] and . != $is))
		| "\($path | map(tostring) | join(".")): expected \($was | tojson[:80]), got \($is | tojson[:80])"' <<<"$output"
}

@test "a released log gives every JSON key and value that its release gave" {
	for name in emulated ibs counters branch uncore; do
		expect 0 pmuscope report --format json "$RELEASE/$name.log"
		equal "$(changes_since "$RELEASE/$name.json")" "" "what changed in the report of $name.log"
	done
}

@test "the comparison with a release notices a changed value, a lost key and a lost row" {
	for change in '.summary.passed += 1' 'del(.error)' 'del(.tests[-1])' 'del(.measurements[0].smi)'; do
		output=$(jq "$change" "$RELEASE/emulated.json")
		contains "$(changes_since "$RELEASE/emulated.json")" expected
	done
}

@test "a released log opens in every format, and CSV keeps its columns first" {
	for format in text html tap junit csv; do
		expect 0 pmuscope report --format "$format" "$RELEASE/ibs.log"
	done
	released=$(<"$RELEASE/columns.csv")
	equal "${output:0:${#released}}" "$released" "the first CSV columns"
}

@test "a check and a measurement written for the first release still build and run" {
	copy_of_the_tree
	cp "$RELEASE/check.c.txt" tests/checks/released.c
	cp "$RELEASE/measurement.c.txt" bench/released.c
	make -s build/pmuscope.elf
	need_simulator
	boot 0 --kernel build/pmuscope.elf --sim zen4 --noisy 'tests=*.released*'
	for name in pmc.released pmc.released-calls pmc.released-waits irq.released; do verdict "$name" pass; done
	holds '.tables.released[0].answer == 42 and .measurements[0].count == 200'
	holds '[.tests[].notes[].kind] | sort == ["erratum", "observation"]'
	boot 1 --kernel build/pmuscope.elf --fault pmc-overcount tests=pmc.released
}
