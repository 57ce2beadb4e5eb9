#!/bin/bash
# Checks that object files call one way: none reaches itself again through the others' symbols.
# Usage: check-calls.sh OBJECT...
set -euo pipefail

nm --print-file-name --extern-only --format=posix "$@" | awk '
	{ sub(/:$/, "", $1) }
	$3 == "U" { uses[$1, $2] = 1; next }
	{ home[$2] = $1 }
	END {
		for (use in uses) {
			split(use, part, SUBSEP)
			if (part[2] in home)
				print part[1], home[part[2]]
		}
	}' | tsort >/dev/null
