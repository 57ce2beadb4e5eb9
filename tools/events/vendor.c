#include "tools/events/vendor.h"

#include <inttypes.h>
#include <perfmon/pfmlib.h>

#include "pmu/counters/pure/terms.h"
#include "pmu/pure/event_names.h"
#include "tools/cpu/load.h"
#include "tools/events/tables.h"
#include "tools/status.h"

#define OPTION "events="
#define RINGS (SELECT_USER | SELECT_KERNEL)
#define LONGEST_LABEL 56 /* leaves room for the codes in an event's text */

/* One event: NAME, or PMU/NAME,TERMS/MODIFIERS. */
struct vendor_event {
	const char *pmu, *name, *terms, *modifiers;
};

static void start_library(void)
{
	g_setenv("LIBPFM_ENCODE_INACTIVE", "1", true); /* else only this CPU's table can be used */

	const int result = pfm_initialize();

	if (result != PFM_SUCCESS)
		die("libpfm4: %s", pfm_strerror(result));
}

static bool library_has_table(const char *table)
{
	for (pfm_pmu_t pmu = PFM_PMU_NONE; table && pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = {.size = sizeof(info)};

		if (pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS && !strcmp(info.name, table))
			return true;
	}
	return false;
}

static bool is_core_event(int index)
{
	pfm_event_info_t event = {.size = sizeof(event)};
	pfm_pmu_info_t pmu = {.size = sizeof(pmu)};

	return pfm_get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS &&
	       pfm_get_pmu_info(event.pmu, &pmu) == PFM_SUCCESS && pmu.type == PFM_PMU_TYPE_CORE;
}

/* `full_name` is what libpfm4 is asked for. */
static void append_raw(GString *out, const struct vendor_event *event, const char *pmu,
                       const char *full_name)
{
	uint64_t codes[4] = {0};
	pfm_pmu_encode_arg_t encoding = {
	        .size = sizeof(encoding), .codes = codes, .count = ARRAY_SIZE(codes)};
	const int result =
	        pfm_get_os_event_encoding(full_name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding);
	const uint64_t rings = codes[0] & RINGS;

	if (result != PFM_SUCCESS)
		die("event '%s' is no generic name, rHEX or PMU/TERMS/, and of '%s' libpfm4 says: "
		    "%s",
		    event->name, full_name, pfm_strerror(result));
	if (!is_core_event(encoding.idx))
		die("event '%s' is no core event; give it as PMU/TERMS/", event->name);
	if (!rings)
		die("event '%s' counts in no ring; add :u or :k", event->name);
	g_string_append_printf(out, "%s/config=0x%" PRIx64, pmu,
	                       codes[0] & ~(RINGS | SELECT_INTERRUPT | SELECT_ENABLE));
	if (encoding.count > 1)
		g_string_append_printf(out, ",config1=0x%" PRIx64, codes[1]);
	g_string_append_printf(out, ",name=%.*s%s%s/%s", LONGEST_LABEL, event->name,
	                       *event->terms ? "," : "", event->terms,
	                       *event->modifiers || rings == RINGS ? event->modifiers
	                       : rings == SELECT_USER              ? "u"
	                                                           : "k");
}

/* One raw event for each core type that the event is meant for, since their codes differ. */
static void append_for_machine(GString *out, const struct vendor_event *event, const char *cpu)
{
	g_autoptr(CpuidDump) dump = dump_from_profile_or_file(cpu);
	const struct core_types types = core_types_of(dump);
	const size_t began = out->len;

	for (const struct core_type *type = types.at; type < types.at + types.count; type++) {
		const char *pmu = type->caps.pmu_name;
		const char *table = event_table_of(type);

		if (g_ascii_strcasecmp(event->pmu, "cpu") && g_ascii_strcasecmp(event->pmu, pmu))
			continue;
		if (!library_has_table(table))
			die("event '%s' is no generic name, and this libpfm4 has no table for %s "
			    "of "
			    "%s; use rHEX, or choose a table with %s/TABLE::NAME/",
			    event->name, pmu, cpu, pmu);

		g_autofree char *full_name = g_strconcat(table, "::", event->name, NULL);

		g_string_append(out, out->len > began ? "," : "");
		append_raw(out, event, pmu, full_name);
	}
	if (out->len == began)
		die("event '%s': %s has no PMU named %s", event->name, cpu, event->pmu);
}

static void append_vendor_event(GString *out, const struct vendor_event *event,
                                struct event_target target)
{
	start_library();
	if (strstr(event->name, "::") || (!target.cpu && target.is_host))
		append_raw(out, event, event->pmu, event->name);
	else if (target.cpu)
		append_for_machine(out, event, target.cpu);
	else
		die("event '%s' is no generic name, rHEX or PMU/TERMS/; for a vendor's name "
		    "write TABLE::NAME, or name the machine (run --sim, image --cpu)",
		    event->name);
}

/* Anything else, a malformed event included, is left to the kernel's parser. */
static bool is_vendor_name(const char *name)
{
	g_autofree char *stem = g_strndup(name, strcspn(name, ":="));
	struct event_attr ignored;

	return strstr(name, "::") || (*stem && name[strlen(stem)] != '=' &&
	                              !event_name_lookup(stem, &ignored) && !counter_is_term(stem));
}

/* Cuts `text` up. */
static bool parse_vendor_event(char *text, struct vendor_event *event)
{
	*event = (struct vendor_event){.pmu = "cpu", .name = text, .terms = "", .modifiers = ""};
	if (strchr(text, '/')) {
		event->pmu = strsep(&text, "/");

		char *terms = strsep(&text, "/");

		event->name = strsep(&terms, ",");
		event->terms = terms ?: "";
		event->modifiers = text;
	}
	return event->modifiers && g_ascii_strncasecmp(event->pmu, "cpu", strlen("cpu")) == 0 &&
	       is_vendor_name(event->name);
}

static char *encode_list(const char *text, struct event_target target)
{
	GString *out = g_string_new(OPTION);

	while (*text) {
		const size_t length = event_text_length(text) ?: 1; /* or a comma or a brace */
		g_autofree char *pieces = g_strndup(text, length);
		struct vendor_event event;

		if (event_text_length(text) && parse_vendor_event(pieces, &event))
			append_vendor_event(out, &event, target);
		else
			g_string_append_len(out, text, length);
		text += length;
	}
	return g_string_free(out, false);
}

char *vendor_events_encode(const char *line, struct event_target target)
{
	g_auto(GStrv) words = g_strsplit(line, " ", 0);

	for (char **word = words; *word; word++) {
		if (g_ascii_strncasecmp(*word, OPTION, strlen(OPTION)) != 0)
			continue;

		g_autofree char *given = *word;

		*word = encode_list(given + strlen(OPTION), target);
	}
	return g_strjoinv(" ", words);
}
