#include "kernel/experiment.h"

#include <inttypes.h>
#include <stdio.h>

#include "arch/x86/console/console.h"
#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/smi_event.h"
#include "kernel/test.h"
#include "lib/random.h"
#include "lib/stats.h"
#include "nmi/nmi.h"
#include "pmu/event.h"

#define DEFAULT_SAMPLES 10000
#define TIME_BUDGET SECOND
#define LEAST_SAMPLES 100 /* taken whatever the time */
#define MOST_LOST 3
#define STRAGGLER_WAIT (100 * MICROSECOND) /* for the interrupt that a spoiled trial sent */
#define MOST_JITTER 256                    /* turns of spin() */

static void record_case(struct record *record, const struct cpu *cpu, const char *label)
{
	const uint32_t core_type = cpu->topology.core_type;
	char text[128];

	snprintf(text, sizeof(text), "%s%scpu %u%s%s",
	         core_type ? core_type_name(core_type).text : "", core_type ? " " : "", cpu->number,
	         label ? " " : "", label ?: "");
	record_text(record, "case", text);
	record_number(record, "cpu", cpu->number);
	if (core_type)
		record_text(record, "core_type", core_type_name(core_type).text);
}

static uint32_t report_measure(const struct experiment *experiment, const struct series *series,
                               const struct distribution *taken, const struct stats *stats)
{
	const uint64_t timer_cost = series->unit ? series->timer_cost : tsc_read_cost();
	struct record *record = report_begin_in_test(experiment->interim ? "interim" : "measure");

	record_text(record, "name", series->name);
	record_case(record, experiment->cpu ?: this_cpu(), experiment->label);
	if (experiment->annotate)
		experiment->annotate(experiment->context, record);
	record_text(record, "unit", series->unit ?: "tsc");
	record_number(record, "count", stats->count);
	record_number(record, "lost", taken->lost);
	if (taken->smis_counted)
		record_number(record, "smi", taken->smis);
	else
		record_null(record, "smi");
	record_number(record, "foreign", taken->foreign);
	for (enum quantile q = 0; stats->count && q < QUANTILE_KINDS; q++)
		record_number(record, quantile_names[q], stats->quantiles[q]);
	if (stats->count)
		record_number(record, "mean", stats->mean);
	record_number(record, "timer_cost", timer_cost);
	if (series->has_error_bound)
		record_number(record, "error_bound", series->error_bound);
	record_number(record, "warm_up", taken->warm_up);
	record_ratio(record, "aperf_mperf", taken->clock.aperf, taken->clock.mperf);
	record_text(record, "from", series->from);
	record_text(record, "to", series->to);
	return report_send(record);
}

static const char *why_no_sample(const struct distribution *taken)
{
	if (taken->smis)
		return "no sample: every trial met an SMI; smi.gaps shows how often they come";
	if (taken->foreign)
		return "no sample: every trial met an NMI from elsewhere; stop what sends them";
	return "no sample was taken";
}

void experiment_report_stats(const struct experiment *experiment, size_t series,
                             const struct distribution *taken, const struct stats *stats)
{
	const uint32_t measure =
	        report_measure(experiment, &experiment->series[series], taken, stats);

	if (!stats->count) {
		verdict.incomplete = true;
		verdict_skip(why_no_sample(taken));
		return;
	}
	EXPECT(stats->quantiles[QUANTILE_MAX] <= INT64_MAX,
	       "%s has a sample that ends before it begins", experiment->series[series].name);

	struct record *record = report_begin("histogram");

	record_number(record, "of", measure);
	record_numbers(record, "low", stats->low, stats->buckets);
	record_numbers(record, "high", stats->high, stats->buckets);
	record_numbers(record, "count", stats->in_bucket, stats->buckets);
	report_send(record);

	if (!stats->batches)
		return;
	record = report_begin("batches");
	record_number(record, "of", measure);
	for (enum quantile q = 0; q < QUANTILE_KINDS; q++)
		record_numbers(record, quantile_names[q], stats->batch_quantiles[q],
		               stats->batches);
	report_send(record);
}

void experiment_report(const struct experiment *experiment, size_t series,
                       const struct distribution *taken)
{
	struct stats stats;

	stats_summarise(&stats, taken->samples, taken->count);
	experiment_report_stats(experiment, series, taken, &stats);
}

enum outcome {
	CLEAN,
	MET_SMI,
	MET_FOREIGN_NMI,
	LOST
};

static bool ends_before_it_begins(const uint64_t values[])
{
	for (size_t series = 0; series < EXPERIMENT_MAX_SERIES; series++)
		if (values[series] > INT64_MAX)
			return true;
	return false;
}

static enum outcome make_trial(const struct experiment *experiment, struct distribution *taken,
                               struct event *smis, uint64_t values[])
{
	static uint64_t jitter_seed;
	uint64_t before = 0;
	uint64_t after = 0;

	watchdog_feed();
	taken->smis_counted = smi_event_count(smis, &before);

	const uint64_t unknown = nmi_counts_now().unknown;

	spin(random_below(&jitter_seed, MOST_JITTER));
	if (!experiment->trial(experiment->context, values)) {
		taken->lost++;
		return LOST;
	}
	/* If the trial took a foreign NMI for its own, then its own is the unknown one. */
	if (nmi_counts_now().unknown != unknown || ends_before_it_begins(values)) {
		delay(STRAGGLER_WAIT);
		return MET_FOREIGN_NMI;
	}
	if (taken->smis_counted && smi_event_count(smis, &after) && after != before)
		return MET_SMI;
	return CLEAN;
}

/* Series s goes in the s-th stretch of `wanted` samples. */
static void take_samples(const struct experiment *experiment, size_t series_count, size_t wanted,
                         struct distribution *taken)
{
	const size_t warm_up = experiment->warm_up ? *experiment->warm_up : EXPERIMENT_WARM_UP;
	uint64_t values[EXPERIMENT_MAX_SERIES] = {0};
	struct event *smis = smi_event_open();

	while (taken->warm_up < warm_up && taken->lost < MOST_LOST)
		if (make_trial(experiment, taken, smis, values) != LOST)
			taken->warm_up++;

	const uint64_t deadline = options.samples ? UINT64_MAX : tsc_now() + tsc_ticks(TIME_BUDGET);
	const struct core_clock clock = core_clock_now();

	while (taken->count < wanted && taken->lost < MOST_LOST &&
	       taken->smis < wanted + LEAST_SAMPLES &&
	       taken->foreign < taken->count + LEAST_SAMPLES &&
	       (taken->count < LEAST_SAMPLES || tsc_now() < deadline)) {
		const enum outcome outcome = make_trial(experiment, taken, smis, values);

		taken->smis += outcome == MET_SMI;
		taken->foreign += outcome == MET_FOREIGN_NMI;
		if (outcome != CLEAN && !(outcome == MET_SMI && experiment->keep_smi_samples))
			continue;
		for (size_t series = 0; series < series_count; series++)
			taken->samples[series * wanted + taken->count] = values[series];
		taken->count++;
	}
	taken->clock = core_clock_since(clock);
	smi_event_close(smis);
}

void experiment_run(const struct experiment *experiment)
{
	const size_t by_default = experiment->default_samples ?: DEFAULT_SAMPLES;
	const size_t wanted = options.samples ?: by_default;
	size_t series_count = 1;

	while (series_count < EXPERIMENT_MAX_SERIES && experiment->series[series_count].name)
		series_count++;
	const size_t size = series_count * wanted * sizeof(uint64_t);
	uint64_t *buffer = test_memory(size);
	struct distribution taken = {.samples = buffer};

	console_drain();
	if (experiment->event)
		event_start(experiment->event);
	take_samples(experiment, series_count, wanted, &taken);
	if (experiment->event)
		event_stop(experiment->event);
	for (size_t series = 0; series < series_count; series++, taken.samples += wanted)
		experiment_report(experiment, series, &taken);
	memory_return(buffer, size);
	if (taken.foreign)
		test_observe("%" PRIu64
		             " trials of %s met an NMI from elsewhere, and are set apart",
		             taken.foreign, experiment->series[0].name);
	EXPECT(!taken.lost, "%s%s%s: %" PRIu64 " interrupts never came", experiment->series[0].name,
	       experiment->label ? " " : "", experiment->label ?: "", taken.lost);
}
