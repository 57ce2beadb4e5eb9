#include "tools/cpu/load.h"

#include "tools/cpu/twin.h"
#include "tools/files.h"
#include "tools/nearest.h"
#include "tools/status.h"

static struct cpuid_dump *parse_or_die(const char *name, const char *bytes, size_t size)
{
	struct error error;
	struct cpuid_dump *dump = dump_parse(bytes, size, &error);

	if (!dump)
		die("%s: %s", name, error.text);
	return dump;
}

static bool names_file(const char *name)
{
	return strcmp(name, "-") == 0 || strpbrk(name, "/.") ||
	       (g_file_test(name, G_FILE_TEST_EXISTS) && !g_file_test(name, G_FILE_TEST_IS_DIR));
}

/* NULL if the simulator lists the name. Else the nearest names, to end a message with. */
static char *unless_listed(const char *list_name, const char *name)
{
	g_autofree char *simulator = own_file("pmuscope-sim");
	g_autofree char *list = output_of((const char *[]){simulator, "--list", list_name, NULL});
	g_auto(GStrv) names = g_strsplit(g_strchomp(list), "\n", 0);

	for (char **each = names; *each; each++) {
		(*each)[strcspn(*each, " ")] = '\0';
		if (g_ascii_strcasecmp(*each, name) == 0)
			return NULL;
	}
	return nearest_names(name, (const char *const *)names);
}

void simulator_check_profile(const char *name)
{
	g_autofree char *nearest = names_file(name) ? NULL : unless_listed("profiles", name);

	if (nearest)
		die("'%s' is neither a profile (see 'pmuscope list profiles') nor a file%s", name,
		    nearest);
}

void simulator_check_fault(const char *name)
{
	g_autofree char *nearest = unless_listed("faults", name);

	if (nearest)
		die("unknown fault '%s' (see 'pmuscope list faults')%s", name, nearest);
}

static const char *lasting_name(const char *name)
{
	static char *pipe_name, *copy; /* a command reads one dump */

	if (!names_file(name) || g_file_test(name, G_FILE_TEST_IS_DIR) ||
	    (strcmp(name, "-") != 0 && !g_str_has_prefix(name, "/dev/") &&
	     g_file_test(name, G_FILE_TEST_IS_REGULAR)))
		return name;
	if (g_strcmp0(name, pipe_name) != 0) {
		g_autoptr(GString) bytes = read_file(name, DUMP_MAX_BYTES);

		pipe_name = g_strdup(name);
		copy = memory_file(bytes);
	}
	return copy;
}

const char *dump_lasting_name(const char *name)
{
	const char *lasting = lasting_name(name);
	g_autoptr(GString) twin = names_file(name) ? twin_dump(lasting) : NULL;

	return twin ? memory_file(twin) : lasting;
}

static struct cpuid_dump *dump_from_file(const char *path)
{
	static bool warned;
	g_autoptr(GString) bytes = read_file(dump_lasting_name(path), DUMP_MAX_BYTES);
	struct cpuid_dump *dump = parse_or_die(path, bytes->str, bytes->len);
	const uint32_t absent = dump_absent_leaf(dump);

	if (absent && !warned)
		say("%s lacks leaf 0x%x, which this CPU has. It is read as zeros, so the answer "
		    "may "
		    "be wrong; make the dump again with 'cpuid -r'",
		    path, absent);
	warned = true;
	return dump;
}

struct cpuid_dump *dump_from_profile_or_file(const char *name)
{
	if (names_file(name))
		return dump_from_file(name);
	simulator_check_profile(name);

	g_autofree char *simulator = own_file("pmuscope-sim");
	g_autofree char *text = output_of((const char *[]){simulator, "--dump", name, NULL});

	return parse_or_die(name, text, strlen(text));
}
