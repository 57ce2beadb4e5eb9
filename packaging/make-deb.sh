#!/bin/bash
# Makes a Debian package of a tree that holds an install under usr/.
# Usage: make-deb.sh TREE VERSION OUTPUT
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
output=$(readlink -f "$3")
version=$2
cd "$1"

strip usr/bin/pmuscope
gzip -9n usr/share/man/man1/pmuscope.1
mv usr/share/doc/pmuscope/{LICENSE,copyright}
cat >>usr/share/doc/pmuscope/copyright <<'END'

pmuscope.elf and the folder code include parts of newlib, under the licences of Debian's newlib-source.
pmuscope.iso also holds Debian's GRUB (source package grub2), under the GPL, version 3 or later.
The folder pmu-events holds the event tables of Linux's perf (source package linux), under the GPL, version 2.
END

# dpkg-shlibdeps insists on a source package's control file, though an empty one will do.
mkdir debian DEBIAN
touch debian/control
libraries=$(dpkg-shlibdeps -O usr/bin/pmuscope usr/lib/pmuscope/pmuscope-sim 2> >(grep -v "should already be installed" >&2))
rm -r debian

sed -e "s/@VERSION@/$version/" -e "s/@SIZE@/$(du -sk usr | cut -f1)/" \
	-e "s/@LIBRARIES@/${libraries#*=}/" "$here/control" >DEBIAN/control
chmod -R u=rwX,go=rX .
dpkg-deb --root-owner-group -Zgzip --build . "$output" >/dev/null
