/* A soak in a few sentences. */
#include <inttypes.h>
#include <math.h>

#include "tools/soak/soak.h"

#define MOST_PATTERNS 12
#define LEAST_IRREGULAR 6 /* outliers on a CPU: fewer could have a period with gaps */

struct totals {
	const struct measurement *worst;
	uint64_t elapsed; /* ticks */
	double unwatched; /* the greatest share on any CPU */
	uint64_t causes[CAUSES], outliers;
	bool interim;
};

char *soak_time_text(double nanoseconds)
{
	static const struct {
		const char *name;
		double ns, most;
	} units[] = {{"ns", 1, 999.5}, {"us", 1e3, 999.5}, {"ms", 1e6, 999.5},
	             {"s", 1e9, 300},  {"min", 6e10, 120}, {"h", 3.6e12, INFINITY}};
	size_t unit = 0;

	while (nanoseconds / units[unit].ns >= units[unit].most)
		unit++;

	const double value = nanoseconds / units[unit].ns;

	return g_strdup_printf("%.*f %s", unit && value < 99.95, value, units[unit].name);
}

static struct totals add_up(const struct soak *soak)
{
	struct totals totals = {0};

	for_each_pointer(struct measurement, each, soak->measurements) {
		const uint64_t elapsed = max_u64(entry_number(each->entry, "elapsed", 0), 1);

		if (!totals.worst || entry_number(each->entry, "max", 0) >
		                             entry_number(totals.worst->entry, "max", 0))
			totals.worst = each;
		totals.elapsed = max_u64(totals.elapsed, elapsed);
		totals.unwatched =
		        fmax(totals.unwatched,
		             (double)entry_number(each->entry, "unwatched", 0) / (double)elapsed);
		totals.interim |= span_is(each->entry->type, "interim");
		totals.outliers += entry_number(each->entry, "outliers", 0);
		for (enum cause cause = 0; cause < CAUSES; cause++) {
			g_autofree char *key = g_strconcat("outliers_", cause_names[cause], NULL);

			totals.causes[cause] += entry_number(each->entry, key, 0);
		}
	}
	return totals;
}

/* A cut log's timeline goes on past its last figures, which hold the worst value even so. */
static double time_covered(const struct soak *soak, const struct totals *totals)
{
	g_autoptr(GPtrArray) rows = soak_rows(soak, "soak_timeline");
	const double by_figures = 1e9 * (double)totals->elapsed / (double)soak->run->tsc_hz;

	if (!totals->interim || !rows->len)
		return by_figures;
	return fmax(by_figures, 1e3 * (double)entry_number(rows->pdata[rows->len - 1], "at_us", 0));
}

static char *say_worst(const struct soak *soak, const struct totals *totals)
{
	const struct entry *entry = totals->worst->entry;
	g_autofree char *worst = soak_time_text(1e9 * (double)entry_number(entry, "max", 0) /
	                                        (double)soak->run->tsc_hz);
	g_autofree char *covered = soak_time_text(time_covered(soak, totals));

	return g_strdup_printf("The worst value in %s%s is %s, on CPU %" PRIu64
	                       ". %.2f%% of the time was not watched.",
	                       totals->interim ? "the first " : "", covered, worst,
	                       entry_number(entry, "cpu", 0), 100 * totals->unwatched);
}

static char *say_outliers(const struct soak *soak, const struct totals *totals)
{
	g_autofree char *threshold =
	        soak_time_text((double)entry_number(soak->conditions, "threshold_ns", 0));
	const uint64_t count = max_u64(totals->outliers, soak->outliers->len);
	const char *joint = " (";

	if (!count)
		return g_strdup_printf("No value is above %s.", threshold);

	GString *text = g_string_new(NULL);

	g_string_printf(text, "%" PRIu64 " %s above %s", count,
	                count == 1 ? "value is" : "values are", threshold);
	for (enum cause cause = 0; cause < CAUSES && count == totals->outliers; cause++) {
		if (!totals->causes[cause])
			continue;
		g_string_append_printf(text, "%s%s: %" PRIu64, joint, cause_names[cause],
		                       totals->causes[cause]);
		joint = ", ";
	}
	if (count == totals->outliers)
		g_string_append_c(text, ')');
	if (count > soak->outliers->len)
		g_string_append_printf(text, "; %u are listed, the worst among them",
		                       soak->outliers->len);
	return g_string_free(g_string_append_c(text, '.'), false);
}

static char *say_pattern(const struct pattern *pattern, bool all_listed)
{
	static const char *const subjects[CAUSES] = {
	        [CAUSE_SMI] = "an SMI",          [CAUSE_NMI] = "a foreign NMI",
	        [CAUSE_THROTTLE] = "throttling", [CAUSE_IDLE] = "a wake-up from deep idle",
	        [CAUSE_STEAL] = "steal time",    [CAUSE_UNKNOWN] = "an unexplained delay",
	};
	const unsigned cpus = cpuset_count(&pattern->cpus);
	g_autofree char *length = soak_time_text(pattern->length);
	g_autofree char *worst = soak_time_text(pattern->worst);
	g_autofree char *period = soak_time_text(pattern->period);
	g_autofree char *mean = soak_time_text(pattern->mean_interval);
	GString *text = g_string_new(NULL);
	char list[64];

	g_string_printf(text, "- %s of %s", subjects[pattern->cause], length);
	if (pattern->period > 0)
		g_string_append_printf(text, " every %s", period);
	else if (all_listed && pattern->count >= LEAST_IRREGULAR * (size_t)cpus)
		g_string_append_printf(text, " at irregular times, on average %s apart", mean);
	g_string_append_printf(text, " (%zu listed, on CPU%s %s", pattern->count,
	                       cpus > 1 ? "s" : "",
	                       cpuset_format(&pattern->cpus, list, sizeof(list)));
	if (!g_str_equal(worst, length))
		g_string_append_printf(text, "; the worst is %s", worst);
	return g_string_free(g_string_append_c(text, ')'), false);
}

GPtrArray *soak_sentences(const struct soak *soak)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
	const struct totals totals = add_up(soak);

	if (!totals.worst) {
		g_ptr_array_add(sentences, g_strdup("The log ends before its first figures."));
		return sentences;
	}
	g_ptr_array_add(sentences, say_worst(soak, &totals));
	g_ptr_array_add(sentences, say_outliers(soak, &totals));
	for (unsigned i = 0; i < MIN(soak->patterns->len, MOST_PATTERNS); i++)
		g_ptr_array_add(sentences,
		                say_pattern(&g_array_index(soak->patterns, struct pattern, i),
		                            totals.outliers <= soak->outliers->len));
	return sentences;
}

void soaks_print_text(FILE *out, const struct run *run)
{
	g_autoptr(GPtrArray) soaks = soaks_of(run);

	for_each_pointer(struct soak, soak, soaks) {
		g_autoptr(GPtrArray) sentences = soak_sentences(soak);

		fprintf(out, "\nFindings of %s\n", soak->name);
		for_each_pointer(char, sentence, sentences)
			fprintf(out, "  %s\n", sentence);
	}
}
