#include "profile/sample_sink.h"

#include <inttypes.h>

#include "arch/x86/cpu/symbols.h"
#include "arch/x86/memory/memory.h"
#include "kernel/known_code.h"
#include "kernel/report.h"
#include "kernel/test.h"

extern const struct sample_reporter sample_reporters_start[], sample_reporters_end[];

enum symbol_state {
	SYMBOL_UNSEEN,
	SYMBOL_WANTED,
	SYMBOL_REPORTED
};

static uint8_t *symbol_states; /* by symbol, for the whole run; only with raw=on */

static size_t reporter_count(void)
{
	const size_t size = (uintptr_t)sample_reporters_end - (uintptr_t)sample_reporters_start;

	return min_u64(size / sizeof(struct sample_reporter), MAX_SAMPLE_REPORTERS);
}

struct record *event_row(const char *table, const struct planned_event *planned)
{
	struct record *row = report_row(table);

	record_text(row, "event", planned->text);
	record_text(row, "pmu", planned->event->pmu->name);
	record_number(row, "cpu", planned->event->cpu);
	return row;
}

void report_symbol_later(uint64_t address)
{
	const struct symbol *symbol = symbol_at(address);

	if (symbol && symbol_states[symbol - symbols] == SYMBOL_UNSEEN)
		symbol_states[symbol - symbols] = SYMBOL_WANTED;
}

void sample_sink_open(struct sample_sink *sink, const struct planned_event *planned,
                      size_t raw_limit)
{
	const struct event *event = planned->event;

	*sink = (struct sample_sink){.planned = *planned};
	if (!event->sampling)
		return;
	for (size_t i = 0; i < reporter_count(); i++) {
		sink->states[i] = sample_reporters_start[i].begin(event);
		if (sink->states[i] && sample_reporters_start[i].add)
			sink->adders |= BIT(i);
	}
	if (raw_limit) {
		symbol_states = symbol_states ?: memory_keep(symbol_count);
		REQUIRE(symbol_states, "no memory is left for the symbols");
		sink->kept_limit = raw_limit;
		sink->kept = test_memory(raw_limit * event->ring.slot_size);
	}
}

void sample_sink_drain(struct sample_sink *sink)
{
	struct event *event = sink->planned.event;
	const size_t size = event->ring.slot_size;

	for_each_sample(sample, &event->ring) {
		sink->samples++;
		for_each_bit(i, sink->adders)
			sample_reporters_start[i].add(sink->states[i], event, sample);
		if (sink->kept_count < sink->kept_limit)
			ring_copy_sample(&event->ring, sink->kept + size * sink->kept_count++,
			                 sample);
	}
}

static void print_sample(const struct sample_sink *sink, const struct sample *sample)
{
	const struct event *event = sink->planned.event;
	struct record *row = event_row("samples", &sink->planned);
	uint64_t ip;
	const bool exact = event_sample_ip(event, sample, &ip);

	record_number(row, "tsc", sample->tsc);
	record_hex(row, "ip", ip);
	record_bool(row, "exact", exact);
	record_number(row, "period", event->period.length);
	report_symbol_later(ip);
	for (size_t i = 0; i < reporter_count(); i++)
		if (sink->states[i] && sample_reporters_start[i].print)
			sample_reporters_start[i].print(sink->states[i], event, sample, row);
	report_send(row);
}

void sample_sink_report(struct sample_sink *sink)
{
	const struct event *event = sink->planned.event;
	struct record *row = event_row("sampling", &sink->planned);

	record_number(row, "type", event->attr.type);
	record_hex(row, "config", event->attr.config);
	record_number(row, "period", event->period.length);
	record_number(row, "total", event->period.total);
	record_number(row, "samples", sink->samples);
	record_number(row, "dropped", event->ring.dropped);
	record_number(row, "throttled", event->throttled);
	report_send(row);

	for (size_t i = 0; i < reporter_count(); i++)
		if (sink->states[i] && sample_reporters_start[i].end)
			sample_reporters_start[i].end(sink->states[i], &sink->planned);
	for (size_t i = 0; i < sink->kept_count; i++)
		print_sample(sink, (const void *)(sink->kept + i * event->ring.slot_size));
	if (sink->kept && sink->samples > sink->kept_count)
		report_note("observation",
		            "%s: printed the first %zu of %" PRIu64
		            " samples; samples= sets how many",
		            sink->planned.text, sink->kept_count, sink->samples);
}

void sample_sink_report_symbols(void)
{
	for (size_t i = 0; symbol_states && i < symbol_count; i++) {
		const struct symbol *symbol = &symbols[i];

		if (symbol->address >= (uintptr_t)workload_text_start &&
		    symbol->address < (uintptr_t)workload_text_end)
			report_symbol_later(symbol->address);
		if (symbol_states[i] != SYMBOL_WANTED)
			continue;
		symbol_states[i] = SYMBOL_REPORTED;
		struct record *row = report_row("symbols");

		record_text(row, "name", symbol->name);
		record_hex(row, "address", symbol->address);
		record_number(row, "size", symbol->size);
		report_send(row);
	}
}
