/* Reads a CPU's model, place and caches from its leaves. */
#include <string.h>

#include "sim/machine/cpuid.h"
#include "sim/machine/leaves.h"

#define MAX_SUBLEAVES 16

static enum vendor read_vendor(const struct cpuid *cpuid)
{
	const struct leaf leaf = cpuid_get(cpuid, 0, 0);
	const uint32_t name[] = {leaf.ebx, leaf.edx, leaf.ecx};

	if (!memcmp(name, "GenuineIntel", sizeof(name)))
		return VENDOR_INTEL;
	if (!memcmp(name, "AuthenticAMD", sizeof(name)) ||
	    !memcmp(name, "HygonGenuine", sizeof(name)))
		return VENDOR_AMD;
	return VENDOR_OTHER;
}

static void read_model(const struct cpuid *cpuid, struct identity *id)
{
	const uint32_t signature = cpuid_get(cpuid, 1, 0).eax;

	id->vendor = read_vendor(cpuid);
	id->family = field_get(signature, BITS(11, 8)) + field_get(signature, BITS(27, 20));
	id->model = field_get(signature, BITS(7, 4)) | field_get(signature, BITS(19, 16)) << 4;
	id->stepping = field_get(signature, BITS(3, 0));
	id->hybrid = cpuid_get(cpuid, 7, 0).edx & LEAF7_EDX_HYBRID;
	id->guest = cpuid_get(cpuid, 1, 0).ecx & LEAF1_ECX_HYPERVISOR;
	id->core_kind = cpuid_get(cpuid, 0x1a, 0).eax;
}

/* These two set the APIC id and the package's shift, and return the core's shift. */
static unsigned read_levels(const struct cpuid *cpuid, struct identity *id)
{
	const struct leaf first = cpuid_get(cpuid, 0xb, 0);

	id->apic_id = first.edx;
	for (unsigned i = 0; i < MAX_SUBLEAVES && cpuid_get(cpuid, 0xb, i).ebx; i++)
		id->package_shift = field_get(cpuid_get(cpuid, 0xb, i).eax, LEVEL_EAX_SHIFT);
	return field_get(first.eax, LEVEL_EAX_SHIFT);
}

static unsigned read_legacy_levels(const struct cpuid *cpuid, struct identity *id)
{
	const struct leaf basic = cpuid_get(cpuid, 1, 0), place = cpuid_get(cpuid, 0x8000001e, 0);
	const uint32_t size = cpuid_get(cpuid, 0x80000008, 0).ecx;

	id->apic_id = place.eax ? place.eax : field_get(basic.ebx, LEAF1_EBX_APIC_ID);
	if (id->vendor == VENDOR_INTEL)
		id->package_shift = bits_for(field_get(basic.ebx, LEAF1_EBX_THREADS));
	else if (size & EXT8_ECX_SHIFT)
		id->package_shift = field_get(size, EXT8_ECX_SHIFT);
	else
		id->package_shift = bits_for(field_get(size, EXT8_ECX_THREADS) + 1);
	return id->family >= 0x17 ? bits_for(field_get(place.ebx, BITS(15, 8)) + 1) : 0;
}

static void read_caches(const struct cpuid *cpuid, uint32_t number, struct identity *id)
{
	for (unsigned i = 0; i < MAX_SUBLEAVES; i++) {
		const struct leaf leaf = cpuid_get(cpuid, number, i);
		const unsigned type = field_get(leaf.eax, CACHE_EAX_TYPE);
		const unsigned level = field_get(leaf.eax, CACHE_EAX_LEVEL);
		const unsigned ways = field_get(leaf.ebx, CACHE_EBX_WAYS) + 1;

		if (!type)
			return;
		if (type == CACHE_CODE || level < 1 || level > G_N_ELEMENTS(id->caches))
			continue;
		id->caches[level - 1] = (struct cache_shape){
		        .bytes = ways * (field_get(leaf.ebx, CACHE_EBX_LINE) + 1) *
		                 (field_get(leaf.ebx, CACHE_EBX_PARTITIONS) + 1) * (leaf.ecx + 1),
		        .ways = ways,
		        .shift = bits_for(field_get(leaf.eax, CACHE_EAX_SHARERS) + 1),
		};
	}
}

static void read_legacy_caches(const struct cpuid *cpuid, struct identity *id)
{
	const struct leaf inner = cpuid_get(cpuid, 0x80000005, 0);
	const struct leaf outer = cpuid_get(cpuid, 0x80000006, 0);

	id->caches[0] = (struct cache_shape){.bytes = (inner.ecx >> 24) << 10, .ways = 2};
	id->caches[1] = (struct cache_shape){.bytes = (outer.ecx >> 16) << 10, .ways = 16};
	id->caches[2] = (struct cache_shape){
	        .bytes = (outer.edx >> 18) << 19, .ways = 16, .shift = id->package_shift};
}

static uint32_t l3_domain(const struct identity *id)
{
	if (!id->caches[2].bytes)
		return id->package;
	if (id->vendor == VENDOR_AMD && id->family < 0x17)
		return id->node;
	if (id->family == 0x17 && id->model < 0x20)
		return id->apic_id >> 3;
	return id->apic_id >> id->caches[2].shift;
}

struct identity identify(const struct cpuid *cpuid)
{
	const bool topoext = cpuid_get(cpuid, 0x80000001, 0).ecx & EXT1_ECX_TOPOEXT;
	struct identity id = {0};
	unsigned core_shift;

	read_model(cpuid, &id);
	core_shift = cpuid_get(cpuid, 0xb, 0).ebx ? read_levels(cpuid, &id)
	                                          : read_legacy_levels(cpuid, &id);
	id.core = id.apic_id >> core_shift;
	id.package = id.apic_id >> id.package_shift;
	id.node = topoext ? field_get(cpuid_get(cpuid, 0x8000001e, 0).ecx, BITS(7, 0)) : id.package;
	if (id.vendor == VENDOR_INTEL || topoext)
		read_caches(cpuid, topoext ? 0x8000001d : 4, &id);
	else
		read_legacy_caches(cpuid, &id);
	id.l3_domain = l3_domain(&id);
	return id;
}

void cpuid_set_model(struct cpuid *cpuid, unsigned family, unsigned model, unsigned stepping)
{
	unsigned base_family = MIN(family, 0xf);
	uint32_t signature = (family - base_family) << 20 | (model >> 4) << 16 | base_family << 8 |
	                     (model & 0xf) << 4 | stepping;

	cpuid_edit(cpuid, 1, 0)->eax = signature;
	if (identify(cpuid).vendor == VENDOR_AMD)
		cpuid_edit(cpuid, 0x80000001, 0)->eax = signature;
}
