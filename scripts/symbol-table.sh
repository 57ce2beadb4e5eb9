#!/bin/bash
# Prints, as assembly, the table of functions that arch/x86/cpu/symbols.h declares.
# With no ELF the table is empty, for the first link.
# Usage: symbol-table.sh [ELF]
set -euo pipefail

{ (($# == 0)) || nm --numeric-sort --print-size --defined-only "$1"; } | awk '
	BEGIN { print ".section .symbols, \"a\"\n.balign 8\n.Ltable:" }
	NF == 4 && $3 ~ /^[tT]$/ && $1 "" != previous {
		previous = $1 ""
		printf ".quad 0x%s, 0x%s, .Lname%d\n", $1, $2, count
		sub(/\..*/, "", $4) # GCC marks its clones of a function with a suffix
		names[count++] = $4
	}
	END {
		for (i = 0; i < count; i++)
			printf ".Lname%d: .asciz \"%s\"\n", i, names[i]
		print ".data\n.balign 8\n.globl symbols, symbol_count\nsymbols: .quad .Ltable"
		printf "symbol_count: .quad %d\n", count
	}'
