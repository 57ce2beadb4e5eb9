#include "pmu/pure/event_modifiers.h"

#include <string.h>

static bool add_rings(struct event_attr *attr, const char *letters, struct error *error)
{
	const bool user = strpbrk(letters, "uU");
	const bool kernel = strpbrk(letters, "kK");
	const bool had_rings = attr->exclude_user || attr->exclude_kernel;

	if (!user && !kernel)
		return had_rings || !strchr(letters, 'h') ||
		       refuse(error, "h alone counts in no ring; add u or k");
	attr->exclude_user = !user && (attr->exclude_user || !had_rings);
	attr->exclude_kernel = !kernel && (attr->exclude_kernel || !had_rings);
	return true;
}

/* H, I, D, W and e ask for what always holds here: no guest, no idling and no multiplexing. */
bool event_add_modifiers(struct event_attr *attr, const char *letters, struct error *error)
{
	const char *linux_only = strpbrk(letters, "SbR");

	if (letters[strspn(letters, EVENT_MODIFIER_LETTERS)])
		return refuse(error, "'%s' are no modifiers; the usual ones are u and k, and p",
		              letters);
	if (linux_only)
		return refuse(error, "the modifier %c needs Linux", *linux_only);
	if (strchr(letters, 'G') && !strchr(letters, 'H'))
		return refuse(error, "G counts only in guests, and pmuscope runs none");
	for (const char *letter = letters; *letter; letter++)
		attr->precise_ip += *letter == 'p';
	if (attr->precise_ip > EVENT_MOST_PRECISE)
		return refuse(error, "ppp is the most precise");
	if (strchr(letters, 'P'))
		attr->most_precise = true;
	return add_rings(attr, letters, error);
}
