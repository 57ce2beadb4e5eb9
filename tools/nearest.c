#include "tools/nearest.h"

#include <stdbool.h>
#include <string.h>

#include "lib/spelling.h"

#define MOST_NAMES 3

struct candidate {
	const char *name;
	size_t distance;
};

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
