#!/usr/bin/env bats
# The shipping image on each firmware, medium and size of machine.
# shellcheck disable=SC2154 # bats sets stderr
load common
load machines

@test "the built image boots from CD under SeaBIOS, in 64 MiB, and runs everything" {
	boot 0 --image "$BUILD/pmuscope.iso" --memory 64
	interrupt_tests_pass
	holds '.machine | .boot == "bios" and .firmware == "SeaBIOS" and .platform == "emulator" and .options == ""'
	holds '.machine | .cpus_online == 2 and .memory_mib < 64 and .tsc_source == "pm-timer"'
	holds 'all(.tests[]; .verdict == "pass" or (.verdict == "skip" and (.reason | length > 0)))'
	contains "$(readelf -n "$BUILD/pmuscope.elf")" "Build ID: $(value .machine.build)"
}

@test "SeaBIOS boots it from a USB stick" {
	boot 0 --media usb samples=20
	interrupt_tests_pass
}

@test "SeaBIOS boots it from CD on the pc machine" {
	boot 0 samples=20 -- -M pc
	interrupt_tests_pass
	holds '.machine.system | contains("i440FX")'
}

@test "OVMF boots it from CD, with 4 GiB" {
	boot 0 --firmware uefi --memory 4096 samples=20
	interrupt_tests_pass
	holds '.machine | .boot == "uefi" and .cpus_online == 2 and .memory_mib > 4000 and (.system | contains("Q35"))'
}

@test "OVMF boots it from a USB stick" {
	boot 0 --firmware uefi --media usb samples=20
	interrupt_tests_pass
	holds '.machine.boot == "uefi"'
}

@test "it runs where GRUB relocates it, with no free RAM at the usual trampoline address" {
	# One byte of the multiboot2 header, its placement preference, goes from low to high.
	cp "$BUILD/pmuscope.elf" .
	header=$(LC_ALL=C grep -obaP -m1 '\xd6\x50\x52\xe8' pmuscope.elf | cut -d: -f1)
	bytes 02 | dd of=pmuscope.elf bs=1 seek=$((header + 36)) conv=notrunc status=none
	grub_image 'cutmem 64K 256K' samples=20 pmuscope.elf
	boot 0 --image custom.iso --memory 2048
	interrupt_tests_pass
	holds '.machine | (.load_address | test("^0x7.{7}$")) and .cpus_online == 2'
}

@test "direct boot works on q35, pc and microvm, with one CPU" {
	for machine in q35 pc microvm; do
		boot 0 --firmware direct --cpus 1 samples=20 -- -M "$machine"
		interrupt_tests_pass
		holds '.machine | .boot == "direct" and .cpus_online == 1'
		verdict nmi.cross skip
	done
}

@test "64 CPUs all start, and each runs a test with cpus=all" {
	boot 0 --firmware direct --cpus 64 samples=5 cpus=all tests=nmi.self
	holds '[.measurements[] | select(.name == "nmi.self").cpu] == [range(64)]'
}

@test "two sockets give SMT, L3 and socket distances" {
	boot 0 --firmware direct --cpus 8 samples=20 -- -cpu Haswell -smp sockets=2,cores=2,threads=2
	interrupt_tests_pass
	holds '.machine | .packages == 2 and .cores == 4 and .l3_domains == 2'
	holds '[.measurements[] | select(.name == "nmi.cross") | [.peer, .distance]] | unique ==
		[[1, "smt"], [2, "l3"], [3, "l3"], [4, "socket"], [7, "socket"]]'
}

@test "poisoned RAM, and a CPU with no 1G pages, change nothing" {
	for poison in '\377' '\245'; do
		head -c 64M /dev/zero | tr '\0' "$poison" >ram
		boot 0 --memory 64 samples=20 -- -cpu qemu64 -M memory-backend=ram \
			-object memory-backend-file,id=ram,size=64M,mem-path=ram
		interrupt_tests_pass
	done
}

@test "a CPU that does not start is reported, and disabled and duplicate entries are skipped" {
	acpi_table APIC 0000e0fe 01000000 \
		0008 00 00 01000000 0008 01 07 01000000 0008 02 01 01000000 \
		0008 03 02 00000000 0910 0000 01000000 01000000 04000000 >madt
	grub_image 'acpi -1 --exclude=APIC /madt' samples=20 madt
	boot 0 --image custom.iso --cpus 3
	interrupt_tests_pass
	holds '.machine | .cpus_listed == 3 and .cpus_online == 2'
	contains "$output" 'CPU 1 (APIC id 7) did not start'
}

@test "the TSC's rate comes from the PM timer, the HPET or the PIT, and they agree" {
	boot 0 --firmware direct samples=20 -- -M pit=off,hpet=off
	interrupt_tests_pass
	holds '.machine.tsc_source == "pm-timer"'
	hz=$(value .machine.tsc_hz)

	boot 0 --firmware direct tests=nmi.late -- -M pc,acpi=off,hpet=off
	holds ".machine | .tsc_source == \"pit\" and (.tsc_hz / $hz - 1 | fabs) < 0.01"

	grub_image 'acpi -1 --exclude=FACP' tests=nmi.late
	boot 0 --image custom.iso -- -M pit=off
	holds ".machine | .tsc_source == \"hpet\" and (.tsc_hz / $hz - 1 | fabs) < 0.01"
}

@test "with no clock at all it reports ticks, and says so" {
	boot 0 --firmware direct samples=20 end=halt -- -M pc,acpi=off,pit=off,hpet=off
	interrupt_tests_pass
	holds '.machine.tsc_hz == null'
	expect 0 pmuscope report run.log
	contains "$output" 'ticks only'
}

@test "it powers off through ACPI, or reboots or halts if asked" {
	# A reset would boot it again, and a halt would run into the time limit.
	for machine in q35 pc microvm; do
		expect 0 qemu tests=nmi.late -M "$machine"
		equal "$(grep -c ' end passed=1' run.log)" 1
	done

	qemu_start 'tests=nmi.late end=reboot'
	soon grep -qzP '(?s) end passed.* end passed' run.log
	qemu_finish

	rm commands run.log
	qemu_start 'tests=nmi.late end=halt'
	soon_logged ' end passed'
	sleep 0.5
	monitor 'info registers'
	qemu_finish
	has_line "$(<monitor.txt)" 'HLT=1'
}

@test "the kernel itself refuses a bad option, a glob that matches nothing and a CPU that is not there" {
	for refusal in "sample=5:unknown option 'sample'" "tests=nmi.*,nope.*:'nope.*' matches no test" \
		'cpus=5:CPU 5 is not online'; do
		expect 0 qemu "${refusal%%:*}"
		expect 2 pmuscope report run.log
		contains "$output$stderr" "${refusal#*:}"
	done
}

@test "a 32-bit CPU gets a message" {
	qemu_start '' -cpu pentium3
	soon grep -q 'needs a 64-bit CPU' run.log
	qemu_finish
}
