#include "tools/nearest.h"

#include <stdbool.h>
#include <string.h>

#define MOST_NAMES 3
#define LONGEST 128

struct candidate {
	const char *name;
	size_t distance;
};

static bool same_letter(char a, char b)
{
	return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Insertions, deletions, changes, and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
	const size_t rows = strnlen(a, LONGEST);
	const size_t columns = strnlen(b, LONGEST);
	guint8 cost[LONGEST + 1][LONGEST + 1] = {{0}};

	for (size_t j = 0; j <= columns; j++)
		cost[0][j] = j;
	for (size_t i = 1; i <= rows; i++) {
		cost[i][0] = i;
		for (size_t j = 1; j <= columns; j++) {
			cost[i][j] = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			cost[i][j] = MIN(cost[i][j],
			                 cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[rows][columns];
}

static int compare(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;

	return (int)a->distance - (int)b->distance ?: strcmp(a->name, b->name);
}

char *nearest_names(const char *typed, const char *const *names)
{
	g_autoptr(GArray) close = g_array_new(false, false, sizeof(struct candidate));
	g_autoptr(GPtrArray) best = g_ptr_array_new();
	const size_t limit = 1 + strlen(typed) / 3;
	GString *text = g_string_new("");

	for (; *names; names++) {
		const struct candidate each = {*names, edit_distance(typed, *names)};

		if (each.distance <= limit || (strlen(typed) > 2 && strcasestr(*names, typed)))
			g_array_append_val(close, each);
	}
	g_array_sort(close, compare);
	for (unsigned i = 0; i < close->len && best->len < MOST_NAMES; i++) {
		const struct candidate *each = &g_array_index(close, struct candidate, i);

		if (each->distance > 2 * g_array_index(close, struct candidate, 0).distance)
			break;
		if (!g_ptr_array_find_with_equal_func(best, each->name, g_str_equal, NULL))
			g_ptr_array_add(best, (void *)each->name);
	}
	for (unsigned i = 0; i < best->len; i++) {
		const char *joint = i + 1 < best->len ? ", " : " or ";

		g_string_append_printf(text, "%s%s", i ? joint : "; did you mean ",
		                       (char *)best->pdata[i]);
	}
	return g_string_free(g_string_append(text, best->len ? "?" : ""), false);
}
