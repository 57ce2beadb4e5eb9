/*
 * Known traffic shows where it went, and nowhere else. The bounds leave room for prefetching, for
 * slices that have no counters, and for twice what an idle spell of the same length counted.
 */
#include "arch/x86/firmware/numa.h"
#include "arch/x86/memory/memory.h"
#include "kernel/known_code.h"
#include "tests/checks/uncore/traffic.h"

#define MEMORY_LINES (2 * MIB / CACHE_LINE)

static const char *const meaning_names[UNCORE_MEANINGS] = {
        [UNCORE_LOOKUPS] = "lookups", [UNCORE_MISSES] = "misses",       [UNCORE_READS] = "reads",
        [UNCORE_WRITES] = "writes",   [UNCORE_TRANSFERS] = "transfers",
};

/* What the sets of one type counted, on one side of a line drawn by CPUs. */
struct tally {
	uint64_t busy, idle;
	unsigned boxes;
	bool confirmed;
};

struct survey {
	struct uncore_meter meter;
	struct cpuset near; /* a set is near if one of these CPUs shares it */
	struct lines lines;
	unsigned cpu;
	unsigned judged;
};

static bool is_near(const struct survey *survey, const struct uncore_set *set)
{
	for_each_cpu(cpu, &survey->near)
		if (uncore_set_has(set, cpu))
			return true;
	return false;
}

static struct tally add_up(const struct survey *survey, const struct uncore_type *type,
                           enum uncore_meaning meaning, bool near)
{
	struct tally tally = {0};

	for_each_reading(reading, &survey->meter) {
		if (uncore_type_of(reading->set) != type || is_near(survey, reading->set) != near)
			continue;
		tally.busy += reading->busy[meaning];
		tally.idle += reading->idle[meaning];
		tally.boxes++;
		tally.confirmed = reading->set->pmu->box.events_confirmed;
	}
	return tally;
}

static bool expect_tally(const struct survey *survey, const struct uncore_type *type,
                         enum uncore_meaning meaning, bool near, uint64_t least, uint64_t most)
{
	const struct tally tally = add_up(survey, type, meaning, near);

	return expect_if(tally.confirmed, tally.busy, between(least, most + 2 * tally.idle),
	                 "%s: the count of %s %s, while CPU %u makes %lu loads,", type->name,
	                 meaning_names[meaning], near ? "at home" : "elsewhere", survey->cpu,
	                 survey->lines.count);
}

static void expect_only_near(struct survey *survey, const struct uncore_type *type,
                             enum uncore_meaning meaning, uint64_t least)
{
	survey->judged +=
	        expect_tally(survey, type, meaning, true, least, survey->lines.count * 7 / 4);
	expect_tally(survey, type, meaning, false, 0, survey->lines.count / 8);
}

static bool is_whole_socket(const struct survey *survey)
{
	for_each_cpu(cpu, &online_cpus)
		if (cpu_by_number(cpu)->topology.package ==
		            cpu_by_number(survey->cpu)->topology.package &&
		    numa_node_of(cpu) != numa_node_of(survey->cpu))
			return false;
	return true;
}

/* Intel hashes addresses over all of a socket's slices, unless it is split into NUMA nodes. */
static void expect_even_shares(const struct survey *survey, const struct uncore_type *type,
                               enum uncore_meaning meaning)
{
	const struct tally all = add_up(survey, type, meaning, true);

	if (!all.boxes || type->naming != UNCORE_NUMBERED ||
	    type->events[UNCORE_TRANSFERS].exists || !is_whole_socket(survey))
		return;
	for_each_reading(reading, &survey->meter)
		if (uncore_type_of(reading->set) == type && is_near(survey, reading->set))
			expect_if(all.confirmed, reading->busy[meaning],
			          between(all.busy / all.boxes / 4, all.busy / all.boxes * 7 / 4),
			          SET_FORMAT ": its share of the %" PRIu64
			                     " %s that %u boxes counted",
			          SET_NAME(reading->set), all.busy, meaning_names[meaning],
			          all.boxes);
}

static void measure(struct survey *survey, void (*prepare)(void *), void (*run)(void *))
{
	uncore_meter_run(&survey->meter, &(struct uncore_work){.cpu = survey->cpu,
	                                                       .prepare = prepare,
	                                                       .run = run,
	                                                       .context = &survey->lines});
}

static bool is_first_of_type(const struct survey *survey, const struct uncore_reading *reading)
{
	return reading == survey->meter.readings ||
	       uncore_type_of(reading[-1].set) != uncore_type_of(reading->set);
}

/* Memory can be behind any fabric node that has CPUs of its NUMA node, so all must be counted. */
static bool can_count_all_near(const struct survey *survey)
{
	for_each_uncore_set(set)
		if (uncore_sees_memory(uncore_type_of(set)) && !uncore_set_is_usable(set) &&
		    is_near(survey, set))
			return false;
	return true;
}

static void survey_each_node(void (*judge)(struct survey *survey))
{
	struct survey survey = {.meter = uncore_meter_make(uncore_sees_memory)};
	bool placed = false;

	for_each_memory_node(node) {
		survey.near = cpus_of_node(node);
		survey.cpu = first_usable_cpu(&survey.near);
		if (survey.cpu == MAX_CPUS || !can_count_all_near(&survey))
			continue;
		survey.lines =
		        (struct lines){numa_borrow(node, MEMORY_LINES * CACHE_LINE), MEMORY_LINES};
		if (!survey.lines.start)
			continue;
		placed = true;
		judge(&survey);
		memory_return(survey.lines.start, MEMORY_LINES * CACHE_LINE);
	}
	if (!placed)
		test_skip("needs a NUMA node with free memory, and with a CPU in cpus= for each of "
		          "its fabric nodes");
	require_judged(survey.judged);
}

/* Zen 4's fabric events miss what crosses sockets: half, where a NUMA node spans both. */
static uint64_t least_near(const struct survey *survey)
{
	for_each_cpu(cpu, &survey->near)
		if (cpu_by_number(cpu)->topology.package !=
		    cpu_by_number(survey->cpu)->topology.package)
			return survey->lines.count * 3 / 8;
	return survey->lines.count * 3 / 4;
}

static void judge_reads(struct survey *survey)
{
	measure(survey, lines_flush, lines_read);
	for_each_reading(reading, &survey->meter) {
		const struct uncore_type *type = uncore_type_of(reading->set);
		const enum uncore_meaning meaning =
		        type->events[UNCORE_READS].exists ? UNCORE_READS : UNCORE_TRANSFERS;

		if (!is_first_of_type(survey, reading))
			continue;
		expect_only_near(survey, type, meaning, least_near(survey));
		expect_even_shares(survey, type, meaning);
	}
}

UNCORE_CHECK(
        uncore_locality, .name = "uncore.locality", .needs = has_memory_events,
        .about = "Lines read from a NUMA node's memory are counted on its channels, and no others")
{
	survey_each_node(judge_reads);
}

static bool sees_l3(const struct uncore_type *type)
{
	return type->events[UNCORE_MISSES].exists;
}

static void warm_up(void *lines)
{
	lines_read(lines);
	lines_read(lines);
}

static void read_one_line(void *lines)
{
	const struct lines *these = lines;

	workload_load(these->count, these->start);
}

/* A quarter of the L3: that fits in it with ease, and overflows the L2. */
static void judge_l3(struct survey *survey, const struct uncore_set *set)
{
	const size_t size = align_up(cpu_by_number(set->owner)->topology.l3_bytes / 4, PAGE_SIZE);
	const struct uncore_type *type = uncore_type_of(set);

	survey->cpu = set->owner;
	survey->near = (struct cpuset){0};
	cpuset_add(&survey->near, set->owner);
	survey->lines = (struct lines){numa_borrow_near(set->owner, size), size / CACHE_LINE};
	if (!size || !survey->lines.start)
		test_skip("needs an L3, and a quarter of its size in free memory");
	measure(survey, lines_flush, lines_read);
	expect_only_near(survey, type, UNCORE_MISSES, survey->lines.count * 5 / 8);
	expect_even_shares(survey, type, UNCORE_MISSES);
	expect_tally(survey, type, UNCORE_LOOKUPS, true, survey->lines.count / 2,
	             4 * survey->lines.count);
	measure(survey, warm_up, lines_read);
	expect_tally(survey, type, UNCORE_MISSES, true, 0, survey->lines.count / 2);
	expect_tally(survey, type, UNCORE_LOOKUPS, true, survey->lines.count / 4,
	             4 * survey->lines.count);
	measure(survey, NULL, read_one_line);
	expect_tally(survey, type, UNCORE_LOOKUPS, true, 0, survey->lines.count / 8);
	memory_return(survey->lines.start, size);
}

static const char *has_l3_events(void)
{
	for_each_uncore_set(set)
		if (sees_l3(uncore_type_of(set)))
			return NULL;
	return uncore_why_absent() ?: "no event for L3 misses is known on this model";
}

UNCORE_CHECK(
        uncore_l3, .name = "uncore.l3", .needs = has_l3_events,
        .about = "Flushed lines miss in the reader's L3 and no other; lines that fit in it hit")
{
	struct survey survey = {.meter = uncore_meter_make(sees_l3)};

	for_each_reading(reading, &survey.meter)
		if (!reading->set->pmu->box.index)
			judge_l3(&survey, reading->set);
	require_judged(survey.judged);
}
