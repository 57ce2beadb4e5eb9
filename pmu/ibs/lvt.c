/* Wiring IBS to one of the APIC's extended LVT entries. */
#include "arch/x86/cpu/msr.h"
#include "arch/x86/firmware/pci.h"
#include "arch/x86/smp/apic.h"
#include "pmu/ibs/private.h"

#define MSR_NB_CONFIG 0xc001001f       /* NB_CFG */
#define NB_CONFIG_EXTENDED_PCI BIT(46) /* EnableCf8ExtCfg */
#define NORTHBRIDGE_MISC_ID 0x12031022
#define NORTHBRIDGE_IBS_CTL 0x1cc /* F3x1CC, IBS Control */
#define FIRST_NODE_DEVICE 0x18
#define MOST_NODES 8
#define MISC_FUNCTION 3

static PER_CPU unsigned lvt;

unsigned ibs_lvt(void)
{
	return THIS_CPU(lvt);
}

/* Machine-check thresholding shares these entries. */
static bool entry_is_free(unsigned entry)
{
	if (entry >= apic_extended_lvts())
		return false;
	const uint32_t value = apic_read(APIC_EXTENDED_LVT(entry));

	return (value & APIC_MASKED) || (value & APIC_DELIVERY) == APIC_NMI;
}

static void tell_every_node(uint32_t control)
{
	for (unsigned node = 0; node < MOST_NODES; node++) {
		const pci_function function =
		        PCI_FUNCTION(0, FIRST_NODE_DEVICE + node, MISC_FUNCTION);

		if (pci_read(function, PCI_ID) == NORTHBRIDGE_MISC_ID)
			pci_write(function, NORTHBRIDGE_IBS_CTL, control);
	}
}

/* The register lies above the 256 bytes that port 0xCF8 reaches by default. */
static void assign_entry(void)
{
	unsigned entry = 1; /* 0 is the one for thresholding */
	uint64_t config;

	while (entry < apic_extended_lvts() && !entry_is_free(entry))
		entry++;
	if (!entry_is_free(entry) || !rdmsr_guarded(MSR_NB_CONFIG, &config) ||
	    !wrmsr_guarded(MSR_NB_CONFIG, config | NB_CONFIG_EXTENDED_PCI))
		return;
	tell_every_node(IBS_CTL_LVT_OFFSET_VALID | entry);
	wrmsr(MSR_NB_CONFIG, config);
}

static bool entry_is_usable(uint64_t control)
{
	return (control & IBS_CTL_LVT_OFFSET_VALID) &&
	       entry_is_free(FIELD_GET(IBS_CTL_LVT_OFFSET, control));
}

const char *ibs_find_interrupt(void)
{
	uint64_t control;

	if (!rdmsr_guarded(MSR_IBS_CTL, &control))
		return "CPUID lists IBS but its registers fault; a hypervisor does not pass IBS on";
	if (!entry_is_usable(control) && (ibs_caps.quirks & IBS_QUIRK_UNASSIGNED_LVT)) {
		assign_entry();
		control = rdmsr(MSR_IBS_CTL);
	}
	if (!entry_is_usable(control))
		return "IBS has no free APIC entry for its interrupt; enable IBS in the firmware, "
		       "or update it";
	THIS_CPU(lvt) = APIC_EXTENDED_LVT(FIELD_GET(IBS_CTL_LVT_OFFSET, control));
	return NULL;
}
