/* The profile by symbol. */
#include "arch/x86/cpu/symbols.h"
#include "kernel/report.h"
#include "kernel/test.h"
#include "profile/sample_reporter.h"

#define MAX_ROWS 25

struct profile {
	uint64_t total;
	const struct symbol *latest; /* most samples fall where the one before did */
	uint64_t hits[];             /* by symbol, and last for addresses outside them all */
};

static void *begin(const struct event *event)
{
	(void)event;
	return test_memory(sizeof(struct profile) + (symbol_count + 1) * sizeof(uint64_t));
}

static void add(void *state, const struct event *event, const struct sample *sample)
{
	struct profile *profile = state;
	uint64_t ip;

	event_sample_ip(event, sample, &ip);
	const struct symbol *symbol = profile->latest;

	if (!symbol || ip - symbol->address >= symbol->size)
		symbol = profile->latest = symbol_at(ip);
	profile->hits[symbol ? (size_t)(symbol - symbols) : symbol_count]++;
	profile->total++;
}

static void report_hits(const struct planned_event *planned, const char *name, uint64_t hits,
                        uint64_t total)
{
	struct record *row = event_row("profile", planned);

	record_text(row, "symbol", name);
	record_number(row, "samples", hits);
	record_ratio(row, "percent", 100 * hits, total);
	report_send(row);
}

static void end(void *state, const struct planned_event *planned)
{
	struct profile *profile = state;
	uint64_t left = profile->total;

	for (int rows = 0; left && rows < MAX_ROWS; rows++) {
		size_t hottest = 0;

		for (size_t i = 1; i <= symbol_count; i++)
			if (profile->hits[i] > profile->hits[hottest])
				hottest = i;
		report_hits(planned, hottest < symbol_count ? symbols[hottest].name : "[unknown]",
		            profile->hits[hottest], profile->total);
		left -= profile->hits[hottest];
		profile->hits[hottest] = 0;
	}
	if (left)
		report_hits(planned, "[others]", left, profile->total);
}

SAMPLE_REPORTER(1, profile, .begin = begin, .add = add, .end = end);
