# Shared by the system tests: `load common`. Each test starts in an empty folder of its own.
# shellcheck disable=SC2154 # bats sets status, output and stderr
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=$ROOT/build
PATH=$BUILD:$PATH
export ROOT BUILD

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# expect STATUS COMMAND...: runs it, sets $output and $stderr, and fails on another exit status.
expect() {
	local wanted=$1
	shift
	run --separate-stderr "$@"
	((status == wanted)) || fail "exit status $status, not $wanted, from: $*"$'\n'"$stderr"
}

# boot STATUS ARGUMENT...: `pmuscope run` under TCG. The JSON report is in $output, the log in run.log.
boot() {
	local wanted=$1
	shift
	expect "$wanted" pmuscope run --accel tcg --timeout 600 --format json --log run.log "$@"
}

# holds [JQ-OPTION...] FILTER: the filter is true of the JSON in $output.
holds() {
	jq -e "$@" <<<"$output" >/dev/null || fail "not true of the output: $*"
}

# value FILTER: prints what the filter takes from the JSON in $output.
value() {
	jq -r "$@" <<<"$output"
}

# verdict TEST VERDICT: the report in $output gives the test that verdict.
verdict() {
	# shellcheck disable=SC2016 # jq's variables
	holds --arg name "$1" --arg verdict "$2" 'any(.tests[]; .name == $name and .verdict == $verdict)'
}

# catches FAULT CHECK [ARGUMENT...]: with that fault planted in the simulator, the check fails.
catches() {
	boot 1 --fault "$1" "tests=$2" "${@:3}"
	verdict "$2" fail
}

# soon COMMAND...: waits until it succeeds.
soon() {
	local deadline=$((SECONDS + 120))
	until "$@" 2>/dev/null; do
		((SECONDS < deadline)) || fail "never true: $*" || return
		sleep 0.05
	done
}

# contains TEXT PART, lacks TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || fail "'$2' is not in: $1"
}

lacks() {
	[[ $1 != *"$2"* ]] || fail "'$2' is in: $1"
}

fail() {
	printf '%s\n' "$1" >&2
	return 1
}

# Sets CPU_DUMPS to the folder of real machines' CPUID dumps, or skips the test.
need_cpu_dumps() {
	CPU_DUMPS=${CPU_DUMPS:-$ROOT/../shared/cpus}
	[[ -d $CPU_DUMPS ]] || skip "no CPUID dumps in $CPU_DUMPS"
}

# equal GOT EXPECTED [WHAT]
equal() {
	[[ $1 == "$2" ]] || fail "${3:-the value}: expected '$2', got '$1'"
}

# Goes into a copy of the source and its build, which the test may change.
copy_of_the_tree() {
	mkdir copy
	tar -C "$ROOT" --exclude=./.git --exclude=./build/{sanitized,unit,fuzz,deb,mutants,crosscheck} -cf - . \
		--format=posix | tar -C copy -xf -
	cd copy || return
}

# Skips the test on a system where `make sim` cannot build the patched QEMU, and says why.
need_simulator() {
	local why
	why=$("$BUILD/build-qemu.sh" --check 2>&1) || skip "$why"
}
