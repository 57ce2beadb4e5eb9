#include "lib/catalog.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/options.h"

#define EXCLUDE '-'

static const char *const areas[] = {"nmi.",  "irq.", "smi.", "msr.",    "pmc.",   "pmi.",
                                    "pebs.", "ibs.", "lbr.", "hybrid.", "uncore."};

static size_t area_rank(const char *name)
{
	size_t rank = 0;

	while (rank < ARRAY_SIZE(areas) && strncmp(name, areas[rank], strlen(areas[rank])) != 0)
		rank++;
	return rank;
}

bool catalog_has_area(const char *text)
{
	return area_rank(text) < ARRAY_SIZE(areas) || strncmp(text, "soak.", 5) == 0;
}

int catalog_compare(const struct test *a, const struct test *b)
{
	return (int)area_rank(a->name) - (int)area_rank(b->name) ?: strcmp(a->name, b->name);
}

/* Copies the next glob of the list and steps over it. False at the end. */
static bool next_glob(const char **globs, char glob[OPTIONS_MAX_LENGTH + 1])
{
	if (!*globs)
		return false;
	const size_t length = strcspn(*globs, ",");

	snprintf(glob, OPTIONS_MAX_LENGTH + 1, "%.*s", (int)length, *globs);
	*globs = (*globs)[length] ? *globs + length + 1 : NULL;
	return true;
}

static bool matches(const char *glob, const char *name)
{
	return fnmatch(glob + (*glob == EXCLUDE), name, FNM_CASEFOLD) == 0;
}

/* A glob selects the name only if the two begin with the same `spelled` characters. */
static bool selects(const char *globs, const char *name, size_t spelled)
{
	char glob[OPTIONS_MAX_LENGTH + 1];
	bool selected = *globs == EXCLUDE && !spelled;

	while (next_glob(&globs, glob))
		if (matches(glob, name) && (*glob == EXCLUDE || !strncasecmp(glob, name, spelled)))
			selected = *glob != EXCLUDE;
	return selected;
}

bool catalog_selects(const char *globs, const char *name)
{
	return selects(globs, name, 0);
}

bool catalog_selects_test(const char *globs, const struct test *test)
{
	return selects(globs, test->name, test->named_only ? strcspn(test->name, ".") : 0);
}

bool catalog_check_globs(const struct test *tests, size_t count, const char *globs,
                         struct error *error)
{
	char glob[OPTIONS_MAX_LENGTH + 1];

	for (const char *rest = globs; next_glob(&rest, glob);) {
		size_t i = 0;

		while (i < count && !matches(glob, tests[i].name))
			i++;
		if (i == count)
			return refuse(error,
			              "tests: '%s' matches no test; see 'pmuscope list tests'",
			              glob);
	}
	for (size_t i = 0; i < count; i++)
		if (!globs || catalog_selects_test(globs, &tests[i]))
			return true;
	return refuse(error, "tests: '%s' leaves no test to run", globs);
}
