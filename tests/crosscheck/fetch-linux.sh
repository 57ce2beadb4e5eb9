#!/bin/bash
# Prints the folder that holds Debian's Linux, having fetched it if the cache lacks it: vmlinux, which
# is the packaged image decompressed, and the PMU drivers that are modules. LINUX is 6.12 or 7.
set -euo pipefail

version=${LINUX:-6.12}
folder=${XDG_CACHE_HOME:-$HOME/.cache}/pmuscope/linux-$version
apt=$(dirname "$(readlink -f "$0")")/../../sim/debian-apt.sh

die() {
	echo "$*" >&2
	exit 2
}

case $version in
6.12) suite=trixie ;;
7) suite=trixie-backports ;;
*) die "LINUX is 6.12 or 7, not '$version'" ;;
esac

# The boot protocol's header says where the compressed kernel lies. Its last four bytes are its size.
decompress() {
	local sectors offset length tool=xz
	read -r sectors < <(od -An -tu1 -j $((0x1f1)) -N 1 "$1")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N 8 "$1")
	dd if="$1" of=payload iflag=skip_bytes,count_bytes skip=$(((sectors + 1) * 512 + offset)) \
		count=$((length - 4)) bs=1M status=none
	[[ $(od -An -tx1 -N 1 payload) == *fd ]] || tool=zstd
	"$tool" -dc <payload
}

# dependencies PACKAGE KINDS: prints those whose names go on with one of the kinds, then a version.
dependencies() {
	"$apt" "$suite" apt-cache depends "$1" | grep -oE "linux-($2)-[0-9][^ >]*" | grep -vxF "$1" | sort -u
}

# From Linux 7, the image's package only depends on one for the kernel and one for the modules.
fetch() {
	local image parts package
	image=$(dependencies linux-image-amd64 image) || die "cannot find Linux in Debian's $suite"
	[[ $image == linux-image-$version.* ]] || die "Debian's $suite has $image, not Linux $version"
	mapfile -t parts < <(dependencies "$image" 'binary|modules' || echo "$image")
	echo "Fetching $image into $folder" >&2
	"$apt" "$suite" apt-get -qq download "${parts[@]}" >&2 || die "cannot fetch ${parts[*]}"
	for package in ./*.deb; do
		dpkg-deb -x "$package" files
	done
	mkdir -p linux/modules
	decompress "$(find files -type f -name 'vmlinuz*' -print -quit)" >linux/vmlinux
	find files -path '*/arch/x86/events/*' -type f -exec mv -t linux/modules {} +
	find linux/modules -name '*.xz' -exec xz -d {} +
	mv linux "$folder"
}

mkdir -p "$(dirname "$folder")"
exec {lock}>"$folder.lock"
flock "$lock"
if [[ ! -d $folder ]]; then
	work=$(mktemp -d "$folder.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	fetch
fi
echo "$folder"
