#!/bin/bash
# Builds QEMU 7.2 with the simulator's hooks, unless the cache has it already.
# The source is Debian 12's, or a release tarball:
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
	[[ $version =~ ^7\.2\.(9|[1-9][0-9])$ ]] ||
		die "$PMUSCOPE_QEMU_TARBALL is QEMU $version; the hooks need 7.2.9 or a later 7.2"
}

# Source lists and state of its own leave the system's untouched, and need no root.
unpack_debian() {
	local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
		-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o APT::Sandbox::User=root)
	# shellcheck disable=SC2016 # apt's variables
	apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' \
		'Created-By: Packages' 2>/dev/null | grep ' bookworm' | sort -u >"$work/sources.list" ||
		die "this is not Debian 12, or apt has no lists: run apt-get update, or set" \
			"PMUSCOPE_QEMU_TARBALL and PMUSCOPE_QEMU_SHA256 to a QEMU 7.2 release"
	mkdir -p "$work/lists/partial"
	(cd "$work" && "${apt[@]}" update && "${apt[@]}" source --download-only qemu &&
		dpkg-source --no-check -x qemu_*.dsc source) >>"$log" 2>&1 ||
		die "cannot fetch Debian's QEMU source; see $log"
}

compile() {
	cp "$hooks/pmu-hooks.h" "$work/source/include/qemu/" &&
		patch -d "$work/source" -p1 <"$hooks/hooks.patch" &&
		mkdir "$work/objects" && cd "$work/objects" &&
		../source/configure --target-list=x86_64-softmmu --without-default-features \
			--without-default-devices --with-devices-x86_64=pmuscope --enable-tcg \
			--enable-plugins --enable-fdt=system --disable-install-blobs \
			--disable-debug-info --disable-werror --with-git-submodules=ignore &&
		ninja -j "$(nproc)" qemu-system-x86_64
}

check_source() {
	[[ -x $target || -n ${PMUSCOPE_QEMU_TARBALL:-} ]] || grep -qx VERSION_CODENAME=bookworm /etc/os-release ||
		die "the simulator needs QEMU 7.2, whose source only Debian 12 has; elsewhere, set" \
			"PMUSCOPE_QEMU_TARBALL and PMUSCOPE_QEMU_SHA256 to a 7.2 release"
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
