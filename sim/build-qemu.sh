#!/bin/bash
# Builds QEMU 10.0 with the simulator's hooks, unless the cache has it already.
# The source is Debian 13's, on Debian 12 too, or a release tarball:
#   PMUSCOPE_QEMU_TARBALL=URL-OR-PATH PMUSCOPE_QEMU_SHA256=CHECKSUM build-qemu.sh
# With --key, prints the hash that names this build in the cache. With --check, builds nothing, and
# fails with the reason if the build is absent and this system has no source for it.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
hooks=$here
[[ -f $hooks/hooks.patch ]] || hooks=$here/qemu
key=$(cat "$hooks/hooks.patch" "$hooks/pmu-hooks.h" | sha256sum | cut -c -16)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pmuscope
target=$cache/qemu-$key/qemu-system-x86_64
OTHER_SOURCE="to use a release of QEMU 10.0, set PMUSCOPE_QEMU_TARBALL and PMUSCOPE_QEMU_SHA256"

die() {
	echo "pmuscope-sim: $*" >&2
	exit 2
}

unpack_tarball() {
	local tarball=$PMUSCOPE_QEMU_TARBALL version
	[[ -n ${PMUSCOPE_QEMU_SHA256:-} ]] || die "set PMUSCOPE_QEMU_SHA256 to the checksum of $tarball"
	if [[ $tarball == *://* ]]; then
		curl --fail --silent --show-error --location --output "$work/tarball" "$tarball" ||
			die "cannot fetch $tarball"
		tarball=$work/tarball
	fi
	[[ -f $tarball ]] || die "$tarball: no such file"
	[[ $(sha256sum <"$tarball") == "${PMUSCOPE_QEMU_SHA256,,} "* ]] ||
		die "$PMUSCOPE_QEMU_TARBALL does not have the checksum $PMUSCOPE_QEMU_SHA256"
	mkdir "$work/source"
	version=$(tar -xf "$tarball" -C "$work/source" --strip-components=1 &&
		cat "$work/source/VERSION") || die "$PMUSCOPE_QEMU_TARBALL is not QEMU's source"
	[[ $version =~ ^10\.0\.[0-9]+$ ]] ||
		die "$PMUSCOPE_QEMU_TARBALL is QEMU $version; the hooks need a release of 10.0"
}

# A release carries the meson that it needs. Debian's source does not, and Debian 12's is too old.
unpack_debian() {
	local apt=("$here/debian-apt.sh" trixie apt-get -qq)
	(cd "$work" && "${apt[@]}" source --download-only qemu && "${apt[@]}" download meson &&
		dpkg-source --no-check -x qemu_*.dsc source && dpkg-deb -x meson_*.deb meson) >>"$log" 2>&1 ||
		die "cannot fetch Debian 13's QEMU source; $OTHER_SOURCE. $log ends:"$'\n'"$(tail -n 3 "$log")"
	export PYTHONPATH=$work/meson/usr/lib/python3/dist-packages
}

compile() {
	cp "$hooks/pmu-hooks.h" "$work/source/include/qemu/" &&
		patch -d "$work/source" -p1 <"$hooks/hooks.patch" &&
		mkdir "$work/objects" && cd "$work/objects" &&
		../source/configure --target-list=x86_64-softmmu --without-default-features \
			--without-default-devices --with-devices-x86_64=pmuscope --enable-tcg \
			--enable-plugins --disable-fdt --disable-install-blobs --disable-download \
			--disable-debug-info --disable-werror --disable-qom-cast-debug \
			--disable-stack-protector --enable-trace-backends=nop &&
		ninja -j "$(nproc)" qemu-system-x86_64
}

check_source() {
	[[ -x $target || -n ${PMUSCOPE_QEMU_TARBALL:-} ]] || grep -qx ID=debian /etc/os-release ||
		die "the simulator takes QEMU's source from Debian; $OTHER_SOURCE"
}

case ${1:-} in
--key) echo "$key" && exit ;;
--check) check_source && exit ;;
?*) die "usage: build-qemu.sh [--key | --check]" ;;
esac

[[ ! -x $target ]] || exit 0
mkdir -p "$(dirname "$target")"
exec {lock}>"$cache/qemu-$key.lock"
flock "$lock"
[[ ! -x $target ]] || exit 0

log=$(dirname "$target")/build.log
: >"$log"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [[ -n ${PMUSCOPE_QEMU_TARBALL:-} ]]; then
	unpack_tarball
else
	unpack_debian
fi
echo "Building the patched QEMU in $(dirname "$target"); this takes a few minutes, once." >&2
(compile) >>"$log" 2>&1 || die "QEMU did not build; see $log, which ends:"$'\n'"$(tail "$log")"
install -s "$work/objects/qemu-system-x86_64" "$target.new"
mv "$target.new" "$target"
