#include "lib/cpuid.h"

#include <string.h>

struct cpuid_regs cpuid_leaf(const struct cpuid_source *source, uint32_t leaf, uint32_t subleaf)
{
	const uint32_t range = leaf & 0xffff0000;
	const uint32_t highest = source->query(source->context, range, 0).eax;

	if (leaf > highest || (highest & 0xffff0000) != range)
		return (struct cpuid_regs){0};
	return source->query(source->context, leaf, subleaf);
}

static void read_brand(const struct cpuid_source *source, char brand[49])
{
	char padded[49] = {0};

	for (uint32_t i = 0; i < 3; i++) {
		const struct cpuid_regs regs = cpuid_leaf(source, 0x80000002 + i, 0);

		memcpy(padded + sizeof(regs) * i, &regs, sizeof(regs));
	}
	const char *start = padded + strspn(padded, " ");
	size_t length = strlen(start);

	while (length && start[length - 1] == ' ')
		length--;
	memcpy(brand, start, length);
	brand[length] = '\0';
}

struct cpu_model cpu_model_from_cpuid(const struct cpuid_source *source)
{
	const struct cpuid_regs id = source->query(source->context, 0, 0);
	const struct cpuid_regs version = cpuid_leaf(source, 1, 0);
	const uint32_t vendor_words[] = {id.ebx, id.edx, id.ecx};
	struct cpu_model cpu = {
	        .family = bits(version.eax, 11, 8),
	        .model = bits(version.eax, 7, 4),
	        .stepping = bits(version.eax, 3, 0),
	        .under_hypervisor = version.ecx & BIT(31),
	};

	if (cpu.family >= 6)
		cpu.model |= bits(version.eax, 19, 16) << 4;
	if (cpu.family == 0xf)
		cpu.family += bits(version.eax, 27, 20);
	memcpy(cpu.vendor_id, vendor_words, sizeof(vendor_words));
	if (strcmp(cpu.vendor_id, "GenuineIntel") == 0)
		cpu.vendor = VENDOR_INTEL;
	if (strcmp(cpu.vendor_id, "AuthenticAMD") == 0 ||
	    strcmp(cpu.vendor_id, "HygonGenuine") == 0)
		cpu.vendor = VENDOR_AMD;
	read_brand(source, cpu.brand);
	return cpu;
}
