# shellcheck shell=sh
# For tests/speed/pebs.sh. Each prints how many samples it took.

cost_pebs_many() {
	sample ip -e instructions:pp -c 4001 known spin 4000000 | wc -l
}

# With a clock of its own choosing, perf cannot use the records' TSC, and takes each one at once.
cost_pebs_one() {
	sample ip -e instructions:pp -c 20011 --clockid monotonic known spin 4000000 | wc -l
}
