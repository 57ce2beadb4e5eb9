#include "lib/record.h"
#include "tools/report/report.h"
#include "tools/soak/soak.h"

/* `omitted` is a key that only ties the record to its place. */
static void emit_fields(struct emitter *json, const struct entry *entry, const char *omitted)
{
	struct field field;

	for (const char *cursor = entry->fields; field_next(&cursor, &field);)
		if (!span_is(field.key, omitted))
			emit_field(json, &field);
}

static void emit_notes(struct emitter *json, const GArray *notes)
{
	emit_open(json, "notes", '[');
	for_each_element(struct note, note, notes) {
		emit_open(json, NULL, '{');
		emit_text(json, "kind", note->kind);
		emit_text(json, "text", note->text);
		emit_close(json, '}');
	}
	emit_close(json, ']');
}

static void emit_tests(struct emitter *json, const char *key, const struct run *run, bool finished)
{
	emit_open(json, key, '[');
	for_each_pointer(struct outcome, test, run->outcomes) {
		if ((test->verdict != VERDICT_NONE) != finished)
			continue;
		emit_open(json, NULL, '{');
		emit_text(json, "name", test->name);
		if (*test->kind)
			emit_text(json, "kind", test->kind);
		if (finished)
			emit_text(json, "verdict", verdict_names[test->verdict]);
		if (*test->reason)
			emit_text(json, "reason", test->reason);
		emit_notes(json, test->notes);
		emit_close(json, '}');
	}
	emit_close(json, ']');
}

/* The key that holds the field in nanoseconds, or NULL if it is no duration. */
static const char *ns_key(const struct field *field)
{
	static const char *const keys[] = {
	        "min_ns",     "p50_ns",       "p99_ns",      "p999_ns",       "max_ns",
	        "mean_ns",    "low_ns",       "high_ns",     "timer_cost_ns", "error_bound_ns",
	        "elapsed_ns", "unwatched_ns", "interval_ns",
	};
	const struct span key = field->key;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (*keys[i] == *key.start && strncmp(keys[i], key.start, key.length) == 0 &&
		    strcmp(keys[i] + key.length, "_ns") == 0)
			return keys[i];
	return NULL;
}

static void emit_in_ns(struct emitter *json, const char *key, struct field field, double scale)
{
	struct field item;
	uint64_t ticks;

	if (field_number(&field, &ticks))
		emit_real(json, key, (double)ticks * scale);
	if (field.kind != VALUE_LIST)
		return;
	emit_open(json, key, '[');
	while (field_take_item(&field, &item) && field_number(&item, &ticks))
		emit_real(json, NULL, (double)ticks * scale);
	emit_close(json, ']');
}

static void emit_timed_fields(struct emitter *json, const struct entry *entry, double ns_per_unit)
{
	struct field field;

	for (const char *cursor = entry->fields; field_next(&cursor, &field);) {
		const char *key = ns_per_unit > 0 ? ns_key(&field) : NULL;

		if (!span_is(field.key, "of"))
			emit_field(json, &field);
		if (key)
			emit_in_ns(json, key, field, ns_per_unit);
	}
}

static void emit_detail(struct emitter *json, const char *key, const struct entry *entry,
                        double ns_per_unit)
{
	if (!entry)
		return;
	emit_open(json, key, '{');
	emit_timed_fields(json, entry, ns_per_unit);
	emit_close(json, '}');
}

static void emit_measurements(struct emitter *json, const struct run *run)
{
	emit_open(json, "measurements", '[');
	for_each_element(struct measurement, measurement, run->measurements) {
		const double ns_per_unit = measurement_ns_per_unit(measurement, run->tsc_hz);

		emit_open(json, NULL, '{');
		emit_timed_fields(json, measurement->entry, ns_per_unit);
		emit_detail(json, "histogram", measurement->histogram, ns_per_unit);
		emit_detail(json, "batches", measurement->batches, 0);
		emit_close(json, '}');
	}
	emit_close(json, ']');
}

static void emit_tables(struct emitter *json, const struct run *run)
{
	emit_open(json, "tables", '{');
	for_each_pointer(struct table, table, run->tables) {
		emit_open(json, table->name, '[');
		for_each_pointer(struct entry, row, table->rows) {
			emit_open(json, NULL, '{');
			emit_fields(json, row, "table");
			emit_close(json, '}');
		}
		emit_close(json, ']');
	}
	emit_close(json, '}');
}

static void emit_missing(struct emitter *json, const struct run *run)
{
	emit_open(json, "missing", '[');
	for_each_element(struct gap, gap, run->gaps) {
		emit_open(json, NULL, '{');
		emit_integer(json, "first", gap->first);
		emit_integer(json, "last", gap->last);
		emit_text(json, "test", *gap->test ? gap->test : NULL);
		emit_close(json, '}');
	}
	emit_close(json, ']');
}

static void emit_violations(struct emitter *json, const struct run *run)
{
	emit_open(json, "violations", '[');
	for_each_pointer(char, violation, run->boot->violations) {
		const char *colon = strstr(violation, ": ");
		g_autofree char *rule = colon ? g_strndup(violation, colon - violation) : NULL;

		emit_open(json, NULL, '{');
		emit_text(json, "rule", rule);
		emit_text(json, "text", colon ? colon + strlen(": ") : violation);
		emit_close(json, '}');
	}
	emit_close(json, ']');
}

static void emit_judgement(struct emitter *json, const struct report *report)
{
	const struct judgement *judgement = report->judgement;

	emit_text(json, "verdict", status_name(judgement->status));
	emit_integer(json, "status", judgement->status);
	emit_texts(json, "problems", judgement->problems);
	emit_open(json, "fired", '[');
	for_each_pointer(struct outcome, test, report->run->outcomes) {
		const struct standing standing = gate_standing(judgement->gate, test);
		g_autofree char *sentence = g_strconcat(test->name, ": ", standing.remark, NULL);

		if (standing.verdict == VERDICT_FAIL && *standing.remark)
			emit_text(json, NULL, sentence);
	}
	for_each_element(struct ruling, ruling, judgement->rulings)
		if (ruling->result != RULING_HELD)
			emit_text(json, NULL, ruling->sentence);
	emit_close(json, ']');
}

void json_emit_run(struct emitter *json, const struct report *report)
{
	const struct run *run = report->run;

	emit_integer(json, "format", RECORD_FORMAT);
	emit_bool(json, "complete", run_is_complete(run));
	emit_text(json, "caveat", run_caveat(run));
	emit_open(json, "machine", '{');
	for_each_element(struct field, field, run->machine)
		emit_field(json, field);
	emit_close(json, '}');
	emit_tests(json, "tests", run, true);
	emit_measurements(json, run);
	emit_tables(json, run);
	soaks_emit_patterns(json, run);
	emit_notes(json, run->notes);
	emit_detail(json, "summary", run->end, 0);
	emit_violations(json, run);
	emit_missing(json, run);
	emit_tests(json, "unfinished", run, false);
	emit_text(json, "running", run->running ? run->running->name : NULL);
	emit_text(json, "panic", run->panic);
	emit_text(json, "error", run->error);
	emit_judgement(json, report);
}

void report_json(const struct report *report)
{
	struct emitter json;

	emit_begin(&json, report->out);
	json_emit_run(&json, report);
	emit_end(&json);
}
