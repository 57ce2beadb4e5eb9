#include "tools/diff/code.h"

#include <math.h>

static double real_of(const struct entry *row, const char *key, double fallback)
{
	struct field field;

	if (!entry_find(row, key, &field) || field.kind != VALUE_NUMBER)
		return fallback;
	return g_ascii_strtod(field.value.start, NULL);
}

static char *text_of(const struct entry *row, const char *key)
{
	return entry_text(row, key) ?: g_strdup("");
}

static void figure_free(void *data)
{
	struct code_figure *figure = data;

	g_free(figure->test);
	g_free(figure->name);
	g_free(figure->event);
	g_free(figure->pmu);
	g_free(figure);
}

static struct code_figure *figure_of(GPtrArray *figures, GHashTable *known, const struct entry *row)
{
	struct code_figure *fresh = g_new(struct code_figure, 1);

	*fresh = (struct code_figure){.test = text_of(row, "test"),
	                              .name = text_of(row, "name"),
	                              .event = text_of(row, "event"),
	                              .pmu = text_of(row, "pmu"),
	                              .cpu = entry_number(row, "cpu", 0)};

	g_autofree char *event = g_ascii_strdown(fresh->event, -1);
	g_autofree char *key = g_strdup_printf("%s\n%s\n%s\n%" G_GUINT64_FORMAT, fresh->name, event,
	                                       fresh->pmu, fresh->cpu);
	struct code_figure *figure = g_hash_table_lookup(known, key);

	if (figure) {
		figure_free(fresh);
		return figure;
	}
	g_hash_table_insert(known, g_steal_pointer(&key), fresh);
	g_ptr_array_add(figures, fresh);
	return fresh;
}

static void add_row(struct code_side *side, const struct entry *row)
{
	const double per_call = real_of(row, "per_call", NAN);

	if (!isfinite(per_call))
		return;
	side->low = fmin(side->rows ? side->low : INFINITY, real_of(row, "p25", per_call));
	side->high = fmax(side->rows ? side->high : -INFINITY, real_of(row, "p75", per_call));
	side->rows++;
	side->per_call += (per_call - side->per_call) / side->rows;
}

GPtrArray *code_figures_of(GPtrArray *const runs[AGES])
{
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GPtrArray *figures = g_ptr_array_new_with_free_func(figure_free);

	for (enum age age = OLD; age < AGES; age++) {
		for_each_pointer(struct run, run, runs[age]) {
			const struct table *table = run_table(run, "code");

			for (unsigned i = 0; table && i < table->rows->len; i++)
				add_row(&figure_of(figures, known, table->rows->pdata[i])
				                 ->sides[age],
				        table->rows->pdata[i]);
		}
	}
	return figures;
}

bool code_figure_is_shared(const struct code_figure *figure)
{
	return figure->sides[OLD].rows && figure->sides[NEW].rows;
}

bool code_figure_changed(const struct code_figure *figure)
{
	const struct code_side *sides = figure->sides;

	return code_figure_is_shared(figure) &&
	       (sides[NEW].low > sides[OLD].high || sides[NEW].high < sides[OLD].low);
}

double code_figure_change(const struct code_figure *figure)
{
	const double before = figure->sides[OLD].per_call, after = figure->sides[NEW].per_call;

	return after == before ? 0 : (after - before) / fabs(before);
}
