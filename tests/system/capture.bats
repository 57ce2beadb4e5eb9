#!/usr/bin/env bats
# `pmuscope capture`, from a terminal, a pipe and a command.
# shellcheck disable=SC2154,SC2016 # variables of bats and logs.bash; scripts for the mock
load common
load logs

power_on() {
	start machine timeout 600 qemu-system-x86_64 -accel tcg -cpu max "${LAB_MACHINE[@]}" \
		-kernel "$BUILD/pmuscope.elf" -append "$1"
}

# Sends the fixture down the cable as far as the start of nmi.self, and waits until it is logged.
send_half() {
	up_to 'start name="nmi.self"' | tee half.log >uart
	soon cmp -s half.log run.log
}

@test "it follows a machine on a serial port, and stops at the last record" {
	serial_cable
	capturing port --baud 57600 --log run.log --format json
	equal "$(stty -F port speed)" 57600
	power_on 'tests=nmi.self samples=100 end=halt'
	ends 0 capture "$capture"
	holds '.complete and .measurements[0].count == 100'
	contains "$stderr" '[1/1] nmi.self'
	equal "$output" "$(pmuscope report run.log --format json)"
}

@test "pace= holds the output to its rate" {
	serial_cable
	capturing port --log run.log
	local began=$EPOCHREALTIME
	power_on 'tests=nmi.latch pace=400'
	ends 0 capture "$capture"
	# Load can only make it slower. A tenth allows for the guest's measure of its clock.
	jq -en "($EPOCHREALTIME - $began) * 400 > 0.9 * $(wc -c <run.log)"
}

@test "it stops at the last record of a pipe that stays open" {
	mkfifo pipe
	start bmc bash -c 'exec >pipe; cat "$1"; exec sleep 900' - "$FIXTURE"
	expect 0 pmuscope capture - --timeout 600 --log run.log --format json <pipe
	holds '.complete'
	same_file run.log "$FIXTURE"
}

@test "it runs a command, holds its input open, and lets it sign off" {
	expect 0 pmuscope capture --timeout 600 --log run.log -- bash -c \
		'echo connected >&2; read -rt 0.3; (($? > 128)) && cat "$1"; cat; touch signed-off' - "$FIXTURE"
	contains "$stderr" connected
	same_file run.log "$FIXTURE"
	exists signed-off
}

@test "it ends a command that does not end by itself" {
	expect 0 pmuscope capture --timeout 600 -- bash -c 'echo $$ >pid; cat "$1"; exec sleep 900' - "$FIXTURE"
	is_gone "$(<pid)"
}

@test "the log is written as it arrives, and Ctrl-C loses nothing" {
	serial_cable
	capturing port --log run.log --format json
	send_half
	kill -INT "$capture"
	ends 3 capture "$capture"
	holds '.running == "nmi.self" and (.measurements | length) == 4'
	same_file run.log half.log
}

@test "an unplugged port ends the capture with what there is" {
	serial_cable
	local cable=$started
	capturing port --log run.log --format json
	send_half
	kill "$cable"
	ends 3 capture "$capture"
	contains "$stderr" 'while nmi.self was running'
}

@test "a time-out is exit 3, and leaves an old log alone if nothing came" {
	serial_cable
	cp "$FIXTURE" run.log
	expect 3 pmuscope capture port --timeout 1 --log run.log
	contains "$stderr" 'time is up after 1 s'
	contains "$stderr" 'run.log is as it was'
	same_file run.log "$FIXTURE"
}

@test "noise with no record counts as silence, and the baud rate is suspected" {
	expect 3 pmuscope capture --timeout 600 --silence 2 -- bash -c \
		'while printf "\xfe\x80"; read -rt 0.1; (($? > 128)); do :; done'
	contains "$stderr" 'no record for 2 s'
	contains "$stderr" 'check the baud rate'
}

@test "a lost last record is told from a hang" {
	expect 3 pmuscope capture --timeout 600 --silence 2 -- bash -c 'head -n -1 "$1"; cat' - "$FIXTURE"
	contains "$stderr" 'every test has ended'
}

@test "a machine that keeps resetting ends the capture, and the test is named" {
	for _ in 1 2 3 4; do up_to 'start name="nmi.self"'; done >loop.log
	expect 3 pmuscope capture - <loop.log
	contains "$stderr" 'keeps resetting'
	contains "$stderr" 'while nmi.self was running'
}

@test "bad usage is exit 2" {
	serial_cable
	cp "$FIXTURE" run.log
	while IFS='|' read -r arguments cause; do
		read -ra words <<<"$arguments"
		expect 2 pmuscope capture --timeout 600 "${words[@]}" </dev/null
		contains "$stderr" "$cause"
	done <<-'END'
		|capture takes DEVICE
		port -- cat|capture takes DEVICE
		absent|cannot open absent
		.|is a folder
		port --baud 12345|not a standard rate
		run.log --log run.log|the input itself
		-|ended with no record
		-- no-such-program|no-such-program
	END
	same_file run.log "$FIXTURE"
}

@test "the end of an old run, which a console server replays, does not end the capture" {
	for lines in 1 5 60; do
		expect 0 pmuscope capture - --format json < <(tail -n $lines "$FIXTURE" && sleep 0.2 && cat "$FIXTURE")
		holds '.complete'
	done
	contains "$stderr" 'began before this capture'
}

@test "what a port received before the capture is not taken for the run" {
	serial_cable
	stty -F port raw -echo
	exec {held}<port
	printf 'begin\nend\n' | seal >uart
	soon read -rt 0 -u "$held"
	capturing port --format json
	cat "$FIXTURE" >uart
	ends 0 capture "$capture"
	holds '(.tests | length) == 5'
}

@test "a command that closes its output ends all the same, with its children" {
	expect 2 timeout 60 pmuscope capture --timeout 3 -- sh -c \
		'exec >&- 2>&-; sleep 900 & echo $! >child; setsid sleep 900 & echo $! >daemon; echo $$ >pid; exec sleep 900'
	for process in pid child daemon; do is_gone "$(<$process)"; done
}

@test "a wrong baud rate gets a hint while the capture still waits" {
	serial_cable
	capturing port
	printf '\x80\xfe\x00\xf8x\x80\xe0\x00\xfe\x98\xf8' >uart
	soon grep -q 'the baud rate is probably wrong' capture.err
	cat "$FIXTURE" >uart
	ends 0 capture "$capture"
}

@test "a long test shows how far it has come" {
	edited '/^start name="pmc.events"/a progress test="pmc.events" cpu=1 done_ms=3000 total_ms=12000' >long.log
	expect 0 pmuscope capture long.log
	contains "$stderr" '[4/5] pmc.events: 25% on CPU 1'
}

@test "HTML with no gnuplot is refused before the wait" {
	expect 2 env PATH=/nowhere "$BUILD/pmuscope" capture --format html "$FIXTURE"
	contains "$stderr" gnuplot-nox
	lacks "$stderr" 'waiting for records'
}
