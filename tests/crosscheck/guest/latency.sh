# shellcheck shell=sh
# For tests/speed/soak.sh.

latency_timer() {
	mkdir -p /dev/shm
	cyclictest --quiet --mlockall --priority 99 --nsecs --interval 100 --loops 2000 --json=out >/dev/null &&
		cat out
}

latency_gaps() {
	oslat --quiet --cpu-list 0 --duration 1 --json=out >/dev/null && cat out
}
