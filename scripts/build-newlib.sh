#!/bin/bash
# Builds the part of newlib that the kernel uses, into DIR/include and DIR/libc.a.
# Newlib's own build compiles its floating-point code too, which the kernel's
# -mgeneral-regs-only forbids.
# Usage: build-newlib.sh DIR CFLAGS...
set -euo pipefail

out=$(realpath -m "$1")
shift
tarball=${NEWLIB_TARBALL:-$(echo /usr/src/newlib/newlib-*.tar.xz)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

tar -xf "$tarball" -C "$work" --strip-components=2 --wildcards '*/newlib/libc'
rm -rf "$out"
mkdir -p "$out"
cp -r "$work/libc/include" "$out/include"
cat >"$out/include/newlib.h" <<'CONFIG'
#pragma once
#include <_newlib_version.h>
#define _WANT_IO_C99_FORMATS 1
#define _WANT_IO_LONG_LONG 1
#define _MB_LEN_MAX 1
#define _HAVE_LONG_DOUBLE 1
#define __SINGLE_THREAD__ 1
CONFIG
[[ -e $out/include/_newlib_version.h ]] || : >"$out/include/_newlib_version.h"

cd "$work/libc"
cc=("${CC:-gcc}" "$@" -w -c -fno-builtin -isystem "$out/include" -Istring
	-D_COMPILING_NEWLIB -D_GNU_SOURCE -DNO_FLOATING_POINT)
"${cc[@]}" string/{memchr,memcmp,memcpy,memmove,memset,stpcpy,strcasecmp,strchr,strchrnul,strcmp}.c \
	string/{strcpy,strcspn,strlcat,strlcpy,strlen,strncasecmp,strncmp,strncpy,strnlen}.c \
	string/{strpbrk,strrchr,strsep,strspn,strstr,strtok_r}.c \
	ctype/{ctype_,isalnum,isdigit,isprint,isspace,isxdigit,tolower,toupper}.c \
	search/{bsearch,qsort}.c stdlib/{strtoul,strtoull}.c locale/{locale,localeconv}.c \
	stdlib/{mbtowc_r,wctomb_r}.c stdio/{snprintf,vsnprintf}.c posix/fnmatch.c \
	errno/errno.c reent/impure.c
"${cc[@]}" -DSTRING_ONLY stdio/vfprintf.c -o svfprintf.o
"${cc[@]}" -DSTRING_ONLY -DINTEGER_ONLY stdio/vfprintf.c -o svfiprintf.o
# Newlib 4.5 has the string writers in files of their own, and the streams outside struct _reent.
if [[ -e stdio/ssputs_r.c ]]; then
	"${cc[@]}" stdio/{ssputs_r,ssprint_r}.c
	"${cc[@]}" -include sys/reent.h -xc - -o streams.o <<<'__FILE __sf[3];'
fi
ar rcsD "$out/libc.a" ./*.o
