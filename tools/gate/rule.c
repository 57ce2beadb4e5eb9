#include "tools/gate/rule.h"

#include "lib/catalog.h"
#include "lib/number.h"
#include "tools/status.h"

#define NUMBER "\\d+(?:\\.\\d+)?"
#define QUANTILE "min|p50|p99|p99\\.?9|max"
#define RULE_PATTERN                                                                       \
	"^(?:(?<glob>[^:]+):)?(?:verdict"                                                  \
	"|(?<key>" QUANTILE "|" RULE_CODE_KEY ")(?<sense>>\\+?|<-)(?<percent>" NUMBER ")%" \
	"|(?<key>" QUANTILE "|mean)(?<sense>[<>])(?<limit>" NUMBER "(?:[num]?s)?)"         \
	"|(?<key>count|lost|smi)(?<sense>[<>])(?<limit>\\d+))$"

/* In lower case, with no blanks, and with "us" for each way of writing microseconds. */
static char *plain_form(const char *written)
{
	GString *text = g_string_ascii_down(g_string_new(written));

	g_string_replace(text, " ", "", 0);
	g_string_replace(text, "\u00b5", "u", 0);
	g_string_replace(text, "\u03bc", "u", 0);
	return g_string_free(text, false);
}

/* "" if the group took no part. The caller frees it. */
static char *group(const GMatchInfo *match, const char *name)
{
	char *text = g_match_info_fetch_named(match, name);

	return text ? text : g_strdup("");
}

static void read_limit(struct rule *rule, const char *limit)
{
	uint64_t nanoseconds;

	rule->kind = RULE_LIMIT;
	rule->in_ns = g_str_has_suffix(limit, "s");
	if (rule->in_ns && !time_parse(limit, &nanoseconds))
		die("--fail-on '%s': the time is too long", rule->text);
	rule->limit = rule->in_ns ? (double)nanoseconds : g_ascii_strtod(limit, NULL);
}

static void read_change(struct rule *rule, const char *percent)
{
	rule->kind = RULE_CHANGE;
	rule->limit = g_ascii_strtod(percent, NULL) / 100;
	if (g_str_equal(rule->key, RULE_CODE_KEY))
		return;
	while (strcmp(rule->key, quantile_names[rule->quantile]) != 0)
		rule->quantile++;
}

static struct rule parse(const char *written)
{
	g_autoptr(GRegex) pattern =
	        g_regex_new(RULE_PATTERN, G_REGEX_DUPNAMES | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	struct rule rule = {.text = plain_form(written)};

	if (!g_regex_match(pattern, rule.text, 0, &match))
		die("--fail-on '%s': expected a rule such as 'p99>+10%%' (for diff), "
		    "'nmi.self:p99>5us', 'lost>0' or 'verdict', on min, p50, p99, p999 or max; "
		    "quote "
		    "it for the shell",
		    written);

	g_autofree char *key = group(match, "key");
	g_autofree char *sense = group(match, "sense");
	g_autofree char *percent = group(match, "percent");
	g_autofree char *limit = group(match, "limit");

	rule.glob = group(match, "glob");
	rule.key = g_strdup(strcmp(key, "p99.9") == 0 ? "p999" : key);
	rule.direction = *sense == '>' ? 1 : -1;
	if (*percent)
		read_change(&rule, percent);
	else if (*limit)
		read_limit(&rule, limit);
	return rule;
}

GArray *rules_parse(char **lists)
{
	GArray *rules = g_array_new(false, false, sizeof(struct rule));

	for (char **list = lists; list && *list; list++) {
		g_auto(GStrv) parts = g_strsplit(**list ? *list : " ", ",", 0);

		for (char **part = parts; *part; part++) {
			const struct rule rule = parse(*part);

			g_array_append_val(rules, rule);
		}
	}
	return rules;
}

bool rule_covers(const struct rule *rule, const char *name)
{
	return !*rule->glob || catalog_selects(rule->glob, name);
}
