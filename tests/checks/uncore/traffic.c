#include "tests/checks/uncore/traffic.h"

#include "arch/x86/firmware/numa.h"
#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/known_code.h"

/* Spread over a socket's 64 slices or its channels, a stir still gives each more than LIVELY. */
#define STIR_LINES 4096
#define LIVELY 48

struct raw_access {
	uint32_t msr;
	uint64_t value;
};

void lines_flush(void *lines)
{
	const struct lines *these = lines;
	const char *end = these->start + these->count * CACHE_LINE;

	for (const char *line = these->start; line < end; line += CACHE_LINE)
		cache_flush_line(line);
	memory_fence();
}

void lines_read(void *lines)
{
	const struct lines *these = lines;

	workload_stream(these->count, these->start);
	memory_fence();
}

void lines_modify(void *lines)
{
	const struct lines *these = lines;

	for (size_t i = 0; i < these->count; i++)
		ONCE(these->start[i * CACHE_LINE]) = 1;
	memory_fence();
}

static void stir_here(void *lines)
{
	lines_flush(lines);
	lines_read(lines);
}

static void stir_on(unsigned cpu)
{
	struct lines lines = {numa_borrow_near(cpu, STIR_LINES * CACHE_LINE), STIR_LINES};

	if (!lines.start)
		test_skip("needs %d KiB of free memory", STIR_LINES * CACHE_LINE / 1024);
	cpu_call_or_fault(cpu, stir_here, &lines);
	memory_return(lines.start, STIR_LINES * CACHE_LINE);
	watchdog_feed();
}

void stir(const struct uncore_set *set)
{
	stir_on(set->owner);
}

uint64_t count_stir_on(const struct uncore_set *set, uint64_t config, unsigned cpu)
{
	struct event *event = open_or_fail(UNCORE_ATTR(set, config), set->owner, NULL);

	event_start(event);
	stir_on(cpu);
	const uint64_t count = event_read(event);

	event_close(event);
	return count;
}

uint64_t count_stir(const struct uncore_set *set, uint64_t config)
{
	return count_stir_on(set, config, set->owner);
}

/* Of several channels the busiest is taken: some have no memory, or another NUMA node's. */
struct lively_event find_lively_event(const struct uncore_set *set, enum uncore_meaning first)
{
	const struct uncore_type *type = uncore_type_of(set);
	struct lively_event best = {0};
	uint64_t most = LIVELY - 1;

	for (enum uncore_meaning meaning = first; meaning < UNCORE_MEANINGS && !best.least;
	     meaning++) {
		for (unsigned channel = 0;
		     type->events[meaning].exists && channel < (type->channels ?: 1); channel++) {
			const uint64_t config = uncore_known_config(type, meaning, channel);
			const uint64_t count = count_stir(set, config);

			if (count > most) {
				most = count;
				best = (struct lively_event){set, config, LIVELY / 2};
			}
		}
		/* A box whose clock stands still is dead, whatever else it seems to count. */
		if (meaning == UNCORE_CLOCKS && type->events[meaning].exists)
			break;
	}
	return best;
}

struct lively_event next_lively_event(const struct uncore_set *after)
{
	struct lively_event lively = {0};

	for (const struct uncore_set *set = after ? after->next : first_uncore_set;
	     set && !lively.least; set = set->next)
		if (uncore_set_is_usable(set))
			lively = find_lively_event(set, UNCORE_CLOCKS);
	return lively;
}

struct event *open_on_every_counter(struct lively_event lively)
{
	struct event *leader = NULL;

	for (unsigned i = 0; i < lively.set->pmu->box.counters; i++)
		leader = open_or_fail(UNCORE_ATTR(lively.set, lively.config), lively.set->owner,
		                      leader)
		                 ->leader;
	return leader;
}

void require_judged(unsigned judged)
{
	if (!judged)
		test_skip("no event that is known for this model was seen to count");
}

static void read_here(void *argument)
{
	struct raw_access *access = argument;

	access->value = rdmsr(access->msr);
}

static void write_here(void *argument)
{
	const struct raw_access *access = argument;

	wrmsr(access->msr, access->value);
}

static uint64_t access_on(unsigned cpu, void (*how)(void *), struct raw_access access)
{
	cpu_call_or_fault(cpu, how, &access);
	return access.value;
}

uint64_t raw_read(const struct uncore_set *set, uint32_t msr)
{
	return access_on(set->owner, read_here, (struct raw_access){msr});
}

void raw_write(const struct uncore_set *set, uint32_t msr, uint64_t value)
{
	access_on(set->owner, write_here, (struct raw_access){msr, value});
}

static uint32_t count_msr_of(struct event *event)
{
	return uncore_count_msr(uncore_event_box(event), uncore_counter_of(event));
}

uint64_t raw_count(struct event *event)
{
	return access_on(event->cpu, read_here, (struct raw_access){count_msr_of(event)});
}

void set_raw_count(struct event *event, uint64_t value)
{
	access_on(event->cpu, write_here, (struct raw_access){count_msr_of(event), value});
}

unsigned other_sharer(const struct uncore_set *set)
{
	for_each_cpu(cpu, test_usable_cpus())
		if (cpu != set->owner && uncore_set_has(set, cpu))
			return cpu;
	return MAX_CPUS;
}
