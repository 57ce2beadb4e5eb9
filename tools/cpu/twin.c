#include "tools/cpu/twin.h"

#include <inttypes.h>

#include "lib/record.h"
#include "tools/each.h"
#include "tools/log/file.h"
#include "tools/status.h"

#define WORDS_IN_A_LEAF 6
#define EXTENDED 0x80000000
#define MOST_LEAVES_IN_A_RANGE 0x30
/* A dump has an MSR as a subleaf of this leaf, with its value in EDX:EAX. */
#define MSR_LEAF 0xffffffff

static bool is_log(const char *path)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);

	if (!file || !g_mapped_file_get_length(file))
		return g_file_test(path, G_FILE_TEST_IS_DIR);
	return memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
	              RECORD_MARKER, strlen(RECORD_MARKER));
}

/* The tree holds the two halves of each line, and the first sorts as its numbers do. */
static void set_leaf(GTree *leaves, const uint64_t words[WORDS_IN_A_LEAF], bool replace)
{
	g_autofree char *name = g_strdup_printf("0x%08" PRIx64 " 0x%02" PRIx64, words[0], words[1]);

	if (replace || !g_tree_lookup(leaves, name))
		g_tree_insert(leaves, g_steal_pointer(&name),
		              g_strdup_printf("eax=0x%08" PRIx64 " ebx=0x%08" PRIx64
		                              " ecx=0x%08" PRIx64 " edx=0x%08" PRIx64,
		                              words[2], words[3], words[4], words[5]));
}

static void apply_changes(GTree *leaves, const struct entry *entry)
{
	uint64_t words[RECORD_MAX_LENGTH / 2];
	size_t count = entry_list(entry, "leaves", words, ARRAY_SIZE(words));

	for (const uint64_t *leaf = words; leaf + WORDS_IN_A_LEAF <= words + count;
	     leaf += WORDS_IN_A_LEAF) {
		const bool gives_highest = leaf[0] == 0 || leaf[0] == EXTENDED;

		set_leaf(leaves, leaf, true);
		/* The log leaves out those that are all zeros. */
		for (uint64_t i = 0;
		     gives_highest && i < MOST_LEAVES_IN_A_RANGE && leaf[0] + i <= leaf[2]; i++)
			set_leaf(leaves, (uint64_t[WORDS_IN_A_LEAF]){leaf[0] + i}, false);
	}
	count = entry_list(entry, "msrs", words, ARRAY_SIZE(words));
	for (size_t i = 0; i + 1 < count; i += 2)
		set_leaf(leaves,
		         (uint64_t[]){MSR_LEAF, words[i], bits(words[i + 1], 31, 0), 0, 0,
		                      words[i + 1] >> 32},
		         true);
}

static gboolean print_leaf(void *name, void *registers, void *dump)
{
	g_string_append_printf(dump, "   %s: %s\n", (char *)name, (char *)registers);
	return false;
}

static int compare_names(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
	return strcmp(left, right);
}

/* Each record has only what changed since the last, so none may be missing. */
static GString *dump_of(const GArray *entries, const char *path)
{
	g_autoptr(GTree) leaves = g_tree_new_full(compare_names, NULL, g_free, g_free);
	const struct entry *end = &g_array_index(entries, struct entry, entries->len);
	GString *dump = g_string_new(NULL);

	for_each_element(struct entry, entry, entries) {
		if (!span_is(entry->type, "cpuid"))
			continue;
		const uint64_t cpu = entry_number(entry, "cpu", 0);

		if ((void *)entry == entries->data || entry[-1].sequence + 1 != entry->sequence ||
		    entry + 1 == end || entry[1].sequence != entry->sequence + 1)
			die("%s: the records that describe its CPUs are not whole", path);
		apply_changes(leaves, entry);
		if (span_is(entry[1].type, "cpuid") && entry_number(entry + 1, "cpu", 0) == cpu)
			continue;
		g_string_append_printf(dump, "CPU %" PRIu64 ":\n", cpu);
		g_tree_foreach(leaves, print_leaf, dump);
	}
	return dump;
}

static GString *dump_of_last_boot(const char *path)
{
	struct log *log = log_read(path);
	GString *dump =
	        dump_of(((struct boot_log *)log->boots->pdata[log->boots->len - 1])->entries, path);

	log_free(log);
	return dump;
}

GString *twin_dump(const char *path)
{
	GString *dump = is_log(path) ? dump_of_last_boot(path) : NULL;

	if (dump && !dump->len)
		die("%s is a log with no CPUID in it; give the output of 'cpuid -r' on that "
		    "machine, or a log of a newer kernel",
		    path);
	return dump;
}

bool is_log_without_cpuid(const char *path)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !is_log(path))
		return false;

	g_autoptr(GString) dump = dump_of_last_boot(path);

	return !dump->len;
}
