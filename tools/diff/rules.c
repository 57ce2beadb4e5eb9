#include "tools/diff/rules.h"

#include <math.h>

#include "tools/diff/code.h"
#include "tools/status.h"

static double share(const struct tally *tally, enum verdict verdict)
{
	return (double)tally->verdicts[verdict] / MAX(tally_boots(tally), 1);
}

static bool is_worse(const struct tally tallies[AGES])
{
	return share(&tallies[NEW], VERDICT_FAIL) > share(&tallies[OLD], VERDICT_FAIL) ||
	       share(&tallies[NEW], VERDICT_PASS) < share(&tallies[OLD], VERDICT_PASS);
}

/* A violation belongs to no test, so every rule on verdicts covers it. */
static void add_violation(const struct rule *rule, const GPtrArray *runs, GPtrArray *fired)
{
	for_each_pointer(struct run, run, runs) {
		const GPtrArray *violations = run->boot->violations;

		if (violations->len) {
			g_ptr_array_add(fired,
			                g_strdup_printf("%s: NEW has a simulator violation: %s",
			                                rule->text, (char *)violations->pdata[0]));
			return;
		}
	}
}

static bool apply_to_verdicts(const struct rule *rule, const struct comparison *comparison,
                              GPtrArray *fired)
{
	for_each_element(struct verdict_change, change, comparison->verdicts) {
		g_autofree char *before = verdict_change_text(change, OLD);
		g_autofree char *after = verdict_change_text(change, NEW);

		if (rule_covers(rule, change->name) && is_worse(change->tallies))
			g_ptr_array_add(fired,
			                g_strdup_printf("%s: %s went from %s to %s", rule->text,
			                                change->name, before, after));
	}
	add_violation(rule, comparison->runs[NEW], fired);
	for (enum age age = OLD; age < AGES; age++)
		for_each_pointer(struct outcome, test,
		                 comparison_last_run(comparison, age)->outcomes)
			if (rule_covers(rule, test->name))
				return true;
	return false;
}

/* Returns whether it could judge the distribution. */
static bool apply_to_distribution(const struct rule *rule, const struct distribution *distribution,
                                  GPtrArray *fired)
{
	const struct shift *shift = &distribution->shifts[rule->quantile];
	g_autofree char *title = measurement_title(distribution->example);
	const double change = shift_change(shift);

	if (!distribution_is_shared(distribution)) {
		if (distribution->observations[OLD]->len && distribution->lost[NEW] &&
		    rule->direction > 0) {
			g_ptr_array_add(fired, g_strdup_printf("%s: %s lost every interrupt in NEW",
			                                       rule->text, title));
			return true;
		}
		if (distribution->observations[OLD]->len)
			say("%s: %s is not judged, since NEW has no samples of it", rule->text,
			    title);
		return false;
	}
	if (change * rule->direction > rule->limit) {
		if (shift->real)
			g_ptr_array_add(fired, g_strdup_printf("%s: %s changed by %+.1f%%",
			                                       rule->text, title, 100 * change));
		else
			say("%s: %s changed by %+.1f%%, but %s", rule->text, title, 100 * change,
			    isnan(shift->chance) ? "its noise is unknown"
			                         : "noise can explain that");
	}
	return !isnan(shift->chance);
}

static bool apply_to_code(const struct rule *rule, const GPtrArray *figures, GPtrArray *fired)
{
	bool judged = false;

	for_each_pointer(struct code_figure, figure, figures) {
		if (!rule_covers(rule, figure->test) || !code_figure_is_shared(figure))
			continue;
		judged = true;
		if (code_figure_change(figure) * rule->direction <= rule->limit)
			continue;

		g_autofree char *sentence =
		        g_strdup_printf("%s: %s of %s on %s went from %.3f to %.3f", rule->text,
		                        figure->event, figure->test, figure->pmu,
		                        figure->sides[OLD].per_call, figure->sides[NEW].per_call);

		if (code_figure_changed(figure))
			g_ptr_array_add(fired, g_steal_pointer(&sentence));
		else
			say("%s, but noise can explain that", sentence);
	}
	return judged;
}

static bool apply_limit(const struct rule *rule, const GPtrArray *runs, GPtrArray *fired)
{
	bool judged = true;

	for_each_pointer(struct run, run, runs) {
		const struct ruling ruling = rule_apply_limit(rule, run);

		judged &= ruling.result != RULING_VOID;
		if (ruling.result == RULING_FIRED)
			g_ptr_array_add(fired, ruling.sentence);
		else
			g_free(ruling.sentence);
	}
	return judged;
}

bool rule_apply(const struct rule *rule, const struct comparison *comparison, GPtrArray *fired)
{
	bool judged = false;

	if (rule->kind == RULE_LIMIT)
		return apply_limit(rule, comparison->runs[NEW], fired);
	if (rule->kind == RULE_VERDICT)
		return apply_to_verdicts(rule, comparison, fired);
	if (g_str_equal(rule->key, RULE_CODE_KEY))
		return apply_to_code(rule, comparison->code, fired);
	for_each_pointer(struct distribution, distribution, comparison->distributions)
		if (rule_covers(rule, distribution->example->name))
			judged |= apply_to_distribution(rule, distribution, fired);
	return judged;
}
