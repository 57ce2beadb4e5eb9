#include "tools/perf/parts.h"
#include "tools/status.h"

#define THREAD 1 /* perf calls thread 0 "swapper" */
#define MOST_EVENTS 256
#define MOST_VALUES 64 /* branches or registers in a sample */
#define MOST_NAME_LENGTH 255
#define UNUSED_ADDRESS UINT64_C(0xfffffffffffff000)
#define BRANCH_CYCLES MASK(19, 4) /* in perf_branch_entry */
#define NS_PER_SECOND 1000000000

#define EVERY_SAMPLE                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define MEMORY_SAMPLE \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)

static bool has_text(const struct entry *row, const char *key, const char *wanted)
{
	g_autofree char *text = entry_text(row, key);

	return strcmp(text ? text : "", wanted) == 0;
}

static bool belongs_to(const struct entry *row, const struct perf_event *event)
{
	return has_text(row, "event", event->name) && has_text(row, "pmu", event->pmu);
}

static char *text_or_empty(const struct entry *row, const char *key)
{
	char *text = entry_text(row, key);

	return text ? text : g_strdup("");
}

static struct perf_event *new_event(const struct run *run, const struct entry *sample, uint64_t id)
{
	const struct table *sampling = run_table(run, "sampling");
	struct perf_event *event = g_new(struct perf_event, 1);

	*event = (struct perf_event){
	        .attr = {.type = PERF_TYPE_RAW,
	                 .size = sizeof(event->attr),
	                 .sample_period = entry_number(sample, "period", 1),
	                 .sample_type = EVERY_SAMPLE},
	        .id = id,
	        .name = text_or_empty(sample, "event"),
	        .pmu = text_or_empty(sample, "pmu"),
	        .ibs_caps = entry_number(sample, "caps", 0),
	};
	for (unsigned i = 0; sampling && i < sampling->rows->len; i++) {
		const struct entry *row = sampling->rows->pdata[i];

		if (belongs_to(row, event)) {
			event->attr.type = entry_number(row, "type", PERF_TYPE_RAW);
			event->attr.config = entry_number(row, "config", 0);
		}
	}
	return event;
}

static struct perf_event *event_of(struct perf_file *file, const struct run *run,
                                   const struct entry *sample)
{
	for (unsigned i = 0; i < file->events->len; i++)
		if (belongs_to(sample, file->events->pdata[i]))
			return file->events->pdata[i];
	if (file->events->len == MOST_EVENTS)
		die("the log has samples of more than the limit of %d events", MOST_EVENTS);

	struct perf_event *event = new_event(run, sample, file->events->len + 1);

	g_ptr_array_add(file->events, event);
	return event;
}

/* Every sample of an event has one layout, so it must hold what any of them has. */
static void widen_layout(struct perf_event_attr *attr, const struct entry *sample)
{
	struct field field;

	if (entry_find(sample, "registers", &field))
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (entry_find(sample, "data_src", &field))
		attr->sample_type |= MEMORY_SAMPLE;
	if (entry_find(sample, "from", &field)) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	}
}

static void put_ibs_registers(GString *body, const struct entry *sample)
{
	uint64_t registers[MOST_VALUES];
	const size_t size =
	        entry_list(sample, "registers", registers, MOST_VALUES) * sizeof(*registers);

	PUT(body, uint32_t, sizeof(uint32_t) + size);
	PUT(body, uint32_t, entry_number(sample, "caps", 0));
	g_string_append_len(body, (const char *)registers, (gssize)size);
}

static void put_branches(GString *body, const struct entry *sample)
{
	uint64_t from[MOST_VALUES], to[MOST_VALUES], flags[MOST_VALUES] = {0};
	const size_t count = min_u64(entry_list(sample, "from", from, MOST_VALUES),
	                             entry_list(sample, "to", to, MOST_VALUES));

	entry_list(sample, "flags", flags, MOST_VALUES);
	/* Debian's perf 6.1 crashes in its browser if the newest branch has a cycle count. */
	flags[0] &= ~BRANCH_CYCLES;
	PUT(body, uint64_t, count);
	for (size_t i = 0; i < count; i++) {
		PUT(body, uint64_t, from[i]);
		PUT(body, uint64_t, to[i]);
		PUT(body, uint64_t, flags[i]);
	}
}

static void put_number(GString *body, const struct entry *sample, const char *key)
{
	PUT(body, uint64_t, entry_number(sample, key, 0));
}

static bool is_in(const struct perf_code *code, uint64_t address)
{
	return address >= code->start && address < code->end;
}

/* The order is that of PERF_RECORD_SAMPLE. With no TSC rate, a tick passes for a nanosecond. */
static void add_sample(struct perf_file *file, const struct perf_event *event,
                       const struct entry *sample, uint64_t tsc_hz, const struct perf_code *code)
{
	const uint64_t layout = event->attr.sample_type, ip = entry_number(sample, "ip", 0);
	g_autoptr(GString) body = g_string_new(NULL);

	PUT(body, uint64_t, event->id);
	PUT(body, uint64_t, ip);
	PUT(body, uint32_t, THREAD);
	PUT(body, uint32_t, THREAD);
	PUT(body, uint64_t,
	    scale_u64(entry_number(sample, "tsc", 0), NS_PER_SECOND,
	              tsc_hz ? tsc_hz : NS_PER_SECOND));
	if (layout & MEMORY_SAMPLE)
		put_number(body, sample, "address");
	put_number(body, sample, "cpu");
	put_number(body, sample, "period");
	if (layout & PERF_SAMPLE_RAW)
		put_ibs_registers(body, sample);
	if (layout & PERF_SAMPLE_BRANCH_STACK)
		put_branches(body, sample);
	if (layout & MEMORY_SAMPLE) {
		put_number(body, sample, "weight");
		put_number(body, sample, "data_src");
		put_number(body, sample, "physical");
	}
	perf_add_record(file, PERF_RECORD_SAMPLE,
	                (is_in(code, ip) ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL) |
	                        (entry_is_true(sample, "exact") ? PERF_RECORD_MISC_EXACT_IP : 0),
	                body);
}

static void add_thread(struct perf_file *file)
{
	g_autoptr(GString) body = g_string_new(NULL);

	PUT(body, uint32_t, THREAD);
	PUT(body, uint32_t, THREAD);
	perf_put_padded(body, "pmuscope");
	perf_add_record(file, PERF_RECORD_COMM, 0, body);
}

static void add_map(struct perf_file *file, uint16_t privilege, const struct perf_code *map)
{
	g_autoptr(GString) body = g_string_new(NULL);

	PUT(body, int32_t, privilege == PERF_RECORD_MISC_USER ? THREAD : -1); /* the process */
	PUT(body, uint32_t, privilege == PERF_RECORD_MISC_USER ? THREAD : 0);
	PUT(body, uint64_t, map->start);
	PUT(body, uint64_t, map->end - map->start);
	PUT(body, uint64_t, map->file_offset);
	perf_put_padded(body, map->path);
	perf_add_record(file, PERF_RECORD_MMAP, privilege, body);
}

/*
 * Without a map of the kernel, perf warns that it can resolve nothing. With one over the samples,
 * it would name them from the host's kernel. So the map is of an address where no code is.
 */
static const struct perf_code kernel_map = {.path = "[kernel.kallsyms]_text",
                                            .start = UNUSED_ADDRESS,
                                            .end = UNUSED_ADDRESS + 1,
                                            .file_offset = UNUSED_ADDRESS};

/* Declared as Linux declares code made at run time, a symbol needs no ELF file beside it. */
static void add_symbol(struct perf_file *file, const struct entry *symbol)
{
	g_autoptr(GString) body = g_string_new(NULL);
	g_autofree char *name = text_or_empty(symbol, "name");

	name[MIN(strlen(name), MOST_NAME_LENGTH)] = '\0';
	put_number(body, symbol, "address");
	PUT(body, uint32_t, max_u64(entry_number(symbol, "size", 0), 1));
	PUT(body, uint16_t, PERF_RECORD_KSYMBOL_TYPE_OOL);
	PUT(body, uint16_t, 0);
	perf_put_padded(body, name);
	perf_add_record(file, PERF_RECORD_KSYMBOL, 0, body);
}

struct timed_sample {
	uint64_t tsc;
	const struct entry *row;
	const struct perf_event *event;
};

static int compare_times(const void *left, const void *right)
{
	const struct timed_sample *a = left, *b = right;

	return (a->tsc > b->tsc) - (a->tsc < b->tsc);
}

void perf_add_samples(struct perf_file *file, const struct run *run, const struct perf_code *code)
{
	const struct table *symbols = run_table(run, "symbols");
	g_autoptr(GArray) samples = g_array_new(false, false, sizeof(struct timed_sample));

	add_thread(file);
	add_map(file, PERF_RECORD_MISC_KERNEL, &kernel_map);
	/* perf reads an ELF file only for a process, whichever ring ran the code. */
	if (code->path)
		add_map(file, PERF_RECORD_MISC_USER, code);
	for (unsigned i = 0; symbols && i < symbols->rows->len; i++)
		if (!is_in(code, entry_number(symbols->rows->pdata[i], "address", 0)))
			add_symbol(file, symbols->rows->pdata[i]);
	for_each_pointer(struct entry, row, run_table(run, "samples")->rows) {
		struct perf_event *event = event_of(file, run, row);
		const struct timed_sample sample = {entry_number(row, "tsc", 0), row, event};

		widen_layout(&event->attr, row);
		g_array_append_val(samples, sample);
	}
	g_array_sort(samples, compare_times);
	for_each_element(struct timed_sample, sample, samples)
		add_sample(file, sample->event, sample->row, run->tsc_hz, code);
}
