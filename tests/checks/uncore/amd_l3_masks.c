/*
 * The fields that narrow an L3 event to some slices, cores or threads. CPUID does not say how the
 * L3 numbers those, so the parts must add up to the whole, and each reader must have its own.
 */
#include <string.h>

#include "arch/x86/smp/cpu_call.h"
#include "tests/checks/uncore/traffic.h"

#define MOST_PARTS 8

/* A field holds either a bit for each part, or one part's number while another field is clear. */
static const struct split {
	const char *term, *all_term, *name;
	bool of_slices;
	enum distance differs; /* readers this far apart are in different parts */
} splits[] = {
        {"slicemask", NULL, "SliceMask", .of_slices = true},
        {"sliceid", "enallslices", "SliceId", .of_slices = true},
        {"threadmask", NULL, "ThreadMask", .differs = DISTANCE_SMT},
        {"coreid", "enallcores", "CoreId", .differs = DISTANCE_L3},
};

static uint64_t mask_of(const struct uncore_type *type, const char *term)
{
	for (const struct event_format *format = type->formats; term && format->name; format++)
		if (!strcmp(format->name, term))
			return format->mask;
	return 0;
}

static uint64_t all_misses(const struct uncore_type *type)
{
	return type->events[UNCORE_MISSES].config | type->defaults[0].bits | type->defaults[1].bits;
}

/* Judges the misses that a stir on this CPU gives each part, and returns the busiest part. */
static unsigned check_parts(const struct uncore_set *set, const struct split *split,
                            unsigned reader)
{
	const struct uncore_type *type = uncore_type_of(set);
	const uint64_t mask = mask_of(type, split->term);
	const uint64_t others = all_misses(type) & ~mask & ~mask_of(type, split->all_term);
	const unsigned parts = split->all_term ? MOST_PARTS : __builtin_popcountll(mask);
	const uint64_t whole = count_stir_on(set, all_misses(type), reader);
	const bool confirmed = set->pmu->box.events_confirmed;
	uint64_t sum = 0, most = 0;
	unsigned busiest = 0;

	for (unsigned part = 0; part < parts; part++) {
		const uint64_t count = count_stir_on(
		        set, others | FIELD_PUT(mask, split->all_term ? part : BIT(part)), reader);

		sum += count;
		busiest = count > most ? part : busiest;
		most = max_u64(most, count);
	}
	/* SliceId names only half of 16 slices, and may name each of 4 twice. */
	if (split->of_slices && split->all_term && sum < whole * 5 / 8)
		sum *= 2;
	else if (split->of_slices && split->all_term && sum > whole * 13 / 8)
		sum /= 2;
	expect_if(confirmed, sum, within(whole / 8, whole),
	          SET_FORMAT ": the sum of CPU %u's misses over the values of ChL3PmcCfg.%s",
	          SET_NAME(set), reader, split->name);
	expect_if(confirmed, most,
	          split->of_slices ? at_most(whole * 5 / 8) : at_least(whole * 3 / 4),
	          SET_FORMAT ": the most of CPU %u's %" PRIu64
	                     " misses under one value of ChL3PmcCfg.%s",
	          SET_NAME(set), reader, whole, split->name);
	return busiest;
}

static void check_split(const struct uncore_set *set, const struct split *split)
{
	const unsigned own = check_parts(set, split, set->owner);

	for_each_cpu(cpu, test_usable_cpus()) {
		if (split->of_slices || cpu == set->owner ||
		    topology_distance(&cpu_by_number(cpu)->topology,
		                      &cpu_by_number(set->owner)->topology) != split->differs)
			continue;
		EXPECT_IF(set->pmu->box.events_confirmed, check_parts(set, split, cpu) != own,
		          SET_FORMAT ": one value of ChL3PmcCfg.%s selects both CPU %u and CPU %u",
		          SET_NAME(set), split->name, set->owner, cpu);
		return;
	}
}

static const char *has_l3_masks(void)
{
	for_each_uncore_set(set)
		if (mask_of(uncore_type_of(set), "threadmask"))
			return NULL;
	return uncore_why_absent() ?: "only the L3 counters of AMD's Zen have these fields";
}

UNCORE_CHECK(uncore_l3_masks, .name = "uncore.l3-masks", .needs = has_l3_masks,
             .about = "L3 misses split among the slices, and show under the reader's core and "
                      "thread alone")
{
	for_each_usable_set(set)
		for (size_t i = 0; i < ARRAY_SIZE(splits); i++)
			if (mask_of(uncore_type_of(set), splits[i].term))
				check_split(set, &splits[i]);
}
