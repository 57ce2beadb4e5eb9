#include "tools/events/perf_table.h"

#include <inttypes.h>
#include <yajl/yajl_tree.h>

#include "pmu/counters/pure/registers.h"
#include "tools/each.h"
#include "tools/files.h"

#define MAP_FILE "mapfile.csv"
#define MAX_FILE_SIZE (64 * MIB)

char *perf_tables_flag;

/* The tables give these fixed counters' events no code, or one that older cores lack. */
static const struct {
	const char *name;
	uint64_t config;
} fixed_events[] = {
        {.name = "INST_RETIRED.ANY", .config = 0xc0},
        {.name = "INST_RETIRED.ANY_P", .config = 0xc0},
        {.name = "CPU_CLK_UNHALTED.CORE", .config = 0x3c},
        {.name = "CPU_CLK_UNHALTED.THREAD", .config = 0x3c},
        {.name = "CPU_CLK_UNHALTED.THREAD_ANY", .config = 0x3c | SELECT_INTEL_ANY_THREAD},
        {.name = "CPU_CLK_UNHALTED.REF", .config = 0x300},
};

/* Any other unit is uncore_ and its name. */
static const char *const unit_names[][2] = {
        {"L3PMC", "amd_l3"},    {"DFPMC", "amd_df"},     {"UMCPMC", "amd_umc"},
        {"CBO", "uncore_cbox"}, {"NCU", "uncore_clock"},
};

static const char *const uncore_terms[][2] = {
        {"EventCode", "event"},       {"UMask", "umask"},
        {"EdgeDetect", "edge"},       {"Invert", "inv"},
        {"CounterMask", "cmask"},     {"PortMask", "ch_mask"},
        {"FCMask", "fc_mask"},        {"RdWrMask", "rdwrmask"},
        {"EnAllCores", "enallcores"}, {"EnAllSlices", "enallslices"},
        {"SliceId", "sliceid"},       {"ThreadMask", "threadmask"},
};

/* NULL if the program came without tables. */
static char *find_folder(void)
{
	static const char *const within[] = {"", "x86", "arch/x86", "pmu-events/arch/x86",
	                                     "tools/perf/pmu-events/arch/x86"};

	if (!perf_tables_flag)
		return find_own_file("pmu-events");
	for (size_t i = 0; i < ARRAY_SIZE(within); i++) {
		g_autofree char *folder = g_build_filename(perf_tables_flag, within[i], NULL);
		g_autofree char *map = g_build_filename(folder, MAP_FILE, NULL);

		if (g_file_test(map, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&folder);
	}
	die("--event-tables: %s holds no " MAP_FILE " for x86; name a Linux source tree, or its "
	    "tools/perf/pmu-events",
	    perf_tables_flag);
}

static const char *text_of(yajl_val event, const char *key)
{
	yajl_val value = yajl_tree_get(event, (const char *[]){key, NULL}, yajl_t_string);

	return value ? value->u.string : "";
}

/* Of a list such as "0xB7, 0xBB", the first: the driver moves to the second when it must. */
static uint64_t number_of(yajl_val event, const char *key)
{
	return g_ascii_strtoull(text_of(event, key), NULL, 0);
}

static uint64_t general_counters_of(yajl_val event)
{
	g_auto(GStrv) numbers = g_strsplit(text_of(event, "Counter"), ",", 0);
	uint64_t counters = 0;
	guint64 number;

	for (char **each = numbers; *each; each++)
		if (g_ascii_string_to_unsigned(g_strstrip(*each), 10, 0, FIRST_FIXED_COUNTER - 1,
		                               &number, NULL))
			counters |= BIT(number);
	return counters;
}

static uint64_t core_config_of(yajl_val event, const char *name)
{
	const uint64_t code = number_of(event, "EventCode");
	const uint64_t umask = number_of(event, "UMask");

	for (size_t i = 0; i < ARRAY_SIZE(fixed_events); i++)
		if (g_ascii_strcasecmp(name, fixed_events[i].name) == 0)
			return fixed_events[i].config;
	return FIELD_PUT(SELECT_EVENT, code) | FIELD_PUT(SELECT_AMD_EVENT_HIGH, code >> 8) |
	       FIELD_PUT(SELECT_UMASK, umask) |
	       FIELD_PUT(SELECT_INTEL_UMASK2, umask >> 8 | number_of(event, "UMaskExt")) |
	       FIELD_PUT(SELECT_EDGE, number_of(event, "EdgeDetect")) |
	       FIELD_PUT(SELECT_INTEL_ANY_THREAD, number_of(event, "AnyThread")) |
	       FIELD_PUT(SELECT_INVERT, number_of(event, "Invert")) |
	       FIELD_PUT(SELECT_INTEL_EQUAL, number_of(event, "Equal")) |
	       FIELD_PUT(SELECT_THRESHOLD, number_of(event, "CounterMask"));
}

static char *uncore_terms_of(yajl_val event, const char *pmu)
{
	GString *terms = g_string_new("");

	for (size_t i = 0; i < ARRAY_SIZE(uncore_terms); i++) {
		const uint64_t value = number_of(event, uncore_terms[i][0]);
		const char *term = uncore_terms[i][1];

		if (g_str_equal(term, "cmask") && g_str_equal(pmu, "uncore_cha"))
			term = "thresh";
		if (value || i == 0)
			g_string_append_printf(terms, "%s%s=0x%" PRIx64, i ? "," : "", term, value);
	}
	if (*text_of(event, "Filter"))
		g_string_append_printf(terms, ",%s", text_of(event, "Filter"));
	return g_string_free(terms, false);
}

static const char *pmu_of(yajl_val event)
{
	const char *unit = text_of(event, "Unit");

	/* Linux shows the clock of older client parts as a counter of their first CBo. */
	if (g_str_equal(text_of(event, "EventName"), "UNC_CLOCK.SOCKET"))
		return "uncore_clock";
	if (!*unit || g_str_has_prefix(unit, "cpu"))
		return *unit ? unit : "cpu";
	for (size_t i = 0; i < ARRAY_SIZE(unit_names); i++)
		if (g_ascii_strcasecmp(unit, unit_names[i][0]) == 0)
			return unit_names[i][1];

	g_autofree char *lower = g_ascii_strdown(unit, -1);

	return g_strconcat("uncore_", lower, NULL);
}

static void add_event(struct perf_table *table, yajl_val json)
{
	struct perf_event event = {
	        .name = text_of(json, "EventName"),
	        .about = text_of(json, "BriefDescription"),
	        .pmu = pmu_of(json),
	        .deprecated = number_of(json, "Deprecated"),
	        .precise = number_of(json, "PEBS"),
	        .counters = general_counters_of(json),
	};

	if (!*event.name)
		return; /* a metric, or a list of counters */
	event.is_core = g_str_has_prefix(event.pmu, "cpu");
	if (event.is_core) {
		event.config = core_config_of(json, event.name);
		event.msr = number_of(json, "MSRIndex");
		event.config1 = event.msr ? number_of(json, "MSRValue") : 0;
	} else {
		event.terms = uncore_terms_of(json, event.pmu);
	}
	g_array_append_val(table->events, event);
}

/* The events point into the parsed file, so it is kept. */
static void add_file(struct perf_table *table, const char *path)
{
	g_autoptr(GString) bytes = read_file(path, MAX_FILE_SIZE);
	char why[128];
	yajl_val list = yajl_tree_parse(bytes->str, why, sizeof(why));

	if (!list)
		die("%s is no JSON: %.*s", path, (int)strcspn(why, "\n"), why);
	for (size_t i = 0; YAJL_IS_ARRAY(list) && i < list->u.array.len; i++)
		add_event(table, list->u.array.values[i]);
}

/*
 * A table lists the counters that a core has with SMT on. An event that may use all of those may
 * use the further ones too, so only a shorter list is a limit.
 */
static void drop_empty_limits(struct perf_table *table)
{
	g_autoptr(GHashTable) all = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_element(struct perf_event, event, table->events)
		g_hash_table_insert(
		        all, (void *)event->pmu,
		        GSIZE_TO_POINTER(event->counters |
		                         GPOINTER_TO_SIZE(g_hash_table_lookup(all, event->pmu))));
	for (unsigned i = 0; i < table->events->len; i++) {
		struct perf_event *event = &g_array_index(table->events, struct perf_event, i);

		if (event->counters == GPOINTER_TO_SIZE(g_hash_table_lookup(all, event->pmu)))
			event->counters = 0;
	}
}

static int compare_events(const void *left, const void *right)
{
	const struct perf_event *a = left;
	const struct perf_event *b = right;

	return b->is_core - a->is_core ?: g_ascii_strcasecmp(a->name, b->name);
}

static struct perf_table *read_table(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autoptr(GDir) files = g_dir_open(path, 0, NULL);

	if (!files)
		return NULL;

	struct perf_table *table = g_new(struct perf_table, 1);

	*table = (struct perf_table){g_strdup(name),
	                             g_array_new(false, false, sizeof(struct perf_event))};
	for (const char *file; (file = g_dir_read_name(files));) {
		g_autofree char *file_path = g_build_filename(path, file, NULL);

		if (g_str_has_suffix(file, ".json") && !g_str_has_suffix(file, "metrics.json"))
			add_file(table, file_path);
	}
	drop_empty_limits(table);
	g_array_sort(table->events, compare_events);
	return table;
}

const struct perf_table *perf_table_named(const char *name)
{
	static GData *tables;
	g_autofree char *folder = find_folder();
	g_autofree char *lower = g_ascii_strdown(name, -1);

	if (folder && *name && !g_datalist_get_data(&tables, lower))
		g_datalist_set_data(&tables, lower, read_table(folder, lower));
	return g_datalist_get_data(&tables, lower);
}

/* A line of the map is PATTERN,VERSION,FOLDER,core. A pattern may leave the stepping out. */
const struct perf_table *perf_table_of(const struct cpu_model *cpu)
{
	g_autofree char *folder = find_folder();

	if (!folder)
		return NULL;

	g_autofree char *path = g_build_filename(folder, MAP_FILE, NULL);
	g_autoptr(GString) map = read_file(path, MAX_FILE_SIZE);
	g_auto(GStrv) lines = g_strsplit(map->str, "\n", 0);
	g_autofree char *model =
	        g_strdup_printf("%s-%u-%X", cpu->vendor_id, cpu->family, cpu->model);
	g_autofree char *stepping = g_strdup_printf("%s-%X", model, cpu->stepping);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ",", 0);

		if (g_strv_length(fields) < 3)
			continue;

		g_autofree char *pattern = g_strdup_printf("^(%s)$", fields[0]);

		if (g_regex_match_simple(pattern, model, 0, 0) ||
		    g_regex_match_simple(pattern, stepping, 0, 0))
			return perf_table_named(fields[2]);
	}
	return NULL;
}

bool perf_tables_exist(void)
{
	g_autofree char *folder = find_folder();

	return folder;
}

const char *perf_table_why_absent(void)
{
	return perf_tables_exist()
	               ? "perf's event tables lack this CPU; name a newer Linux's with "
	                 "--event-tables"
	               : "perf's event tables are not built; run 'make event-tables', or name a "
	                 "Linux source tree with --event-tables";
}
