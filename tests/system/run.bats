#!/usr/bin/env bats
# `pmuscope run`: its exit status, and that QEMU ends whatever the guest does.
# shellcheck disable=SC2154,SC2016 # variables of bats and logs.bash; scripts for the mock
load common
load logs

# mock_qemu SCRIPT: QEMU becomes a shell script that first notes its process id and arguments.
mock_qemu() {
	mkdir -p bin
	printf '#!/bin/bash\necho $$ >qemu.pid\necho "$*" >qemu.arguments\n%s\n' "$1" \
		>bin/qemu-system-x86_64
	chmod +x bin/qemu-system-x86_64
	PATH=$PWD/bin:$PATH
	up_to 'start name="nmi.latch"' >half.log
}

# stopped_in TEST: the run was cut short there, and QEMU is gone.
stopped_in() {
	holds --arg name "$1" '.complete == false and .running == $name'
	contains "$stderr" "while $1 was running"
	is_gone "$(<pid)"
}

# Starts a real guest on a test that would take an hour.
start_endless_run() {
	start run pmuscope run --sim zen4 --timeout 600 --format json --log run.log \
		events=cycles duration=3600000 -- -pidfile qemu.pid \
		-monitor unix:monitor,server=on,wait=off
	soon_logged ' start name="pmc.events"'
	cp qemu.pid pid
}

@test "a run prints histograms and progress, and its log gives the same report" {
	expect 0 pmuscope run --accel tcg --timeout 600 --log run.log tests=nmi.self,nmi.latch samples=100
	contains "$output" 'nmi.self: from before the ICR write to nmi_entry'
	contains "$output" '####'
	contains "$output" 'Platform: emulator'
	equal "$stderr" $'[1/2] nmi.latch\n[2/2] nmi.self'
	equal "$output" "$(pmuscope report run.log)"
}

@test "a failed check is exit 1" {
	boot 1 --fault ibs-op-linear tests=ibs.op.address
	verdict ibs.op.address fail
}

@test "bad usage is exit 2, names the cause, and starts no QEMU" {
	mock_qemu 'exit 0'
	while IFS='|' read -r arguments cause; do
		read -ra words <<<"$arguments"
		expect 2 pmuscope run "${words[@]}"
		contains "$stderr" "$cause"
		equal "$output" ""
		absent qemu.pid
	done <<-'END'
		sample=5|unknown option 'sample'
		tests=nmi.slef|'nmi.slef' matches no test
		samples=1000001|from 1 to 1000000
		--accel xen|expected tcg|kvm
		--cpus 0|--cpus '0'
		--format pdf|--format 'pdf'
		--frobnicate|--frobnicate
		--seed 3|need --sim
		--sim zen4 --accel kvm|runs on TCG
		--sim zen99|pmuscope list profiles
		--image absent.iso|cannot read absent.iso
		--accel tcg --log absent/run.log|cannot write absent/run.log
	END
}

@test "an option that only the machine can refuse is exit 2" {
	boot 2 --firmware direct cpus=7
	contains "$stderr" 'CPU 7 is not online'
}

@test "when QEMU refuses to start, its words are shown and the old log is kept" {
	cp "$FIXTURE" run.log
	boot 2 -- -no-such-flag
	contains "$stderr" '-no-such-flag: invalid option'
	same_file run.log "$FIXTURE"
}

@test "a missing QEMU names its package" {
	expect 2 env PATH=/nowhere "$BUILD/pmuscope" run --accel tcg
	contains "$stderr" qemu-system-x86
}

@test "--log replaces a log, and --append adds a run to it" {
	mock_qemu "cat '$FIXTURE'"
	cat "$FIXTURE" "$FIXTURE" >run.log
	boot 0
	same_file run.log "$FIXTURE"
	boot 0 --append
	cat "$FIXTURE" "$FIXTURE" | cmp - run.log
}

@test "a reset is exit 3, and names the running test" {
	start_endless_run
	socat -t 60 - unix-connect:monitor <<<system_reset >/dev/null || true
	ends 3 run "$started"
	contains "$stderr" 'the guest reset'
	stopped_in pmc.events
}

@test "Ctrl-C ends QEMU, and reports what there is" {
	start_endless_run
	kill -INT "$started"
	ends 3 run "$started"
	stopped_in pmc.events
}

@test "QEMU ends even if pmuscope is killed outright" {
	start_endless_run
	disown "$started"
	kill -KILL "$started"
	soon is_gone "$(<pid)"
}

@test "a hang is exit 3, and names the running test" {
	mock_qemu 'cp qemu.pid pid; cat half.log; exec sleep 900'
	boot 3 --silence 4
	contains "$stderr" 'counts as a hang'
	verdict nmi.cross pass
	stopped_in nmi.latch
}

@test "a guest that never starts is exit 3" {
	expect 3 pmuscope run --accel tcg --timeout 1 -- -S
	contains "$stderr" 'time is up after 1 s'
	contains "$stderr" 'the kernel sent no record'
}

@test "a KVM internal error is exit 3, and ends the QEMU that it left paused" {
	mock_qemu 'cp qemu.pid pid; cat half.log; echo "KVM internal error. Suberror: 1" >&2; exec sleep 900'
	expect 3 pmuscope run --accel kvm --format json --timeout 600 --silence 0
	contains "$stderr" 'Suberror: 1'
	contains "$stderr" 'try --accel tcg'
	stopped_in nmi.latch
}

@test "a QEMU that crashes is exit 3" {
	mock_qemu 'cp qemu.pid pid; cat half.log; kill -KILL $$'
	boot 3
	contains "$stderr" 'QEMU died'
	stopped_in nmi.latch
}

@test "a QEMU that ignores SIGTERM after the last record is killed" {
	mock_qemu "trap '' TERM; cat '$FIXTURE'; exec sleep 900"
	boot 0 end=halt
	is_gone "$(<qemu.pid)"
}

@test "a violation in the simulator fails the run, and is kept in the log" {
	mock_qemu "cat '$FIXTURE'; echo 'pmuscope-sim: violation: some-rule: some text' >&2"
	boot 1
	holds '.violations == [{rule: "some-rule", text: "some text"}]'
	expect 1 pmuscope report run.log
}

@test "KVM is used unless it is absent, broken or slower, and then the reason is given" {
	mock_qemu "[[ \$* == *'-accel kvm'* ]] && cat kvm.log || cat '$FIXTURE'"
	if [[ ! -r /dev/kvm || ! -w /dev/kvm ]]; then
		expect 0 pmuscope run --timeout 600
		contains "$stderr" 'using TCG, since KVM is not available'
		return
	fi
	cp "$FIXTURE" kvm.log
	expect 0 pmuscope run --timeout 600
	lacks "$stderr" 'using TCG'
	has_line "$(<qemu.arguments)" '-accel kvm'

	edited 's/timer_cost=5/timer_cost=900/' >kvm.log
	expect 0 pmuscope run --timeout 600
	contains "$stderr" 'using TCG, since KVM is slower here'
	has_line "$(<qemu.arguments)" '-accel tcg'

	cp half.log kvm.log
	expect 0 pmuscope run --timeout 600
	contains "$stderr" 'using TCG, since a trial boot under KVM failed'
}

@test "list puts the name first on each line" {
	expect 0 pmuscope list
	grep -Eq '^nmi\.self +measurement +\w' <<<"$output"
	expect 0 pmuscope list profiles
	has_line "$output" '^zen4 '
	expect 0 pmuscope list faults
	has_line "$output" '^ibs-op-linear '
	expect 2 pmuscope list cats
}
