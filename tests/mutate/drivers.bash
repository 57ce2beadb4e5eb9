# Judges a mutant of the kernel's drivers by the project's tests, the cheapest first.
# campaign.sh sources it.
# shellcheck disable=SC2034,SC2046,SC2086,SC2154 # campaign.sh shares variables; some are lists

MOST_BOOTS=3
kernel=build/drivers.elf

build() {
	make -s WARNINGS=-w "$@" >make.txt 2>&1
}

# Each of these four prints the first failure, or nothing.
run_unit_tests() {
	local source program
	[[ $file == */pure/* ]] || return 0
	for source in $(cd tests/unit && ls ${unit_tests// /_test.c }_test.c); do
		program=build/unit/${source%.c}
		build "$program" && timeout -k 2 60 "$program" >unit.txt 2>&1 && continue
		echo "$program fails"
		return
	done
}

# boot_each PROFILE...
boot_each() {
	local profile failure
	for profile in "$@"; do
		failure=$(first_failure "$profile")$(grep -m 1 'violation:' boot.errors || true)
		[[ -z $failure ]] || { echo "$failure"; return; }
	done
}

run_driver_tests() {
	tests='driver.*' boot_each $(tr ' ' '\n' <<<"$profiles" | grep -Fxf tests/drivers/profiles.txt)
}

run_checks() {
	boot_each $(cut -d ' ' -f "1-$MOST_BOOTS" <<<"$profiles")
}

run_system_tests() {
	local name needed failure
	[[ -z $QUICK ]] || return 0
	build all
	for name in $system_tests; do
		# A patch that no longer applies leaves its test to fail, so those tests are left out.
		needed=$(awk -F '"' '/^@test/ { name = $2; names[name] } /mutants\/|caught_in/ { delete names[name] }
			END { for (name in names) { gsub(/[^[:alnum:] ]/, ".", name); printf "%s^%s$", bar, name; bar = "|" } }' \
			"tests/system/$name.bats")
		failure=$(timeout -k 2 3600 bats --tap --jobs "$(nproc)" -f "$needed" "tests/system/$name.bats" 2>&1 |
			grep '^not ok' | head -n 1 || true)
		[[ -z $failure ]] || { echo "$failure"; return; }
	done
}

run_tests() {
	local stage failure
	for stage in run_unit_tests run_driver_tests run_checks run_system_tests; do
		failure=$($stage)
		[[ -z $failure ]] || { echo "$failure"; return; }
	done
}

# Also after an interruption.
restore() {
	[[ ! -e original.c ]] || { cat original.c >"$(<original.name)" && rm original.c; }
}

code_of_file() {
	objcopy --strip-debug "build/kernel/$file.o" stripped.o
	sha1sum <stripped.o
}

# Once for each area, whichever job comes first. Only pure files meet the unit tests, so it names one.
try_original() {
	local baseline lock
	baseline=../baselines/$(sha1sum <<<"$tests $profiles" | cut -c 1-8)
	exec {lock}>"$baseline.lock"
	flock "$lock"
	if [[ ! -e $baseline ]]; then
		build "$kernel"
		require_healthy "$(file=pmu/pure/any.c run_tests)"
		touch "$baseline"
	fi
	exec {lock}>&-
}

judge() {
	local original_code
	try_original
	build "build/kernel/$file.o"
	original_code=$(code_of_file)
	echo "$file" >original.name
	cp "$file" original.c
	mutated original.c >"$file"
	if ! build "$kernel"; then
		outcome=invalid detail="it does not compile"
	elif [[ $(code_of_file) == "$original_code" ]]; then
		outcome=unobservable detail="it compiles to the same code"
	else
		outcome=caught detail=$(run_tests)
		[[ $detail ]] || outcome=survived detail="no test fails"
	fi
	restore
}

prepare() {
	restore
}

conclude() {
	share "$(total caught)" "$(total survived)" "mutants whose code differs"
}
