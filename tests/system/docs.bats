#!/usr/bin/env bats
# The manual against the product.
load common

@test "the check that docs/checks.md shows is one new file, and behaves as it says" {
	cp -a "$ROOT" copy
	cd copy
	# shellcheck disable=SC2016 # Markdown's fences
	sed -n '/^```c$/,/^```$/{/^```/!p}' docs/checks.md >tests/checks/pmc_sled.c
	make -s build/pmuscope.elf
	boot 0 --kernel build/pmuscope.elf --sim zen4 --noisy tests=pmc.sled
	verdict pmc.sled pass
	boot 1 --kernel build/pmuscope.elf --fault pmc-overcount tests=pmc.sled
}

@test "the manual names every test and every kernel option" {
	manual=$(cat "$ROOT"/docs/*.md)
	for name in $(pmuscope list tests | cut -d' ' -f1); do
		[[ $manual == *"\`$name\`"* ]] || fail "no page names $name"
	done
	mapfile -t options < <(pmuscope run --help | grep -o '^  [a-z]*=')
	number "${#options[@]}" '>=' 16
	for option in "${options[@]}"; do
		grep -q "^| \`${option##* }" "$ROOT/docs/options.md" || fail "docs/options.md lacks $option"
	done
}

@test "every link in the manual leads to a file, and to a heading in it" {
	cd "$ROOT"
	while IFS=: read -r page link; do
		link=${link#*(}
		file=${link%%#*}
		target=$([[ $file ]] && echo "$(dirname "$page")/$file" || echo "$page")
		[[ -e $target ]] || fail "$page: no $target"
		[[ $link != *#* ]] || sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9\n_-' |
			grep -qx -- "${link#*#}" || fail "$page: no heading for $link"
	done < <(grep -o '\]([^):]*' README.md docs/*.md)
}
