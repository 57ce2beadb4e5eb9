/* What `events=` says about the memory accesses that PEBS sampled. */
#include "kernel/report.h"
#include "kernel/test.h"
#include "pmu/pebs/pebs.h"
#include "profile/sample_reporter.h"

#define MOST_SOURCES 20

struct source_totals {
	const char *name;
	uint64_t loads, stores, tlb_misses;
	uint64_t timed, latency;
};

static void *begin(const struct event *event)
{
	const struct pebs_event *pebs = pebs_event_of(event);

	return pebs && pebs->memory ? test_memory(MOST_SOURCES * sizeof(struct source_totals))
	                            : NULL;
}

static void add(void *state, const struct event *event, const struct sample *sample)
{
	const struct pebs_access access = pebs_sample_access(event, sample);
	const char *name = pebs_source_name(access.data_src);
	struct source_totals *totals = state;

	while (totals->name && strcmp(totals->name, name) != 0)
		totals++;
	totals->name = name;
	++*(access.data_src & MEM_OP_LOAD ? &totals->loads : &totals->stores);
	totals->tlb_misses += (FIELD_GET(DATA_SRC_TLB, access.data_src) & MEM_TLB_MISS) != 0;
	totals->timed += access.has_latency;
	totals->latency += access.latency;
}

static void print(void *state, const struct event *event, const struct sample *sample,
                  struct record *row)
{
	const struct pebs_access access = pebs_sample_access(event, sample);

	(void)state;
	record_hex(row, "data_src", access.data_src);
	record_text(row, "source", pebs_source_name(access.data_src));
	record_hex(row, "address", pebs_sample_address(event, sample));
	if (access.has_latency)
		record_number(row, "weight", access.latency);
	if (access.instruction_latency)
		record_number(row, "instruction_latency", access.instruction_latency);
}

static void end(void *state, const struct planned_event *planned)
{
	for (const struct source_totals *totals = state; totals->name; totals++) {
		struct record *row = event_row("data_sources", planned);

		record_text(row, "source", totals->name);
		record_number(row, "loads", totals->loads);
		record_number(row, "stores", totals->stores);
		record_number(row, "tlb_misses", totals->tlb_misses);
		record_ratio(row, "mean_cycles", totals->latency, totals->timed);
		report_send(row);
	}
}

SAMPLE_REPORTER(2, pebs, .begin = begin, .add = add, .print = print, .end = end);
