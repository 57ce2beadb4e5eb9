# Machines that `pmuscope run` does not build: Bochs, altered firmware tables, a QEMU with a monitor.

# bytes HEX...: prints those bytes. Spaces are for the reader.
bytes() {
	local hex=$*
	basenc --base16 --decode <<<"$(tr -d ' ' <<<"${hex^^}")"
}

# acpi_table SIGNATURE HEX...: prints a table with that body, of under 220 bytes.
acpi_table() {
	local signature=$1
	shift
	printf %s "$signature"
	bytes "$(printf %02x $((36 + $(bytes "$@" | wc -c))))" 000000 02 00
	head -c 26 /dev/zero
	bytes "$@"
}

# grub_image SCRIPT OPTIONS [FILE...]: writes custom.iso, where GRUB runs the script and then the kernel.
grub_image() {
	mkdir -p tree/boot/grub
	for file in "$BUILD/pmuscope.elf" "${@:3}"; do cp "$file" tree; done
	printf '%s\nmultiboot2 /pmuscope.elf %s\nset gfxpayload=text\nboot\n' "$1" "$2" >tree/boot/grub/grub.cfg
	grub-mkrescue -d /usr/lib/grub/i386-pc --fonts= --locales= --themes= -o custom.iso tree 2>grub.txt
}

# bochs_boot STATUS MODEL CPUS IMAGE: like `boot`. Unknown MSRs fault, and the UART keeps real time.
bochs_boot() {
	cat >bochsrc <<-END
		megs: 128
		cpu: model=$2, count=$3, ips=10000000, ignore_bad_msrs=0, reset_on_triple_fault=0
		ata0-master: type=cdrom, path=$4, status=inserted
		vgaromimage: file=/usr/share/vgabios/vgabios.bin
		boot: cdrom
		display_library: term
		com1: enabled=1, mode=file, dev=run.log
		clock: sync=none
		log: bochs.log
		panic: action=fatal
		speaker: enabled=0
		sound: driver=dummy
	END
	echo continue >commands
	# Its exit status is 1 however the run ends.
	TERM=dumb timeout -k 2 600 bochs -q -f bochsrc -rc commands </dev/null >bochs.txt 2>&1 || true
	expect "$1" pmuscope report run.log --format json
}

# qemu OPTIONS QEMU-ARGUMENT...: a direct boot that only the guest or the time limit ends.
qemu() {
	timeout -k 2 120 qemu-system-x86_64 -accel tcg -cpu max -M q35 -nodefaults -nic none -display none \
		-serial file:run.log -kernel "$BUILD/pmuscope.elf" -append "$@"
}

# qemu_start OPTIONS QEMU-ARGUMENT...: the same in the background, for `monitor` and `qemu_finish`.
qemu_start() {
	mkfifo commands
	qemu "$@" -monitor stdio <commands >monitor.txt 3>&- &
	qemu_job=$!
	exec {monitor_input}>commands
}

monitor() {
	echo "$1" >&"$monitor_input"
}

qemu_wait() {
	wait "$qemu_job"
}

qemu_finish() {
	monitor quit
	qemu_wait
}

# The report in $output is whole, and every interrupt test ran and passed.
interrupt_tests_pass() {
	# shellcheck disable=SC2016 # jq's variable
	holds '.complete and .machine.cpus_online as $cpus | [.tests[] | select(.name | test("^(nmi|irq|smi)"))] |
		length >= 13 and all(.verdict == "pass" or (.name == "nmi.cross" and $cpus == 1))'
	holds 'all(.measurements[]; .count > 0 and .lost == 0)'
}
