#!/usr/bin/env bats
# A machine with no serial port: the screen, GRUB's menu, and the log in UEFI variables.
# shellcheck disable=SC2154 # bats sets stderr
load common
load machines

VGA_ROM=/usr/share/seabios/vgabios-stdvga.bin
# OVMF rewrites all of a nearly full store as it boots, which is slow, so the smaller build is better.
OVMF_SIZE=$([[ -e /usr/share/OVMF/OVMF_CODE.fd ]] || echo _4M)
UEFI=(-drive "if=pflash,format=raw,readonly=on,file=/usr/share/OVMF/OVMF_CODE$OVMF_SIZE.fd"
	-drive 'if=pflash,format=raw,cache=unsafe,file=store')
GUID=7a0c5e1b-93d4-4f68-b2a7-6d1e08c4f359

teardown() {
	[[ ! -p commands ]] || qemu_finish
}

# stick ARGUMENT...: writes stick.iso, whose menu does not wait.
stick() {
	pmuscope image -o - "$@" | LC_ALL=C sed 's/^set timeout=3$/set timeout=0/' >stick.iso
}

laptop() {
	timeout -k 2 600 qemu-system-x86_64 -accel tcg,thread=single -cpu max -M q35 -m 256 -nodefaults -nic none \
		-display none -no-reboot -drive if=none,id=stick,format=raw,readonly=on,file=stick.iso \
		-device ide-cd,drive=stick,bootindex=0 "$@"
}

laptop_start() {
	mkfifo commands
	laptop "$@" -monitor stdio <commands >monitor.txt 3>&- &
	# shellcheck disable=SC2034 # for machines.bash
	qemu_job=$!
	# shellcheck disable=SC2034
	exec {monitor_input}>commands
}

# screen_shows TEXT SCALE-OR-ROM: waits for the text, and leaves the screen's in $output.
screen_shows() {
	for _ in {1..280}; do
		monitor 'screendump screen.ppm'
		sleep 1
		output=$(read_screen screen.ppm "$2") || continue
		[[ $output != *"$1"* ]] || return 0
	done
	contains "$output" "$1"
}

# variables FOLDER: the store's variables, as efivarfs would show them.
variables() {
	mkdir "$1"
	varstore export store "$1"
}

@test "under SeaBIOS the menu offers three runs, and the safe one's summary names each failure" {
	# With no time-out the menu waits for a key.
	pmuscope image -o - --kernel "$BUILD/mutants/test-breaks-rules.elf" samples=20 'tests=nmi.self,x.*' |
		LC_ALL=C sed 's/^set timeout=3$/set timeoux=3/' >stick.iso
	laptop_start -vga std -smp 2
	screen_shows 'Safe run, on one CPU' "$VGA_ROM"
	contains "$output" 'Run, and save the log'
	monitor 'sendkey end'
	monitor 'sendkey ret'
	screen_shows Finished. "$VGA_ROM"
	has_line "$output" '^QEMU TCG CPU.*; CPUs: 1$'
	has_line "$output" '^Platform: emulator. Its timings mean nothing'
	has_line "$output" '^2 passed, 2 failed, 3 skipped$'
	has_line "$output" '^FAIL x.two-calls: .*CPU 1 does not answer'
	has_line "$output" '^FAIL x.sent-twice: .*sent twice'
	has_line "$output" '^nmi.self  *[1-9][0-9]*  *[0-9]*  *[0-9]*$'
}

@test "under OVMF the summary is four times the size at 4K, stays up, and no variable is written" {
	cp "/usr/share/OVMF/OVMF_VARS$OVMF_SIZE.fd" store
	stick samples=20 tests=nmi.self,nmi.late
	LC_ALL=C sed -i "s/gfxpayload='auto;text'/gfxpayload='3840x2160'/" stick.iso
	laptop_start "${UEFI[@]}" -device VGA,vgamem_mb=64
	screen_shows Finished. 4
	has_line "$output" '^2 passed, 0 failed, 0 skipped$'
	has_line "$output" 'Q35.*; uefi boot'
	screen_shows Finished. 4
	variables after
	expect 2 pmuscope report after
	contains "$stderr" 'holds no saved log'
}

@test "three saving boots leave one log, which drops detail to fit, and a full store is left alone" {
	cp "/usr/share/OVMF/OVMF_VARS$OVMF_SIZE.fd" store
	stick save=efi samples=2000 cpus=all tests=nmi.self,nmi.latched,irq.ipi,irq.exception
	laptop "${UEFI[@]}" -serial file:huge.log -smp 24
	lacks "$(cat huge.log)" error:
	contains "$(tail -1 huge.log)" 'The log is saved, without histograms.'
	variables huge
	expect 0 pmuscope report --format json huge
	contains "$output" 'the saved log dropped: histograms"'
	figures='[.summary, .tests, [.measurements[] | [.name, .case, .count, .p50]]]'
	equal "$(value -c "$figures")" "$(pmuscope report --format json huge.log | jq -c "$figures")"

	laptop "${UEFI[@]}" -serial file:large.log -smp 5
	variables large
	equal "$(pmuscope unpack large)" "$(grep -a '^@pmu ' large.log)"

	stick save=efi samples=20 tests=nmi.self
	laptop "${UEFI[@]}" -serial file:last.log
	variables last
	equal "$(cd last && echo pmuscope*)" "pmuscope00-$GUID"
	equal "$(pmuscope report --full last)" "$(pmuscope report --full last.log)"

	varstore fill store 8500
	variables before
	laptop "${UEFI[@]}" -serial file:full.log
	contains "$(cat full.log)" 'The log is not saved: it does not fit'
	variables after
	equal "$(cat after/{pmuscope,F-}* | cksum)" "$(cat before/{pmuscope,F-}* | cksum)"

	# shellcheck disable=SC2016 # eval expands it
	for damage in 'rm cut/pmuscope00-*' 'truncate -s -1 cut/pmuscope01-*' \
		'dd of=cut/pmuscope00-$GUID bs=1 seek=99 conv=notrunc status=none <<<junk'; do
		rm -rf cut && cp -r large cut && eval "$damage"
		expect 3 pmuscope report cut
		contains "$stderr" 'cut short or damaged'
	done

	touch "large/pmuscope00-${GUID//7/8}"
	others=$(find large -type f ! -name "*$GUID" | sort)
	expect 0 pmuscope forget large
	equal "$(find large -type f | sort)" "$others"
}

@test "a fault in firmware shows on the screen, and costs only the save" {
	cp "/usr/share/OVMF/OVMF_VARS$OVMF_SIZE.fd" store
	stick --kernel "$BUILD/mutants/efi-faults.elf" save=efi end=halt tests=nmi.late
	laptop_start "${UEFI[@]}" -device VGA,xres=1024,yres=768 -serial file:run.log
	screen_shows 'The log is not saved: #PF on CPU 0 at 0x400000000000' 1
	has_line "$output" '^1 passed, 0 failed'
	expect 0 pmuscope report run.log
}

@test "run does not wait for an image's menu, and save=efi without UEFI gets a word" {
	pmuscope image -o stick.iso tests=nmi.late save=efi
	equal "$(grep -ac '^set timeout=3$' stick.iso)" 1
	# With this, SeaBIOS copies the screen to the serial port.
	boot 0 --image stick.iso -- -M graphics=off
	contains "$(cat run.log)" 'Booting from DVD'
	lacks "$(cat run.log)" '┌'
	contains "$output" 'save= has no effect: the machine did not boot through 64-bit UEFI'
}
