#include "tools/command.h"

#include <inttypes.h>

#include "lib/number.h"
#include "tools/nearest.h"

static GSList *commands;

static int compare_names(const void *left, const void *right)
{
	const struct command *a = left, *b = right;

	return strcmp(a->name, b->name);
}

void command_register(const struct command *command)
{
	commands = g_slist_insert_sorted(commands, (void *)command, compare_names);
}

const GSList *command_list(void)
{
	return commands;
}

const struct command *command_find(const char *name)
{
	const GSList *found =
	        g_slist_find_custom(commands, &(struct command){.name = name}, compare_names);
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	if (found)
		return found->data;
	for (const GSList *each = commands; each; each = each->next)
		g_strv_builder_add(names, ((const struct command *)each->data)->name);
	die("unknown command '%s' (see 'pmuscope --help')%s", name,
	    nearest_names(name, (const char *const *)g_strv_builder_end(names)));
}

unsigned choose(const char *what, const char *value, const char *choices)
{
	g_auto(GStrv) words = g_strsplit(choices, "|", 0);

	for (unsigned i = 0; words[i]; i++)
		if (!value || g_ascii_strcasecmp(value, words[i]) == 0)
			return i;
	die("%s '%s': expected %s", what, value, choices);
}

uint64_t choose_number(const char *what, const char *value, uint64_t least, uint64_t most)
{
	uint64_t number;

	if (!number_parse(value, &number) || number < least || number > most)
		die("%s '%s': expected a number from %" PRIu64 " to %" PRIu64, what, value, least,
		    most);
	return number;
}

uint64_t choose_seconds(const char *what, const char *value, uint64_t fallback)
{
	return value ? choose_number(what, value, 0, UINT32_MAX) : fallback;
}
