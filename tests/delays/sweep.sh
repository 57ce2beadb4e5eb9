#!/bin/bash
# sweep.sh BUILD [KERNEL-OPTION...]: boots each of $PROFILES, or every profile, at each of $DELAYS
# with each of $SEEDS. A healthy machine must pass, so it lists what fails, and keeps those logs.
set -euo pipefail

export pmuscope=$1/pmuscope logs=$1/delay-sweep
shift

# boot "PROFILE DELAY SEED" [KERNEL-OPTION...]
boot() {
	local profile delay seed log report
	read -r profile delay seed <<<"$1"
	log=$logs/${profile##*/}-$delay-$seed.log
	if report=$("$pmuscope" run --sim "$profile" --noisy --delay "$delay" --seed "$seed" \
		--timeout 3600 --format tap --log "$log" samples=10 "${@:2}" 2>&1); then
		echo "ok: $profile, delay $delay, seed $seed"
		rm "$log"
	else
		printf '%s\n' "FAILED: $profile, delay $delay, seed $seed; see $log" \
			"$(grep -A3 -E '^(not ok|Bail out|pmuscope)' <<<"$report")"
	fi
}
export -f boot

mkdir -p "$logs"
for seed in $SEEDS; do
	for profile in ${PROFILES:-$("$pmuscope" list profiles | cut -d' ' -f1)}; do
		for delay in $DELAYS; do
			echo "$profile $delay $seed"
		done
	done
done | xargs -P "${JOBS:-$(nproc)}" -I BOOT bash -c 'boot "$@"' - BOOT "$@" | tee "$logs/results.txt"
failures=$(grep -c '^FAILED: ' "$logs/results.txt" || true)
echo "$failures of $(grep -cE '^(ok|FAILED): ' "$logs/results.txt") boots failed"
((failures == 0))
