#!/bin/bash
# Tries mutants one at a time and lists those that survive. docs/mutation.md explains the outcomes.
# Usage, from the top of a built tree: campaign.sh models|drivers SEED COUNT SOURCE...
# shellcheck disable=SC2034 # the files that it sources use some of its variables
set -euo pipefail

mode=$1 seed=$2 count=$3
shift 3
[[ $count =~ ^[0-9]+$ ]] || { echo "COUNT must be a number, not '$count'" >&2; exit 2; }
mutants=$(build/mutate/mutants "$seed" "$@")

# It works in a copy, named after its content. So the tree may be edited meanwhile, and a campaign
# that was interrupted goes on where it was.
key=$(find sim tests pmu nmi build/pmuscope.elf -type f -print0 | sort -z | xargs -0 cat | sha1sum)
work=build/mutate/$mode${QUICK:+-quick}-${key:0:8}
if [[ ! -e $work/results.tsv ]]; then
	mkdir -p "$work"
	tar --exclude=./.git --exclude=./build/{fuzz,deb,mutants,crosscheck,mutate/{models,drivers}-*} \
		--format=posix -cf - . | tar -C "$work" -xf -
	touch "$work/results.tsv"
fi
cd "$work"
exec 9>lock
flock -n 9 || { echo "another campaign is running in $work" >&2; exit 2; }

# Sets tests, profiles, system_tests and unit_tests for $file.
find_area() {
	local pattern
	while IFS=$'\t' read -r pattern tests profiles system_tests unit_tests; do
		[[ $file != @($pattern) ]] || return 0
	done < <(grep -v '^#' tests/mutate/areas.txt)
	echo "tests/mutate/areas.txt has no row for $file" >&2
	exit 2
}

# mutated ORIGINAL: prints the source with the change made.
mutated() {
	head -c "$offset" "$1"
	printf %s "$after"
	tail -c "+$((offset + length + 1))" "$1"
}

# first_failure PROFILE: runs the area's tests, and prints nothing if they pass.
first_failure() {
	local log record
	exec {log}< <(
		ulimit -t 120
		exec timeout -k 2 1800 build/pmuscope-sim --machine "$1" -- -M q35 -nodefaults -nic none \
			-display none -no-reboot -serial stdio -bios qboot.rom -kernel build/pmuscope.elf \
			-append "tests=$tests samples=50" </dev/null 2>boot.errors
	)
	record=$(grep -a -m 1 -o -P '^@pmu \S+ \d+ \K(result .*verdict="fail"|panic |error |end ).*(?= \*)' <&"$log" || true)
	[[ $record == end* ]] || kill $! 2>/dev/null || true
	wait $! || true
	exec {log}<&-
	[[ $record == end* ]] || echo "on $1, ${record:-the run never ended}"
}

# A failure says nothing of a mutant if the same boot fails without it.
require_healthy() {
	[[ -z $1 ]] || { echo "with no mutant, $1" >&2; exit 1; }
}

# Each defines `judge`, which sets outcome and detail, and `conclude`.
# shellcheck source=/dev/null
source "tests/mutate/$mode.bash"

: >chosen.tsv
tried=0
while ((tried < count)) && IFS=$'\t' read -r -u 3 id file line kind offset length before after; do
	[[ -z $ONLY || " $ONLY " == *" $id "* ]] || continue
	if ! result=$(grep -m 1 "^$id" results.tsv); then
		find_area
		outcome='' detail=''
		judge
		result=$(printf '%s\t' "$id" "$outcome" "$file:$line" "$kind" "$before -> $after")$detail
		echo "$result" >>results.tsv
	fi
	echo "$result" >>chosen.tsv
	[[ $(cut -f 2 <<<"$result") == invalid ]] || echo "[$((tried + 1))/$count] $(cut -f 1-3 <<<"$result")"
	tried=$(cut -f 2 chosen.tsv | grep -cvx invalid || true)
done 3<<<"$mutants"

total() {
	cut -f 2 chosen.tsv | grep -cxE "$1" || true
}

# share CAUGHT SURVIVED WHAT
share() {
	echo "Caught $1 of $(($1 + $2)) $3: $((100 * $1 / ($1 + $2 ? $1 + $2 : 1)))%."
}

printf '\nSurvivors:\n'
sort -t $'\t' -k 3,3V chosen.tsv | awk -F '\t' '$2 == "survived" { print $3 ": " $5 " (" $1 ")\n    " $6 }'
printf '\nSeed %s:\n' "$seed"
cut -f 2 chosen.tsv | sort | uniq -c
conclude
echo "Every result is in $work/results.tsv."
