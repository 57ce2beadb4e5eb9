#include "tools/events/terms.h"

#include <glib.h>

#include "pmu/counters/pure/terms.h"
#include "pmu/ibs/pure/control.h"
#include "tools/nearest.h"
#include "tools/status.h"

static const char *const pmus[] = {"cpu",         "cpu_core",   "cpu_atom",     "cpu_lowpower",
                                   "ibs_op",      "ibs_fetch",  "amd_df",       "amd_l2",
                                   "amd_l3",      "amd_nb",     "amd_umc",      "uncore_arb",
                                   "uncore_cbox", "uncore_cha", "uncore_clock", NULL};

bool terms_is_pmu(const char *name)
{
	return g_regex_match_simple("^(type=.*|cpu(_core|_atom|_lowpower)?|(ibs|amd|uncore)_\\w+|("
	                            "arb|cbox|cha|clock)(_\\d+)?)$",
	                            name, G_REGEX_CASELESS, 0);
}

static bool has_term(const struct event_format *formats, const char *name)
{
	for (; formats->name; formats++)
		if (g_ascii_strcasecmp(formats->name, name) == 0)
			return true;
	return false;
}

bool terms_is_switch(const char *word)
{
	return counter_is_term(word) || event_is_common_term(word) ||
	       has_term(ibs_op_formats, word) || has_term(ibs_fetch_formats, word) ||
	       g_regex_match_simple("^(tid_en|thresh|enall\\w+|filter_\\w+|\\w+(mask|id))$", word,
	                            G_REGEX_CASELESS, 0);
}

const struct event_format *terms_of(const char *pmu)
{
	static struct event_format core[COUNTER_MAX_TERMS];

	if (g_ascii_strncasecmp(pmu, "cpu", strlen("cpu")) == 0) {
		counter_list_terms(
		        &(struct counter_caps){.vendor = VENDOR_INTEL, .config_bits = UINT64_MAX},
		        core);
		return core;
	}
	if (g_ascii_strcasecmp(pmu, "ibs_op") == 0)
		return ibs_op_formats;
	return g_ascii_strcasecmp(pmu, "ibs_fetch") == 0 ? ibs_fetch_formats : NULL;
}

void terms_check(const char *event, const struct event_format *formats, const char *terms)
{
	g_auto(GStrv) each = g_strsplit(terms, ",", 0);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	for (const struct event_format *format = formats; format->name; format++)
		g_strv_builder_add(builder, format->name);
	g_strv_builder_add_many(builder, "config", "period", "name", NULL);

	g_auto(GStrv) known = g_strv_builder_end(builder);

	for (char **term = each; *term; term++) {
		(*term)[strcspn(*term, "=")] = '\0';
		if (!**term || has_term(formats, *term) || event_is_common_term(*term))
			continue;

		g_autofree char *nearest = nearest_names(*term, (const char *const *)known);
		g_autofree char *all = g_strjoinv(", ", known);

		die("event '%s': unknown term '%s'%s%s", event, *term,
		    *nearest ? nearest : "; this PMU takes ", *nearest ? "" : all);
	}
}

char *terms_nearest_pmus(const char *name)
{
	return nearest_names(name, pmus);
}
