#include "lib/cpuset.h"
#include "pmu/ibs/pure/registers.h"
#include "tools/perf/parts.h"

static GString *add_feature(struct perf_file *file, enum perf_feature feature)
{
	return file->features[feature] = g_string_new(NULL);
}

/* The machine's facts with these keys, joined by commas. */
static void add_facts(struct perf_file *file, enum perf_feature feature, const struct run *run,
                      const char *const *keys)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (; *keys; keys++) {
		g_autofree char *value = run_machine_text(run, *keys);

		g_string_append_printf(text, "%s%s", value ? value : "unknown", keys[1] ? "," : "");
	}
	perf_put_string(add_feature(file, feature), text->str);
}

static void add_cpu_count(struct perf_file *file, const struct run *run)
{
	GString *section = add_feature(file, FEATURE_NRCPUS);
	g_autofree char *listed = run_machine_text(run, "cpus_listed");
	const uint32_t count = listed ? min_u64(g_ascii_strtoull(listed, NULL, 10), MAX_CPUS) : 1;

	PUT(section, uint32_t, count); /* available */
	PUT(section, uint32_t, count); /* online */
}

static void add_event_names(struct perf_file *file)
{
	GString *section = add_feature(file, FEATURE_EVENT_DESC);

	PUT(section, uint32_t, file->events->len);
	PUT(section, uint32_t, sizeof(struct perf_event_attr));
	for_each_pointer(struct perf_event, event, file->events) {
		g_string_append_len(section, (const char *)&event->attr, sizeof(event->attr));
		PUT(section, uint32_t, 1); /* ids */
		perf_put_string(section, event->name);
		PUT(section, uint64_t, event->id);
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
		    !file->features[FEATURE_BRANCH_STACK])
			add_feature(file, FEATURE_BRANCH_STACK);
	}
}

/* As Linux names them in sysfs. perf looks for each on ibs_op, even to decode a fetch. */
static const struct {
	const char *name;
	uint64_t bit;
} ibs_capabilities[] = {
        {"zen4_ibs_extensions", IBS_CAP_ZEN4},  {"ldlat", IBS_CAP_LOAD_LATENCY},
        {"dtlb_pgsize", IBS_CAP_PAGE_SIZE},     {"strmst", IBS_CAP_STREAMING_STORE},
        {"rmtsocket", IBS_CAP_STREAMING_STORE},
};

static void add_ibs_capabilities(struct perf_file *file, uint64_t caps)
{
	g_autoptr(GString) pairs = g_string_new(NULL);
	uint32_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(ibs_capabilities); i++) {
		if (caps & ibs_capabilities[i].bit) {
			perf_put_string(pairs, ibs_capabilities[i].name);
			perf_put_string(pairs, "1");
			count++;
		}
	}
	if (!count)
		return;

	GString *section = add_feature(file, FEATURE_PMU_CAPS);

	PUT(section, uint32_t, 1); /* PMUs */
	PUT(section, uint32_t, count);
	g_string_append_len(section, pairs->str, (gssize)pairs->len);
	perf_put_string(section, "ibs_op");
}

/* perf decodes raw data as IBS by the PMU's name. */
static void add_ibs_pmus(struct perf_file *file)
{
	g_autoptr(GPtrArray) events = g_ptr_array_new();
	uint64_t caps = 0;

	for_each_pointer(struct perf_event, event, file->events)
		if (event->attr.sample_type & PERF_SAMPLE_RAW)
			g_ptr_array_add(events, (void *)event);
	if (!events->len)
		return;

	GString *names = add_feature(file, FEATURE_PMU_MAPPINGS);

	PUT(names, uint32_t, events->len);
	for_each_pointer(struct perf_event, event, events) {
		PUT(names, uint32_t, event->attr.type);
		perf_put_string(names, event->pmu);
		caps |= event->ibs_caps;
	}
	add_ibs_capabilities(file, caps);
}

void perf_add_features(struct perf_file *file, const struct run *run)
{
	add_facts(file, FEATURE_HOSTNAME, run, (const char *[]){"platform", NULL});
	add_facts(file, FEATURE_OSRELEASE, run, (const char *[]){"version", "build", NULL});
	add_facts(file, FEATURE_CPUDESC, run, (const char *[]){"cpu", NULL});
	add_facts(file, FEATURE_CPUID, run,
	          (const char *[]){"vendor", "family", "model", "stepping", NULL});
	perf_put_string(add_feature(file, FEATURE_ARCH), "x86_64");
	add_cpu_count(file, run);
	add_event_names(file);
	add_ibs_pmus(file);
}
