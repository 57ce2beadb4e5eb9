#!/bin/bash
# Prints what `cpuid -r` would on a large AMD machine, whose cores are those of a simulator profile.
# Usage: amd-dump.sh PROFILE PACKAGES NODES-IN-A-PACKAGE L3S-IN-A-NODE CORES-IN-AN-L3 L3-MIB [UMC-MASK]
set -euo pipefail

packages=$2 nodes=$3 l3s=$4 cores=$5 l3_mib=$6 umc_mask=${7:-0}
mapfile -t leaves < <(pmuscope-sim --dump "$1" | sed -n '/^CPU 1:/q; s/e.x=\|://g; /^ /p')

threads=$((2 * cores * l3s * nodes)) # in a package
package_shift=0 umcs=0
while ((1 << package_shift < threads)); do ((++package_shift)); done
for ((bit = 0; bit < 32; bit++)); do umcs=$((umcs + (umc_mask >> bit & 1))); done

for ((cpu = 0; cpu < packages * threads; cpu++)); do
	package=$((cpu / threads)) thread=$((cpu % threads))
	apic=$((package << package_shift | thread))
	echo "CPU $cpu:"
	for line in "${leaves[@]}"; do
		# shellcheck disable=SC2086 # the line's six numbers
		set -- $line
		eax=$3 ebx=$4 ecx=$5 edx=$6
		case $1.$2 in
		0x00000001.*) ebx=$(((apic & 0xff) << 24 | (threads & 0xff) << 16 | (ebx & 0xffff))) ;;
		0x0000000b.0x00) edx=$apic ;;
		0x0000000b.0x01) eax=$package_shift ebx=$threads edx=$apic ;;
		0x80000008.*) ecx=$((package_shift << 12 | (threads - 1))) ;;
		0x8000001d.0x03) eax=$(((2 * cores - 1) << 14 | (eax & 0x3fff))) ecx=$((l3_mib * 1024 - 1)) ;;
		0x8000001e.*)
			eax=$apic ebx=$((1 << 8 | thread / 2))
			ecx=$(((nodes - 1) << 8 | cpu / (threads / nodes)))
			;;
		0x80000022.*) ebx=$((4 * umcs << 16 | (ebx & 0xffff))) ecx=$umc_mask ;;
		esac
		printf '   %s %s: eax=0x%08x ebx=0x%08x ecx=0x%08x edx=0x%08x\n' "$1" "$2" "$eax" "$ebx" "$ecx" "$edx"
	done
done
