#!/usr/bin/env bats
# The program once it is installed, away from the checkout.
# shellcheck disable=SC2154 # variables of bats and logs.bash
load common
load logs

setup_file() {
	export DEB INSTALLED=$BATS_FILE_TMPDIR/root/usr
	DEB=$BUILD/pmuscope_$(pmuscope --version | cut -d ' ' -f 2)_amd64.deb
	dpkg-deb --extract "$DEB" "$BATS_FILE_TMPDIR/root"
}

# use PREFIX: from here on, pmuscope is the one installed there.
use() {
	PATH=$1/bin:${PATH//$BUILD:/}
	equal "$(command -v pmuscope)" "$1/bin/pmuscope"
}

runs() {
	boot 0 tests=nmi.latch
	verdict nmi.latch pass
}

commands() {
	pmuscope --help | sed -n '/^Commands/,/^$/s/^  \(\w*\).*/\1/p'
}

# lab_run LOG DELAY: the simulator plays a machine that boots lab.iso, and its port is captured.
lab_run() {
	capturing port --log "$1"
	start machine timeout 600 "$INSTALLED/lib/pmuscope/pmuscope-sim" --machine zen4 --delay "$2" -- \
		"${LAB_MACHINE[@]}" -cdrom lab.iso
	ends 0 capture "$capture"
	ends 0 machine "$started"
}

@test "a lab day with the installed package: image, boot, capture, report, diff and export" {
	use "$INSTALLED"
	expect 0 pmuscope image -o lab.iso tests=nmi.self,pmi.latency,ibs.op.rip,pmc.events \
		events=ibs_op// period=20000 workload=chase raw=on samples=50
	# The menu's three seconds would take minutes on the simulator.
	LC_ALL=C sed -i 's/set timeout=3/set timeout=0/' lab.iso
	serial_cable
	lab_run before.log 100
	lab_run after.log 300

	expect 0 pmuscope report after.log --format json
	holds '.complete and .machine.platform == "simulator" and .machine.boot == "bios"'
	holds '[.tests[].verdict] == ["pass", "pass", "pass", "pass"]'
	expect 0 pmuscope report after.log --format html
	contains "$output" '>pmi.latency</h3>'

	expect 0 pmuscope diff before.log after.log --fail-on 'nmi.self*:p99>+10%,verdict'
	expect 1 pmuscope diff before.log after.log --fail-on 'p99>+10%' --format json
	holds 'any(.measurements[]; .name == "pmi.latency" and (.p50 | .changed and .new - .old == 200))'

	expect 0 pmuscope export after.log -o perf.data
	expect 0 perf report --stdio --mem-mode -i perf.data
	has_line "$output" 'RAM.*workload_chase'
}

@test "the installed package builds and measures the user's own code" {
	use "$INSTALLED"
	printf '#include <math.h>\nvoid bench_sine(double *x) { *x = sin(*x + 1); }\n' >sine.c
	expect 0 pmuscope image --code sine.c -o lab.iso events=cycles,branch-misses samples=5
	boot 0 --image lab.iso
	verdict code.sine pass
	need_simulator
	boot 0 --sim zen4 --asm 'imul %rax, %rax' events=cycles,instructions
	holds '.tables.code[1] | .event == "instructions" and .per_call == 1'
}

@test "the package declares what it needs, belongs to root, and runs" {
	expect 0 dpkg-deb --field "$DEB" Depends
	contains "$output" qemu-system-x86
	contains "$output" libglib2.0
	equal "$(dpkg-deb --contents "$DEB" | awk '{ print $2 }' | sort -u)" root/root
	has_bytes "$INSTALLED/share/doc/pmuscope/copyright"
	has_bytes "$INSTALLED/share/doc/pmuscope/docs/lab.md"
	use "$INSTALLED"
	runs
	boot 0 --sim skylake tests=lbr.chain
	verdict lbr.chain pass
}

@test "each command has --help, and each flag is in the man page and in docs/commands.md" {
	use "$INSTALLED"
	equal "$(commands | xargs)" 'capture decode diff export forget help identify image list report run unpack'
	expect 0 env MANWIDTH=100 man --warnings -M "$INSTALLED/share/man" pmuscope
	equal "$stderr" ""
	local page=$output
	for command in $(commands); do
		expect 0 pmuscope "$command" --help
		matches "$output" "^Usage: pmuscope $command "
		equal "$output" "$(pmuscope help "$command")"
		contains "$page" "pmuscope $command "
		while read -r flag; do
			contains "$page" "$flag"
			grep -q -e "$flag" "$ROOT/docs/commands.md" || fail "$flag is not in commands.md"
		done < <(grep -oE '^  (-., )?--[a-z-]+' <<<"$output" | grep -oE -e '--.*')
	done
	expect 2 pmuscope frobnicate
	contains "$stderr" "unknown command 'frobnicate'"
}

@test "make install honours DESTDIR and PREFIX, and make uninstall undoes it" {
	expect 0 make -C "$ROOT" -o all install DESTDIR="$PWD/a stage" PREFIX=/opt/pmu
	mv 'a stage/opt/pmu' moved
	ln -s "$PWD/moved/bin/pmuscope" linked
	expect 0 ./linked list
	use "$PWD/moved"
	runs
	mv moved 'a stage/opt/pmu'
	expect 0 make -C "$ROOT" uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/pmu
	equal "$(find 'a stage' -type f)" ""
}

@test "a tilde that the shell left in PREFIX is the home folder" {
	HOME=$PWD expect 0 make -C "$ROOT" -o all install DESTDIR="$PWD/stage" 'PREFIX=~/.local'
	expect 0 "stage/$PWD/.local/bin/pmuscope" --version
}

@test "installed from a clone of a git URL, in a path with a space, it runs once the clone is gone" {
	[[ -e $ROOT/.git ]] || skip "not a git checkout"
	git clone --quiet --depth 1 "file://$ROOT" 'a clone'
	expect 0 make -C 'a clone' install PREFIX="$PWD/prefix"
	rm -rf 'a clone'
	use "$PWD/prefix"
	runs
}
