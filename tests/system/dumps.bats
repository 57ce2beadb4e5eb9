#!/usr/bin/env bats
# CPUID dumps, ours and any real machines' in CPU_DUMPS, boot on the simulator and run every test
# but the race sweeps. `make delay-sweep PROFILES=FILE...` runs those too.
# shellcheck disable=SC2154 # bats sets output and stderr
load common

# boots_each GREP-ARGUMENT...: the dumps that grep lists. A failed check or a violation fails the boot.
boots_each() {
	local dump dumps
	mapfile -t dumps < <(grep -s "$@" ./*.cpuid "$CPU_DUMPS"/*.cpuid)
	number "${#dumps[@]}" '>' 0
	for dump in "${dumps[@]}"; do
		echo "booting $dump"
		boot 0 --sim "$dump" samples=5 'tests=-*race*'
		holds '.complete and (.tests | length > 70)'
		verdict pmi.period pass
		lacks "$output" "unknown NMIs arrived"
	done
}

GENU=ebx=0x756e6547

@test "each Intel dump boots with no failure or violation" {
	make_dump alderlake
	boots_each --files-with-matches "$GENU"
}

@test "each other dump boots with no failure or violation" {
	make_dump naples
	boots_each --files-without-match "$GENU"
}
