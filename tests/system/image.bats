#!/usr/bin/env bats
# `pmuscope image`: what it writes boots, with the options that were given.
# shellcheck disable=SC2154,SC2016 # variables of bats and jq
load common

# GRUB would expand the glob, were it not quoted.
OPTIONS=('tests=nmi.lat*,-nmi.latched' samples=20)

boots_with_options() {
	boot 0 --image "$@"
	holds --arg options "${OPTIONS[*]}" '.machine.options == $options'
	holds '[.tests[].name] == ["nmi.latch", "nmi.late"]'
}

# Makes grub.iso: a plain GRUB that runs standard input as its script, with the folder `disk`.
other_grub() {
	mkdir -p disk/boot/grub
	cat >disk/boot/grub/grub.cfg
	grub-mkrescue -d /usr/lib/grub/i386-pc --fonts= --locales= --themes= -o grub.iso disk 2>/dev/null
}

@test "an image boots from a CD on BIOS, and from a USB stick on UEFI" {
	expect 0 pmuscope image -o 'my image,1.iso' "${OPTIONS[@]}"
	boots_with_options 'my image,1.iso'
	holds '.machine.boot == "bios"'
	boots_with_options 'my image,1.iso' --firmware uefi --media usb
	holds '.machine.boot == "uefi"'
}

@test "an image of another kernel is made afresh" {
	objcopy --strip-debug "$BUILD/pmuscope.elf" other.elf
	expect 0 pmuscope image --kernel other.elf -o other.iso "${OPTIONS[@]}"
	xorriso -osirrox on -indev other.iso -extract /boot/grub/pmuscope.elf inside.elf 2>/dev/null
	same_file inside.elf other.elf
	boots_with_options other.iso
}

@test "the image for the program's own kernel needs no GRUB tools, and - is standard output" {
	pmuscope image -o file.iso samples=7
	PATH=/nowhere "$BUILD/pmuscope" image -o - samples=7 | cmp - file.iso
	expect 2 env PATH=/nowhere "$BUILD/pmuscope" image --kind netboot -o tftp
	contains "$stderr" grub-mknetdir
}

@test "the network-boot folder has both loaders, and its script boots" {
	expect 0 pmuscope image --kind netboot -o disk "${OPTIONS[@]}"
	for loader in pmuscope/x86_64-efi/core.efi pmuscope/i386-pc/core.0; do
		contains "$stderr" "$loader"
		has_bytes "disk/$loader"
		has_bytes "disk/${loader%/*}/multiboot2.mod"
	done
	other_grub <<<'set prefix=/pmuscope; configfile /pmuscope/grub.cfg'
	boots_with_options grub.iso
}

@test "the menu entry boots from a machine's own GRUB" {
	mkdir -p disk/boot/grub
	expect 0 pmuscope image --kind menu -o disk/boot/grub/custom.cfg "${OPTIONS[@]}"
	contains "$stderr" "copy $BUILD/pmuscope.elf to its /boot/grub/pmuscope.elf"
	cp "$BUILD/pmuscope.elf" disk/boot/grub
	other_grub <<-'END'
		set timeout=0
		set default=pmuscope
		menuentry Linux { halt; }
		source $prefix/custom.cfg
	END
	boots_with_options grub.iso
}

@test "bad options are refused by name, and the old image is kept" {
	echo old >old.iso
	while IFS='|' read -r option cause; do
		expect 2 pmuscope image -o old.iso "$option"
		contains "$stderr" "$cause"
	done <<-END
		colour=red|unknown option 'colour'
		tests=nothing.*|'nothing.*' matches no test
		samples=many|samples=many
		console=com9|com9
		events=cpu/event=/|event=
		period=1000|needs events=
		tests=*,';halt;'|no quote
		tests=$(printf '*,%.0s' {1..500})*|longer than 1000
		--kind=floppy|iso|netboot|menu
		--kernel=$ROOT/LICENSE|not an ELF file
	END
	equal "$(<old.iso)" old
}

@test "an image needs somewhere to go" {
	expect 2 pmuscope image
	contains "$stderr" '-o FILE'
	expect 2 pmuscope image -o absent/x.iso
	contains "$stderr" 'cannot write absent/x.iso'
}
