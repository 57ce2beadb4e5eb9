#include <inttypes.h>
#include <math.h>

#include "tools/diff/code.h"
#include "tools/diff/print.h"
#include "tools/log/health.h"
#include "tools/report/grid.h"

static void print_section(const char *title, struct grid *grid)
{
	if (grid_has_content(grid)) {
		printf("\n%s\n", title);
		grid_print(grid, stdout);
	}
	grid_free(grid);
}

static struct grid *list_changes(const GArray *changes)
{
	struct grid *grid = grid_new("|old|new");

	for_each_element(struct change, change, changes) {
		grid_text(grid, change->name);
		for (enum age age = OLD; age < AGES; age++)
			grid_text(grid, change->values[age] ? change->values[age] : "-");
	}
	return grid;
}

static struct grid *list_verdicts(const GArray *changes)
{
	struct grid *grid = grid_new("|old|new");

	for_each_element(struct verdict_change, change, changes) {
		grid_text(grid, change->name);
		for (enum age age = OLD; age < AGES; age++) {
			g_autofree char *text = verdict_change_text(change, age);

			grid_text(grid, text);
		}
	}
	return grid;
}

static void add_title(struct grid *grid, const struct distribution *distribution)
{
	g_autofree char *title = measurement_title(distribution->example);

	grid_text(grid, title);
}

/* Returns whether any quantile really moved. */
static bool add_real_shifts(struct grid *grid, const struct distribution *distribution)
{
	bool any = false;

	for (enum quantile q = 0; q < QUANTILE_KINDS; q++) {
		const struct shift *shift = &distribution->shifts[q];

		if (!shift->real)
			continue;
		add_title(grid, distribution);
		grid_text(grid, quantile_names[q]);
		grid_duration(grid, shift->before);
		grid_duration(grid, shift->after);
		grid_text(grid, distribution->unit);
		grid_printf(grid, "%+.1f%%", 100 * shift_change(shift));
		grid_printf(grid, "%.1f%%", 100 * shift->noise);
		any = true;
	}
	return any;
}

static void add_steady(struct grid *grid, const struct distribution *distribution)
{
	add_title(grid, distribution);
	for (enum quantile q = 0; q < QUANTILE_KINDS; q++) {
		const struct shift *shift = &distribution->shifts[q];

		grid_printf(grid, "%+.1f%%%s", 100 * shift_change(shift),
		            isnan(shift->noise) ? "?" : "");
	}
}

static void add_remarks(struct grid *grid, const struct distribution *distribution)
{
	if (distribution->lost[OLD] != distribution->lost[NEW]) {
		add_title(grid, distribution);
		grid_printf(grid, "lost interrupts went from %" PRIu64 " to %" PRIu64,
		            distribution->lost[OLD], distribution->lost[NEW]);
	}
	if (!distribution->observations[OLD]->len != !distribution->observations[NEW]->len) {
		add_title(grid, distribution);
		grid_printf(grid, "has samples only in %s",
		            distribution->observations[OLD]->len ? "OLD" : "NEW");
	}
}

static struct grid *list_code(const GPtrArray *figures)
{
	struct grid *grid = grid_new("name|event|pmu|>cpu|>old|>new|>change|");

	for_each_pointer(struct code_figure, figure, figures) {
		grid_text(grid, figure->name);
		grid_text(grid, figure->event);
		grid_text(grid, figure->pmu);
		grid_printf(grid, "%" PRIu64, figure->cpu);
		for (enum age age = OLD; age < AGES; age++)
			if (figure->sides[age].rows)
				grid_printf(grid, "%.3f", figure->sides[age].per_call);
			else
				grid_text(grid, "-");
		if (code_figure_is_shared(figure)) {
			grid_printf(grid, "%+.1f%%", 100 * code_figure_change(figure));
			grid_text(grid, code_figure_changed(figure) ? "beyond noise" : NULL);
		}
		grid_end_row(grid);
	}
	return grid;
}

void comparison_print_text(const struct comparison *comparison, const GPtrArray *fired)
{
	struct grid *moved = grid_new("||>old|>new|unit|>change|>noise");
	struct grid *steady = grid_new("|>min|>p50|>p99|>p999|>max");
	struct grid *remarks = grid_new("|");
	unsigned shared = 0, changed = 0;

	for (enum age age = OLD; age < AGES; age++)
		printf("%s: %u boot%s. %s\n", age == OLD ? "OLD" : "NEW",
		       comparison->runs[age]->len, comparison->runs[age]->len == 1 ? "" : "s",
		       run_caveat(comparison_last_run(comparison, age)));
	for_each_pointer(struct distribution, distribution, comparison->distributions) {
		add_remarks(remarks, distribution);
		if (!distribution_is_shared(distribution))
			continue;
		shared++;
		if (add_real_shifts(moved, distribution))
			changed++;
		else
			add_steady(steady, distribution);
	}
	print_section("Within noise (? where the noise is unknown)", steady);
	print_section("Machine", list_changes(comparison->machine));
	print_section("Verdicts", list_verdicts(comparison->verdicts));
	print_section("Beyond noise", moved);
	print_section("Code: events per call", list_code(comparison->code));
	print_section("Remarks", remarks);
	printf("\nChanged: %u of %u distributions; verdicts: %u; facts of the machine: %u\n",
	       changed, shared, comparison->verdicts->len, comparison->machine->len);
	if (changed && comparison->runs[OLD]->len + comparison->runs[NEW]->len == 2)
		puts("One boot a side cannot show how much boots differ by themselves; give three "
		     "or more.");
	for_each_pointer(char, sentence, fired)
		printf("FAIL %s\n", sentence);
}
