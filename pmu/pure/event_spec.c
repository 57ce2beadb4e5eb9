#include "pmu/pure/event_spec.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/number.h"
#include "pmu/pure/event_modifiers.h"
#include "pmu/pure/event_names.h"

#define NUMERIC_PREFIX "type="

/* Terms of perf's that have no meaning without Linux, or another spelling here. */
static const struct {
	const char *name, *advice;
} perf_terms[] = {
        {"freq", "give a period instead"},
        {"branch_type", "use the option branches="},
        {"call-graph", "use the option branches=stack"},
};

/* The length of the text up to the first of `stops` that is not between single quotes. */
static size_t span_unquoted(const char *text, const char *stops)
{
	bool quoted = false;
	size_t length = 0;

	for (; text[length] && (quoted || !strchr(stops, text[length])); length++)
		quoted ^= text[length] == '\'';
	return length;
}

static char *cut(char **text, const char *stop)
{
	char *piece = *text;

	if (!piece)
		return NULL;
	char *end = piece + span_unquoted(piece, stop);

	*text = *end ? end + 1 : NULL;
	*end = '\0';
	return piece;
}

char *event_next_term(char **terms)
{
	return cut(terms, ",");
}

char *event_next_part(char **text)
{
	return cut(text, "/");
}

bool event_is_common_term(const char *name)
{
	static const char *const names[] = {"config", "config1", "period",   "name",   "counters",
	                                    "batch",  "as",      "no_pause", "ip_only"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcasecmp(name, names[i]) == 0)
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(perf_terms); i++)
		if (strcasecmp(name, perf_terms[i].name) == 0)
			return true;
	return false;
}

/* Quotes do not get through a boot loader, so the host writes a comma and a slash as %2C and %2F.
 */
static bool set_label(char label[EVENT_LABEL_SIZE], const char *value, struct error *error)
{
	size_t length = 0;

	for (; *value; value++) {
		char letter = *value;

		if (letter == '\'')
			continue;
		if (strncmp(value, "%2C", 3) == 0 || strncmp(value, "%2F", 3) == 0) {
			letter = value[2] == 'C' ? ',' : '/';
			value += 2;
		}
		if (length == EVENT_LABEL_SIZE - 1)
			return refuse(error, "its name is longer than %zu characters", length);
		label[length++] = letter;
	}
	label[length] = '\0';
	return length || refuse(error, "name= is empty");
}

static bool add_term(struct event_spec *spec, const char *name, uint64_t value, struct error *error)
{
	if (!*name || strlen(name) >= EVENT_NAME_SIZE)
		return refuse(error, "'%s' is no term", name);
	if (!spec->pmu[0])
		return refuse(error,
		              "without a PMU's name the terms are config, config1, period and "
		              "name, not '%s'",
		              name);
	if (spec->term_count == EVENT_MAX_TERMS)
		return refuse(error, "more than %d terms", EVENT_MAX_TERMS);
	struct event_term *term = &spec->terms[spec->term_count++];

	snprintf(term->name, sizeof(term->name), "%s", name);
	term->value = value;
	return true;
}

static bool parse_term(struct event_spec *spec, char *term, struct error *error)
{
	const char *name = strsep(&term, "=");
	const bool is_config = strcasecmp(name, "config") == 0;
	const bool is_config1 = strcasecmp(name, "config1") == 0;
	const bool hex = !spec->pmu[0] && (is_config || is_config1);
	uint64_t value = 1;

	if (!term && spec->pmu[0] && event_name_lookup(name, &spec->attr))
		return true;
	if (term && strcasecmp(name, "name") == 0)
		return set_label(spec->text, term, error);
	if (term && strcasecmp(name, "as") == 0)
		return set_label(spec->written, term, error);
	for (size_t i = 0; i < ARRAY_SIZE(perf_terms); i++)
		if (strcasecmp(name, perf_terms[i].name) == 0)
			return refuse(error, "perf's term %s does not apply here; %s", name,
			              perf_terms[i].advice);
	if (term && !(hex ? event_parse_hex(term, &value) : number_parse(term, &value)))
		return refuse(error, "%s=%s: expected a %snumber of up to 64 bits", name, term,
		              hex ? "hex " : "");
	if (is_config)
		spec->attr.config = value;
	else if (is_config1 ||
	         (strcasecmp(name, "ldlat") == 0 && spec->attr.alias == ALIAS_MEM_LOADS))
		spec->attr.config1 = value;
	else if (strcasecmp(name, "period") == 0)
		spec->attr.period = value;
	else if (strcasecmp(name, "batch") == 0)
		spec->attr.batch = min_u64(value, UINT32_MAX);
	else if (strcasecmp(name, "counters") == 0)
		spec->attr.counters = value;
	else if (strcasecmp(name, "no_pause") == 0)
		spec->attr.no_pause = value;
	else if (strcasecmp(name, "ip_only") == 0)
		spec->attr.ip_only = value;
	else
		return add_term(spec, name, value, error);
	return true;
}

static bool parse_pmu(struct event_spec *spec, const char *name, struct error *error)
{
	uint64_t type;

	if (strncasecmp(name, NUMERIC_PREFIX, strlen(NUMERIC_PREFIX)) == 0) {
		if (!number_parse(name + strlen(NUMERIC_PREFIX), &type) || type > UINT32_MAX)
			return refuse(error, "the type must be a 32-bit number");
		spec->attr.type = (uint32_t)type;
		return true;
	}
	if (!*name || strlen(name) >= sizeof(spec->pmu))
		return refuse(error, "'%s' is no PMU name", name);
	snprintf(spec->pmu, sizeof(spec->pmu), "%s", name);
	return true;
}

/* Cuts `text` up. */
static bool parse_event(struct event_spec *spec, char *text, struct error *error)
{
	spec->attr.type = EVENT_TYPE_RAW;
	if (!strchr(text, '/')) {
		if (!event_name_lookup(strsep(&text, ":"), &spec->attr))
			return refuse(error,
			              "unknown event; use a generic name, rHEX or PMU/TERMS/");
		return event_add_modifiers(&spec->attr, text ?: "", error);
	}
	const char *pmu_or_name = event_next_part(&text);
	char *terms = event_next_part(&text);

	if (!text)
		return refuse(error, "the closing slash is missing");
	if (!event_name_lookup(pmu_or_name, &spec->attr) && !parse_pmu(spec, pmu_or_name, error))
		return false;
	while (terms && *terms)
		if (!parse_term(spec, event_next_term(&terms), error))
			return false;
	return event_add_modifiers(&spec->attr, text + (*text == ':'), error);
}

size_t event_text_length(const char *text)
{
	size_t length = span_unquoted(text, ",{}/");

	while (text[length] == '/') {
		length += 1 + span_unquoted(text + length + 1, "/");
		if (text[length])
			length += 1 + span_unquoted(text + length + 1, ",{}/");
	}
	return length;
}

static bool add_event(struct event_list *list, const char **text, bool joins_previous,
                      struct error *error)
{
	const int length = (int)event_text_length(*text);
	char pieces[3 * EVENT_LABEL_SIZE];
	struct error cause;

	if (list->count == EVENT_SPEC_MAX)
		return refuse(error, "events: more than %d events", EVENT_SPEC_MAX);
	struct event_spec *spec = &list->specs[list->count++];

	*spec = (struct event_spec){.joins_previous = joins_previous};
	if (!length)
		return refuse(error, "events: an event is missing before '%s'", *text);
	if (snprintf(pieces, sizeof(pieces), "%.*s", length, *text) >= (int)sizeof(pieces))
		return refuse(error, "events: an event is longer than %zu characters",
		              sizeof(pieces) - 1);
	snprintf(spec->text, sizeof(spec->text), "%.*s", length, *text);
	*text += length;
	if (!parse_event(spec, pieces, &cause))
		return refuse(error, "event '%s': %s", spec->text, cause.text);
	if (!spec->written[0])
		memcpy(spec->written, spec->text, sizeof(spec->written));
	return true;
}

static bool take(const char **text, char punctuation)
{
	const bool there = **text == punctuation;

	*text += there;
	return there;
}

/* The members and the modifiers, from after the opening brace. */
static bool add_group(struct event_list *list, const char **text, struct error *error)
{
	const size_t first = list->count;
	char modifiers[EVENT_NAME_SIZE];
	struct error cause;

	do
		if (!add_event(list, text, list->count > first, error))
			return false;
	while (take(text, ','));
	if (!take(text, '}'))
		return refuse(error, "events: a group lacks its closing brace");
	if (!take(text, ':'))
		return true;
	snprintf(modifiers, sizeof(modifiers), "%.*s", (int)strcspn(*text, ","), *text);
	*text += strlen(modifiers);
	for (size_t i = first; i < list->count; i++)
		if (!event_add_modifiers(&list->specs[i].attr, modifiers, &cause))
			return refuse(error, "the group of '%s': %s", list->specs[i].text,
			              cause.text);
	return true;
}

static bool check_routes(const struct event_list *list, struct error *error)
{
	struct event_route route;
	struct error cause;

	for (const struct event_spec *spec = list->specs; spec < list->specs + list->count; spec++)
		if (!event_route(&spec->attr, &route, &cause))
			return refuse(error, "event '%s': %s", spec->text, cause.text);
	return true;
}

bool event_list_parse(struct event_list *list, const char *text, struct error *error)
{
	list->count = 0;
	do {
		const char *brace = text + strcspn(text, ",/{}:"); /* a group may have a name */

		if (*brace == '{') {
			text = brace + 1;
			if (!add_group(list, &text, error))
				return false;
		} else if (!add_event(list, &text, false, error)) {
			return false;
		}
	} while (take(&text, ','));
	if (*text)
		return refuse(error, "events: expected a comma before '%s'", text);
	return check_routes(list, error);
}
