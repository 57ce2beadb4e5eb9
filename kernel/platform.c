#include "kernel/platform.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/firmware/firmware.h"
#include "arch/x86/firmware/pci.h"

#define SIGNATURE_LEAF 0x40000000
#define ACPI_OEM_ID 10
#define PCI_SUBSYSTEM 0x2c
#define QEMU_SUBSYSTEM 0x11001af4

/* Bochs sets no hypervisor bit, and QEMU can be told not to. */
static bool firmware_is_emulators(void)
{
	return bytes_match(acpi_table("FACP"), ACPI_OEM_ID, "BOCHS") ||
	       strstr(firmware_names.firmware_vendor, "Bochs") ||
	       strstr(firmware_names.system_vendor, "QEMU") ||
	       pci_read(PCI_FUNCTION(0, 0, 0), PCI_SUBSYSTEM) == QEMU_SUBSYSTEM;
}

struct platform platform_detect(void)
{
	const struct cpuid_regs leaf = cpuid_raw(SIGNATURE_LEAF, 0);
	const uint32_t signature[4] = {leaf.ebx, leaf.ecx, leaf.edx};
	struct platform platform = {.kind = firmware_is_emulators() ? "emulator" : "hardware"};

	if (strcmp((const char *)signature, "pmuscope-sim") == 0) {
		platform.kind = "simulator";
		for (uint32_t i = 0; (i + 1) * sizeof(leaf) < sizeof(platform.simulator); i++) {
			const struct cpuid_regs text = cpuid_raw(SIGNATURE_LEAF + 1 + i, 0);

			memcpy(platform.simulator + i * sizeof(text), &text, sizeof(text));
		}
	} else if (boot_cpu_model.under_hypervisor) {
		strlcpy(platform.hypervisor, (const char *)signature, sizeof(platform.hypervisor));
		platform.kind = strcmp(platform.hypervisor, "TCGTCGTCGTCG") == 0 ? "emulator"
		                                                                 : "hypervisor";
	}
	return platform;
}

bool platform_owes_its_pmu(void)
{
	return !boot_cpu_model.under_hypervisor && strcmp(platform_detect().kind, "emulator") != 0;
}
