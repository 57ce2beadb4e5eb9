#!/usr/bin/env bats
# The lint steps that guard the tree's shape.
load common

# refused FILE HEADER: with that include added, the lint step fails and names it.
refused() {
	echo "#include \"$2\"" >"$1"
	expect 2 make -s lint-includes
	# shellcheck disable=SC2154 # bats sets stderr
	contains "$stderr" "$1 may not include $2"
	rm "$1"
}

@test "lint refuses an include that points up, from every room" {
	copy_of_the_tree
	expect 0 make -s lint-includes
	refused lib/new.c arch/x86/cpu/cpu.h
	refused arch/x86/cpu/new.c nmi/nmi.h
	refused arch/x86/cpu/new.c arch/x86/memory/memory.h
	refused arch/x86/memory/new.c arch/x86/firmware/firmware.h
	refused arch/x86/smp/new.c arch/x86/console/console.h
	refused nmi/new.c pmu/event.h
	refused pmu/new.c pmu/ibs/ibs.h
	refused pmu/pure/new.c pmu/ibs/pure/caps.h
	refused pmu/ibs/pure/new.c pmu/event.h
	refused pmu/ibs/new.c kernel/test.h
	refused pmu/counters/new.c pmu/branch/branch.h
	refused pmu/branch/new.c pmu/counters/private.h
	refused tests/checks/ibs/new.c pmu/ibs/private.h
	refused kernel/new.c profile/workload.h
	refused kernel/new.c tests/rig/probe.h
	refused kernel/new.c kernel/../tests/rig/probe.h
	refused profile/new.c tests/rig/probe.h
	refused tests/rig/new.c tests/checks/ibs/cycles.h
	refused sim/new.c lib/bits.h
	refused tools/new.c pmu/event.h
}

@test "lint refuses two files of arch/ that call each other" {
	copy_of_the_tree
	echo '#include "arch/x86/memory/pages.h"' >>arch/x86/memory/memory.c
	expect 2 make -s lint-includes
	contains "$stderr" arch/x86/memory/pages
}
