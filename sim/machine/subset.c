/* Chooses the CPUs that boot. TCG runs them all on one thread, so few do by default. */
#include "sim/machine/cpuid.h"
#include "sim/machine/leaves.h"

#define DEFAULT_MOST 8
#define HIGHEST_APIC_ID 0xfe

struct choice {
	const struct identity *ids;
	bool *chosen;
	unsigned total, count, wanted;
};

/* Says whether a CPU adds something, given one that is already chosen. */
typedef bool differs(const struct identity *candidate, const struct identity *chosen);

static bool other_node(const struct identity *candidate, const struct identity *chosen)
{
	return candidate->node != chosen->node;
}

static bool other_kind(const struct identity *candidate, const struct identity *chosen)
{
	return candidate->core_kind != chosen->core_kind;
}

static bool other_domain(const struct identity *candidate, const struct identity *chosen)
{
	return candidate->l3_domain != chosen->l3_domain;
}

static void choose(struct choice *choice, unsigned cpu)
{
	if (cpu < choice->total && !choice->chosen[cpu] && choice->count < choice->wanted) {
		choice->chosen[cpu] = true;
		choice->count++;
	}
}

static bool differs_from_all(const struct choice *choice, unsigned cpu, differs *test)
{
	for (unsigned i = 0; i < choice->total; i++)
		if (choice->chosen[i] && !test(&choice->ids[cpu], &choice->ids[i]))
			return false;
	return true;
}

static void choose_one_of_each(struct choice *choice, differs *test)
{
	for (unsigned cpu = 0; cpu < choice->total && choice->count < choice->wanted; cpu++)
		if (differs_from_all(choice, cpu, test))
			choose(choice, cpu);
}

static void choose_second_domains(struct choice *choice)
{
	const struct identity *last = NULL;

	for (unsigned cpu = 0; cpu < choice->total && choice->count < choice->wanted; cpu++) {
		if ((!last || other_node(&choice->ids[cpu], last)) &&
		    differs_from_all(choice, cpu, other_domain)) {
			choose(choice, cpu);
			last = &choice->ids[cpu];
		}
	}
}

static int by_apic_id(const void *left, const void *right)
{
	const uint32_t a = identify(*(struct cpuid *const *)left).apic_id;
	const uint32_t b = identify(*(struct cpuid *const *)right).apic_id;

	return (a > b) - (a < b);
}

static void keep_spanning_cpus(GPtrArray *description, unsigned count)
{
	g_autofree struct identity *ids = g_new(struct identity, description->len);
	g_autofree bool *chosen = g_new0(bool, description->len);
	struct choice choice = {ids, chosen, description->len, 0, count ? count : DEFAULT_MOST};

	for (unsigned i = 0; i < description->len; i++)
		ids[i] = identify(description->pdata[i]);
	choose_one_of_each(&choice, other_node);
	choose_one_of_each(&choice, other_kind);
	choose(&choice, 1); /* the first CPU's SMT sibling, or else its neighbour */
	choose_second_domains(&choice);
	for (unsigned i = 0; count && i < description->len; i++)
		choose(&choice, i);
	for (unsigned i = description->len; i--;)
		if (!chosen[i])
			g_ptr_array_remove_index(description, i);
}

static void set_apic_id(struct cpuid *cpuid, uint32_t id)
{
	for (unsigned i = 0; i < cpuid->leaves->len; i++) {
		struct leaf *leaf = &g_array_index(cpuid->leaves, struct leaf, i);

		if (leaf->number == 1)
			leaf->ebx = field_replace(leaf->ebx, LEAF1_EBX_APIC_ID, id);
		else if (leaf->number == 0x8000001e)
			leaf->eax = id;
		else if (is_level_leaf(leaf->number))
			leaf->edx = id;
	}
}

/* Halves a count of threads, held less `bias`, if it spans the bit. */
static uint32_t narrow_count(uint32_t value, uint64_t mask, unsigned bias, unsigned bit)
{
	const unsigned shift = bits_for(field_get(value, mask) + bias);

	return shift > bit ? field_replace(value, mask, BIT(shift - 1) - bias) : value;
}

static uint32_t narrow_shift(uint32_t value, uint64_t mask, unsigned bit)
{
	return field_get(value, mask) > bit ? value - field_put(1, mask) : value;
}

static void drop_id_bit(struct cpuid *cpuid, unsigned bit)
{
	const uint32_t id = identify(cpuid).apic_id;

	set_apic_id(cpuid, (id >> bit >> 1 << bit) | (id & low_bits(bit)));
	for (unsigned i = 0; i < cpuid->leaves->len; i++) {
		struct leaf *leaf = &g_array_index(cpuid->leaves, struct leaf, i);

		if (leaf->number == 1) {
			leaf->ebx = narrow_count(leaf->ebx, LEAF1_EBX_THREADS, 0, bit);
		} else if (leaf->number == 0x80000008) {
			leaf->ecx = narrow_count(leaf->ecx, EXT8_ECX_THREADS, 1, bit);
			leaf->ecx = narrow_shift(leaf->ecx, EXT8_ECX_SHIFT, bit);
		} else if (is_cache_leaf(leaf->number)) {
			leaf->eax = narrow_count(leaf->eax, CACHE_EAX_SHARERS, 1, bit);
		} else if (is_level_leaf(leaf->number)) {
			leaf->eax = narrow_shift(leaf->eax, LEVEL_EAX_SHIFT, bit);
			leaf->ebx = narrow_count(leaf->ebx, LEVEL_EBX_THREADS, 0, bit);
		}
	}
}

/*
 * Flipping the same bits in every id keeps who shares what, as does dropping a bit that none
 * sets.
 */
static bool fit_apic_ids(GPtrArray *description)
{
	const uint32_t first = identify(description->pdata[0]).apic_id;
	uint32_t used = 0;

	for (unsigned i = 0; i < description->len; i++) {
		const uint32_t id = identify(description->pdata[i]).apic_id ^ first;

		set_apic_id(description->pdata[i], id);
		used |= id;
	}
	g_ptr_array_sort(description, by_apic_id);
	for (unsigned bit = 31;; bit--) {
		if (identify(description->pdata[description->len - 1]).apic_id <= HIGHEST_APIC_ID)
			return true;
		if (!bit)
			return false;
		if (used & BIT(bit) || !(used >> bit))
			continue;
		for (unsigned i = 0; i < description->len; i++)
			drop_id_bit(description->pdata[i], bit);
	}
}

bool description_subset(GPtrArray *description, unsigned count, GError **error)
{
	if (count > description->len) {
		g_set_error(error, SIM_ERROR, 0,
		            "%u CPUs were asked for, but the machine has only %u", count,
		            description->len);
		return false;
	}
	g_ptr_array_sort(description, by_apic_id);
	keep_spanning_cpus(description, count);
	if (!fit_apic_ids(description) &&
	    !(cpuid_get(description->pdata[0], 1, 0).ecx & LEAF1_ECX_X2APIC)) {
		g_set_error(error, SIM_ERROR, 0,
		            "the APIC ids do not fit in 8 bits, and there is no x2APIC; ask for "
		            "fewer CPUs");
		return false;
	}
	return true;
}
