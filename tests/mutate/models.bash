# Judges a mutant of the simulator's models by the kernel's checks. campaign.sh sources it.
# shellcheck disable=SC2034,SC2086,SC2154 # campaign.sh shares variables; CFLAGS and LIBS are lists

# Survivors of their own area's tests meet the rest, on this many profiles.
MOST_FULL_BOOTS=2
ALL_CHECKS='-*race*,-nmi.*,-irq.*,-*cost,-*skid*,-pmi.latency*,-*long-period'
objects=build/mutate/objects
mapfile -t originals < <(printf '%s\n' sim/units/*.c | sed "s|.*|$objects/&|; s/c$/o/")
mapfile -t framework < <(printf '%s\n' sim/*/*.c | sed "/^sim.units/d; s|.*|$objects/&|; s/c$/o/")

# link OUTPUT FRONT OBJECT...: a library of the model, with those objects in place of the units'.
link() {
	$CC -shared -o "$1" "$objects/$2" "${@:3}" "${framework[@]}" $LIBS
}

link_plugin() {
	link build/pmuscope-sim.so sim/plugin.o "$@"
}

link_observed() {
	link "$1" tests/mutate/model.o -Wl,--wrap=random_bits,--wrap=random_below "${@:2}"
}

# Runs the area's tests once on the unchanged model, and notes which lines they execute.
baseline() {
	lines=../baselines/$1-$(sha1sum <<<"$tests $*" | cut -c 1-8)
	[[ ! -e $lines ]] || return 0
	rm -f covered/*.gcda
	link_plugin --coverage covered/*.o
	require_healthy "$(first_failure "$@")"
	gcov --stdout covered/*.o 2>/dev/null |
		awk -F ': *' '$3 == "Source" { file = $4 } $1 ~ /#####/ { print file ":" $2 }' >lines.txt
	mv lines.txt "$lines"
}

# Event codes for the random guest: those of all the models, and as many from near the change.
likely_numbers() {
	local near
	grep -ohE '\b0x[0-9a-f]{1,8}\b' sim/units/*.c | grep -v '^0xc0......' | sort -u
	near=$({ sed -n "$((line > 2 ? line - 2 : 1)),$((line + 2))p" "$file"; echo "$after"; } |
		grep -oE '\b(0x[0-9a-f]+|[0-9]+)\b' || true)
	for _ in {1..20}; do echo "$near"; done
}

# run_checks PROFILE [SIMULATOR-OPTION...]: sets `caught`, if a check fails.
run_checks() {
	baseline "$@"
	grep -qx "$file:$line" "$lines" || executed=yes
	link_plugin "${units[@]}"
	caught=$(first_failure "$@")
}

judge() {
	local original=$objects/${file%.c}.o units
	local profile seen='' lenient='' caught='' executed='' answer differing=()

	units=("${originals[@]/#$original/mutant/mutant.o}")
	mutated "$file" >"mutant/${file##*/}"
	if ! $CC $CFLAGS -c "mutant/${file##*/}" -o mutant/mutant.o 2>/dev/null; then
		outcome=invalid detail="it does not compile"
		return
	fi
	if cmp -s "$original" mutant/mutant.o; then
		outcome=unobservable detail="it compiles to the same code"
		return
	fi
	link_observed mutant/model.so "${units[@]}"
	likely_numbers >numbers.txt
	for profile in $profiles; do
		if ! answer=$(ulimit -t 10 -c 0; build/mutate/observe ./model.so mutant/model.so "$profile" \
			<numbers.txt 2>/dev/null); then
			outcome=invalid detail="the model crashes or hangs on $profile"
			return
		fi 2>/dev/null
		[[ $answer != lenient* ]] || lenient=${lenient:-$answer}
		[[ $answer == differs* ]] || continue
		seen=${seen:-$answer}
		run_checks "$profile"
		[[ -z $caught ]] || break
		differing+=("$profile")
	done
	# A difference that the random guest met on one profile may be judged only on another.
	for profile in ${seen:+$profiles}; do
		[[ $caught || " ${differing[*]} " == *" $profile "* ]] || run_checks "$profile"
	done
	# Only with noise does the core's rate differ from the TSC's.
	for profile in "${differing[@]:0:MOST_FULL_BOOTS}"; do
		[[ $caught ]] || run_checks "$profile" --noisy
		[[ $caught ]] || tests=$ALL_CHECKS run_checks "$profile"
	done
	# What the checks catch although the random guest saw nothing shows how much that guest misses.
	# A quarter of those mutants is enough for that.
	[[ $seen || $id != [0-3]* ]] || run_checks "${profiles%% *}"

	if [[ $caught == *"never ended" ]]; then
		outcome=invalid detail=$caught
	elif [[ $caught && $seen ]]; then
		outcome=caught detail=$caught
	elif [[ $caught ]]; then
		outcome=caught-unseen detail=$caught
	elif [[ $seen ]]; then
		outcome=survived detail=$seen
		[[ $executed ]] || detail+="; no check executes the line"
	elif [[ $lenient ]]; then
		outcome=lenient detail=$lenient
	else
		outcome=unobservable detail="the random guest saw no difference"
	fi
}

prepare() {
	[[ ! -e model.so ]] || return 0
	mkdir -p covered mutant
	for unit in sim/units/*.c; do
		$CC $CFLAGS -Og --coverage -c "$unit" -o "covered/$(basename "$unit" .c).o"
	done
	link_observed model.so "${originals[@]}"
}

conclude() {
	share "$(total caught)" "$(total survived)" "mutants that the random guest could observe"
	share "$(total caught)" "$(total 'survived|lenient')" "if the lenient ones count too"
}
