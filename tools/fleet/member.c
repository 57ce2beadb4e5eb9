#include "tools/fleet/member.h"

#include "tools/report/overview.h"
#include "tools/report/repeat.h"

/* The stepping and the number of CPUs are left out: a machine that differs there must be seen. */
static const char *kind_of(const struct run *run)
{
	g_autofree char *platform = run_machine_text(run, "platform");
	g_autofree char *cpu = run_machine_text(run, "cpu");
	g_autofree char *family = run_machine_text(run, "family");
	g_autofree char *model = run_machine_text(run, "model");
	g_autofree char *kind = g_strdup_printf("%s, family %s, model %s; %s", cpu ? cpu : "a CPU",
	                                        family ? family : "?", model ? model : "?",
	                                        platform ? platform : "?");

	return platform ? g_intern_string(kind) : NULL;
}

static void add_trait(GArray *traits, const char *name, const char *value)
{
	g_array_append_vals(traits, &(struct trait){g_intern_string(name), g_intern_string(value)},
	                    1);
}

static void add_facts(struct member *member, const struct run *run)
{
	for_each_element(struct field, field, run->machine) {
		g_autofree char *key = span_text(field->key), *value = field_text(field);

		if (!span_is(field->key, "load_address"))
			add_trait(member->facts, key, value);
	}
}

static void add_timing(struct member *member, const struct measurement *measurement,
                       uint64_t tsc_hz)
{
	const double ns_per_unit = measurement_ns_per_unit(measurement, tsc_hz);
	const double scale = ns_per_unit > 0 ? ns_per_unit : 1;
	g_autofree char *title = measurement_title(measurement);
	struct stats stats;

	measurement_stats(measurement, &stats);
	if (!stats.count)
		return;

	const uint64_t tail =
	        stats.batches ? stats_median(stats.batch_quantiles[QUANTILE_P99], stats.batches)
	                      : stats.quantiles[QUANTILE_P99];
	const struct timing timing = {
	        .name = g_intern_string(measurement->name),
	        .title = g_intern_string(title),
	        .unit = g_intern_string(ns_per_unit > 0 ? "ns"
	                                                : measurement_unit_name(measurement)),
	        .median = (double)stats.quantiles[QUANTILE_P50] * scale,
	        .tail = (double)tail * scale,
	        .p99 = (double)stats.quantiles[QUANTILE_P99] * scale,
	        .grain = (double)max_u64(entry_number(measurement->entry, "timer_cost", 0), 1) *
	                 scale,
	};

	g_array_append_val(member->timings, timing);
}

static void add_troubles(struct member *member, const struct report *report)
{
	g_autoptr(GPtrArray) failures = overview_failures(report);

	for_each_pointer(char, problem, report->judgement->problems)
		g_ptr_array_add(member->troubles, g_strdup(problem));
	for_each_pointer(GPtrArray, tests, failures) {
		const struct outcome *test = tests->pdata[0];
		const char *remark = gate_standing(report->judgement->gate, test).remark;
		g_autofree char *names = overview_name_tests(tests);
		g_autofree char *command = repeat_command(report->run, test->name);

		if (test->verdict != VERDICT_NONE)
			g_ptr_array_add(member->troubles,
			                g_strdup_printf("FAIL %s: %s%s%s (again: %s)", names,
			                                remark,
			                                *remark && *test->reason ? ": " : "",
			                                test->reason, command));
	}
	for_each_element(struct ruling, ruling, report->judgement->rulings)
		if (ruling->result != RULING_HELD)
			g_ptr_array_add(member->troubles, g_strdup(ruling->sentence));
}

struct member *member_of(const struct report *report, unsigned place)
{
	const struct run *run = report->run;
	struct member *member = g_new(struct member, 1);

	*member = (struct member){
	        .name = g_strdup(report->machine),
	        .place = place,
	        .status = report->judgement->status,
	        .kind = kind_of(run),
	        .caveat = run_caveat(run),
	        .facts = g_array_new(false, false, sizeof(struct trait)),
	        .verdicts = g_array_new(false, false, sizeof(struct trait)),
	        .timings = g_array_new(false, false, sizeof(struct timing)),
	        .troubles = g_ptr_array_new_with_free_func(g_free),
	        .differences = g_ptr_array_new_with_free_func(g_free),
	        .fact_differences = g_ptr_array_new_with_free_func(g_free),
	};
	add_facts(member, run);
	for_each_pointer(struct outcome, test, run->outcomes)
		add_trait(member->verdicts, test->name, verdict_names[test->verdict]);
	for_each_element(struct measurement, measurement, run->measurements)
		add_timing(member, measurement, run->tsc_hz);
	add_troubles(member, report);
	return member;
}

void member_free(void *data)
{
	struct member *member = data;

	g_free(member->name);
	g_array_unref(member->facts);
	g_array_unref(member->verdicts);
	g_array_unref(member->timings);
	g_ptr_array_unref(member->troubles);
	g_ptr_array_unref(member->differences);
	g_ptr_array_unref(member->fact_differences);
	g_free(member);
}
