#!/usr/bin/env bats
# Soaks, their outliers, and the conditions of a run.
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets stderr
load common
load logs

# pattern CAUSE MICROSECONDS PERIOD: the report found that, to within 2%.
pattern() {
	holds --arg cause "$1" --argjson length "$2" --argjson period "$3" '
		def near($us): (. / 1000 / $us - 1 | fabs) < 0.02;
		any(.patterns[]; .cause == $cause and (.length_ns | near($length)) and (.period_ns // 0 | near($period)))'
}

@test "a quiet machine has no outlier, with load or without, and a soak runs only when named" {
	boot 0 --sim skylake 'tests=soak.*' duration=5ms threshold=500ns
	holds '[.measurements[].name] == ["soak.gaps", "soak.nmi", "soak.timer"] and .tables.outliers == null'
	holds 'all(.measurements[]; .count > 30 and .outliers == 0 and .unwatched < .elapsed / 10)'
	boot 0 --sim zen4 --cpus 4 --memory 64 'tests=soak.*' cpus=1,2 duration=2ms load=all idle=mwait
	holds '[.measurements[].cpu] == [1, 2, 1, 2, 1, 2] and .tables.outliers == null'
	holds 'all(.tables.soaks[]; .load == "all" and .load_cpus == "0,3" and .load_kib > 0)'
	boot 0 --sim zen4 'tests=*.timer' samples=20
	holds '[.tests[].name] == ["irq.timer"]'
}

@test "printing does not show as latency, and memory and the log stay small" {
	boot 0 --sim skylake --memory 64 tests=soak.timer,soak.nmi cpus=0 duration=100s interval=200ms threshold=500ns
	holds 'all(.measurements[]; .outliers == 0 and .count > 400 and (.batches.max | length) >= 10)'
	holds '[.tables.soak_timeline[] | .step_us * 8] | max <= 8000008 and length > 24'
	contains "$stderr" ', worst so far '
	number "$(wc -c <run.log)" '<' 60000 "the size of the log"
}

@test "every SMI of the noisy simulator is named, on both vendors" {
	for profile in skylake zen4; do
		boot 0 --sim $profile --noisy tests=soak.gaps duration=25ms threshold=1us
		holds '.measurements[0].smi as $smis | $smis >= 4 and (.tables.outliers | length) == $smis'
		holds 'all(.tables.outliers[]; .cause == "smi" and .smi == 1 and .ns >= 3000 and .ns < 3200)'
		holds '[.patterns[] | [.cause, .period_ns]] == [["smi", null]]'
	done
}

@test "each planted disturbance gets its cause, length and period, in every form of the report" {
	boot 0 --sim skylake --disturb smi:180:4000,nmi:20:4000,throttle:40:4000,stall:60:4000 tests=soak.gaps duration=30ms
	pattern smi 180 4000
	pattern nmi 20 4000
	pattern throttle 40 4000
	pattern unknown 60 4000
	holds '(.patterns | length) == 4 and all(.tables.outliers[]; .steal == null and .smi <= 1)'
	expect 1 pmuscope report run.log --fail-on 'soak.gaps:max>170us'
	contains "$output" 'an SMI of 180 us every 4.0 ms'
	expect 0 pmuscope report run.log --format html
	number "$(grep -o ● <<<"$output" | wc -l)" '>=' 8 "the marks of SMIs, with the key's"
	for cause in smi nmi throttle unknown; do
		contains "$output" ">$cause</"
	done
	expect 0 pmuscope export run.log -o histogram
	has_line "$(<histogram)" '^000180 00000[78]$'
	has_line "$(<histogram)" '^# Max Latencies: 00180$'
	equal "$(grep -c '^[0-9]' histogram)" 1000
}

@test "deep idle and steal time are named, and a guest's SMI is not" {
	boot 0 --sim skylake --disturb idle:50:20 tests=soak.timer,soak.nmi duration=20ms
	holds '[.patterns[] | [.test, .cause, (.length_ns / 1000 | floor)]] == [["soak.nmi", "idle", 50], ["soak.timer", "idle", 50]]'
	boot 0 --sim skylake-guest --disturb steal:300:3000,smi:50:3000 tests=soak.gaps duration=15ms
	holds '[.patterns[] | [.cause, (.length_ns / 1000 | round)]] == [["steal", 300], ["unknown", 50]]'
	holds 'all(.tables.outliers[]; .smi == null)'
	expect 2 pmuscope run --sim zen4 --disturb steal:1:2
	contains "$stderr" 'needs a guest'
}

@test "a timer's outlier says whether the other CPUs stalled too" {
	boot 0 --sim zen4 --cpus 3 --disturb smi:400:2000 tests=soak.timer cpus=0,1 idle=spin load=cpu duration=11ms
	holds '(.tables.outliers | length) >= 8'
	holds 'all(.tables.outliers[]; .cause == "smi" and .others_watching == 2 and .others_stalled == 2)'
	holds '[.patterns[] | [.cpus, (.period_ns / 1e6 | round)]] == [["0-1", 2]]'
	holds '.patterns[0].period_ns | . > 1.99e6 and . < 2.01e6'
}

@test "of too many outliers the worst are listed, and the rest counted" {
	boot 0 --sim skylake --disturb stall:20:50,smi:900:9000 tests=soak.gaps duration=30ms
	holds '.measurements[0] | .outliers > 450 and .outliers_listed == 256'
	holds '([.tables.outliers[] | select(.cause == "smi")] | length) == .measurements[0].outliers_smi'
	holds '([.tables.outliers[].ticks] | max) == .measurements[0].max'
}

@test "a guest that is killed half-way still reports" {
	start run pmuscope run --accel tcg --timeout 600 --format json --log run.log tests=soak.timer cpus=all \
		duration=168h interval=5ms -- -pidfile qemu.pid
	soon_logged ' interim .* cpu=0 '
	soon_logged ' interim .* cpu=1 '
	kill -KILL "$(<qemu.pid)"
	ends 3 run "$started"
	holds '[.measurements[] | [.cpu, .interim, .count > 0, .max > 0]] == [[0, true, true, true], [1, true, true, true]]'
	contains "$stderr" '168 h left'
	expect 3 pmuscope export run.log -o histogram
	has_line "$(<histogram)" '^# Max Latencies: [0-9]* [0-9]*$'
}

@test "an NMI that never comes fails the soak" {
	boot 1 --kernel "$BUILD/mutants/nmi-lost.elf" --accel tcg tests=soak.nmi duration=1h
	holds '.measurements[0].lost == 1 and (.tests[0].reason | contains("never came"))'
}

@test "the named switches and msr= are written on every CPU, recorded and put back" {
	boot 0 --sim skylake tests=nmi.latch c1e=off turbo=off prefetch=off msr=0x1a4:0/2
	holds '[.tables.msr_writes[] | select(.cpu == 1) | [.option, .msr, .before, .after]] | del(.[1][2, 3]) ==
		[["c1e", "0x1fc", "0x2", "0x0"], ["turbo", "0x1a0"], ["prefetch", "0x1a4", "0x0", "0xf"], ["msr", "0x1a4", "0xf", "0xd"]]'
	holds '([.tables.msr_restores[] | [.cpu, .option, .after]] | sort) == ([.tables.msr_writes[] | [.cpu, .option, .before]] | sort)'
	holds '.machine.c1e == false'
	boot 2 --sim zen4 tests=nmi.latch turbo=off prefetch=off msr=0xc0000108:0x10
	contains "$stderr" 'MSR 0xc0000108 on CPU 0: writing that value raises #GP'
	holds '.tests == [] and [.tables.msr_restores[] | select(.cpu == 0).after] == ["0x0", "0x1000000"]'
	boot 2 --sim zen4 tests=nmi.latch c1e=off
	contains "$stderr" 'c1e=: this CPU has no known switch'
}
