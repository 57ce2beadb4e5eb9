#!/bin/bash
# Remakes docs/report.png: the top of the HTML report of a default run under QEMU.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$root/scripts/need.sh" run picture

browser=(chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync
	--disable-background-networking --disable-component-update --user-data-dir="$work/profile")
((EUID)) || browser+=(--no-sandbox)

"$root/build/pmuscope" run --accel tcg --timeout 600 --format html samples=2000 >"$work/report.html"
"${browser[@]}" --hide-scrollbars --window-size=980,1030 --screenshot="$root/docs/report.png" \
	"file://$work/report.html" 2>/dev/null
