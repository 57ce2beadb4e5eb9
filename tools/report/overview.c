#include "tools/report/overview.h"

#include <inttypes.h>

#include "tools/report/histogram.h"
#include "tools/report/section.h"

#define MOST_WANTED_CASES 8 /* of one name */
#define MOST_FAMILIES_NAMED 4

const char *const main_latencies[] = {"nmi.self", "nmi.cross", "irq.timer",   "pmi.latency",
                                      "irq.ipi",  "smi.gaps",  "ibs.op.cost", NULL};

const char *family_of(const char *test)
{
	g_autofree char *family = g_strndup(test, strcspn(test, "."));

	return g_intern_string(family);
}

char *overview_verdict(const struct report *report)
{
	const struct run *run = report->run;
	const size_t *standings = report->judgement->standings;
	const uint64_t planned = entry_number(run->plan, "tests", 0);
	const size_t finished = run->outcomes->len - run->verdicts[VERDICT_NONE];
	g_autofree char *word = g_ascii_strup(status_name(report->judgement->status), -1);
	GString *text = g_string_new(word);
	unsigned broken = 0;

	g_string_append_printf(text, ": %zu passed, %zu failed, %zu skipped",
	                       run->verdicts[VERDICT_PASS], run->verdicts[VERDICT_FAIL],
	                       run->verdicts[VERDICT_SKIP]);
	if (planned > finished)
		g_string_append_printf(text, ", %" PRIu64 " with no result", planned - finished);
	for_each_element(struct ruling, ruling, report->judgement->rulings)
		broken += ruling->result != RULING_HELD;
	for_each_pointer(struct outcome, test, run->outcomes)
		broken += test->verdict != VERDICT_FAIL &&
		          gate_standing(report->judgement->gate, test).verdict == VERDICT_FAIL;
	if (broken)
		g_string_append_printf(text, "; failures of the gate: %u", broken);
	else if (run->verdicts[VERDICT_FAIL] && !standings[VERDICT_FAIL])
		g_string_append(text, "; each failure was expected");
	else if (report->judgement->status == STATUS_OK && !standings[VERDICT_PASS])
		g_string_append(text, "; nothing was judged");
	return g_string_free(text, false);
}

char *overview_nmis(const struct run *run)
{
	const uint64_t unknown = entry_number(run->end, "nmis_unknown", 0);
	const uint64_t planted = entry_number(run->end, "nmis_planted", 0);

	if (!run->end)
		return NULL;
	return g_strdup_printf(
	        "%" PRIu64 " NMIs, of which %" PRIu64 " late and %" PRIu64 " unexplained",
	        entry_number(run->end, "nmis", 0), entry_number(run->end, "nmis_late", 0),
	        unknown - min_u64(planted, unknown));
}

/* Adds `before` and the fact, if the log gives it. A line does not begin with a comma. */
static void add_fact(GString *line, const struct run *run, const char *before, const char *key)
{
	g_autofree char *value = run_machine_text(run, key);

	if (!value || !*value)
		return;
	if (!line->len)
		before += strspn(before, ",; ");
	g_string_append_printf(line, "%s%s", before, value);
}

static void add_line(struct grid *grid, const char *title, GString *line)
{
	if (line->len) {
		grid_text(grid, title);
		grid_text(grid, line->str);
	}
	g_string_truncate(line, 0);
}

struct grid *overview_machine(const struct run *run)
{
	struct grid *grid = grid_new("|");
	g_autoptr(GString) line = g_string_new(NULL);

	add_fact(line, run, "", "cpu");
	add_fact(line, run, ", microcode ", "microcode");
	add_fact(line, run, "; CPUs online: ", "cpus_online");
	add_line(grid, "CPU", line);
	add_fact(line, run, "", "system");
	add_fact(line, run, ", ", "firmware");
	add_fact(line, run, " ", "firmware_version");
	add_line(grid, "System", line);
	add_fact(line, run, "", "options");
	add_fact(line, run, "; simulator: ", "simulator");
	add_line(grid, "Options", line);
	return grid;
}

static const char *subject_of(const char *family)
{
	static const char *const subjects[][2] = {
	        {"nmi", "NMI delivery and blocking"},
	        {"irq", "ordinary interrupts and exceptions"},
	        {"smi", "time taken by firmware"},
	        {"msr", "access to the PMU's registers"},
	        {"pmc", "core counters"},
	        {"pmi", "counter overflow interrupts"},
	        {"pebs", "Intel's precise sampling"},
	        {"ibs", "AMD's instruction-based sampling"},
	        {"lbr", "branch records"},
	        {"hybrid", "core types"},
	        {"uncore", "cache and memory counters"},
	        {"code", "your own code"},
	        {"soak", "long runs"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
		if (strcmp(family, subjects[i][0]) == 0)
			return subjects[i][1];
	return NULL;
}

/* Arrays of struct outcome by key, in the order of their first members. */
struct sorting {
	GPtrArray *groups;
	GHashTable *by_key;
};

static struct sorting sorting_new(void)
{
	return (struct sorting){g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
	                        g_hash_table_new(g_str_hash, g_str_equal)};
}

/* With no key, the item is in a group of its own. */
static void sorting_add(struct sorting *sorting, const char *key, const void *item)
{
	GPtrArray *group = key ? g_hash_table_lookup(sorting->by_key, key) : NULL;

	if (!group) {
		group = g_ptr_array_new();
		g_ptr_array_add(sorting->groups, group);
	}
	if (key)
		g_hash_table_insert(sorting->by_key, (void *)key, group);
	g_ptr_array_add(group, (void *)item);
}

static GPtrArray *sorting_finish(struct sorting *sorting)
{
	g_hash_table_unref(sorting->by_key);
	return sorting->groups;
}

static GPtrArray *by_family(const GPtrArray *tests)
{
	struct sorting sorting = sorting_new();

	for_each_pointer(struct outcome, test, tests)
		sorting_add(&sorting, family_of(test->name), test);
	return sorting_finish(&sorting);
}

static const char *family_of_group(const GPtrArray *tests)
{
	return family_of(((const struct outcome *)tests->pdata[0])->name);
}

struct grid *overview_families(const struct report *report)
{
	struct grid *grid = grid_new("tests|>passed|>FAILED|>skipped|>LOST|");
	g_autoptr(GPtrArray) families = by_family(report->run->outcomes);

	for_each_pointer(GPtrArray, family, families) {
		unsigned counts[VERDICT_NONE + 1] = {0};

		for_each_pointer(struct outcome, test, family)
			counts[test->verdict]++;
		grid_text(grid, family_of_group(family));
		for (enum verdict verdict = 0; verdict <= VERDICT_NONE; verdict++) {
			if (counts[verdict])
				grid_printf(grid, "%u", counts[verdict]);
			else
				grid_text(grid, NULL);
		}
		grid_text(grid, subject_of(family_of_group(family)));
	}
	return grid;
}

static int compare_by(const void *left, const void *right, void *key)
{
	const struct measurement *const *a = left, *const *b = right;
	const uint64_t one = entry_number((*a)->entry, key, 0),
	               other = entry_number((*b)->entry, key, 0);

	return (one < other) - (one > other);
}

GPtrArray *overview_main_latencies(const struct run *run, unsigned most)
{
	GPtrArray *chosen = g_ptr_array_new();

	for (const char *const *name = main_latencies; *name && chosen->len < most; name++) {
		const struct measurement *slowest = NULL;
		uint64_t its_median = 0;

		for_each_element(struct measurement, measurement, run->measurements) {
			if (strcmp(measurement->name, *name) != 0)
				continue;

			const uint64_t median = entry_number(measurement->entry, "p50", 0);

			if (!slowest || median > its_median) {
				slowest = measurement;
				its_median = median;
			}
		}
		if (slowest)
			g_ptr_array_add(chosen, (void *)slowest);
	}
	return chosen;
}

GPtrArray *overview_wanted_measurements(const struct run *run)
{
	struct sorting sorting = sorting_new();
	GPtrArray *chosen = g_ptr_array_new();

	for_each_element(struct measurement, measurement, run->measurements)
		sorting_add(&sorting, measurement->name, measurement);

	g_autoptr(GPtrArray) names = sorting_finish(&sorting);

	for (unsigned i = 0; i < names->len; i++) {
		GPtrArray *cases = names->pdata[i];

		if (!sections_want_test(((const struct measurement *)cases->pdata[0])->name))
			continue;
		if (cases->len > MOST_WANTED_CASES) {
			g_ptr_array_sort_with_data(cases, compare_by, (void *)"max");
			g_ptr_array_set_size(cases, MOST_WANTED_CASES);
		}
		g_ptr_array_extend(chosen, cases, NULL, NULL);
	}
	return chosen;
}

struct grid *overview_quantiles(const struct run *run, const GPtrArray *measurements)
{
	static const char *const keys[] = {"p50", "p99", "max"};
	struct grid *grid = grid_new("measurement|case|>p50|>p99|>max|unit|>lost|min to max");

	for_each_pointer(struct measurement, measurement, measurements) {
		const double ns_per_unit = measurement_ns_per_unit(measurement, run->tsc_hz);
		const uint64_t lost = entry_number(measurement->entry, "lost", 0);
		g_autofree char *shape = histogram_shape(measurement);

		grid_text(grid, measurement->name);
		grid_text(grid, measurement->variant);
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
			g_autofree char *written = entry_text(measurement->entry, keys[i]);

			if (written && ns_per_unit > 0)
				grid_duration(grid, g_ascii_strtod(written, NULL) * ns_per_unit);
			else
				grid_text(grid, written ? written : "-");
		}
		grid_text(grid, ns_per_unit > 0 ? "ns" : measurement_unit_name(measurement));
		if (lost)
			grid_printf(grid, "%" PRIu64, lost);
		else
			grid_text(grid, NULL);
		grid_text(grid, shape);
	}
	return grid;
}

static int compare_sizes(const void *left, const void *right)
{
	const GPtrArray *const *a = left, *const *b = right;

	return ((*a)->len < (*b)->len) - ((*a)->len > (*b)->len);
}

GPtrArray *overview_skips(const struct report *report)
{
	struct sorting sorting = sorting_new();

	for_each_pointer(struct outcome, test, report->run->outcomes)
		if (gate_standing(report->judgement->gate, test).verdict == VERDICT_SKIP)
			sorting_add(&sorting, test->reason, test);
	g_ptr_array_sort(sorting.groups, compare_sizes);
	return sorting_finish(&sorting);
}

GPtrArray *overview_failures(const struct report *report)
{
	struct sorting sorting = sorting_new();

	for_each_pointer(struct outcome, test, report->run->outcomes) {
		const enum verdict verdict = gate_standing(report->judgement->gate, test).verdict;

		if (verdict == VERDICT_FAIL || verdict == VERDICT_NONE)
			sorting_add(&sorting, test->verdict == VERDICT_SKIP ? test->reason : NULL,
			            test);
	}
	return sorting_finish(&sorting);
}

static const char *joint_before(unsigned index, unsigned count)
{
	if (!index)
		return "";
	return index + 1 == count ? " and " : ", ";
}

char *overview_name_tests(const GPtrArray *tests)
{
	g_autoptr(GPtrArray) families = by_family(tests);
	GString *text = g_string_new(NULL);

	if (tests->len <= 2) {
		for (unsigned i = 0; i < tests->len; i++)
			g_string_append_printf(text, "%s%s", joint_before(i, tests->len),
			                       ((const struct outcome *)tests->pdata[i])->name);
	} else if (families->len <= MOST_FAMILIES_NAMED) {
		g_string_printf(text, "%u tests of ", tests->len);
		for (unsigned i = 0; i < families->len; i++)
			g_string_append_printf(text, "%s%s", joint_before(i, families->len),
			                       family_of_group(families->pdata[i]));
	} else {
		g_string_printf(text, "%u tests", tests->len);
	}
	return g_string_free(text, false);
}

bool outcome_has_note(const struct outcome *test, const char *kind)
{
	for_each_element(struct note, note, test->notes)
		if (strcmp(note->kind, kind) == 0)
			return true;
	return false;
}
