#include "tools/fleet/table.h"

#include "lib/catalog.h"
#include "tools/report/markup.h"
#include "tools/report/overview.h"
#include "tools/report/page.h"
#include "tools/report/prose.h"

#define MOST_STANDING_OUT 20
#define MOST_SENTENCES 4 /* of each kind, for one machine */
#define MOST_ROWS 200
#define LATENCY_COLUMNS 2
#define MOST_COLUMNS 40

static unsigned shown(const struct roster *roster, unsigned count, unsigned most)
{
	return roster->request->in_full ? count : MIN(count, most);
}

static unsigned count_standing_out(const struct roster *roster)
{
	unsigned count = 0;

	for_each_pointer(struct member, member, roster->members)
		count += member->oddity != ODDITY_NONE;
	return count;
}

static char *verdict_of(const struct roster *roster)
{
	unsigned counts[STATUS_INCOMPLETE + 1] = {0};
	g_autofree char *word = g_ascii_strup(status_name(roster->status), -1);

	for_each_pointer(struct member, member, roster->members)
		counts[member->status]++;
	return g_strdup_printf("%s: of %u runs, %u passed, %u failed, %u had an error or were "
	                       "incomplete; standing out: %u",
	                       word, roster->members->len, counts[STATUS_OK], counts[STATUS_FAILED],
	                       counts[STATUS_USAGE] + counts[STATUS_INCOMPLETE],
	                       count_standing_out(roster));
}

static GPtrArray *sentences_of(const struct roster *roster, const struct member *member)
{
	const GPtrArray *const kinds[] = {member->troubles, member->differences,
	                                  member->fact_differences};
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		const unsigned count = shown(roster, kinds[kind]->len, MOST_SENTENCES);

		for (unsigned i = 0; i < count; i++)
			g_ptr_array_add(sentences, g_strdup(kinds[kind]->pdata[i]));
		if (count < kinds[kind]->len)
			g_ptr_array_add(
			        sentences,
			        g_strdup_printf("and %u more like these, which --full shows",
			                        kinds[kind]->len - count));
	}
	return sentences;
}

static void add_once(GPtrArray *names, const char *name)
{
	if (names->len < MOST_COLUMNS && !g_ptr_array_find(names, name, NULL))
		g_ptr_array_add(names, (void *)name);
}

/* A column is a family, or with --show one test. NULL if the test has none. */
static const char *column_of(const struct roster *roster, const char *test)
{
	const char *globs = roster->request->shown;

	if (!globs)
		return family_of(test);
	return catalog_selects(globs, test) ? test : NULL;
}

static GPtrArray *test_columns(const struct roster *roster)
{
	GPtrArray *columns = g_ptr_array_new();

	for_each_pointer(struct member, member, roster->members)
		for_each_element(struct trait, test, member->verdicts)
			if (column_of(roster, test->name))
				add_once(columns, column_of(roster, test->name));
	return columns;
}

/* That in which the slowest machine stands out comes first, then the main ones. */
static GPtrArray *latency_columns(const struct roster *roster)
{
	const char *globs = roster->request->shown;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	GPtrArray *columns = g_ptr_array_new();

	for_each_pointer(struct member, member, roster->members)
		for_each_element(struct timing, timing, member->timings)
			if (!globs || catalog_selects(globs, timing->name))
				add_once(names, timing->name);
	for_each_pointer(struct member, member, roster->members)
		if (!globs && !columns->len && member->oddity == ODDITY_SLOW)
			add_once(columns, member->worst_timing);
	for (const char *const *name = main_latencies; *name; name++)
		if (g_ptr_array_find(names, g_intern_string(*name), NULL))
			add_once(columns, g_intern_string(*name));
	for_each_pointer(char, name, names)
		add_once(columns, name);
	if (!globs)
		g_ptr_array_set_size(columns, (int)shown(roster, columns->len, LATENCY_COLUMNS));
	return columns;
}

static void add_tests(struct grid *grid, const struct roster *roster, const struct member *member,
                      const GPtrArray *columns)
{
	static const char *const marks[] = {[VERDICT_FAIL] = "FAIL",
	                                    [VERDICT_NONE] = "LOST",
	                                    [VERDICT_PASS] = "ok",
	                                    [VERDICT_SKIP] = "-"};
	static const enum verdict worst_first[] = {VERDICT_FAIL, VERDICT_NONE, VERDICT_PASS,
	                                           VERDICT_SKIP};
	bool seen[MOST_COLUMNS][VERDICT_NONE + 1] = {{0}};
	unsigned column;

	for_each_element(struct trait, test, member->verdicts)
		if (g_ptr_array_find((GPtrArray *)columns, column_of(roster, test->name), &column))
			for (enum verdict verdict = 0; verdict <= VERDICT_NONE; verdict++)
				seen[column][verdict] |=
				        strcmp(test->value, verdict_names[verdict]) == 0;
	for (column = 0; column < columns->len; column++) {
		const char *mark = NULL;

		for (size_t i = 0; i < ARRAY_SIZE(worst_first) && !mark; i++)
			if (seen[column][worst_first[i]])
				mark = marks[worst_first[i]];
		grid_text(grid, mark);
	}
}

/* Of the slowest case. */
static void add_latency(struct grid *grid, const struct member *member, const char *name)
{
	const struct timing *slowest = NULL;

	for_each_element(struct timing, timing, member->timings)
		if (timing->name == name && (!slowest || timing->median > slowest->median))
			slowest = timing;
	if (slowest)
		grid_printf(grid, "%.0f/%.0f %s", slowest->median, slowest->p99, slowest->unit);
	else
		grid_text(grid, NULL);
}

static void add_headings(GString *headings, const char *before, const GPtrArray *names)
{
	for_each_pointer(char, name, names) {
		g_autofree char *plain = g_strdelimit(g_strdup(name), "|>", '?');

		g_string_append_printf(headings, "%s%s", before, plain);
	}
}

static struct grid *table_of(const struct roster *roster, unsigned rows)
{
	g_autoptr(GPtrArray) tests = test_columns(roster), latencies = latency_columns(roster);
	g_autoptr(GString) headings = g_string_new("machine|>group|verdict");

	add_headings(headings, "|", tests);
	add_headings(headings, "|>", latencies);

	struct grid *grid = grid_new(headings->str);

	for (unsigned i = 0; i < rows; i++) {
		const struct member *member = roster->members->pdata[i];

		grid_printf(grid, "%s%s", member->name, member->oddity ? " *" : "");
		if (member->group)
			grid_printf(grid, "%u", member->group);
		else
			grid_text(grid, NULL);
		grid_text(grid,
		          member->status == STATUS_FAILED ? "FAIL" : status_name(member->status));
		add_tests(grid, roster, member, tests);
		for_each_pointer(char, name, latencies)
			add_latency(grid, member, name);
	}
	return grid;
}

static struct grid *groups_of(const struct roster *roster)
{
	struct grid *grid = grid_new(">group|>runs|machines");

	for (unsigned i = 0; i < roster->groups->len; i++) {
		const struct group *group = roster->groups->pdata[i];

		grid_printf(grid, "%u", i + 1);
		grid_printf(grid, "%u", group->members->len);
		grid_text(grid, group->kind);
	}
	return grid;
}

static GPtrArray *caveats_of(const struct roster *roster)
{
	GPtrArray *caveats = g_ptr_array_new();

	for_each_pointer(struct member, member, roster->members)
		if (member->kind)
			add_once(caveats, member->caveat);
	return caveats;
}

#define LEGEND "* stands out; - is skipped. A latency is the p50/p99 of its slowest case."

static void print_standing_out(const struct roster *roster, const char *margin, FILE *out)
{
	for (unsigned i = 0; i < shown(roster, count_standing_out(roster), MOST_STANDING_OUT);
	     i++) {
		const struct member *member = roster->members->pdata[i];
		g_autoptr(GPtrArray) sentences = sentences_of(roster, member);

		fprintf(out, "%s%s stands out\n", margin, member->name);
		for_each_pointer(char, sentence, sentences)
			fprintf(out, "%s    %s\n", margin, sentence);
	}
}

void roster_print_text(const struct roster *roster, FILE *out)
{
	const unsigned rows = shown(roster, roster->members->len, MOST_ROWS);
	struct grid *const grids[] = {table_of(roster, rows), groups_of(roster)};
	g_autoptr(GPtrArray) caveats = caveats_of(roster);
	g_autofree char *verdict = verdict_of(roster);

	print_standing_out(roster, "", out);
	if (count_standing_out(roster))
		putc('\n', out);
	grid_print(grids[0], out);
	if (rows < roster->members->len)
		fprintf(out, "  ... and %u more; --full shows them\n", roster->members->len - rows);
	fputs("  " LEGEND "\n\n", out);
	grid_print(grids[1], out);
	putc('\n', out);
	for_each_pointer(char, caveat, caveats)
		fprintf(out, "%s\n", caveat);
	fprintf(out, "%s\n", verdict);
	for (size_t i = 0; i < ARRAY_SIZE(grids); i++)
		grid_free(grids[i]);
}

void roster_print_tap_comments(const struct roster *roster, FILE *out)
{
	print_standing_out(roster, "# ", out);
}

void roster_print_html(const struct roster *roster, FILE *page)
{
	g_autoptr(GPtrArray) caveats = caveats_of(roster);
	g_autofree char *verdict = verdict_of(roster);
	struct draft draft;
	FILE *out = draft_open(&draft);

	for_each_pointer(char, caveat, caveats)
		markup(out, "<p class=\"caveat\">%s</p>\n", caveat);
	for (unsigned i = 0; i < shown(roster, count_standing_out(roster), MOST_STANDING_OUT);
	     i++) {
		const struct member *member = roster->members->pdata[i];
		g_autoptr(GPtrArray) sentences = sentences_of(roster, member);

		markup(out, "<div class=\"%s\"><b>%s</b> stands out\n",
		       member->oddity > ODDITY_TAIL ? "problem" : "caveat", member->name);
		for_each_pointer(char, sentence, sentences)
			markup(out, "<div>%s</div>\n", sentence);
		fputs("</div>\n", out);
	}
	fputs("<h2>Groups</h2>\n", out);
	page_add_grid(out, groups_of(roster));
	fputs("<h2>Machines</h2>\n<p><i>" LEGEND "</i></p>\n<div class=\"nowrap\">", out);
	page_add_grid(out, table_of(roster, roster->members->len));
	fputs("</div>\n", out);

	g_autofree char *body = draft_close(&draft);

	page_print(page, roster->status, verdict, body);
}

void roster_emit(const struct roster *roster, struct emitter *json)
{
	emit_open(json, "machines", '[');
	for_each_pointer(struct member, member, roster->members) {
		emit_open(json, NULL, '{');
		emit_text(json, "name", member->name);
		emit_integer(json, "run", member->place);
		emit_text(json, "group", member->kind);
		emit_text(json, "verdict", status_name(member->status));
		emit_bool(json, "stands_out", member->oddity != ODDITY_NONE);
		emit_texts(json, "differences", member->differences);
		emit_texts(json, "facts", member->fact_differences);
		emit_close(json, '}');
	}
	emit_close(json, ']');
	emit_text(json, "verdict", status_name(roster->status));
	emit_integer(json, "status", roster->status);
}
