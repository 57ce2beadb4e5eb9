/* Whether KVM is worth using on this host. */
#pragma once

#include "tools/live/qemu.h"

/* KVM, unless a short boot finds it absent or slower than TCG. Then it says why. */
enum accelerator kvm_probe(const char *qemu);
