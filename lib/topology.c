#include "lib/topology.h"

#include "lib/cpu_models.h"

#include <stdio.h>

#define MAX_SUBLEAVES 16
#define LEVEL_TYPE_SMT 1
#define LEVEL_TYPE_DIE 5 /* in leaf 0x1F */

/* How many low bits of the APIC id number the threads of a core, and of a package. */
struct id_layout {
	uint32_t apic_id;
	unsigned core_shift, package_shift;
	unsigned die_shift; /* 0 if CPUID has no such level */
};

/* Leaves 0x0B, 0x1F and 0x80000026 share one layout. */
static bool read_level_list(const struct cpuid_source *source, uint32_t leaf, struct id_layout *ids)
{
	uint32_t subleaf = 0;

	for (; subleaf < MAX_SUBLEAVES; subleaf++) {
		const struct cpuid_regs level = cpuid_leaf(source, leaf, subleaf);

		if (!bits(level.ecx, 15, 8) || !bits(level.ebx, 15, 0))
			break;
		ids->apic_id = level.edx;
		if (bits(level.ecx, 15, 8) == LEVEL_TYPE_DIE)
			ids->die_shift = ids->package_shift;
		ids->package_shift = bits(level.eax, 4, 0);
		if (bits(level.ecx, 15, 8) == LEVEL_TYPE_SMT)
			ids->core_shift = ids->package_shift;
	}
	return subleaf > 0;
}

static bool has_topology_extensions(const struct cpuid_source *source, const struct cpu_model *cpu)
{
	return cpu->vendor == VENDOR_AMD && (cpuid_leaf(source, 0x80000001, 0).ecx & BIT(22));
}

static struct id_layout read_legacy_ids(const struct cpuid_source *source,
                                        const struct cpu_model *cpu)
{
	const struct cpuid_regs basic = cpuid_leaf(source, 1, 0);
	struct id_layout ids = {.apic_id = bits(basic.ebx, 31, 24)};

	if (cpu->vendor != VENDOR_AMD) {
		const unsigned threads = basic.edx & BIT(28) ? bits(basic.ebx, 23, 16) : 1;
		const unsigned cores = bits(cpuid_leaf(source, 4, 0).eax, 31, 26) + 1;

		ids.package_shift = ceil_log2(threads);
		ids.core_shift = ceil_log2(threads / cores);
		return ids;
	}
	const uint32_t sizes = cpuid_leaf(source, 0x80000008, 0).ecx;

	ids.package_shift = bits(sizes, 15, 12) ?: ceil_log2(bits(sizes, 7, 0) + 1);
	if (has_topology_extensions(source, cpu)) {
		const struct cpuid_regs extended = cpuid_leaf(source, 0x8000001e, 0);

		ids.apic_id = extended.eax;
		ids.core_shift = ceil_log2(bits(extended.ebx, 15, 8) + 1);
	}
	return ids;
}

static struct id_layout read_ids(const struct cpuid_source *source, const struct cpu_model *cpu)
{
	struct id_layout ids = {0};

	if (read_level_list(source, cpu->vendor == VENDOR_AMD ? 0x80000026 : 0x1f, &ids) ||
	    read_level_list(source, 0xb, &ids))
		return ids;
	return read_legacy_ids(source, cpu);
}

/* Leaves 4 and 0x8000001D share one layout. */
static void read_l3(const struct cpuid_source *source, uint32_t leaf, struct topology *place)
{
	for (uint32_t subleaf = 0; subleaf < MAX_SUBLEAVES; subleaf++) {
		const struct cpuid_regs cache = cpuid_leaf(source, leaf, subleaf);

		if (!bits(cache.eax, 4, 0))
			return;
		if (bits(cache.eax, 7, 5) != 3)
			continue;
		const unsigned shift = ceil_log2(bits(cache.eax, 25, 14) + 1);

		/* The lowest APIC id of the domain: on a hybrid part the shifts can differ. */
		place->l3 = place->apic_id >> shift << shift;
		place->l3_bytes = (bits(cache.ebx, 31, 22) + 1) * (bits(cache.ebx, 21, 12) + 1) *
		                  (bits(cache.ebx, 11, 0) + 1) * ((uint64_t)cache.ecx + 1);
	}
}

static void read_amd_domains(const struct cpuid_source *source, const struct cpu_model *cpu,
                             struct topology *place)
{
	const uint64_t l3_bytes = bits(cpuid_leaf(source, 0x80000006, 0).edx, 31, 18) * 512 * KIB;

	if (has_topology_extensions(source, cpu)) {
		place->node = bits(cpuid_leaf(source, 0x8000001e, 0).ecx, 7, 0);
		read_l3(source, 0x8000001d, place);
	}
	if (!l3_bytes)
		return;
	if (cpu->family < 0x17 || place->l3 == TOPOLOGY_NO_L3)
		place->l3 = place->node;
	else if (cpu_is(cpu, MODELS(AMD_NAPLES, AMD_RAVEN)))
		place->l3 = align_down(place->apic_id, 8);
	place->l3_bytes = place->l3_bytes ?: l3_bytes;
}

struct topology topology_from_cpuid(const struct cpuid_source *source)
{
	const struct cpu_model cpu = cpu_model_from_cpuid(source);
	const struct id_layout ids = read_ids(source, &cpu);
	struct topology place = {
	        .apic_id = ids.apic_id,
	        .core = ids.apic_id >> ids.core_shift,
	        .l3 = TOPOLOGY_NO_L3,
	        .node = ids.apic_id >> ids.package_shift,
	        .package = ids.apic_id >> ids.package_shift,
	};

	/* Cascade Lake-AP has two dies in a package, each with an uncore of its own. */
	if (ids.die_shift && cpu_is(&cpu, MODELS(INTEL_SKYLAKE_X)))
		place.node = ids.apic_id >> ids.die_shift;
	if (cpu.vendor == VENDOR_AMD) {
		read_amd_domains(source, &cpu, &place);
		return place;
	}
	read_l3(source, 4, &place);
	if (cpuid_leaf(source, 7, 0).edx & BIT(15))
		place.core_type = cpuid_leaf(source, 0x1a, 0).eax;
	return place;
}

enum distance topology_distance(const struct topology *a, const struct topology *b)
{
	if (a->package != b->package)
		return DISTANCE_SOCKET;
	if (a->core == b->core)
		return DISTANCE_SMT;
	return a->l3 == b->l3 && a->l3 != TOPOLOGY_NO_L3 ? DISTANCE_L3 : DISTANCE_PACKAGE;
}

const char *distance_name(enum distance distance)
{
	static const char *const names[DISTANCE_KINDS] = {
	        [DISTANCE_SMT] = "smt",
	        [DISTANCE_L3] = "l3",
	        [DISTANCE_PACKAGE] = "package",
	        [DISTANCE_SOCKET] = "socket",
	};

	return names[distance];
}

struct core_type_name core_type_name(uint32_t core_type)
{
	enum {
		ATOM = 0x20
	};
	struct core_type_name name;

	snprintf(name.text, sizeof(name.text), "%s.%u",
	         bits(core_type, 31, 24) == ATOM ? "atom" : "core",
	         (unsigned)bits(core_type, 23, 0));
	return name;
}
