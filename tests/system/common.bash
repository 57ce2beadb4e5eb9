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
	((status == wanted)) || fail "expected status $wanted, got $status, from: $*"$'\n'"$stderr"
}

# boot STATUS ARGUMENT...: `pmuscope run` under TCG. The JSON report is in $output, the log in run.log.
boot() {
	local wanted=$1
	shift
	expect "$wanted" pmuscope run --accel tcg --timeout 600 --format json --log run.log "$@"
}

# holds [JQ-OPTION...] FILTER: the filter is true of the JSON in $output.
holds() {
	jq -e "$@" <<<"$output" >/dev/null || fail "expected: $*"$'\n'"$(parts_named_by "${*: -1}")"
}

# Prints each part of the JSON in $output whose path, such as .tables.counts, is in the filter.
parts_named_by() {
	local path
	grep -oP '(?<![\w\])])(\.[a-z_]\w*(\[-?\d+\])?)+' <<<"$1" | sort -u | while read -r path; do
		jq -r "$path // empty | \"got $path: \(tojson[:2000])\"" <<<"$output" 2>/dev/null || true
	done | grep . || echo "got: ${output:0:2000}"
}

# value FILTER: prints what the filter takes from the JSON in $output.
value() {
	jq -r "$@" <<<"$output"
}

# verdict TEST VERDICT: the report in $output gives the test that verdict.
verdict() {
	local got
	# shellcheck disable=SC2016 # jq's variables
	got=$(value --arg name "$1" '.tests[] | select(.name == $name) | "\(.verdict) \(.reason // "")"')
	[[ $got == "$2 "* ]] || fail "$1: expected $2, got ${got:-no result}"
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

# soon_logged PATTERN: until run.log has such a record up to its checksum, and not just its start.
soon_logged() {
	soon grep -qE "$1.*\*[0-9a-f]{8}" run.log
}

# contains TEXT PART, lacks TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || fail "expected '$2', got: $1"
}

lacks() {
	[[ $1 != *"$2"* ]] || fail "expected no '$2', got: $1"
}

fail() {
	printf '%s\n' "$1" >&2
	return 1
}

# Optional: `cpuid -r` of real machines, as NAME.cpuid, with expected.tsv. Some tests try these too.
CPU_DUMPS=${CPU_DUMPS:-$ROOT/../shared/cpus}

# make_dump genoa|shimada|naples|PROFILE: writes NAME.cpuid. The first three are whole AMD servers.
make_dump() {
	case $1 in
	genoa) "$ROOT/tests/system/amd-dump.sh" zen4 2 1 12 8 32 0xfff ;;
	shimada) "$ROOT/tests/system/amd-dump.sh" zen5 1 1 8 8 32 0xb6d ;;
	naples) "$ROOT/tests/system/amd-dump.sh" zen1 1 4 2 4 8 ;;
	*) pmuscope-sim --dump "$1" ;;
	esac >"$1.cpuid"
}

# equal GOT EXPECTED [WHAT]
equal() {
	[[ $1 == "$2" ]] || fail "${3:-the value}: expected '$2', got '$1'"
}

# number GOT OPERATOR LIMIT [WHAT], as in: number "$rows" '>=' 16
number() {
	if [[ ! $1 =~ ^-?[0-9]+$ ]] || ! (("$1 $2 $3")); then
		fail "${4:-the number}: expected $2 $3, got '$1'"
	fi
}

# matches TEXT EXTENDED-REGEX; has_line TEXT BASIC-REGEX
matches() {
	[[ $1 =~ $2 ]] || fail "expected a match of '$2', got: $1"
}

has_line() {
	grep -qe "$2" <<<"$1" || fail "expected a line that matches '$2', got: ${1:0:4000}"
}

# exists PATH, absent PATH, has_bytes FILE
exists() {
	[[ -e $1 ]] || fail "expected $1, got only: $(ls "$(dirname "$1")")"
}

absent() {
	[[ ! -e $1 ]] || fail "expected no $1, got: $(ls -ld "$1")"
}

has_bytes() {
	exists "$1" && number "$(wc -c <"$1")" '>' 0 "the size of $1"
}

# same_file GOT EXPECTED, differ FILE FILE
same_file() {
	cmp -s "$1" "$2" || fail "expected $1 (>) to equal $2 (<), got:"$'\n'"$(diff "$2" "$1" 2>&1 | head)"
}

differ() {
	exists "$1" && exists "$2" || return
	! cmp -s "$1" "$2" || fail "expected $1 and $2 to differ, got the same bytes"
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
