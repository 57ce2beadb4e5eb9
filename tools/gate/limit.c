/* A rule with an absolute limit, on the measurements of one run. */
#include <math.h>

#include "tools/gate/rule.h"
#include "tools/nearest.h"

static bool is_tally(const struct rule *rule)
{
	return g_strv_contains((const char *[]){"count", "lost", "smi", NULL}, rule->key);
}

/* In the rule's unit. NAN if unknown, and infinite where no interrupt ever came. */
static double value_of(const struct rule *rule, const struct measurement *measurement,
                       uint64_t tsc_hz)
{
	const double scale = rule->in_ns ? measurement_ns_per_unit(measurement, tsc_hz) : 1;
	struct field field;

	if (scale <= 0)
		return NAN;
	if (entry_find(measurement->entry, rule->key, &field) && field.kind == VALUE_NUMBER)
		return g_ascii_strtod(field.value.start, NULL) * scale;
	if (!is_tally(rule) && entry_number(measurement->entry, "lost", 0))
		return INFINITY;
	return NAN;
}

static char *describe(const struct rule *rule, const struct measurement *measurement, double value)
{
	g_autofree char *title = measurement_title(measurement);
	const char *unit = rule->in_ns ? "ns" : measurement_unit_name(measurement);

	if (isinf(value))
		return g_strdup_printf("%s lost every interrupt", title);
	if (is_tally(rule))
		return g_strdup_printf("%s of %s is %.0f", rule->key, title, value);
	return g_strdup_printf("%s of %s is %.*f %s", rule->key, title,
	                       value < 1000 && value != floor(value), value, unit);
}

static char *explain_void(const struct rule *rule, const struct run *run)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_element(struct measurement, measurement, run->measurements) {
		if (rule_covers(rule, measurement->name))
			return g_strdup_printf(
			        "%s gives no %s%s", measurement->name, rule->key,
			        rule->in_ns ? " as a time; a bare number is in its own unit" : "");
		g_hash_table_add(known, (void *)measurement->name);
	}
	for_each_pointer(struct outcome, test, run->outcomes)
		if (test->verdict == VERDICT_SKIP && rule_covers(rule, test->name))
			return g_strdup_printf("%s was skipped: %s", test->name, test->reason);

	g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(known, NULL);
	g_autofree char *nearest = nearest_names(rule->glob, names);

	return g_strconcat("no measurement of the run matches", nearest, NULL);
}

struct ruling rule_apply_limit(const struct rule *rule, const struct run *run)
{
	const struct measurement *worst = NULL;
	double worst_value = 0;
	unsigned past = 0;

	for_each_element(struct measurement, measurement, run->measurements) {
		if (!rule_covers(rule, measurement->name))
			continue;

		const double value = value_of(rule, measurement, run->tsc_hz);

		if (isnan(value))
			continue;
		if (value * rule->direction > rule->limit * rule->direction)
			past++;
		if (!worst || value * rule->direction > worst_value * rule->direction) {
			worst = measurement;
			worst_value = value;
		}
	}

	g_autofree char *text =
	        worst ? describe(rule, worst, worst_value) : explain_void(rule, run);

	if (!worst)
		return (struct ruling){RULING_VOID,
		                       g_strdup_printf("--fail-on '%s' finds nothing to judge: %s",
		                                       rule->text, text)};
	if (past > 1)
		return (struct ruling){RULING_FIRED,
		                       g_strdup_printf("%s: %s, the worst of %u past the limit",
		                                       rule->text, text, past)};
	return (struct ruling){past ? RULING_FIRED : RULING_HELD,
	                       g_strdup_printf("%s: %s", rule->text, text)};
}
