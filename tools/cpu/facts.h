/* The answers of `identify` and `decode`: named values, printed as a table or as one JSON object.
 */
#pragma once

#include "tools/command.h"

#define FACTS_FORMATS "text|json"
#define FACTS_FORMAT_FLAG(target) TEXT_FLAG("format", target, FACTS_FORMATS, "the output's form")

/* A GArray of struct fact, in the order in which they were first set. */
typedef GArray Facts;

struct fact {
	const char *key;
	enum {
		FACT_UNKNOWN,
		FACT_TEXT,
		FACT_NUMBER,
		FACT_FLAG,
		FACT_LIST
	} kind;
	const char *text; /* as the table shows it; interned, so never freed */
	uint64_t number;
	GPtrArray *list; /* of Facts */
};

#define UNKNOWN ((struct fact){.kind = FACT_UNKNOWN})

struct fact fact_text(const char *text); /* NULL is unknown */
PRINTF_LIKE(1) struct fact fact_printf(const char *format, ...);
struct fact fact_number(uint64_t number);
struct fact fact_flag(bool flag);
struct fact fact_hex(uint64_t value); /* text, since JSON numbers lose bits */
struct fact fact_list(void);

static inline struct fact fact_if(bool applies, struct fact fact)
{
	return applies ? fact : UNKNOWN;
}

Facts *facts_new(void);
void facts_set(Facts *facts, const char *key, struct fact fact);
struct fact facts_get(const Facts *facts, const char *key);

/* Sets each of `more`, or makes it unknown if they do not apply. Frees `more`. */
void facts_merge(Facts *facts, bool apply, Facts *more);

/* The table leaves out what is unknown, and gives a line to each item of a list. Frees `facts`. */
void facts_print(Facts *facts, const char *format);
