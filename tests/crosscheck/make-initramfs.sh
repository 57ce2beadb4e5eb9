#!/bin/bash
# Packs this machine's perf, BusyBox and rt-tests, the guest's scripts and the given programs.
# Usage: make-initramfs.sh OUTPUT PROGRAM...
set -euo pipefail

here=$(dirname "$0")
output=$1
shift
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

mkdir "$root"/{bin,dev,proc,sys,tmp}
for tool in $(command -v perf busybox cyclictest oslat); do
	cp "$tool" "$root/bin"
	{ ldd "$tool" || true; } | { grep -o '/[^ ]*' || true; } | xargs -r cp -L --parents -t "$root"
done
busybox --list | grep -vx busybox | xargs -I{} ln -s busybox "$root/bin/{}"
cp "$@" "$root/bin"
cp -r "$here/guest" "$root"
install "$here/init.sh" "$root/init"
(cd "$root" && find . | sort | cpio --quiet -o -H newc -R 0:0) >"$output"
