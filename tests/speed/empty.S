/* The least that QEMU can boot directly: it prints a record's marker, and halts. */
	.code32
	.globl _start
_start:
	mov $0x3f8, %dx
	mov $line, %esi
	mov $(line_end - line), %ecx
	rep outsb
1:	hlt
	jmp 1b
line:
	.ascii "@pmu\n"
line_end:

	.section .note.pvh, "a", @note
	.balign 4
	.long 4, 4, 18
	.asciz "Xen"
	.long _start
