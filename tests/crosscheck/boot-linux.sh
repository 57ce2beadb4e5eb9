#!/bin/bash
# Boots Linux on a simulated machine, runs cases from guest/*.sh and prints the console.
# Violations go to standard error. LINUX chooses the kernel, as for fetch-linux.sh.
# Usage: boot-linux.sh PROFILE CASE,... [SIMULATOR-OPTION...]
set -euo pipefail

here=$(dirname "$0")
build=$here/../../build
profile=$1
cases=$2
shift 2
read -ra qemu_options <<<"${QEMU_OPTIONS:-}"

# Nothing but the cases may use the PMU. The rest only saves time.
options="console=ttyS0 loglevel=0 panic=-1 nmi_watchdog=0 mitigations=off idle=halt"
options+=" cryptomgr.notests init_on_alloc=0 tsc=reliable no_timer_check"
options+=" initcall_blacklist=tracer_init_tracefs,trace_eval_init,ftrace_check_for_weak_functions"
# With no IOMMU, Linux cannot have both x2APIC mode and an I/O APIC.
[[ " $* " != *" --lock-x2apic "* ]] || options+=" noapic"

linux=$("$here/fetch-linux.sh")
initramfs=$(mktemp)
trap 'rm -f "$initramfs"' EXIT
(cat "$build/crosscheck/initramfs.cpio" && cd "$linux" && find modules | cpio --quiet -o -H newc) >"$initramfs"

timeout --foreground -k 5 1200 "$build/pmuscope-sim" --machine "$profile" --memory 512 "$@" -- \
	-M q35 -nodefaults -nic none -display none -no-reboot -serial stdio "${qemu_options[@]}" \
	-kernel "$linux/vmlinux" -initrd "$initramfs" \
	-append "$options ${LINUX_OPTIONS:-} cases=$cases" </dev/null | stdbuf -oL tr -d '\r'
