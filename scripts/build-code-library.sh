#!/bin/bash
# Builds the C library for the user's own code (--code), into DIR/include and DIR/libc.a: the parts
# of newlib that need no OS. Unlike the kernel's build of newlib, it has floating point.
# Usage: build-code-library.sh DIR HEADERS, where HEADERS is what build-newlib.sh made
set -euo pipefail
shopt -s extglob

out=$(realpath -m "$1")
tarball=${NEWLIB_TARBALL:-$(echo /usr/src/newlib/newlib-*.tar.xz)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

tar -xf "$tarball" -C "$work" --strip-components=2 --wildcards '*/newlib/libc' '*/newlib/libm'
rm -rf "$out"
mkdir -p "$out"
cp -r "$2" "$out/include"
cp -r "$2"/* "$work/libc/include"
cd "$work"

# Prints a line of compiler arguments for each object.
objects() {
	local source part
	# Newlib has long double functions only for targets where it is the same as double.
	for source in libm/{math,common,complex}/*.c; do
		[[ $source == *l.c && $source != *@(_ceil|/creal|/sqrtl).c ]] || echo "$source"
	done
	printf '%s\n' libc/string/!(w*|*_l).c libc/ctype/@(ctype_|is!(w*|*_l)|to!(w*|*_l)).c \
		libc/search/{bsearch,qsort,qsort_r,tdelete,tdestroy,tfind,tsearch,twalk}.c \
		libc/stdlib/{abs,labs,llabs,div,ldiv,lldiv,atof,atoi,atol,atoll,rand,rand_r,random,*48}.c \
		libc/stdlib/{strtod,strtol,strtoll,strtoul,strtoull,gdtoa-gethex,gdtoa-hexnan,dtoa,mprec}.c \
		libc/stdlib/{malloc,calloc,realloc,reallocarray,malign,msize,mlock,mbtowc_r,wctomb_r}.c \
		libc/stdio/{siprintf,sprintf,snprintf,vsprintf,vsnprintf}.c libc/locale/{lnumeric,locale,localeconv}.c \
		libc/errno/errno.c libc/reent/impure.c libc/machine/x86_64/setjmp.S
	echo libc/stdio/vfprintf.c -DSTRING_ONLY -o svfprintf.o
	echo libc/stdio/vfprintf.c -DSTRING_ONLY -DINTEGER_ONLY -o svfiprintf.o
	# Newlib 4.5 has these in files of their own, and gave the allocator's source another name.
	compgen -G 'libc/stdio/ssp@(uts|rint)_r.c' || true
	source=$(compgen -G libc/stdlib/_mallocr.c || echo libc/stdlib/mallocr.c)
	for part in MALLOC FREE REALLOC CALLOC MEMALIGN MALLOC_USABLE_SIZE; do
		echo "$source -DINTERNAL_NEWLIB -DDEFINE_$part -o $part.o"
	done
}

objects | xargs -L 1 -P "$(nproc)" "${CC:-gcc}" -std=gnu11 -O2 -w -c -fno-builtin -fno-pie \
	-fno-stack-protector -fcf-protection=none -ffunction-sections -fdata-sections \
	-nostdinc -iwithprefix include -idirafter libc/include -Ilibm/common \
	-D_COMPILING_NEWLIB -D_LIBC -DHAVE_MMAP=0
ar rcsD "$out/libc.a" ./*.o
