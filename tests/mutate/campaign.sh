#!/bin/bash
# Tries mutants one at a time and lists those that survive. docs/mutation.md explains the outcomes.
# Usage, from the top of a built tree: campaign.sh models|drivers SEED COUNT SOURCE...
# shellcheck disable=SC2034 # the files that it sources use some of its variables
set -euo pipefail

mode=$1 seed=$2 count=$3 kernel=build/pmuscope.elf
shift 3
[[ "$count $JOBS" =~ ^[1-9][0-9]*\ [1-9][0-9]*$ ]] || { echo "COUNT and JOBS must be numbers from 1" >&2; exit 2; }
mutants=$(build/mutate/mutants "$seed" "$@" | grep -E "^(${ONLY// /|})") ||
	{ echo "there is no such mutant" >&2; exit 2; }

# Each job works in a copy of the tree, in a folder that is named after its content. So the tree
# may be edited meanwhile, and a campaign that was interrupted goes on where it was.
key=$(find sim tests pmu nmi build/pmuscope.elf -type f -print0 | sort -z | xargs -0 cat | sha1sum)
work=build/mutate/$mode${QUICK:+-quick}-${key:0:8}
mkdir -p "$work/baselines"
exec 9>"$work/lock"
flock -n 9 || { echo "another campaign is running in $work" >&2; exit 2; }
touch "$work/results.tsv"
for job in $(seq "$JOBS"); do
	[[ ! -e $work/$job/copied ]] || continue
	mkdir -p "$work/$job"
	tar --exclude=./.git --exclude=./build/{fuzz,deb,mutants,crosscheck,mutate/{models,drivers}-*} \
		--format=posix -cf - . | tar -C "$work/$job" -xf -
	touch "$work/$job/copied"
done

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

# first_failure PROFILE [SIMULATOR-OPTION...]: runs the area's tests, and prints nothing if they pass.
first_failure() {
	local log record
	exec {log}< <(
		ulimit -t 120
		exec timeout -k 2 1800 build/pmuscope-sim --machine "$@" -- -M q35 -nodefaults -nic none \
			-display none -no-reboot -serial stdio -bios qboot.rom -kernel "$kernel" \
			-append "tests=$tests samples=50" </dev/null 2>boot.errors
	)
	record=$(grep -a -m 1 -o -P '^@pmu \S+ \d+ \K(result .*verdict="fail"|panic |error |end ).*(?= \*)' <&"$log" || true)
	[[ $record == end* ]] || kill $! 2>/dev/null || true
	wait $! || true
	exec {log}<&-
	[[ $record == end* ]] || echo "on $*, ${record:-the run never ended}"
}

# A failure says nothing of a mutant if the same boot fails without it.
require_healthy() {
	[[ -z $1 ]] || { echo "with no mutant, $1" >&2; exit 1; }
}

# Each defines `prepare`; `judge`, which sets outcome and detail; and `conclude`.
# shellcheck source=/dev/null
source "tests/mutate/$mode.bash"

# chosen RESULTS: those of the seed's first COUNT valid mutants, as far as they have been tried.
chosen() {
	awk -F '\t' -v count="$count" 'FILENAME == ARGV[1] { result[$1] = $0; invalid[$1] = $2 == "invalid"; next }
		$1 in result && valid < count { print result[$1]; valid += !invalid[$1] }' "$1" - <<<"$mutants"
}

run_job() {
	local position=0
	cd "$work/$1"
	prepare
	while IFS=$'\t' read -r -u 3 id file line kind offset length before after; do
		((position < count)) || break
		if ! grep -q "^$id" ../results.tsv && mkdir "../taken/$id" 2>/dev/null; then
			find_area
			outcome='' detail=''
			judge
			printf '%s\t%s\t%s\t%s\t%s\t%s\n' "$id" "$outcome" "$file:$line" "$kind" \
				"$before -> $after" "$detail" >>../results.tsv
			echo "[$((position + 1))/$count] $id $outcome $file:$line"
		fi
		grep -qP "^$id\tinvalid" ../results.tsv || ((++position))
	done 3<<<"$mutants"
}

# A mutant that another job holds can yet prove invalid, so the last round has one job.
run_jobs() {
	local job started=() failed=0
	rm -rf "$work/taken"
	mkdir "$work/taken"
	for job in $(seq "$1"); do
		run_job "$job" &
		started+=($!)
	done
	for job in "${started[@]}"; do wait "$job" || failed=$?; done
	return "$failed"
}

trap 'jobs -p | xargs -r kill' INT TERM
run_jobs "$JOBS"
run_jobs 1
cd "$work"
chosen results.tsv >chosen.tsv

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
