#include "sim/machine/cpuid.h"

#define EXTENDED_LEAVES 0x80000000U
#define MSR_LEAF 0xffffffffU

static void cpuid_free(void *data)
{
	struct cpuid *cpuid = data;

	g_array_unref(cpuid->leaves);
	g_free(cpuid);
}

GPtrArray *description_new(void)
{
	return g_ptr_array_new_with_free_func(cpuid_free);
}

struct cpuid *description_add_cpu(GPtrArray *description)
{
	struct cpuid *cpuid = g_new(struct cpuid, 1);

	cpuid->leaves = g_array_new(false, false, sizeof(struct leaf));
	g_ptr_array_add(description, cpuid);
	return cpuid;
}

/* Returns the leaf if it is there, and in any case where it belongs. */
static struct leaf *find(const struct cpuid *cpuid, uint32_t number, uint32_t subleaf,
                         unsigned *place)
{
	unsigned low = 0, high = cpuid->leaves->len;

	while (low < high) {
		unsigned middle = (low + high) / 2;
		struct leaf *leaf = &g_array_index(cpuid->leaves, struct leaf, middle);

		if (leaf->number == number && leaf->subleaf == subleaf)
			return leaf;
		if (leaf->number < number || (leaf->number == number && leaf->subleaf < subleaf))
			low = middle + 1;
		else
			high = middle;
	}
	*place = low;
	return NULL;
}

struct leaf cpuid_get(const struct cpuid *cpuid, uint32_t number, uint32_t subleaf)
{
	unsigned place;
	const struct leaf *highest = find(cpuid, number & EXTENDED_LEAVES, 0, &place);
	const struct leaf *leaf = find(cpuid, number, subleaf, &place);

	if (leaf && highest && number <= highest->eax)
		return *leaf;
	return (struct leaf){.number = number, .subleaf = subleaf};
}

uint64_t cpuid_msr(const struct cpuid *cpuid, uint32_t msr, uint64_t fallback)
{
	unsigned place;
	const struct leaf *leaf = find(cpuid, MSR_LEAF, msr, &place);

	return leaf ? (uint64_t)leaf->edx << 32 | leaf->eax : fallback;
}

struct leaf *cpuid_edit(struct cpuid *cpuid, uint32_t number, uint32_t subleaf)
{
	const struct leaf blank = {.number = number, .subleaf = subleaf};
	unsigned place = 0;
	struct leaf *leaf = find(cpuid, number, subleaf, &place);

	if (leaf)
		return leaf;
	g_array_insert_val(cpuid->leaves, place, blank);
	return &g_array_index(cpuid->leaves, struct leaf, place);
}

void cpuid_set(struct cpuid *cpuid, struct leaf leaf)
{
	*cpuid_edit(cpuid, leaf.number, leaf.subleaf) = leaf;
}
