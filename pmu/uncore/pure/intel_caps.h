/* Intel's MSR-based uncore. CPUID says nothing of it, and models reuse each other's addresses. */
#pragma once

#include "pmu/uncore/pure/type.h"

/* Where a model says how many cache slices (CBo or CHA boxes) it has. */
struct slice_register {
	uint32_t msr;    /* it holds the number; if 0, a PCI function holds a bit for each slice */
	uint32_t pci_id; /* device in 31:16, vendor in 15:0 */
	unsigned pci_offset;
	uint64_t mask;   /* of the MSR, or of two dwords from the offset */
	bool may_read_0; /* healthy parts do, or no manual says */
};

/* NULL for a model that is not in the table, and under a hypervisor. */
const struct slice_register *intel_slice_register(const struct cpuid_source *source);

/* `slice_value` is what that register holds; 0 if it could not be read. */
struct uncore_caps intel_uncore_caps(const struct cpuid_source *source, uint64_t slice_value);
