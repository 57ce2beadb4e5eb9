#include "tools/events/list.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "pmu/pure/event_names.h"
#include "tools/each.h"
#include "tools/events/lookup.h"
#include "tools/report/emit.h"
#include "tools/status.h"

struct listing {
	const struct event_machine *machine;
	char **words;
	struct emitter *json; /* NULL for text */
	unsigned listed, hidden;
};

static bool is_wanted(const struct listing *listing, const struct perf_event *event)
{
	for (char **word = listing->words; *word; word++)
		if (fnmatch(*word, event->name, FNM_CASEFOLD) != 0 &&
		    !strcasestr(event->name, *word) && !strcasestr(event->about, *word))
			return false;
	return true;
}

static void emit_hex(struct emitter *json, const char *key, uint64_t value)
{
	g_autofree char *text = g_strdup_printf("0x%" PRIx64, value);

	emit_text(json, key, text);
}

/* `code` is NULL for an uncore or generic event, and `refusal` for one that can be counted. */
static void show(struct listing *listing, const struct perf_event *event, const char *pmu,
                 const struct event_code *code, const char *refusal)
{
	struct emitter *json = listing->json;

	if (!json && refusal && !*listing->words) {
		listing->hidden++;
		return;
	}
	listing->listed++;
	if (!json) {
		g_autofree char *about = g_strescape(event->about, "\"\\");

		printf("%-46s %-12s %s%s%s\n", event->name, pmu, about, refusal ? " Refused: " : "",
		       refusal ?: "");
		return;
	}
	emit_open(json, NULL, '{');
	emit_text(json, "name", event->name);
	emit_text(json, "pmu", pmu);
	emit_text(json, "about", event->about);
	emit_bool(json, "deprecated", event->deprecated);
	emit_text(json, "refused", refusal);
	if (code) {
		emit_hex(json, "config", code->config);
		emit_hex(json, "config1", code->config1);
	}
	if (event->terms)
		emit_text(json, "terms", event->terms);
	if (event->counters)
		emit_hex(json, "counters", event->counters);
	emit_close(json, '}');
}

static void list_table_event(struct listing *listing, const struct perf_event *event)
{
	const struct event_machine *machine = listing->machine;
	struct event_code code;
	struct error error;

	if (!event->is_core) {
		show(listing, event, event->pmu, NULL,
		     event_machine_takes_uncore(machine, event, &error) ? NULL : error.text);
		return;
	}
	for (const struct event_core *core = machine->cores;
	     core < machine->cores + machine->core_count; core++) {
		if (!event_core_has(core, event))
			continue;

		const bool found = lookup_core_event(machine, core, event->name, &code, &error) ==
		                   LOOKUP_FOUND;

		show(listing, event, core->pmu, &code, found ? NULL : error.text);
	}
}

static void list_generic_events(struct listing *listing)
{
	char name[EVENT_GENERIC_NAME_SIZE];

	for (size_t i = 0; event_generic_name(i, name); i++) {
		const struct perf_event event = {.name = name, .about = "A generic event"};
		struct event_attr attr;

		event_name_lookup(name, &attr);
		if (is_wanted(listing, &event) &&
		    event_machine_has_generic(listing->machine, &attr))
			show(listing, &event, "cpu", NULL, NULL);
	}
}

void events_list(const struct event_machine *machine, char **words, bool as_json)
{
	struct emitter json;
	struct listing listing = {
	        .machine = machine, .words = words, .json = as_json ? &json : NULL};

	if (as_json) {
		emit_begin(&json, stdout);
		emit_text(&json, "table", machine->table ? machine->table->name : NULL);
		emit_open(&json, "events", '[');
	}
	list_generic_events(&listing);
	if (machine->table)
		for_each_element(struct perf_event, event, machine->table->events)
			if (is_wanted(&listing, event))
				list_table_event(&listing, event);
	if (as_json) {
		emit_close(&json, ']');
		emit_end(&json);
	}
	if (!machine->table)
		say("only the generic events are listed: %s", perf_table_why_absent());
	if (listing.hidden)
		say("%u more events cannot be counted on %s; a search shows why", listing.hidden,
		    machine->name);
	if (!listing.listed && *words)
		say("no event of %s matches", machine->name);
}
