#!/usr/bin/env bats
# A check that has never failed may be unable to, so some system test must make each one fail.
load common

# seen_to_fail FILE...: the checks that a line of these tests requires to fail.
seen_to_fail() {
	awk '$1 == "catches" { print $3 }
		$1 == "caught_in" { print $4 }
		$1 == "verdict" && $3 == "fail" { print $2 }' "$@" | sort -u
}

@test "every check is seen to fail, on a planted fault or on a kernel with a bug" {
	pmuscope list tests | awk '$2 == "check" { print $1 }' | sort >checks
	number "$(wc -l <checks)" '>' 100 "the number of checks"
	equal "$(seen_to_fail "$ROOT"/tests/system/*.bats | comm -23 checks - | xargs)" "" \
		"the checks with no line 'catches FAULT CHECK', 'caught_in MUTANT PROFILE CHECK' or 'verdict CHECK fail'"
}

@test "only a line that requires a failure counts" {
	printf '\t%s\n' 'catches a-fault a.one --cpus 1' 'caught_in a-bug zen4 a.two text' 'verdict a.three fail' \
		'verdict b.one pass' '# catches a-fault b.two' 'boot 1 tests=b.three' >some.bats
	equal "$(seen_to_fail some.bats | xargs)" "a.one a.three a.two"
}
