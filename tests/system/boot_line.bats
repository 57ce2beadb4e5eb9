#!/usr/bin/env bats
# Command lines as VMMs and Linux's users write them, and options that have no effect.
# shellcheck disable=SC2154 # bats sets stderr
load common
load machines

@test "a VMM's words get a warning, and Linux's console= picks the port and the rate" {
	boot 0 --firmware direct tests=nmi.late console=tty0 console=ttyS1,57600n8 pci=off rw \
		virtio_mmio.device=4K@0xd0000000:5 -- -serial null -device isa-serial,index=1,chardev=log
	verdict nmi.late pass
	holds '.machine.console == "io:0x2f8,stride=1,baud=57600"'
	contains "$output" 'have no effect: console=tty0 pci=off rw virtio_mmio.device=4K@0xd0000000:5"'
}

@test "the kernel lets the words of an unknown VMM pass, but the host asks about them" {
	expect 0 qemu 'fastboot tests=nmi.late vmid=7 KRUN_INIT="/bin/sh -c test" -- sample'
	expect 0 pmuscope report run.log
	contains "$output" fastboot
	expect 2 pmuscope run fastboot
	contains "$stderr" "unknown option 'fastboot'"
}

@test "each option that has no effect gets a word, and no other does" {
	boot 0 --firmware direct tests=nmi.self samples=9 samples=5 duration=5000 workload=chase \
		apic=x2apic -- -cpu qemu64,-x2apic
	equal "$(grep -oP '\w+(?== (has no effect|is given twice))' run.log | sort | xargs)" \
		'apic duration samples workload'
	boot 0 --firmware direct tests=nmi.cross samples=5 pairs=all targets=hlt apic=xapic
	lacks "$output" 'no effect'
	boot 0 --firmware direct tests=nmi.late samples=5 pairs=all
	equal "$(grep -oP '\w+(?== has no effect)' run.log | sort | xargs)" 'pairs samples'
}

@test "with ACPI off the MP table gives the CPUs, and a warning says that it may miss some" {
	boot 0 --firmware direct samples=5 tests=nmi.cross end=halt -- -M microvm,acpi=off
	holds '.machine.cpus_online == 2'
	verdict nmi.cross pass
	contains "$output" 'no ACPI table lists the CPUs, so some may stay off; the MP table lists 2'
}
