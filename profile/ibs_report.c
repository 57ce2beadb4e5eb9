/* What `events=` says about IBS samples: accesses by data source, and raw registers. */
#include "kernel/report.h"
#include "kernel/test.h"
#include "pmu/ibs/ibs.h"
#include "pmu/ibs/pure/decode.h"
#include "profile/sample_reporter.h"

struct source_totals {
	uint64_t loads, stores, tlb_misses;
	uint64_t timed, latency;
};

struct data_sources {
	struct source_totals by_level[IBS_LEVELS];
};

static bool is_op(const struct event *event)
{
	return event->pmu == &ibs_op_engine.pmu;
}

static void *begin(const struct event *event)
{
	return is_op(event) || event->pmu == &ibs_fetch_engine.pmu
	               ? test_memory(sizeof(struct data_sources))
	               : NULL;
}

static void add(void *state, const struct event *event, const struct sample *sample)
{
	struct data_sources *sources = state;

	if (!is_op(event) ||
	    !(sample->words[IBS_OP_REG_DATA3] & (IBS_DATA3_LOAD | IBS_DATA3_STORE)))
		return;
	const struct ibs_op op = ibs_op_decode(&ibs_caps, sample->words);
	struct source_totals *totals = &sources->by_level[op.level];

	++*(op.load.value ? &totals->loads : &totals->stores);
	totals->tlb_misses += op.tlb == IBS_TLB_MISS;
	totals->timed += op.weight.valid;
	totals->latency += op.weight.value;
}

static void hex_if_valid(struct record *row, const char *key, struct ibs_field field)
{
	if (field.valid)
		record_hex(row, key, field.value);
}

static void number_if_valid(struct record *row, const char *key, struct ibs_field field)
{
	if (field.valid)
		record_number(row, key, field.value);
}

/* A slot keeps an earlier sample's value in a register that the handler did not read. */
static void print_op(const struct sample *sample, struct record *row)
{
	const struct ibs_op op = ibs_op_decode(&ibs_caps, sample->words);
	uint64_t registers[IBS_OP_REGISTERS];

	memcpy(registers, sample->words, sizeof(registers));
	registers[IBS_OP_REG_RIP] = op.rip.value;
	registers[IBS_OP_REG_LINEAR] = op.linear.value;
	registers[IBS_OP_REG_PHYSICAL] = op.physical.value;
	registers[IBS_OP_REG_TARGET] = op.target.value;
	if (!ibs_op_fills_data2(ibs_caps.features, registers[IBS_OP_REG_DATA3]))
		registers[IBS_OP_REG_DATA2] = 0;
	record_hexes(row, "registers", registers, IBS_OP_REGISTERS);
	record_hex(row, "data_src", op.data_src);
	hex_if_valid(row, "address", op.linear);
	hex_if_valid(row, "physical", op.physical);
	number_if_valid(row, "page_size", op.page_size);
	number_if_valid(row, "weight", op.weight);
}

static void print_fetch(const struct sample *sample, struct record *row)
{
	const struct ibs_fetch fetch = ibs_fetch_decode(&ibs_caps, sample->words);
	uint64_t registers[IBS_FETCH_REGISTERS];

	memcpy(registers, sample->words, sizeof(registers));
	registers[IBS_FETCH_REG_PHYSICAL] = fetch.physical.value;
	record_hexes(row, "registers", registers, IBS_FETCH_REGISTERS);
}

static void print(void *state, const struct event *event, const struct sample *sample,
                  struct record *row)
{
	(void)state;
	record_hex(row, "caps", ibs_caps.enumerated);
	(is_op(event) ? print_op : print_fetch)(sample, row);
}

static void end(void *state, const struct planned_event *planned)
{
	const struct data_sources *sources = state;

	for (enum ibs_level level = 0; level < IBS_LEVELS; level++) {
		const struct source_totals *totals = &sources->by_level[level];

		if (!totals->loads && !totals->stores)
			continue;
		struct record *row = event_row("data_sources", planned);

		record_text(row, "source", ibs_level_name(level));
		record_number(row, "loads", totals->loads);
		record_number(row, "stores", totals->stores);
		record_number(row, "tlb_misses", totals->tlb_misses);
		record_ratio(row, "mean_miss_cycles", totals->latency, totals->timed);
		report_send(row);
	}
}

SAMPLE_REPORTER(2, ibs, .begin = begin, .add = add, .print = print, .end = end);
