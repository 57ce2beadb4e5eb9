/* Branch stacks in the report: hot branches, hot call stacks, one whole stack, and raw samples. */
#include <stdio.h>
#include <string.h>

#include "arch/x86/cpu/symbols.h"
#include "kernel/report.h"
#include "kernel/test.h"
#include "lib/random.h"
#include "pmu/branch/branch.h"
#include "profile/sample_reporter.h"

#define KEPT_SAMPLES 512
#define TALLY_SLOTS 2048
#define MAX_ROWS 25

/* One branch or one call stack, and where an instance of it was seen. */
struct tally {
	uint64_t key, count;
	uint64_t judged, mispredicted, timed, cycles;
	unsigned sample, age;
};

/*
 * Decoding while the event runs would fill the stacks with the decoder's branches, so a fair
 * draw of the samples is kept raw until the end.
 */
struct branch_profile {
	const struct event *event;
	uint64_t seen, random;
	uint64_t tallied;
	struct tally tallies[TALLY_SLOTS];
	struct branch_stack stack;
	uint64_t kept[];
};

static void *begin(const struct event *event)
{
	if (!event->attr.branches)
		return NULL;

	struct branch_profile *profile =
	        test_memory(sizeof(*profile) + KEPT_SAMPLES * event->ring.slot_size);

	profile->event = event;
	return profile;
}

static struct sample *kept_sample(struct branch_profile *profile, size_t index)
{
	return (void *)((char *)profile->kept + index * profile->event->ring.slot_size);
}

static const struct branch_stack *kept_stack(struct branch_profile *profile, size_t index)
{
	branch_sample_stack(profile->event, kept_sample(profile, index), &profile->stack);
	return &profile->stack;
}

static void add(void *state, const struct event *event, const struct sample *sample)
{
	struct branch_profile *profile = state;
	const uint64_t seen = profile->seen++;
	const uint64_t index =
	        seen < KEPT_SAMPLES ? seen : random_below(&profile->random, seen + 1);

	if (index < KEPT_SAMPLES)
		ring_copy_sample(&event->ring, kept_sample(profile, index), sample);
}

static uint64_t mix(uint64_t key, uint64_t value)
{
	key ^= value;
	return random_next(&key);
}

/* Counts one more of `key`. NULL if the table is full: it then counts only towards the total. */
static struct tally *tally(struct branch_profile *profile, uint64_t key, unsigned sample,
                           unsigned age)
{
	profile->tallied++;
	for (unsigned step = 0; step < TALLY_SLOTS; step++) {
		struct tally *slot = &profile->tallies[(key + step) % TALLY_SLOTS];

		if (!slot->count)
			*slot = (struct tally){.key = key, .sample = sample, .age = age};
		if (slot->key == key) {
			slot->count++;
			return slot;
		}
	}
	return NULL;
}

static void tally_branches(struct branch_profile *profile, unsigned sample)
{
	const struct branch_stack *stack = kept_stack(profile, sample);

	for (unsigned age = 0; age < stack->count; age++) {
		const struct branch_entry *entry = &stack->at[age];

		if (entry->path == BRANCH_PATH_WRONG)
			continue;

		struct tally *slot =
		        tally(profile, mix(mix(0, entry->from), entry->to), sample, age);

		if (!slot)
			continue;
		slot->judged += entry->has_mispredict;
		slot->mispredicted += entry->mispredicted;
		slot->timed += entry->has_cycles;
		slot->cycles += entry->cycles;
	}
}

static const char *function_name(uint64_t address)
{
	const struct symbol *symbol = symbol_at(address);

	return symbol ? symbol->name : "[unknown]";
}

static void tally_call_stack(struct branch_profile *profile, unsigned sample)
{
	const struct branch_stack *stack = kept_stack(profile, sample);
	uint64_t key = mix(0, (uintptr_t)function_name(kept_sample(profile, sample)->ip));

	for (unsigned age = 0; age < stack->count; age++)
		key = mix(key, (uintptr_t)function_name(stack->at[age].from));
	tally(profile, key, sample, 0);
}

static void record_branch(struct record *row, const struct branch_entry *entry)
{
	record_text(row, "from", symbol_describe(entry->from).text);
	record_text(row, "to", symbol_describe(entry->to).text);
	record_text(row, "type", branch_type_name(entry->type));
}

static void record_ratio_or_null(struct record *row, const char *key, uint64_t sum, uint64_t count)
{
	if (count)
		record_ratio(row, key, sum, count);
	else
		record_null(row, key);
}

static void report_branch(struct branch_profile *profile, const struct planned_event *planned,
                          const struct tally *hot)
{
	struct record *row = event_row("branches", planned);

	record_branch(row, &kept_stack(profile, hot->sample)->at[hot->age]);
	record_number(row, "records", hot->count);
	record_ratio(row, "percent", 100 * hot->count, profile->tallied);
	record_ratio_or_null(row, "mispredicted_percent", 100 * hot->mispredicted, hot->judged);
	record_ratio_or_null(row, "mean_cycles", hot->cycles, hot->timed);
	report_send(row);
}

/* Innermost first, so that a stack too long for a record loses its outermost callers. */
static void report_call_stack(struct branch_profile *profile, const struct planned_event *planned,
                              const struct tally *hot)
{
	const struct branch_stack *stack = kept_stack(profile, hot->sample);
	struct record *row = event_row("call_stacks", planned);
	char text[RECORD_MAX_TEXT];
	size_t length = snprintf(text, sizeof(text), "%s",
	                         function_name(kept_sample(profile, hot->sample)->ip));

	for (unsigned age = 0; age < stack->count && length < sizeof(text); age++)
		length += snprintf(text + length, sizeof(text) - length, " < %s",
		                   function_name(stack->at[age].from));
	record_number(row, "samples", hot->count);
	record_ratio(row, "percent", 100 * hot->count, profile->tallied);
	record_text(row, "stack", text);
	report_send(row);
}

/* Takes it out of the table. Its count is 0 once none is left. */
static struct tally take_hottest(struct branch_profile *profile)
{
	struct tally *hottest = profile->tallies;

	for (struct tally *slot = profile->tallies; slot < profile->tallies + TALLY_SLOTS; slot++)
		if (slot->count > hottest->count)
			hottest = slot;

	const struct tally taken = *hottest;

	hottest->count = 0;
	return taken;
}

static void report_whole_stack(const struct planned_event *planned,
                               const struct branch_stack *stack)
{
	for (unsigned age = 0; age < stack->count; age++) {
		struct record *row = event_row("branch_stack", planned);

		record_number(row, "age", age);
		record_branch(row, &stack->at[age]);
		report_send(row);
	}
}

static void end(void *state, const struct planned_event *planned)
{
	struct branch_profile *profile = state;
	const bool call_stacks = profile->event->attr.branches & BIT(BRANCHES_STACK);
	const unsigned kept = min_u64(profile->seen, KEPT_SAMPLES);

	for (unsigned sample = 0; sample < kept; sample++)
		(call_stacks ? tally_call_stack : tally_branches)(profile, sample);
	for (unsigned rows = 0; rows < MAX_ROWS; rows++) {
		const struct tally hot = take_hottest(profile);

		if (!hot.count)
			break;
		(call_stacks ? report_call_stack : report_branch)(profile, planned, &hot);
	}
	if (kept && !profile->tallied)
		report_note("observation",
		            "%s: no branch got past the filter of branches=", planned->text);
	if (kept)
		report_whole_stack(planned, kept_stack(profile, kept / 2));
}

static void print(void *state, const struct event *event, const struct sample *sample,
                  struct record *row)
{
	struct branch_stack *stack = &((struct branch_profile *)state)->stack;
	uint64_t from[BRANCH_MAX_DEPTH], to[BRANCH_MAX_DEPTH], flags[BRANCH_MAX_DEPTH];

	branch_sample_stack(event, sample, stack);
	for (unsigned age = 0; age < stack->count; age++) {
		from[age] = stack->at[age].from;
		to[age] = stack->at[age].to;
		flags[age] = branch_entry_perf_flags(&stack->at[age]);
		report_symbol_later(from[age]);
		report_symbol_later(to[age]);
	}
	record_hexes(row, "from", from, stack->count);
	record_hexes(row, "to", to, stack->count);
	record_hexes(row, "flags", flags, stack->count);
}

SAMPLE_REPORTER(5, branches, .begin = begin, .add = add, .print = print, .end = end);
