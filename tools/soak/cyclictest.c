/* A soak's histogram as `cyclictest -q -h 1000` prints one: a line for each microsecond. */
#include <inttypes.h>

#include "tools/soak/soak.h"

#define BINS 1000
#define MOST_BINS_IN_A_ROW 1024

struct column {
	uint64_t cpu, bins[BINS];
	uint64_t total, min, mean, max, overflows;
};

static uint64_t microseconds(const struct soak *soak, uint64_t ticks)
{
	return scale_u64(ticks, 1000000, soak->run->tsc_hz);
}

static void add_samples(struct column *column, uint64_t bin, uint64_t count)
{
	if (bin >= BINS)
		return;
	column->bins[bin] += count;
	column->total += count;
}

/* The kernel prints these at the end of the soak. False if the log has none for the CPU. */
static bool read_exact_bins(struct column *column, const GPtrArray *rows)
{
	uint64_t bins[MOST_BINS_IN_A_ROW], counts[MOST_BINS_IN_A_ROW];
	bool found = false;

	for_each_pointer(struct entry, row, rows) {
		if (entry_number(row, "cpu", UINT64_MAX) != column->cpu)
			continue;

		const size_t length = min_u64(entry_list(row, "us", bins, MOST_BINS_IN_A_ROW),
		                              entry_list(row, "count", counts, MOST_BINS_IN_A_ROW));

		for (size_t i = 0; i < length; i++)
			add_samples(column, bins[i], counts[i]);
		found = true;
	}
	return found;
}

/* Returns whether the bins are exact. */
static bool read_column(struct column *column, const struct soak *soak,
                        const struct measurement *measurement, const GPtrArray *rows)
{
	struct stats stats;

	measurement_stats(measurement, &stats);
	column->cpu = entry_number(measurement->entry, "cpu", 0);
	column->min = microseconds(soak, stats.quantiles[QUANTILE_MIN]);
	column->max = microseconds(soak, stats.quantiles[QUANTILE_MAX]);
	column->mean = microseconds(soak, entry_number(measurement->entry, "mean", 0));

	const bool exact =
	        span_is(measurement->entry->type, "measure") && read_exact_bins(column, rows);

	for (size_t i = 0; !exact && i < stats.buckets; i++)
		add_samples(column, microseconds(soak, stats.high[i]), stats.in_bucket[i]);
	column->overflows = stats.count - min_u64(stats.count, column->total);
	return exact;
}

static void add_summary(GString *text, const char *title, int digits, const GArray *columns,
                        size_t field)
{
	g_string_append_printf(text, "# %s:", title);
	for_each_element(struct column, column, columns)
		g_string_append_printf(text, " %0*" PRIu64, digits,
		                       *(const uint64_t *)((const char *)column + field));
	g_string_append_c(text, '\n');
}

GString *soak_cyclictest(const struct soak *soak)
{
	g_autoptr(GPtrArray) rows = soak_rows(soak, "soak_histogram");
	g_autoptr(GArray) columns = g_array_new(false, true, sizeof(struct column));
	GString *text = g_string_new(NULL);
	const unsigned count = MIN(soak->measurements->len, MAX_CPUS);
	bool exact = true;

	g_array_set_size(columns, count);
	for (unsigned i = 0; i < count; i++)
		exact &= read_column(&g_array_index(columns, struct column, i), soak,
		                     soak->measurements->pdata[i], rows);
	add_summary(text, "CPUs", 1, columns, offsetof(struct column, cpu));
	if (!exact)
		g_string_append(
		        text, "# The log was cut, so each range of values counts at its highest\n");
	g_string_append(text, "# Histogram\n");
	for (size_t bin = 0; bin < BINS; bin++) {
		g_string_append_printf(text, "%06zu", bin);
		for (unsigned i = 0; i < count; i++)
			g_string_append_printf(text, "%c%06" PRIu64, i ? '\t' : ' ',
			                       g_array_index(columns, struct column, i).bins[bin]);
		g_string_append_c(text, '\n');
	}
	add_summary(text, "Total", 9, columns, offsetof(struct column, total));
	add_summary(text, "Min Latencies", 5, columns, offsetof(struct column, min));
	add_summary(text, "Avg Latencies", 5, columns, offsetof(struct column, mean));
	add_summary(text, "Max Latencies", 5, columns, offsetof(struct column, max));
	add_summary(text, "Histogram Overflows", 5, columns, offsetof(struct column, overflows));
	return text;
}
