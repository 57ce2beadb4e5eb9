#!/usr/bin/env bats
# A log may be the only copy of a night's work: no mistake, closed pipe or full disk loses one.
# shellcheck disable=SC2154,SC2016 # variables of bats and logs.bash; scripts for the mock
load common
load logs

@test "an old log stays until a run begins, and is then kept as a numbered backup" {
	edited 's/microcode=0x51/microcode=0x52/' | tee old.log >run.log
	expect 2 pmuscope capture --log run.log -- sh -c 'echo Error; exit 1'
	contains "$stderr" 'run.log is as it was'
	same_file run.log old.log
	up_to 'start name="nmi.self"' >half.log
	expect 3 pmuscope capture --log run.log half.log
	ln -s run.log link.log
	expect 0 pmuscope capture --log link.log "$FIXTURE"
	contains "$stderr" 'run.log.~2~'
	same_file run.log.~1~ old.log
	same_file run.log.~2~ half.log
	same_file run.log "$FIXTURE"
}

@test "a log that is being written is refused to a second capture, and to -o" {
	serial_cable
	cp "$FIXTURE" run.log
	capturing port --log run.log
	expect 2 pmuscope capture --log run.log "$FIXTURE"
	contains "$stderr" 'another pmuscope is writing run.log'
	head -n 20 "$FIXTURE" >uart
	soon test -e run.log.~1~ -a -e run.log
	expect 2 pmuscope capture --append --log ./run.log "$FIXTURE"
	expect 2 pmuscope image --kind menu -o run.log
	tail -n +21 "$FIXTURE" >uart
	ends 0 capture "$capture"
	same_file run.log "$FIXTURE"
}

@test "no output goes over a log" {
	cp "$FIXTURE" run.log
	ln -s run.log link
	while read -r command; do
		expect 2 bash -c "pmuscope $command" - "$FIXTURE"
		matches "$stderr" 'is a log|the log itself|also where the output goes'
		same_file run.log "$FIXTURE"
	done <<-'END'
		image --kind menu -o run.log
		image --kind menu -o link
		export "$1" -o run.log
		export run.log -o link
		run --sim zen4 --sim-stats run.log
		report run.log >>run.log
		capture "$1" --log run.log >>run.log
	END
}

@test "a closed pipe or stream costs nothing of the log" {
	local slowly='head -n 12 "$0"; sleep 0.3; tail -n +13 "$0"'
	pmuscope capture --log piped.log -- sh -c "$slowly" "$FIXTURE" 2>&1 | head -n 1
	same_file piped.log "$FIXTURE"
	pmuscope capture --log closed.log "$FIXTURE" 2>&- >report
	same_file closed.log "$FIXTURE"
	contains "$(<report)" '4 passed'
	expect 2 bash -c 'pmuscope capture --log mute.log "$0" >&-' "$FIXTURE"
	same_file mute.log "$FIXTURE"
}

@test "with a full disk the report is whole, and the rest of the log is kept elsewhere" {
	TMPDIR=$PWD expect 2 pmuscope capture --log /dev/full --format json "$FIXTURE"
	holds .complete
	contains "$stderr" 'No space left'
	same_file pmuscope-*.log "$FIXTURE"
}
