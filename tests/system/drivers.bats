#!/usr/bin/env bats
# The drivers' own tests, in tests/drivers, on the profiles that reach each of their paths.
# shellcheck disable=SC2154 # bats sets output and stderr
load common

@test "the drivers' tests pass with no warning, and each of them runs on some profile" {
	while read -r -u 3 profile; do
		boot 0 --sim "$profile" --kernel "$BUILD/drivers.elf" 'tests=driver.*'
		holds '[.tests[].notes[]? | select(.kind == "warning")] == []'
		echo "$output" >>all.json
	done 3<"$ROOT/tests/drivers/profiles.txt"
	equal "$(jq -rs '[.[].tests[]] | group_by(.name)[] | select(all(.verdict != "pass"))[0].name' all.json)" \
		'' "the tests that passed nowhere"
}

@test "the shipped kernel has none of them" {
	expect 2 pmuscope run 'tests=driver.*'
	contains "$stderr" "matches no test"
}
