#include "tools/diff/comparison.h"

#include <math.h>

#include "tools/diff/code.h"

#include "tools/log/likeness.h"

/* Pairs of values by name, in the order first seen. */
struct ledger {
	GArray *changes;
	GHashTable *places;
	GStringChunk *strings;
};

static struct ledger ledger_open(const struct comparison *comparison)
{
	return (struct ledger){g_array_new(false, false, sizeof(struct change)),
	                       g_hash_table_new(g_str_hash, g_str_equal), comparison->strings};
}

static const char **ledger_value(struct ledger *ledger, const char *name, enum age age)
{
	size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(ledger->places, name));

	if (!place) {
		struct change change = {.name = g_string_chunk_insert(ledger->strings, name)};

		place = g_array_append_val(ledger->changes, change)->len;
		g_hash_table_insert(ledger->places, (void *)change.name, GSIZE_TO_POINTER(place));
	}
	return &g_array_index(ledger->changes, struct change, place - 1).values[age];
}

/* Returns the pairs that differ. */
static GArray *ledger_close(struct ledger *ledger)
{
	GArray *changed = g_array_new(false, false, sizeof(struct change));

	for_each_element(struct change, change, ledger->changes)
		if (facts_differ(change->name, change->values[OLD], change->values[NEW]))
			g_array_append_val(changed, *change);
	g_array_unref(ledger->changes);
	g_hash_table_unref(ledger->places);
	return changed;
}

static GArray *compare_machines(const struct comparison *comparison)
{
	struct ledger ledger = ledger_open(comparison);

	for (enum age age = OLD; age < AGES; age++) {
		for_each_element(struct field, field,
		                 comparison_last_run(comparison, age)->machine) {
			g_autofree char *key = span_text(field->key), *value = field_text(field);

			*ledger_value(&ledger, key, age) =
			        field_is_null(field) ? NULL
			                             : g_string_chunk_insert(ledger.strings, value);
		}
	}
	return ledger_close(&ledger);
}

static enum verdict chief_verdict(const struct tally *tally)
{
	if (tally->verdicts[VERDICT_FAIL])
		return VERDICT_FAIL;
	return tally->verdicts[VERDICT_PASS] ? VERDICT_PASS : VERDICT_SKIP;
}

const char *tally_verdict(const struct tally *tally)
{
	return tally_boots(tally) ? verdict_names[chief_verdict(tally)] : NULL;
}

static bool is_mixed(const struct tally *tally)
{
	return tally->verdicts[chief_verdict(tally)] != tally_boots(tally);
}

char *verdict_change_text(const struct verdict_change *change, enum age age)
{
	const struct tally *tally = &change->tallies[age];

	if (!tally_boots(tally))
		return g_strdup("absent");
	if (!is_mixed(&change->tallies[OLD]) && !is_mixed(&change->tallies[NEW]))
		return g_strdup(tally_verdict(tally));
	return g_strdup_printf("%s in %u of %u", tally_verdict(tally),
	                       tally->verdicts[chief_verdict(tally)], tally_boots(tally));
}

static bool shares_differ(const struct tally *a, const struct tally *b)
{
	for (enum verdict verdict = 0; verdict < VERDICT_NONE; verdict++)
		if ((uint64_t)a->verdicts[verdict] * tally_boots(b) !=
		    (uint64_t)b->verdicts[verdict] * tally_boots(a))
			return true;
	return !tally_boots(a) != !tally_boots(b);
}

/* `places` leads from a test's name to its place in `all`, from 1. */
static void add_verdicts(GArray *all, GHashTable *places, const struct run *run, enum age age)
{
	for_each_pointer(struct outcome, test, run->outcomes) {
		size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, test->name));

		if (test->verdict == VERDICT_NONE)
			continue;
		if (!place) {
			place = g_array_append_vals(all, &(struct verdict_change){test->name}, 1)
			                ->len;
			g_hash_table_insert(places, (void *)test->name, GSIZE_TO_POINTER(place));
		}
		g_array_index(all, struct verdict_change, place - 1)
		        .tallies[age]
		        .verdicts[test->verdict]++;
	}
}

static GArray *compare_verdicts(const struct comparison *comparison)
{
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct verdict_change));
	g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
	GArray *changed = g_array_new(false, false, sizeof(struct verdict_change));

	for (enum age age = OLD; age < AGES; age++)
		for_each_pointer(struct run, run, comparison->runs[age])
			add_verdicts(all, places, run, age);
	for_each_element(struct verdict_change, change, all)
		if (shares_differ(&change->tallies[OLD], &change->tallies[NEW]))
			g_array_append_val(changed, *change);
	return changed;
}

static void warn_if_mixed(struct comparison *comparison, enum age age)
{
	for (const char *const *key = identifying_facts; *key; key++) {
		g_autofree char *last =
		        run_machine_text(comparison_last_run(comparison, age), *key);

		for_each_pointer(struct run, run, comparison->runs[age]) {
			g_autofree char *own = run_machine_text(run, *key);

			if (own && last && facts_differ(*key, own, last)) {
				g_ptr_array_add(
				        comparison->warnings,
				        g_strdup_printf(
				                "%s mixes boots of different machines, whose "
				                "differences count as noise: %s is '%s' and '%s'",
				                age == OLD ? "OLD" : "NEW", *key, own, last));
				return;
			}
		}
	}
}

/* Ticks are exact, so they are compared unless the TSC rates are all known, and differ. */
static bool needs_ns(const struct comparison *comparison)
{
	double least = INFINITY, most = 0;

	for (enum age age = OLD; age < AGES; age++) {
		for_each_pointer(struct run, run, comparison->runs[age]) {
			least = fmin(least, (double)run->tsc_hz);
			most = fmax(most, (double)run->tsc_hz);
		}
	}
	return least > 0 && !same_tsc_rate(least, most);
}

static struct distribution *distribution_of(struct comparison *comparison, GHashTable *known,
                                            const struct measurement *measurement)
{
	g_autofree char *key =
	        g_strjoin("\n", measurement->name, measurement->variant, measurement->unit, NULL);
	struct distribution *distribution = g_hash_table_lookup(known, key);

	if (distribution)
		return distribution;
	distribution = g_new0(struct distribution, 1);
	distribution->example = measurement;
	for (enum age age = OLD; age < AGES; age++)
		distribution->observations[age] =
		        g_array_new(false, false, sizeof(struct sighting));
	g_hash_table_insert(known, g_steal_pointer(&key), distribution);
	g_ptr_array_add(comparison->distributions, distribution);
	return distribution;
}

/* With `tsc_hz` 0, ticks stay ticks. */
static void observe(struct distribution *distribution, const struct measurement *measurement,
                    enum age age, uint64_t tsc_hz)
{
	const double ns_per_unit = measurement_ns_per_unit(measurement, tsc_hz);
	const struct sighting sighting = {measurement, ns_per_unit > 0 ? ns_per_unit : 1};
	struct stats stats;

	distribution->unit = ns_per_unit > 0 ? "ns" : measurement_unit_name(measurement);
	distribution->lost[age] += entry_number(measurement->entry, "lost", 0);
	measurement_stats(&(struct measurement){.entry = measurement->entry}, &stats);
	if (stats.count)
		g_array_append_val(distribution->observations[age], sighting);
}

static void gather_distributions(struct comparison *comparison)
{
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const bool in_ns = needs_ns(comparison);

	for (enum age age = OLD; age < AGES; age++)
		for_each_pointer(struct run, run, comparison->runs[age])
			for_each_element(struct measurement, measurement, run->measurements)
				observe(distribution_of(comparison, known, measurement),
				        measurement, age, in_ns ? run->tsc_hz : 0);
}

/* The caller frees the boots. */
static struct observations read_observations(const GArray *sightings)
{
	struct observation *boots = g_new(struct observation, sightings->len), *next = boots;

	for_each_element(struct sighting, sighting, sightings) {
		measurement_stats(sighting->measurement, &next->stats);
		next->scale = sighting->scale;
		next++;
	}
	return (struct observations){boots, sightings->len};
}

static void estimate_shifts(struct distribution *distribution, GPtrArray *shifts)
{
	const struct observations before = read_observations(distribution->observations[OLD]);
	const struct observations after = read_observations(distribution->observations[NEW]);

	for (enum quantile q = 0; q < QUANTILE_KINDS; q++) {
		distribution->shifts[q] = shift_estimate(before, after, q);
		g_ptr_array_add(shifts, &distribution->shifts[q]);
	}
	g_free((void *)before.boots);
	g_free((void *)after.boots);
}

static void judge_distributions(GPtrArray *distributions)
{
	g_autoptr(GPtrArray) shifts = g_ptr_array_new();

	for (unsigned i = 0; i < distributions->len; i++)
		if (distribution_is_shared(distributions->pdata[i]))
			estimate_shifts(distributions->pdata[i], shifts);
	shifts_judge((struct shift **)shifts->pdata, shifts->len);
}

static void distribution_free(void *data)
{
	struct distribution *distribution = data;

	for (enum age age = OLD; age < AGES; age++)
		g_array_unref(distribution->observations[age]);
	g_free(distribution);
}

void comparison_make(struct comparison *comparison)
{
	comparison->strings = g_string_chunk_new(KIB);
	comparison->machine = compare_machines(comparison);
	comparison->verdicts = compare_verdicts(comparison);
	comparison->warnings = g_ptr_array_new_with_free_func(g_free);
	for (enum age age = OLD; age < AGES; age++)
		warn_if_mixed(comparison, age);
	comparison->distributions = g_ptr_array_new_with_free_func(distribution_free);
	gather_distributions(comparison);
	judge_distributions(comparison->distributions);
	comparison->code = code_figures_of(comparison->runs);
}

void comparison_free(struct comparison *comparison)
{
	g_array_unref(comparison->machine);
	g_array_unref(comparison->verdicts);
	g_ptr_array_unref(comparison->warnings);
	g_ptr_array_unref(comparison->distributions);
	g_ptr_array_unref(comparison->code);
	g_string_chunk_free(comparison->strings);
}
