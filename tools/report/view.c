#include "tools/report/view.h"

#include "lib/catalog.h"
#include "tools/report/histogram.h"

#define MOST_ROWS 200
#define ROWS_OF_A_LONG_TABLE 20
#define RAW_ROWS 5 /* of the tables that are there for `export` */
#define MOST_COLUMNS 64
#define WIDEST_LIST 32
#define WIDEST_TOPIC 80

unsigned view_shown(const struct report *report, unsigned count)
{
	return report->in_full || count <= MOST_ROWS ? count : ROWS_OF_A_LONG_TABLE;
}

static bool is_raw(const struct table *table)
{
	return g_str_equal(table->name, "samples") || g_str_equal(table->name, "symbols");
}

bool view_is_for_reading(const struct table *table)
{
	return !is_raw(table) && !g_str_has_prefix(table->name, "soak_");
}

bool view_covers(const struct report *report, const char *name)
{
	return !report->shown || catalog_selects(report->shown, name);
}

/* By the test that made the record. */
static bool covers_entry(const struct report *report, const struct entry *entry)
{
	g_autofree char *test = report->shown ? entry_text(entry, "test") : NULL;

	return view_covers(report, test ? test : "");
}

bool view_lists(const struct report *report, const struct table *table)
{
	return (report->in_full || is_raw(table) || view_is_for_reading(table)) &&
	       covers_entry(report, table->rows->pdata[0]);
}

unsigned view_rows_shown(const struct report *report, const struct table *table)
{
	return is_raw(table) && !report->in_full ? MIN(table->rows->len, RAW_ROWS)
	                                         : view_shown(report, table->rows->len);
}

/* Each key of a topic has a space on both sides. The last topic takes all other keys. */
static const struct {
	const char *title, *keys;
} topics[] = {
        {"Platform", " platform hypervisor simulator "},
        {"CPU", " cpu vendor family model stepping microcode "},
        {"Firmware", " boot firmware firmware_version system "},
        {"Topology",
         " cpus_listed cpus_online cores l3_domains nodes packages core_types memory_mib "},
        {"Timer", " tsc_hz tsc_source tsc_invariant timer_cost "},
        {"Kernel", " version build options "},
        {"Conditions", ""},
};

static size_t topic_of(const struct field *field)
{
	g_autofree char *word = g_strdup_printf(" %.*s ", (int)field->key.length, field->key.start);
	size_t topic = 0;

	while (topic < ARRAY_SIZE(topics) - 1 && !strstr(topics[topic].keys, word))
		topic++;
	return topic;
}

static void add_topic(struct grid *grid, const struct run *run, size_t topic)
{
	g_autoptr(GString) line = g_string_new(NULL);
	const char *title = topics[topic].title;

	for_each_element(struct field, field, run->machine) {
		if (topic_of(field) != topic || !field->value.length)
			continue;

		g_autofree char *value = field_is_null(field) ? g_strdup("?") : field_text(field);
		const char *quote = strchr(value, ' ') ? "\"" : "";

		if (line->len && line->len + field->key.length + strlen(value) > WIDEST_TOPIC) {
			grid_text(grid, g_steal_pointer(&title));
			grid_text(grid, line->str);
			g_string_truncate(line, 0);
		}
		g_string_append_printf(line, "%s%.*s=%s%s%s", line->len ? "  " : "",
		                       (int)field->key.length, field->key.start, quote, value,
		                       quote);
	}
	if (line->len) {
		grid_text(grid, title);
		grid_text(grid, line->str);
	}
}

struct grid *view_machine(const struct run *run)
{
	struct grid *grid = grid_new("|");

	for (size_t topic = 0; topic < ARRAY_SIZE(topics); topic++)
		add_topic(grid, run, topic);
	return grid;
}

static bool has_several_tests(const struct table *table, unsigned rows)
{
	g_autofree char *first = entry_text(table->rows->pdata[0], "test");

	for (unsigned i = 1; i < rows; i++) {
		g_autofree char *test = entry_text(table->rows->pdata[i], "test");

		if (g_strcmp0(test, first) != 0)
			return true;
	}
	return false;
}

/* Lists each key that the rows have, and returns the headings for them. */
static char *find_columns(const struct table *table, unsigned rows, GPtrArray *keys)
{
	const bool with_test = has_several_tests(table, rows) && !g_str_equal(table->name, "code");
	GString *headings = g_string_new(NULL);
	struct field field;

	for (unsigned i = 0; i < rows; i++) {
		const struct entry *row = table->rows->pdata[i];

		for (const char *cursor = row->fields; field_next(&cursor, &field);) {
			g_autofree char *key = span_text(field.key);

			if (span_is(field.key, "table") ||
			    (span_is(field.key, "test") && !with_test) ||
			    keys->len == MOST_COLUMNS ||
			    g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL))
				continue;
			g_string_append_printf(headings, "%s%s%s", keys->len ? "|" : "",
			                       field.kind == VALUE_NUMBER ? ">" : "", key);
			g_ptr_array_add(keys, g_steal_pointer(&key));
		}
	}
	return g_string_free(headings, false);
}

/* An absent field is empty, and an unknown one is "?". */
static void add_field(struct grid *grid, const struct entry *entry, const char *key, bool in_full)
{
	struct field field, item;
	unsigned items = 0;

	if (!entry_find(entry, key, &field)) {
		grid_text(grid, NULL);
	} else if (field.kind == VALUE_LIST && field.value.length > WIDEST_LIST && !in_full) {
		while (field_take_item(&field, &item))
			items++;
		grid_printf(grid, "(%u values)", items);
	} else {
		g_autofree char *text = field_text(&field);

		grid_text(grid, field_is_null(&field) ? "?" : text);
	}
}

struct grid *view_table(const struct report *report, const struct table *table, unsigned rows)
{
	g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *headings = find_columns(table, rows, keys);
	struct grid *grid = grid_new(headings);

	for (unsigned i = 0; i < rows; i++)
		for_each_pointer(char, key, keys)
			add_field(grid, table->rows->pdata[i], key, report->in_full);
	return grid;
}

static unsigned hash_series(const void *key)
{
	const struct measurement *measurement = key;

	return g_str_hash(measurement->name) ^ g_str_hash(measurement->from) * 3 ^
	       g_str_hash(measurement->to) * 5 ^ g_str_hash(measurement->unit) * 7;
}

static gboolean same_series(const void *left, const void *right)
{
	const struct measurement *a = left, *b = right;

	return g_str_equal(a->name, b->name) && g_str_equal(a->unit, b->unit) &&
	       g_str_equal(a->from, b->from) && g_str_equal(a->to, b->to);
}

GPtrArray *view_series(const struct report *report)
{
	GPtrArray *series = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) known = g_hash_table_new(hash_series, same_series);

	for_each_element(struct measurement, measurement, report->run->measurements) {
		if (!view_covers(report, measurement->name) &&
		    !covers_entry(report, measurement->entry))
			continue;

		GPtrArray *cases = g_hash_table_lookup(known, measurement);

		if (!cases) {
			cases = g_ptr_array_new();
			g_hash_table_insert(known, (void *)measurement, cases);
			g_ptr_array_add(series, cases);
		}
		g_ptr_array_add(cases, (void *)measurement);
	}
	return series;
}

static const char *const tallies[] = {"count", "lost", "smi"};
static const char *const durations[] = {"min", "p50",        "p99",        "p999",
                                        "max", "timer_cost", "error_bound"};
#define QUANTILE_HEADINGS \
	"case|>count|>lost|>smi|unit|>min|>p50|>p99|>p99.9|>max|>timer|>error|histogram"

static void add_ns_row(struct grid *grid, const struct entry *entry, double ns_per_unit)
{
	struct field field;
	uint64_t ticks;

	for (size_t i = 0; i < 1 + ARRAY_SIZE(tallies); i++)
		grid_text(grid, NULL);
	grid_text(grid, "ns");
	for (size_t i = 0; i < ARRAY_SIZE(durations); i++) {
		if (entry_find(entry, durations[i], &field) && field_number(&field, &ticks))
			grid_duration(grid, (double)ticks * ns_per_unit);
		else
			grid_text(grid, NULL);
	}
	grid_end_row(grid);
}

struct grid *view_quantiles(const struct run *run, const GPtrArray *cases, unsigned count,
                            bool with_shapes)
{
	struct grid *grid = grid_new(QUANTILE_HEADINGS);

	for (unsigned index = 0; index < count; index++) {
		const struct measurement *measurement = cases->pdata[index];
		const double ns_per_unit = measurement_ns_per_unit(measurement, run->tsc_hz);
		g_autofree char *shape = with_shapes ? histogram_shape(measurement) : NULL;

		grid_text(grid, measurement->variant);
		for (size_t i = 0; i < ARRAY_SIZE(tallies); i++)
			add_field(grid, measurement->entry, tallies[i], true);
		grid_text(grid, measurement_unit_name(measurement));
		for (size_t i = 0; i < ARRAY_SIZE(durations); i++)
			add_field(grid, measurement->entry, durations[i], true);
		grid_text(grid, shape);
		if (ns_per_unit > 0)
			add_ns_row(grid, measurement->entry, ns_per_unit);
	}
	return grid;
}
