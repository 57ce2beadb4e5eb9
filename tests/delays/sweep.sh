#!/bin/bash
# sweep.sh BUILD [KERNEL-OPTION...]: boots each of $PROFILES, or every profile, at each of $DELAYS
# with each of $SEEDS. A healthy machine must pass, so it lists what fails, and keeps those logs.
set -euo pipefail

pmuscope=$1/pmuscope
logs=$1/delay-sweep
shift
boots=0
failures=0

mkdir -p "$logs"
for profile in ${PROFILES:-$("$pmuscope" list profiles | cut -d' ' -f1)}; do
	for delay in $DELAYS; do
		for seed in $SEEDS; do
			log=$logs/$profile-$delay-$seed.log
			boots=$((boots + 1))
			if report=$("$pmuscope" run --sim "$profile" --noisy --delay "$delay" --seed "$seed" \
				--timeout 3600 --format tap --log "$log" samples=10 "$@" 2>&1); then
				echo "ok: $profile, delay $delay, seed $seed"
				rm "$log"
			else
				echo "FAILED: $profile, delay $delay, seed $seed; see $log"
				grep -A3 -E '^(not ok|Bail out|pmuscope)' <<<"$report" || true
				failures=$((failures + 1))
			fi
		done
	done
done
echo "$failures of $boots boots failed"
((failures == 0))
