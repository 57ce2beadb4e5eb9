#!/bin/bash
# Checks that includes point down only, that pure code, the simulator and each private.h keep to
# themselves, and that no headers include each other. Run it from the top of the tree.
set -euo pipefail

includes() {
	grep -r --include='*.[chS]' --include='*.inc' -E '^\s*#\s*include\s*"' arch bench boot kernel lib \
		nmi pmu profile sim tests/checks tests/drivers tests/rig tools | sed -E 's/:[^"]*"([^"]*)".*/ \1/'
}

includes | awk '
	BEGIN {
		top = split("lib arch/cpu arch/memory arch/firmware arch/clock arch/smp arch/console arch/board " \
			"nmi pmu pmu/counters pmu/branch pmu/pebs pmu/ibs pmu/uncore kernel", rooms)
		for (level in rooms)
			height[rooms[level]] = level + 0
		height["profile"] = height["tests/rig"] = top + 1
		height["boot"] = height["bench"] = height["tests/checks"] = height["tests/drivers"] = top + 2
	}
	function room(path, part) {
		split(path, part, "/")
		if (path ~ /^pmu\/[^\/]+\// && part[2] != "pure")
			return "pmu/" part[2]
		if (part[1] == "arch")
			return "arch/" part[3]
		return part[1] == "tests" ? "tests/" part[2] : part[1]
	}
	function pure(path) { return path ~ /^lib\/|\/pure\// }
	function allowed(file, header) {
		if (header ~ /\.\.\// || header !~ /\//)
			return 0
		if (room(file) == "sim" || room(header) == "sim")
			return room(file) == room(header)
		if (header ~ /\/private\.h$/)
			return room(file) == room(header) && !pure(file)
		if (pure(file) && !pure(header))
			return 0
		if (room(file) == "tools" || room(header) == "tools")
			return room(file) == room(header) || pure(header)
		return room(file) == room(header) || room(header) in height && height[room(header)] < height[room(file)]
	}
	!allowed($1, $2) { print $1 " may not include " $2; refused = 1 }
	END { exit refused }' >&2

includes | tsort >/dev/null
# In arch/, a source file and its header count as one, so no two of them call each other.
includes | sed -nE 's/^(arch[^.]*)\S* ([^.]*).*/\1 \2/p' | tsort >/dev/null
