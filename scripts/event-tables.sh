#!/bin/bash
# Puts perf's event tables for x86 into a folder. They come from the Linux source tarball that
# LINUX_TARBALL names, or else from Debian 13's, which is fetched once into the cache.
# Usage: event-tables.sh FOLDER
set -euo pipefail

PACKAGE=linux-source-6.12
out=$(realpath -m "$1")
apt=$(dirname "$(readlink -f "$0")")/../sim/debian-apt.sh
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pmuscope/$PACKAGE-events
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# unpack TARBALL: leaves the tables in $work/tables.
unpack() {
	mkdir "$work/tables"
	tar -xmf "$1" -C "$work/tables" --strip-components=6 --no-same-owner --exclude='*metric*.json' \
		--wildcards '*/tools/perf/pmu-events/arch/x86'
}

fetch() {
	cd "$work"
	echo "Fetching $PACKAGE for perf's event tables, into $cache" >&2
	"$apt" trixie apt-get -qq download $PACKAGE
	dpkg-deb -x ./*.deb files
	unpack files/usr/src/$PACKAGE.tar.xz
	mkdir -p "$(dirname "$cache")"
	mv -T tables "$cache"
}

if [[ -n ${LINUX_TARBALL:-} ]]; then
	unpack "$LINUX_TARBALL"
elif [[ -d $cache ]] || command -v apt-get >/dev/null; then
	[[ -d $cache ]] || fetch
	cp -r "$cache" "$work/tables"
else
	echo "There will be no perf event tables: this is not Debian, and LINUX_TARBALL is not set." >&2
	exit 0
fi
rm -rf "$out"
mv "$work/tables" "$out"
