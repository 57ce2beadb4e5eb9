#include <math.h>

#include "lib/record.h"
#include "tools/diff/code.h"
#include "tools/diff/print.h"
#include "tools/log/health.h"
#include "tools/report/emit.h"

static const char *const age_names[AGES] = {"old", "new"};

static void emit_changes(struct emitter *json, const char *key, const GArray *changes)
{
	emit_open(json, key, '[');
	for_each_element(struct change, change, changes) {
		emit_open(json, NULL, '{');
		emit_text(json, "name", change->name);
		for (enum age age = OLD; age < AGES; age++)
			emit_text(json, age_names[age], change->values[age]);
		emit_close(json, '}');
	}
	emit_close(json, ']');
}

static void emit_verdicts(struct emitter *json, const GArray *changes)
{
	static const char *const count_names[AGES] = {"old_boots", "new_boots"};

	emit_open(json, "verdicts", '[');
	for_each_element(struct verdict_change, change, changes) {
		emit_open(json, NULL, '{');
		emit_text(json, "name", change->name);
		for (enum age age = OLD; age < AGES; age++) {
			emit_text(json, age_names[age], tally_verdict(&change->tallies[age]));
			emit_open(json, count_names[age], '{');
			for (enum verdict each = 0; each < VERDICT_NONE; each++)
				emit_integer(json, verdict_names[each],
				             change->tallies[age].verdicts[each]);
			emit_close(json, '}');
		}
		emit_close(json, '}');
	}
	emit_close(json, ']');
}

static void emit_shift(struct emitter *json, const char *key, const struct shift *shift)
{
	emit_open(json, key, '{');
	emit_real(json, "old", shift->before);
	emit_real(json, "new", shift->after);
	emit_real(json, "percent", 100 * shift_change(shift));
	emit_real(json, "noise_percent", 100 * shift->noise);
	emit_bool(json, "changed", shift->real);
	emit_close(json, '}');
}

static void emit_distribution(struct emitter *json, const struct distribution *distribution)
{
	emit_open(json, NULL, '{');
	emit_text(json, "name", distribution->example->name);
	emit_text(json, "case", distribution->example->variant);
	emit_text(json, "unit", distribution->unit);
	for (enum age age = OLD; age < AGES; age++) {
		emit_open(json, age_names[age], '{');
		emit_integer(json, "boots", distribution->observations[age]->len);
		emit_integer(json, "lost", distribution->lost[age]);
		emit_close(json, '}');
	}
	for (enum quantile q = 0; distribution_is_shared(distribution) && q < QUANTILE_KINDS; q++)
		emit_shift(json, quantile_names[q], &distribution->shifts[q]);
	emit_close(json, '}');
}

static void emit_code(struct emitter *json, const GPtrArray *figures)
{
	emit_open(json, "code", '[');
	for_each_pointer(struct code_figure, figure, figures) {
		emit_open(json, NULL, '{');
		emit_text(json, "name", figure->name);
		emit_text(json, "event", figure->event);
		emit_text(json, "pmu", figure->pmu);
		emit_integer(json, "cpu", figure->cpu);
		for (enum age age = OLD; age < AGES; age++)
			emit_real(json, age_names[age],
			          figure->sides[age].rows ? figure->sides[age].per_call : NAN);
		emit_real(json, "percent",
		          code_figure_is_shared(figure) ? 100 * code_figure_change(figure) : NAN);
		emit_bool(json, "changed", code_figure_changed(figure));
		emit_close(json, '}');
	}
	emit_close(json, ']');
}

void comparison_print_json(const struct comparison *comparison, const GPtrArray *fired)
{
	struct emitter *json = &(struct emitter){0};

	emit_begin(json, stdout);
	emit_integer(json, "format", RECORD_FORMAT);
	for (enum age age = OLD; age < AGES; age++) {
		emit_open(json, age_names[age], '{');
		emit_integer(json, "boots", comparison->runs[age]->len);
		emit_text(json, "caveat", run_caveat(comparison_last_run(comparison, age)));
		emit_close(json, '}');
	}
	emit_changes(json, "machine", comparison->machine);
	emit_verdicts(json, comparison->verdicts);
	emit_open(json, "measurements", '[');
	for_each_pointer(struct distribution, distribution, comparison->distributions)
		emit_distribution(json, distribution);
	emit_close(json, ']');
	emit_code(json, comparison->code);
	emit_texts(json, "fired", fired);
	emit_texts(json, "warnings", comparison->warnings);
	emit_end(json);
}
