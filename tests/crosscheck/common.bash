# Shared by the cross-checks: `load common`. Each test boots Linux once, then judges what it printed.
load ../system/common

export LINUX=${LINUX:-6.12}

# What the kernel logs when an MSR faults, an NMI has no owner or a driver gives up.
KERNEL_COMPLAINTS='unchecked MSR access|NMI received for unknown|WARNING:|BUG:|Oops|irq loop stuck'
KERNEL_COMPLAINTS+='|Broken PMU|Broken BIOS|\[Firmware Bug\]'

# Prints the patterns of known-violations.txt that apply to this Linux on a profile.
known_violations() {
	local version profiles pattern
	while read -r version profiles pattern; do
		[[ ($version != "$LINUX" && $version != "*") || ,$profiles, != *,$1,* ]] || echo "$pattern"
	done <"$ROOT/tests/crosscheck/known-violations.txt"
}

# need_linux_7 WHAT: skips the test on 6.12, which lacks that.
need_linux_7() {
	[[ $LINUX == 7 ]] || skip "Linux $LINUX does not drive $1; use LINUX=7"
}

# linux PROFILE CASE,... [SIMULATOR-OPTION...]: boots Linux and runs those functions of guest/*.sh.
# Fails on a violation or a kernel complaint that is not a known one.
linux() {
	local unexpected
	"$ROOT/tests/crosscheck/boot-linux.sh" "$@" >console.log 2>simulator.log ||
		fail "Linux did not finish:"$'\n'"$(tail console.log simulator.log)"
	result dmesg
	unexpected=$({ cat simulator.log && grep -E "$KERNEL_COMPLAINTS" <<<"$output"; } |
		grep -vE -f <(known_violations "$1")) || return 0
	output=
	fail "$unexpected"
}

# result CASE: sets $output to what the case printed, and fails unless it succeeded.
result() {
	output=$(sed -n "/^@@ begin $1\$/,/^@@ end $1 /{/^@@ /!p}" console.log)
	grep -qx "@@ end $1 0" console.log || fail "case $1 failed; the console ends:"$'\n'"$(tail console.log)"
}

# address PROGRAM SYMBOL: a guest program's symbol, in hex as perf script prints it.
address() {
	nm "$BUILD/crosscheck/$1" | sed -n "s/^0*\([0-9a-f]*\) . $2\$/\1/p" | grep .
}

# matching REGEX: prints how many lines of $output match.
matching() {
	grep -cE "$1" <<<"$output" || true
}

# counted EVENT: prints that event's count, from the `perf stat -x,` in $output.
counted() {
	awk -F, -v event="$1" '$3 == event { print $1 }' <<<"$output"
}

# between LEAST MOST NUMBER WHAT
between() {
	[[ $3 =~ ^[0-9]+$ ]] && (($1 <= $3 && $3 <= $2)) && return
	fail "$4: '$3' is not from $1 to $2"
}

# spin_samples CASE COUNT: that many of the case's addresses are in `known spin`, within 1% and one.
spin_samples() {
	local slack=$(($2 / 100 + 1))
	result "$1"
	between $(($2 - slack)) $(($2 + slack)) \
		"$(matching " ($(address known known_spin)|$(address known known_spin_branch))$")" \
		"$1: samples in the loop"
}
