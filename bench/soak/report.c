/* What a soak prints: before it, between its stretches, and at its end. */
#include "kernel/report.h"

#include <stdio.h>

#include "arch/x86/console/console.h"
#include "arch/x86/cpu/cpu.h"
#include "bench/soak/soak.h"
#include "kernel/main.h"
#include "lib/number.h"

#define BINS_PER_ROW 128
/* A CPU's figures are printed again once the soak is this much older: an eighth, or an hour. */
#define STALE_SHARE 8
#define STALE_AFTER (3600 * SECOND)

struct annotation {
	const struct member *member;
	uint64_t ended;
	bool interim;
};

static void finish_printing(struct soak *soak, struct pace_amount amount, uint64_t began)
{
	console_drain();
	pace_printed(&soak->pace, amount, soak_microseconds(tsc_now() - began));
}

void soak_report_conditions(struct soak *soak)
{
	struct cpuset measured = {0}, loaded = {0};
	uint64_t load_bytes = 0;
	char list[RECORD_MAX_TEXT];

	for_each_member(member, soak) {
		if (member->findings || member->next_loader)
			cpuset_add(member->findings ? &measured : &loaded, member->cpu);
		load_bytes += member->load_size;
	}
	console_drain();

	const uint64_t began = tsc_now();
	struct record *row = report_row("soaks");

	record_text(row, "name", soak->kind->name);
	record_text(row, "cpus", cpuset_format(&measured, list, sizeof(list)));
	record_number(row, "duration_ms", soak->pace.duration / MILLISECOND);
	record_number(row, "threshold_ns", options.threshold_ns);
	record_text(row, "idle",
	            target_state_names[soak->kind->waits ? options.idle : TARGET_SPIN]);
	if (soak->kind->waits && options.idle == TARGET_MWAIT)
		record_hex(row, "mwait_hint", options.mwait_hint);
	record_text(row, "load", load_names[cpuset_count(&loaded) ? options.load : LOAD_NONE]);
	record_text(row, "load_cpus", cpuset_format(&loaded, list, sizeof(list)));
	record_number(row, "load_kib", load_bytes / KIB);
	report_send(row);
	finish_printing(soak, (struct pace_amount){0}, began);
}

static struct member *worst_member(const struct soak *soak)
{
	struct member *worst = NULL;

	for_each_measured(member, soak)
		if (!worst || member->findings->all.max > worst->findings->all.max)
			worst = member;
	return worst;
}

static void report_progress_and_timeline(struct soak *soak, uint64_t elapsed)
{
	const struct member *worst = worst_member(soak);
	uint64_t slices[SOAK_SLICES] = {0};
	struct record *record = report_begin_in_test("progress");

	record_number(record, "done_ms", min_u64(elapsed, soak->pace.duration) / MILLISECOND);
	record_number(record, "total_ms", soak->pace.duration / MILLISECOND);
	record_number(record, "worst_ns",
	              scale_u64(worst->findings->all.max, 1000 * NS_PER_MS, tsc_rate.hz));
	report_send(record);

	for_each_measured(member, soak) {
		for (size_t i = 0; i < SOAK_SLICES; i++) {
			slices[i] = max_u64(slices[i], member->findings->slices[i]);
			member->findings->slices[i] = 0;
		}
	}
	record = report_row("soak_timeline");
	record_number(record, "at_us", soak_microseconds(soak->stretch_began - soak->began));
	record_number(record, "step_us", soak_microseconds(soak->slice));
	record_numbers(record, "worst", slices, SOAK_SLICES);
	report_send(record);
}

static void annotate(void *context, struct record *record)
{
	const struct annotation *annotation = context;
	const struct member *member = annotation->member;
	const struct findings *findings = member->findings;
	const uint64_t tail = annotation->ended - soak_time(member, findings->watched_until);
	uint64_t outliers = 0;
	char key[32];

	if (annotation->interim)
		record_bool(record, "interim", true);
	member->soak->kind->annotate(member, record);
	record_number(record, "elapsed", annotation->ended - member->soak->began);
	record_number(record, "unwatched", findings->unwatched + ((int64_t)tail > 0 ? tail : 0));
	if (findings->witness.counts_smis)
		record_number(record, "smi_unwatched", findings->unwatched_smis);
	for (enum cause cause = 0; cause < CAUSES; cause++) {
		snprintf(key, sizeof(key), "outliers_%s", cause_names[cause]);
		if (findings->causes[cause])
			record_number(record, key, findings->causes[cause]);
		outliers += findings->causes[cause];
	}
	record_number(record, "outliers", outliers);
	record_number(record, "outliers_listed", findings->printed);
}

static void report_figures(const struct member *member, uint64_t ended, bool interim)
{
	struct findings *findings = member->findings;
	struct annotation annotation = {member, ended, interim};
	struct stats stats;

	tally_summarise(&findings->all, &stats);
	if (!interim) {
		stats.batches = findings->batches.batches;
		memcpy(stats.batch_quantiles, findings->batches.batch_quantiles,
		       sizeof(stats.batch_quantiles));
	}
	findings->taken.smis_counted = findings->witness.counts_smis;
	findings->taken.clock = (struct core_clock){
	        .aperf = findings->newer.clock.aperf - findings->first_clock.aperf,
	        .mperf = findings->newer.clock.mperf - findings->first_clock.mperf};
	experiment_report_stats(&(struct experiment){.series = {member->soak->kind->series(member)},
	                                             .annotate = annotate,
	                                             .context = &annotation,
	                                             .cpu = cpu_by_number(member->cpu),
	                                             .interim = interim},
	                        0, &findings->taken, &stats);
	findings->reported_at = soak_microseconds(ended - member->soak->began);
	findings->reported_max = findings->all.max;
}

static bool is_stale(const struct findings *findings, uint64_t elapsed)
{
	const bool is_old =
	        elapsed - findings->reported_at > min_u64(elapsed / STALE_SHARE, STALE_AFTER);

	return findings->all.max > findings->reported_max || (is_old && findings->all.count);
}

/* The CPU that has the worst value goes first if that is news. The others take turns. */
static uint64_t report_interims(struct soak *soak, uint64_t ended, uint64_t most)
{
	const struct member *worst = worst_member(soak);
	uint64_t printed = 0;

	if (most && worst->findings->all.max > worst->findings->reported_max) {
		report_figures(worst, ended, true);
		printed++;
	}
	for (size_t i = 0; i < soak->count && printed < most; i++) {
		const struct member *member = soak->members[soak->next_interim++ % soak->count];

		if (member->findings &&
		    is_stale(member->findings, soak_microseconds(ended - soak->began))) {
			report_figures(member, ended, true);
			printed++;
		}
	}
	return printed;
}

/* Batches end with stretches, at each twentieth of the duration or as soon after as they can. */
static void end_batch(struct findings *findings, uint64_t elapsed, uint64_t duration)
{
	struct stats *batches = &findings->batches;
	struct stats stats;

	if (!findings->batch.count || batches->batches == STATS_MAX_BATCHES ||
	    elapsed < (batches->batches + 1) * duration / STATS_MAX_BATCHES)
		return;
	tally_summarise(&findings->batch, &stats);
	for (enum quantile q = 0; q < QUANTILE_KINDS; q++)
		batches->batch_quantiles[q][batches->batches] = stats.quantiles[q];
	batches->batches++;
	memset(&findings->batch, 0, sizeof(findings->batch));
}

void soak_report_stretch(struct soak *soak, uint64_t ended)
{
	const uint64_t elapsed = soak_microseconds(ended - soak->began);
	const struct findings *worst = worst_member(soak)->findings;
	struct pace_amount amount =
	        pace_allowance(&soak->pace, elapsed, worst->all.max > worst->reported_max);

	report_progress_and_timeline(soak, elapsed);
	amount.rows = soak_report_outliers(soak, amount.rows);
	amount.interims = report_interims(soak, ended, amount.interims);
	for_each_measured(member, soak)
		end_batch(member->findings, elapsed, soak->pace.duration);
	finish_printing(soak, amount, ended);
}

/* Only bins that hold samples, in as many rows as they need. */
static void report_microseconds(const struct member *member)
{
	uint64_t bins[BINS_PER_ROW], counts[BINS_PER_ROW];

	for (size_t bin = 0; bin < SOAK_MICROSECONDS;) {
		size_t used = 0;

		for (; bin < SOAK_MICROSECONDS && used < BINS_PER_ROW; bin++) {
			bins[used] = bin;
			counts[used] = member->findings->microseconds[bin];
			used += counts[used] != 0;
		}
		struct record *row = report_row("soak_histogram");

		record_number(row, "cpu", member->cpu);
		record_numbers(row, "us", bins, used);
		record_numbers(row, "count", counts, used);
		report_send(row);
	}
}

void soak_report_end(struct soak *soak, uint64_t ended)
{
	report_progress_and_timeline(soak, soak_microseconds(ended - soak->began));
	soak_report_outliers(soak, SIZE_MAX);
	for_each_measured(member, soak) {
		end_batch(member->findings, UINT64_MAX, soak->pace.duration);
		report_microseconds(member);
		report_figures(member, ended, false);
	}
}
