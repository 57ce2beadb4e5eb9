#include "tools/gate/gate.h"

#include "lib/catalog.h"
#include "tools/log/health.h"
#include "tools/nearest.h"

static char *glob_list(const char *flag, char **lists)
{
	if (!lists)
		return NULL;

	g_autofree char *joined = g_strjoinv(",", lists);
	GString *list = g_string_new(joined);

	g_string_replace(list, " ", "", 0);
	if (!g_regex_match_simple("^-?[^,]+(,-?[^,]+)*$", list->str, G_REGEX_RAW, 0))
		die("%s '%s': expected test names or globs, separated by commas", flag, joined);
	return g_string_free(list, false);
}

struct gate gate_parse(char **fail_on, char **require, char **expect_fail)
{
	const struct gate gate = {rules_parse(fail_on), glob_list("--require", require),
	                          glob_list("--expect-fail", expect_fail)};

	for_each_element(struct rule, rule, gate.rules)
		if (rule->kind == RULE_CHANGE)
			die("--fail-on '%s' is a change, which 'pmuscope diff' judges; one run "
			    "needs "
			    "a limit, such as 'nmi.self:p99>5us'",
			    rule->text);
	return gate;
}

static bool selects(const char *globs, const char *name)
{
	return globs && catalog_selects(globs, name);
}

struct standing gate_standing(const struct gate *gate, const struct outcome *test)
{
	static const struct standing when_expected_to_fail[] = {
	        [VERDICT_PASS] = {VERDICT_FAIL, "it passed, but --expect-fail names it"},
	        [VERDICT_FAIL] = {VERDICT_PASS, "it failed, as --expect-fail expects"},
	        [VERDICT_SKIP] = {VERDICT_FAIL, "it was skipped, but --expect-fail names it"},
	        [VERDICT_NONE] = {VERDICT_NONE, ""},
	};

	if (selects(gate->expected_to_fail, test->name))
		return when_expected_to_fail[test->verdict];
	if (test->verdict == VERDICT_SKIP && selects(gate->required, test->name))
		return (struct standing){VERDICT_FAIL, "it was skipped, but --require names it"};
	return (struct standing){test->verdict, ""};
}

static bool matches_a_test(const char *globs, const struct run *run)
{
	for_each_pointer(struct outcome, test, run->outcomes)
		if (catalog_selects(globs, test->name))
			return true;
	return false;
}

static void add_unmatched(GArray *rulings, struct ruling ruling, const char *flag, const char *glob,
                          const struct run *run)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for_each_pointer(struct outcome, test, run->outcomes)
		g_ptr_array_add(names, (void *)test->name);
	g_ptr_array_add(names, NULL);

	g_autofree char *nearest = nearest_names(glob, (const char *const *)names->pdata);

	ruling.sentence =
	        g_strdup_printf("%s '%s' matches no test of the run%s", flag, glob, nearest);
	g_array_append_val(rulings, ruling);
}

/* Each glob must match by itself, so that one typing mistake in a list cannot open the gate. */
static void check_globs(GArray *rulings, struct ruling if_unmatched, const char *flag,
                        const char *globs, const struct run *run)
{
	g_auto(GStrv) parts = g_strsplit(globs, ",", 0);
	const unsigned before = rulings->len;

	for (char **glob = parts; *glob; glob++)
		if (**glob != '-' && !matches_a_test(*glob, run))
			add_unmatched(rulings, if_unmatched, flag, *glob, run);
	if (rulings->len == before && !matches_a_test(globs, run))
		add_unmatched(rulings, if_unmatched, flag, globs, run);
}

/* A failed test fails a run anyway, so a rule on verdicts has only to match. */
static void apply_rule(GArray *rulings, const struct rule *rule, const struct run *run)
{
	if (rule->kind == RULE_LIMIT) {
		const struct ruling ruling = rule_apply_limit(rule, run);

		g_array_append_val(rulings, ruling);
	} else if (*rule->glob) {
		check_globs(rulings, (struct ruling){RULING_VOID}, "--fail-on", rule->glob, run);
	}
}

static enum status status_of(const struct judgement *judgement, const struct run *run)
{
	static const enum status of_ruling[] = {[RULING_HELD] = STATUS_OK,
	                                        [RULING_FIRED] = STATUS_FAILED,
	                                        [RULING_VOID] = STATUS_USAGE};
	enum status status = STATUS_OK;

	if (run->error || !run_is_complete(run))
		return run_status(run);
	if (judgement->standings[VERDICT_FAIL] || run->boot->violations->len)
		status = STATUS_FAILED;
	for_each_element(struct ruling, ruling, judgement->rulings)
		status = MAX(status, of_ruling[ruling->result]);
	return status;
}

struct judgement gate_judge(const struct gate *gate, const struct run *run)
{
	struct judgement judgement = {.gate = gate,
	                              .problems = run_problems(run),
	                              .rulings = g_array_new(false, false, sizeof(struct ruling))};

	for_each_pointer(struct outcome, test, run->outcomes)
		judgement.standings[gate_standing(gate, test).verdict]++;
	if (gate->required)
		check_globs(judgement.rulings, (struct ruling){RULING_FIRED}, "--require",
		            gate->required, run);
	if (gate->expected_to_fail)
		check_globs(judgement.rulings, (struct ruling){RULING_VOID}, "--expect-fail",
		            gate->expected_to_fail, run);
	if (gate->rules)
		for_each_element(struct rule, rule, gate->rules)
			apply_rule(judgement.rulings, rule, run);
	judgement.status = status_of(&judgement, run);
	return judgement;
}

void judgement_clear(struct judgement *judgement)
{
	for_each_element(struct ruling, ruling, judgement->rulings)
		g_free(ruling->sentence);
	g_array_unref(judgement->rulings);
	g_ptr_array_unref(judgement->problems);
}

const char *status_name(enum status status)
{
	static const char *const names[] = {[STATUS_OK] = "pass",
	                                    [STATUS_FAILED] = "fail",
	                                    [STATUS_USAGE] = "error",
	                                    [STATUS_INCOMPLETE] = "incomplete"};

	return names[status];
}
