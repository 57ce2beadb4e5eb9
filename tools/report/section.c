#include "tools/report/section.h"

#include "lib/catalog.h"
#include "tools/report/view.h"
#include "tools/soak/soak.h"

#define MOST_ROWS 200

static GSList *sections;

void section_register(const struct section *section)
{
	sections = g_slist_append(sections, (void *)section);
}

SECTION(events, .tests = "pmc.events", .table = "counts");
SECTION(code, .tests = "code.*", .table = "code");
SECTION(topdown, .table = "topdown");
SECTION(msr_writes, .table = "msr_writes", .most_rows = 8);
SECTION(soaks, .tests = "soak.*", .table = "outliers", .most_rows = 5,
        .print_text = soaks_print_text, .print_html = soaks_print_html);

bool sections_want_test(const char *name)
{
	for (const GSList *link = sections; link; link = link->next) {
		const struct section *section = link->data;

		if (section->tests && catalog_selects(section->tests, name))
			return true;
	}
	return false;
}

static void add_first_of_each_event(GPtrArray *rows, const struct table *table, unsigned most)
{
	g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned i = 0; i < table->rows->len && rows->len < MOST_ROWS; i++) {
		g_autofree char *test = entry_text(table->rows->pdata[i], "test");
		g_autofree char *event = entry_text(table->rows->pdata[i], "event");
		char *key = g_strjoin(" ", test ? test : "", event, NULL);
		const unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));

		g_hash_table_insert(counts, key, GUINT_TO_POINTER(count + 1));
		if (count < most)
			g_ptr_array_add(rows, table->rows->pdata[i]);
	}
}

GPtrArray *sections_rows_wanted(const struct table *table, unsigned rows_of_an_event)
{
	g_autofree char *test = entry_text(table->rows->pdata[0], "test");
	GPtrArray *rows = g_ptr_array_new();

	for (const GSList *link = sections; link; link = link->next) {
		const struct section *section = link->data;
		const unsigned most = section->most_rows ? section->most_rows : MOST_ROWS;

		if (g_strcmp0(section->table, table->name) != 0)
			continue;
		for (unsigned i = 0; i < MIN(table->rows->len, most); i++)
			g_ptr_array_add(rows, table->rows->pdata[i]);
		return rows;
	}
	if (test && sections_want_test(test) && view_is_for_reading(table))
		add_first_of_each_event(rows, table, rows_of_an_event);
	return rows;
}

void sections_print_text(FILE *out, const struct run *run)
{
	for (const GSList *link = sections; link; link = link->next) {
		const struct section *section = link->data;

		if (section->print_text)
			section->print_text(out, run);
	}
}

void sections_print_html(FILE *out, const struct run *run)
{
	for (const GSList *link = sections; link; link = link->next) {
		const struct section *section = link->data;

		if (section->print_html)
			section->print_html(out, run);
	}
}
