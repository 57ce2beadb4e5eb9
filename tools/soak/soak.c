#include "tools/soak/soak.h"

#define MOST_SOAKS 16 /* the kernel has three */

static void soak_free(void *pointer)
{
	struct soak *soak = pointer;

	g_free(soak->name);
	g_ptr_array_unref(soak->measurements);
	g_array_unref(soak->outliers);
	g_array_unref(soak->patterns);
	g_free(soak);
}

GPtrArray *soak_rows(const struct soak *soak, const char *table_name)
{
	const struct table *table = run_table(soak->run, table_name);
	GPtrArray *rows = g_ptr_array_new();
	struct field test;

	if (!table)
		return rows;
	for_each_pointer(struct entry, row, table->rows)
		if (entry_find(row, "test", &test) && span_is(test.value, soak->name))
			g_ptr_array_add(rows, (void *)row);
	return rows;
}

static enum cause cause_of(const struct entry *row)
{
	struct field field;

	for (enum cause cause = 0; cause < CAUSES; cause++)
		if (entry_find(row, "cause", &field) && span_is(field.value, cause_names[cause]))
			return cause;
	return CAUSE_UNKNOWN;
}

static void read_outliers(struct soak *soak)
{
	g_autoptr(GPtrArray) rows = soak_rows(soak, "outliers");

	for_each_pointer(struct entry, row, rows) {
		const struct soak_outlier outlier = {
		        .at = 1e3 * (double)entry_number(row, "at_us", 0),
		        .length = (double)entry_number(row, "ns", 0),
		        .cpu = (unsigned)min_u64(entry_number(row, "cpu", 0), MAX_CPUS - 1),
		        .cause = cause_of(row),
		};

		g_array_append_val(soak->outliers, outlier);
	}
}

static struct soak *soak_new(const struct run *run, const struct entry *conditions)
{
	struct soak *soak = g_new(struct soak, 1);

	*soak = (struct soak){
	        .run = run,
	        .name = entry_text(conditions, "test") ?: g_strdup("soak"),
	        .conditions = conditions,
	        .measurements = g_ptr_array_new(),
	        .outliers = g_array_new(false, false, sizeof(struct soak_outlier)),
	        .patterns = g_array_new(false, false, sizeof(struct pattern)),
	};
	for_each_element(struct measurement, measurement, run->measurements)
		if (g_str_equal(measurement->name, soak->name))
			g_ptr_array_add(soak->measurements, (void *)measurement);
	read_outliers(soak);
	soak_find_patterns(soak);
	return soak;
}

GPtrArray *soaks_of(const struct run *run)
{
	const struct table *table = run_table(run, "soaks");
	GPtrArray *soaks = g_ptr_array_new_with_free_func(soak_free);

	for (unsigned i = 0; table && run->tsc_hz && i < MIN(table->rows->len, MOST_SOAKS); i++)
		g_ptr_array_add(soaks, soak_new(run, table->rows->pdata[i]));
	return soaks;
}
