/* Rewrites events=, so that the kernel sees codes where the user wrote names. */
#include "tools/events/vendor.h"

#include <inttypes.h>

#include "pmu/counters/pure/terms.h"
#include "pmu/pure/event_modifiers.h"
#include "pmu/pure/event_names.h"
#include "tools/events/lookup.h"
#include "tools/events/terms.h"
#include "tools/status.h"

#define OPTION "events="

/* NAME:MODIFIERS, NAME/TERMS/MODIFIERS or PMU/NAME,TERMS/MODIFIERS, taken apart. */
struct written_event {
	const char *text;
	const char *pmu;   /* NULL if it names none */
	char *name;        /* NULL if it has only terms */
	const char *label; /* from name=; else NULL */
	const char *modifiers, *group_modifiers;
	GString *terms; /* the others, each after a comma */
	bool has_field; /* one of those sets a field of the event select */
};

static void add_term(struct written_event *event, char *term)
{
	g_autofree char *key = g_strndup(term, strcspn(term, "="));
	char *value = term[strlen(key)] ? term + strlen(key) + 1 : NULL;

	if (value && g_ascii_strcasecmp(key, "name") == 0) {
		event->label = value;
	} else if (value && g_ascii_strcasecmp(key, "event") == 0 && g_ascii_isalpha(*value) &&
	           !event->name) {
		event->name = value;
	} else if (*term && !event->name &&
	           g_ascii_strncasecmp(event->pmu, "ibs", strlen("ibs")) != 0 &&
	           (strchr(key, ':') || (!value && !terms_is_switch(key)))) {
		event->name = term;
	} else if (*term) {
		g_string_append_printf(event->terms, ",%s", term);
		event->has_field |= counter_is_term(key);
	}
}

/* libpfm4's modifiers stay with the name. Its e means edge, and is taken so. */
static const char *cut_modifiers(char *name)
{
	char *colon = strrchr(name, ':');

	if (!colon || colon == name || colon[-1] == ':' || strchr(colon, 'e') ||
	    colon[1 + strspn(colon + 1, EVENT_MODIFIER_LETTERS)])
		return "";
	*colon = '\0';
	return colon + 1;
}

/* Cuts `text` up. False if it is malformed: the kernel's parser then says how. */
static bool take_apart(char *text, struct written_event *event)
{
	char *first = event_next_part(&text);
	char *terms = event_next_part(&text);

	if (!terms) {
		event->name = first;
		event->modifiers = cut_modifiers(first);
		return *first;
	}
	if (!text)
		return false;
	event->modifiers = text + (*text == ':');
	if (terms_is_pmu(first))
		event->pmu = first;
	else
		event->name = first;
	while (terms)
		add_term(event, event_next_term(&terms));
	return *first;
}

static bool is_core(const char *pmu)
{
	return g_ascii_strncasecmp(pmu, "cpu", strlen("cpu")) == 0;
}

static void append_label(GString *out, const char *term, const char *label)
{
	g_string_append_printf(out, ",%s=", term);
	for (; *label; label++)
		if (strchr(",/", *label))
			g_string_append_printf(out, "%%%02X", *label);
		else if (*label != '\'')
			g_string_append_c(out, *label);
}

/* An event is labelled as it was written, but cpu/VENDOR.NAME/ by the name alone. */
static void append_ending(GString *out, const struct written_event *event, const char *rings)
{
	const bool by_name = event->pmu && is_core(event->pmu) && strpbrk(event->name, "._:");

	append_label(out, "name", event->label ?: (by_name ? event->name : event->text));
	if (by_name && !event->label)
		append_label(out, "as", event->text);
	g_string_append_printf(out, "%s/%s%s", event->terms->str, rings, event->modifiers);
}

static void append_core(GString *out, const struct written_event *event, const char *pmu,
                        const struct event_code *code)
{
	if (code->msr == MSR_PEBS_LD_LAT_THRESHOLD && !strpbrk(event->modifiers, "pP") &&
	    !strpbrk(event->group_modifiers, "pP"))
		die("event '%s' counts only while PEBS records it; add the modifier p, and a "
		    "period",
		    event->text);
	g_string_append_printf(out, "%s/config=0x%" PRIx64, pmu, code->config);
	if (code->config1)
		g_string_append_printf(out, ",config1=0x%" PRIx64, code->config1);
	if (code->counters)
		g_string_append_printf(out, ",counters=0x%" PRIx64,
		                       code->counters | FIXED_COUNTERS);
	append_ending(out, event, code->rings);
}

static bool is_meant(const struct written_event *event, const char *pmu)
{
	return !event->pmu || event_pmu_is_kind(event->pmu, pmu);
}

static bool append_uncore(GString *out, const struct written_event *event,
                          const struct event_machine *machine, const char *name)
{
	const struct perf_event *found = lookup_uncore_event(machine, name);
	struct error error;

	if (!found)
		return false;
	if (!is_meant(event, found->pmu))
		die("event '%s': %s is an event of %s", event->text, name, found->pmu);
	if (!event_machine_takes_uncore(machine, found, &error))
		die("event '%s': %s", event->text, error.text);
	g_string_append_printf(out, "%s/%s", event->pmu ?: found->pmu, found->terms);
	if (found->counters)
		g_string_append_printf(out, ",counters=0x%" PRIx64, found->counters);
	append_ending(out, event, "");
	return true;
}

static bool same_code(const struct event_code *a, const struct event_code *b)
{
	return a->config == b->config && a->config1 == b->config1 && a->counters == b->counters;
}

/* One event for each core type that has it, or one for all where their codes agree. */
static void append_for_cores(GString *out, const struct written_event *event,
                             const struct event_machine *machine, const char *name)
{
	struct event_code codes[MAX_CORE_TYPES];
	const char *pmus[MAX_CORE_TYPES];
	struct error error, refusal = {""}, unknown = {""};
	unsigned meant = 0, found = 0, alike = 0;

	for (const struct event_core *core = machine->cores;
	     core < machine->cores + machine->core_count; core++) {
		if (!is_meant(event, core->pmu))
			continue;
		meant++;

		const enum lookup result =
		        lookup_core_event(machine, core, name, &codes[found], &error);

		if (result == LOOKUP_FOUND) {
			alike += same_code(&codes[0], &codes[found]);
			pmus[found++] = core->pmu;
		} else if (result == LOOKUP_REFUSED) {
			refusal = error;
		} else if (*error.text) {
			unknown = error;
		}
	}
	if (!meant && is_core(event->pmu))
		die("event '%s': %s has no PMU named %s", event->text, machine->name, event->pmu);
	if (!found && *refusal.text)
		die("event '%s': %s", event->text, refusal.text);
	if (!found && *unknown.text && (strchr(name, ':') || !machine->table))
		die("event '%s': %s%s", event->text, unknown.text, lookup_advice(machine, name));
	if (!found)
		die("event '%s' is not among those of %s%s", event->text, machine->name,
		    lookup_advice(machine, name));
	if (found < meant)
		say("event '%s' is left out on the core types that lack it", event->text);
	if (found > 1 && alike == machine->core_count) {
		pmus[0] = "cpu";
		found = 1;
	}
	for (unsigned i = 0; i < found; i++) {
		g_string_append(out, i ? "," : "");
		append_core(out, event, pmus[i], &codes[i]);
	}
}

static const struct event_machine *machine_of(struct event_target target)
{
	static struct event_machine machine; /* a command has one target */

	if (!machine.name && target.cpu)
		machine = event_machine_named(target.cpu);
	else if (!machine.name && target.is_host)
		machine = event_machine_here();
	return machine.name ? &machine : NULL;
}

static void append_named(GString *out, const struct written_event *event,
                         struct event_target target)
{
	const char *colons = strstr(event->name, "::");
	const char *name = colons ? colons + 2 : event->name;
	g_autofree char *table = g_strndup(event->name, colons ? colons - event->name : 0);
	const struct event_machine *machine = NULL;
	g_autofree char *pmus = terms_nearest_pmus(name);
	struct event_machine of_table;

	if (colons) {
		of_table = event_machine_of_table(table, event->pmu ?: "cpu");
		machine = &of_table;
	} else {
		machine = machine_of(target);
	}
	if (!event->pmu && strchr(event->text, '/') && *pmus)
		die("event '%s': no PMU is named %s%s", event->text, name, pmus);
	if (!machine)
		die("event '%s' is no generic name, rHEX or PMU/TERMS/%s", event->text,
		    lookup_advice(NULL, name));
	if (!append_uncore(out, event, machine, name))
		append_for_cores(out, event, machine, name);
}

static bool kernel_knows(const struct written_event *event)
{
	g_autofree char *stem = g_strndup(event->name, event->name ? strcspn(event->name, ":") : 0);
	struct event_attr attr;

	return !event->name || (!strstr(event->name, "::") && event_name_lookup(stem, &attr) &&
	                        (attr.type != EVENT_TYPE_HARDWARE || !event->has_field));
}

/* All that changes in it is a quoted label. */
static void append_as_written(GString *out, const char *text)
{
	bool quoted = false;

	for (; *text; text++)
		if (*text == '\'')
			quoted = !quoted;
		else if (quoted && strchr(",/", *text))
			g_string_append_printf(out, "%%%02X", *text);
		else
			g_string_append_c(out, *text);
}

static void check_terms(const struct written_event *event, struct event_target target)
{
	const struct event_format *formats = event->pmu ? terms_of(event->pmu) : NULL;
	const bool is_numeric = event->pmu && strchr(event->pmu, '=');

	if (event->pmu && !formats && !is_numeric && target.cpu)
		formats = event_machine_uncore_terms(machine_of(target), event->pmu);
	if (formats)
		terms_check(event->text, formats, event->terms->str);
}

static void append_event(GString *out, const char *text, const char *group_modifiers,
                         struct event_target target)
{
	g_autofree char *pieces = g_strdup(text);
	g_autoptr(GString) terms = g_string_new("");
	struct written_event event = {
	        .text = text, .group_modifiers = group_modifiers, .terms = terms};

	if (!take_apart(pieces, &event)) {
		append_as_written(out, text);
		return;
	}
	check_terms(&event, target);
	if (kernel_knows(&event))
		append_as_written(out, text);
	else
		append_named(out, &event, target);
}

static char *encode_list(const char *text, struct event_target target)
{
	GString *out = g_string_new(OPTION);
	g_autofree char *group_modifiers = g_strdup("");

	while (*text) {
		size_t length = event_text_length(text);
		g_autofree char *event = g_strndup(text, length);

		if (length && text[length] != '{') {
			append_event(out, event, group_modifiers, target);
		} else {
			/* A comma, a group's name and brace, or its end with the modifiers. */
			const char *end = strchrnul(text, '}');

			length = *text == '}' ? strcspn(text, ",") : length + 1;
			if (*text != ',') {
				g_free(group_modifiers);
				group_modifiers =
				        g_strndup(end, *text == '}' ? 0 : strcspn(end, ","));
			}
			g_string_append_len(out, text, (gssize)length);
		}
		text += length;
	}
	return g_string_free(out, false);
}

char *vendor_events_encode(const char *line, struct event_target target)
{
	/* perf allows a space after the comma between two events. */
	g_autoptr(GRegex) spaced =
	        g_regex_new("(?i)(?:(?<!\\S)" OPTION "|\\G(?!^))\\S*,\\K +", 0, 0, NULL);
	g_autofree char *joined = g_regex_replace_literal(spaced, line, -1, 0, "", 0, NULL);
	g_auto(GStrv) words = g_strsplit(joined ?: line, " ", 0);

	for (char **word = words; *word; word++) {
		if (g_ascii_strncasecmp(*word, OPTION, strlen(OPTION)) != 0)
			continue;

		g_autofree char *given = *word;

		*word = encode_list(given + strlen(OPTION), target);
	}
	return g_strjoinv(" ", words);
}
