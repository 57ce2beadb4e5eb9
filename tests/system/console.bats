#!/usr/bin/env bats
# Finding the UART, and living with one that does not work.
load common
load machines

QUICK=(--firmware direct samples=20 tests=nmi.self)

# Sets UART_IN_MEMORY to QEMU arguments that put the file `registers` at 4 GiB, outside the memory
# map. It stands for a UART with a stride of 4, whose line status is always this byte.
uart_in_memory() {
	{ head -c 20 /dev/zero && bytes "$1"; } >registers
	truncate -s 2M registers
	UART_IN_MEMORY=(-m '128M,slots=1,maxmem=1G' -device 'pc-dimm,memdev=uart,addr=0x100000000'
		-object 'memory-backend-file,id=uart,size=2M,mem-path=registers,share=on')
}

@test "COM2 is found when it is the only port" {
	boot 0 samples=20 -- -device isa-serial,index=1,chardev=log
	interrupt_tests_pass
	holds '.machine.console | startswith("io:0x2f8,")'
}

@test "a PCI UART is found when it is the only port, under SeaBIOS and OVMF" {
	for firmware in bios uefi; do
		boot 0 --firmware "$firmware" samples=20 -- -device pci-serial,chardev=log
		interrupt_tests_pass
		holds '.machine.console | test("^io:0x[0-9a-f]{4},")'
	done
}

@test "SPCR outranks COM1" {
	acpi_table SPCR 00000000 01080001 8005000000000000 000000000000 06 "$(printf '00%.0s' {1..21})" >spcr
	boot 0 "${QUICK[@]}" -- -acpitable file=spcr -serial null -device isa-serial,iobase=0x580,chardev=log
	holds '.machine.console == "io:0x580,stride=1,baud=57600"'
}

@test "console= outranks COM1" {
	boot 0 "${QUICK[@]}" console=io:0x580,baud=9600 -- -serial null -device isa-serial,iobase=0x580,chardev=log
	holds '.machine.console == "io:0x580,stride=1,baud=9600"'
}

@test "a console= that does not answer is reported on one that does" {
	boot 0 "${QUICK[@]}" console=com3
	contains "$output" 'the UART that console= names does not answer'
}

@test "a memory-mapped UART above 4 GiB is driven with its stride, uncached" {
	uart_in_memory 60
	qemu_start 'tests=nmi.late console=mmio:0x100000000,stride=4 end=halt' "${UART_IN_MEMORY[@]}"
	# The last line feed, the FIFO on, 8N1, and DTR and RTS.
	bytes 0a000000 00000000 07000000 03000000 03000000 >expected
	soon cmp -s -n 20 registers expected
	monitor 'info tlb'
	qemu_finish
	has_line "$(<monitor.txt)" ': 0000000100000000 .*CT-W'
}

@test "a UART that never has room, or no UART at all, does not hang the boot" {
	uart_in_memory 00
	expect 0 qemu 'samples=20 console=mmio:0x100000000,stride=4' "${UART_IN_MEMORY[@]}"
	equal "$(od -An -tx1 -j12 -N1 registers)" ' 03'
	lacks "$(cat run.log)" @pmu

	expect 0 timeout 120 qemu-system-x86_64 -accel tcg -M q35 -nodefaults -nic none -display none \
		-kernel "$BUILD/pmuscope.elf" -append samples=20
}

@test "baud= outranks SPCR's rate, and its flow control is kept" {
	acpi_table SPCR 00000000 01080001 8005000000000000 000000000000 06 000102 "$(printf '00%.0s' {1..18})" >spcr
	boot 0 "${QUICK[@]}" console=auto,baud=115200 -- -acpitable file=spcr -device isa-serial,iobase=0x580,chardev=log
	holds '.machine.console == "io:0x580,stride=1,baud=115200r"'
}

@test "a UART whose SPCR gives the wrong stride and a CTS that never comes still gets the log" {
	uart_in_memory 60
	# With a stride of 1 its line status reads as all ones, as that of no UART does.
	bytes ff | dd of=registers bs=1 seek=5 conv=notrunc status=none
	acpi_table SPCR 00000000 00080001 0000000001000000 000000000000 07 000102 "$(printf '00%.0s' {1..18})" >spcr
	expect 0 qemu tests=nmi.late -acpitable file=spcr "${UART_IN_MEMORY[@]}"
	equal "$(od -An -tx1 -N1 registers)" ' 0a' 'the last byte sent'
}
