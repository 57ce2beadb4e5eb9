/*
 * What a user asks for by name is never folded away: it is in the short text report, and at the top
 * of the HTML. One declaration, in any file under tools/, puts something there:
 *
 *	SECTION(topdown, .table = "topdown");
 *	SECTION(soaks, .tests = "soak.*", .print_text = soaks_print_text);
 */
#pragma once

#include "tools/report/report.h"

/* Each field is optional. */
struct section {
	const char *table;
	unsigned most_rows; /* of that table; 0 is the usual limit, 200 */
	const char *tests;  /* globs; their measurements, tables and notes are shown */
	/* Each prints nothing for a run that has nothing for it. Text is wrapped to fit. */
	void (*print_text)(FILE *out, const struct run *run);
	void (*print_html)(FILE *out, const struct run *run);
};

#define SECTION(word, ...)                                             \
	static const struct section word##_section = {__VA_ARGS__};    \
	__attribute__((constructor)) static void register_##word(void) \
	{                                                              \
		section_register(&word##_section);                     \
	}                                                              \
	struct section

void section_register(const struct section *section);

bool sections_want_test(const char *name);

/*
 * The rows that a summary shows, which the caller frees; none if no section wants the table. A
 * table that is wanted only for its test is cut to so many rows for each event.
 */
GPtrArray *sections_rows_wanted(const struct table *table, unsigned rows_of_an_event);

void sections_print_text(FILE *out, const struct run *run);
void sections_print_html(FILE *out, const struct run *run);
