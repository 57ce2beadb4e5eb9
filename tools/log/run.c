#include "tools/log/run.h"

#include <stdlib.h>

#define STRING_BLOCK_SIZE (16 * KIB)

const char *const verdict_names[] = {
        [VERDICT_PASS] = "pass",
        [VERDICT_FAIL] = "fail",
        [VERDICT_SKIP] = "skip",
        [VERDICT_NONE] = "no result",
};

struct assembly {
	struct run *run;
	struct outcome *open; /* the test whose result is still to come */
	GHashTable *tables;   /* by name */
	/* By title, the latest figures so far of each measurement that has no final ones yet. */
	GHashTable *interims;
	struct measurement *last_interim;
};

static const char *keep_text(struct run *run, const struct field *field)
{
	if (!memchr(field->value.start, '%', field->value.length))
		return g_string_chunk_insert_len(run->strings, field->value.start,
		                                 (gssize)field->value.length);

	g_autofree char *text = field_text(field);

	return g_string_chunk_insert(run->strings, text);
}

static const char *text_of(struct run *run, const struct entry *entry, const char *key)
{
	struct field field;

	return entry_find(entry, key, &field) ? keep_text(run, &field) : "";
}

static void take_machine(struct assembly *assembly, const struct entry *entry)
{
	struct field field;

	for (const char *cursor = entry->fields; field_next(&cursor, &field);)
		if (!span_is(field.key, "format"))
			g_array_append_val(assembly->run->machine, field);
	assembly->run->tsc_hz = entry_number(entry, "tsc_hz", assembly->run->tsc_hz);
}

static void take_begin(struct assembly *assembly, const struct entry *entry)
{
	assembly->run->begin = entry;
	take_machine(assembly, entry);
}

static void take_plan(struct assembly *assembly, const struct entry *entry)
{
	assembly->run->plan = entry;
}

static void take_end(struct assembly *assembly, const struct entry *entry)
{
	assembly->run->end = entry;
	assembly->open = NULL;
}

static void take_error(struct assembly *assembly, const struct entry *entry)
{
	assembly->run->error = text_of(assembly->run, entry, "text");
}

static void take_panic(struct assembly *assembly, const struct entry *entry)
{
	assembly->run->panic = text_of(assembly->run, entry, "text");
}

/* The open test if it has this name. Else its `start` was lost, and it is opened here. */
static struct outcome *open_test(struct assembly *assembly, const char *name)
{
	if (assembly->open && strcmp(assembly->open->name, name) == 0)
		return assembly->open;
	assembly->open = g_new(struct outcome, 1);
	*assembly->open = (struct outcome){.name = name,
	                                   .kind = "",
	                                   .reason = "its result is not in the log",
	                                   .verdict = VERDICT_NONE,
	                                   .notes = g_array_new(false, false, sizeof(struct note))};
	g_ptr_array_add(assembly->run->outcomes, assembly->open);
	return assembly->open;
}

static void take_start(struct assembly *assembly, const struct entry *entry)
{
	struct run *run = assembly->run;

	assembly->open = NULL;
	open_test(assembly, text_of(run, entry, "name"))->kind = text_of(run, entry, "kind");
}

static void take_result(struct assembly *assembly, const struct entry *entry)
{
	struct outcome *outcome = open_test(assembly, text_of(assembly->run, entry, "name"));
	const char *verdict = text_of(assembly->run, entry, "verdict");

	for (enum verdict each = 0; each < VERDICT_NONE; each++)
		if (strcmp(verdict, verdict_names[each]) == 0)
			outcome->verdict = each;
	outcome->reason = text_of(assembly->run, entry, "reason");
	assembly->open = NULL;
}

static void take_note(struct assembly *assembly, const struct entry *entry)
{
	struct run *run = assembly->run;
	const char *test = text_of(run, entry, "test");
	const struct note note = {text_of(run, entry, "kind"), text_of(run, entry, "text")};

	g_array_append_val(*test ? open_test(assembly, test)->notes : run->notes, note);
}

static struct measurement measurement_of(struct run *run, const struct entry *entry)
{
	return (struct measurement){
	        .entry = entry,
	        .name = text_of(run, entry, "name"),
	        .variant = text_of(run, entry, "case"),
	        .unit = text_of(run, entry, "unit"),
	        .from = text_of(run, entry, "from"),
	        .to = text_of(run, entry, "to"),
	};
}

static void take_measure(struct assembly *assembly, const struct entry *entry)
{
	const struct measurement measurement = measurement_of(assembly->run, entry);

	g_array_append_val(assembly->run->measurements, measurement);
	if (!g_hash_table_size(assembly->interims))
		return;

	g_autofree char *title = measurement_title(&measurement);

	g_hash_table_remove(assembly->interims, title);
	assembly->last_interim = NULL;
}

static void take_interim(struct assembly *assembly, const struct entry *entry)
{
	const struct measurement measurement = measurement_of(assembly->run, entry);

	assembly->last_interim = g_memdup2(&measurement, sizeof(measurement));
	g_hash_table_insert(assembly->interims, measurement_title(&measurement),
	                    assembly->last_interim);
}

static int compare_interims(const void *left, const void *right)
{
	const struct measurement *a = left, *b = right;
	const uint64_t a_cpu = entry_number(a->entry, "cpu", 0),
	               b_cpu = entry_number(b->entry, "cpu", 0);

	return strcmp(a->name, b->name) ?: (a_cpu > b_cpu) - (a_cpu < b_cpu) ?: strcmp(a->variant, b->variant);
}

/* In a log that was cut short, these are all that there is. */
static void keep_interims(struct assembly *assembly)
{
	g_autoptr(GList) left =
	        g_list_sort(g_hash_table_get_values(assembly->interims), compare_interims);

	for (const GList *link = left; link; link = link->next)
		g_array_append_vals(assembly->run->measurements, link->data, 1);
}

static int compare_sequence(const void *key, const void *element)
{
	const uint64_t wanted = *(const uint64_t *)key;
	const uint32_t sequence = ((const struct measurement *)element)->entry->sequence;

	return (wanted > sequence) - (wanted < sequence);
}

/* A histogram or batches. Without its measurement, it means nothing. */
static void take_detail(struct assembly *assembly, const struct entry *entry)
{
	const GArray *all = assembly->run->measurements;
	const uint64_t of = entry_number(entry, "of", UINT64_MAX);
	struct measurement *owner =
	        all->len ? bsearch(&of, all->data, all->len, sizeof(*owner), compare_sequence)
	                 : NULL;

	if (assembly->last_interim && assembly->last_interim->entry->sequence == of)
		owner = assembly->last_interim;
	if (owner && span_is(entry->type, "histogram"))
		owner->histogram = entry;
	else if (owner)
		owner->batches = entry;
}

static void take_row(struct assembly *assembly, const struct entry *entry)
{
	const char *name = text_of(assembly->run, entry, "table");
	struct table *table = g_hash_table_lookup(assembly->tables, name);

	if (!table) {
		table = g_new(struct table, 1);
		*table = (struct table){name, g_ptr_array_new()};
		g_hash_table_insert(assembly->tables, (void *)name, table);
		g_ptr_array_add(assembly->run->tables, table);
	}
	g_ptr_array_add(table->rows, (void *)entry);
}

static const struct {
	const char *type;
	void (*take)(struct assembly *assembly, const struct entry *entry);
} record_types[] = {
        {"row", take_row},        {"measure", take_measure}, {"histogram", take_detail},
        {"batches", take_detail}, {"start", take_start},     {"result", take_result},
        {"note", take_note},      {"begin", take_begin},     {"machine", take_machine},
        {"plan", take_plan},      {"error", take_error},     {"panic", take_panic},
        {"end", take_end},        {"interim", take_interim},
};

static void take(struct assembly *assembly, const struct entry *entry)
{
	for (size_t i = 0; i < ARRAY_SIZE(record_types); i++) {
		if (span_is(entry->type, record_types[i].type)) {
			record_types[i].take(assembly, entry);
			return;
		}
	}
}

static void outcome_free(void *outcome)
{
	g_array_unref(((struct outcome *)outcome)->notes);
	g_free(outcome);
}

static void table_free(void *table)
{
	g_ptr_array_unref(((struct table *)table)->rows);
	g_free(table);
}

struct run *run_assemble(const struct boot_log *boot)
{
	struct run *run = g_new(struct run, 1);
	g_autoptr(GHashTable) tables = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) interims =
	        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct assembly assembly = {.run = run, .interims = interims, .tables = tables};
	uint32_t expected = 0;

	*run = (struct run){
	        .boot = boot,
	        .machine = g_array_new(false, false, sizeof(struct field)),
	        .outcomes = g_ptr_array_new_with_free_func(outcome_free),
	        .measurements = g_array_new(false, false, sizeof(struct measurement)),
	        .tables = g_ptr_array_new_with_free_func(table_free),
	        .notes = g_array_new(false, false, sizeof(struct note)),
	        .gaps = g_array_new(false, false, sizeof(struct gap)),
	        .strings = g_string_chunk_new(STRING_BLOCK_SIZE),
	};
	for_each_element(struct entry, entry, boot->entries) {
		const struct gap gap = {expected, entry->sequence - 1,
		                        assembly.open ? assembly.open->name : ""};

		if (entry->sequence != expected)
			g_array_append_val(run->gaps, gap);
		expected = entry->sequence + 1;
		take(&assembly, entry);
	}
	keep_interims(&assembly);
	run->running = assembly.open;
	for_each_pointer(struct outcome, outcome, run->outcomes)
		run->verdicts[outcome->verdict]++;
	return run;
}

void run_free(struct run *run)
{
	g_array_unref(run->machine);
	g_ptr_array_unref(run->outcomes);
	g_array_unref(run->measurements);
	g_ptr_array_unref(run->tables);
	g_array_unref(run->notes);
	g_array_unref(run->gaps);
	g_string_chunk_free(run->strings);
	g_free(run);
}

char *run_machine_text(const struct run *run, const char *key)
{
	for_each_element(struct field, field, run->machine)
		if (span_is(field->key, key) && !field_is_null(field))
			return field_text(field);
	return NULL;
}

const struct table *run_table(const struct run *run, const char *name)
{
	for_each_pointer(struct table, table, run->tables)
		if (strcmp(table->name, name) == 0)
			return table;
	return NULL;
}
