/* Which runs differ from their like. docs/fleets.md states the method. */
#include <math.h>
#include <stdlib.h>

#include "tools/fleet/member.h"
#include "tools/log/likeness.h"

#define LEAST_MEDIAN_RATIO 1.25
#define LEAST_TAIL_RATIO 2
#define LEAST_DEVIATIONS 6
#define DEVIATIONS_IN_A_MAD 1.4826 /* for a normal distribution */

/* One member's value of one fact, test or timing. */
struct cell {
	struct member *member;
	const void *value;
};

/* GArrays of struct cell by interned name, in the order first seen. */
struct columns {
	GPtrArray *all;
	GHashTable *by_name;
};

static struct columns columns_new(void)
{
	return (struct columns){g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
	                        g_hash_table_new(NULL, NULL)};
}

/* Takes the members in turn, and only the first value that each has under a name. */
static void columns_add(struct columns *columns, const char *name, struct cell cell)
{
	GArray *column = g_hash_table_lookup(columns->by_name, name);

	if (!column) {
		column = g_array_new(false, false, sizeof(struct cell));
		g_hash_table_insert(columns->by_name, (void *)name, column);
		g_ptr_array_add(columns->all, column);
	} else if (g_array_index(column, struct cell, column->len - 1).member == cell.member) {
		return;
	}
	g_array_append_val(column, cell);
}

static void columns_free(struct columns *columns)
{
	g_ptr_array_unref(columns->all);
	g_hash_table_unref(columns->by_name);
}

static const struct trait *trait_at(const GArray *column, unsigned index)
{
	return g_array_index(column, struct cell, index).value;
}

static void stands_out(struct member *member, enum oddity oddity)
{
	member->oddity = MAX(member->oddity, oddity);
}

/* The value of more than half of the column, found by Boyer and Moore's vote; else NULL. */
static const char *usual_value(const GArray *column, unsigned *holders)
{
	const char *name = trait_at(column, 0)->name, *candidate = NULL;
	unsigned lead = 0;

	for (unsigned i = 0; i < column->len; i++) {
		if (!lead)
			candidate = trait_at(column, i)->value;
		if (facts_differ(name, candidate, trait_at(column, i)->value))
			lead--;
		else
			lead++;
	}
	*holders = 0;
	for (unsigned i = 0; i < column->len; i++)
		*holders += !facts_differ(name, candidate, trait_at(column, i)->value);
	return *holders > column->len / 2 ? candidate : NULL;
}

static void note_fact(struct member *member, const struct trait *own, const char *usual,
                      unsigned holders, unsigned count)
{
	g_ptr_array_add(member->fact_differences,
	                g_strdup_printf("%s is '%s', where %u of %u have '%s'", own->name,
	                                own->value, holders, count, usual));
	stands_out(member, ODDITY_FACTS);
}

/* Where no value is usual, as in a pair, a run that stands out is set beside one that does not. */
static void compare_fact(const GArray *column)
{
	unsigned holders;
	const char *usual = usual_value(column, &holders);
	const bool is_majority = usual;

	for (unsigned i = 0; !usual && i < column->len; i++)
		if (g_array_index(column, struct cell, i).member->oddity <= ODDITY_FACTS)
			usual = trait_at(column, i)->value;
	if (!usual)
		return;
	holders = 0;
	for (unsigned i = 0; i < column->len; i++)
		holders +=
		        !facts_differ(trait_at(column, i)->name, usual, trait_at(column, i)->value);
	for_each_element(struct cell, cell, column) {
		const struct trait *own = cell->value;
		const bool is_telling =
		        3 * holders >= column->len && cell->member->oddity > ODDITY_FACTS;

		if ((is_majority || is_telling) && facts_differ(own->name, usual, own->value))
			note_fact(cell->member, own, usual, holders, column->len);
	}
}

static void note_verdict(struct member *member, const char *test, const char *own,
                         const char *usual, unsigned holders, unsigned count)
{
	g_ptr_array_add(member->differences, g_strdup_printf("%s: %s, where %u of %u %s", test, own,
	                                                     holders, count, usual));
	stands_out(member, ODDITY_VERDICT);
}

/* With no usual verdict, those that do not pass stand out if any does. */
static void compare_verdict(const GArray *column, const GPtrArray *members)
{
	const char *pass = g_intern_string(verdict_names[VERDICT_PASS]);
	const char *test = trait_at(column, 0)->name;
	unsigned holders, next = 0;
	const char *usual = usual_value(column, &holders);

	if (!usual) {
		usual = pass;
		holders = 0;
		for (unsigned i = 0; i < column->len; i++)
			holders += trait_at(column, i)->value == pass;
	}
	if (!holders || column->len <= members->len / 2)
		return;
	for (unsigned i = 0; i < members->len; i++) {
		struct member *member = members->pdata[i];
		const char *own = "absent";

		if (next < column->len && g_array_index(column, struct cell, next).member == member)
			own = trait_at(column, next++)->value;
		if (own != usual && member->status <= STATUS_USAGE)
			note_verdict(member, test, own, usual, holders, members->len);
	}
}

static int compare_doubles(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* The lower one of two, so that of a pair the slower stands out. Sorts the values. */
static double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[(count - 1) / 2];
}

static double level_of(const struct cell *cell, bool of_tail)
{
	const struct timing *timing = cell->value;

	return log1p(of_tail ? timing->tail : timing->median);
}

static void note_timing(const struct cell *cell, bool of_tail, double usual)
{
	const struct timing *timing = cell->value;
	struct member *member = cell->member;
	const double own = of_tail ? timing->tail : timing->median, ratio = (own + 1) / (usual + 1);
	const enum oddity oddity = of_tail || ratio < 1 ? ODDITY_TAIL : ODDITY_SLOW;
	const bool is_chief = oddity > member->oddity ||
	                      (oddity == member->oddity && ratio > member->worst_ratio);

	if (fabs(own - usual) <= timing->grain)
		return;
	g_ptr_array_insert(member->differences, is_chief ? 0 : -1,
	                   g_strdup_printf("%s: %s is %.0f %s, where the group has %.0f",
	                                   timing->title, of_tail ? "p99" : "p50", own,
	                                   timing->unit, usual));
	if (is_chief) {
		member->worst_ratio = ratio;
		member->worst_timing = timing->name;
	}
	stands_out(member, oddity);
}

/* `odd` says of each cell whether it has stood out, since a slow median brings its tail along. */
static void compare_timing(const GArray *column, bool of_tail, bool *odd)
{
	g_autofree double *values = g_new(double, column->len);
	const struct cell *cells = (const struct cell *)column->data;

	for (unsigned i = 0; i < column->len; i++)
		values[i] = level_of(&cells[i], of_tail);

	const double centre = median_of(values, column->len);

	for (unsigned i = 0; i < column->len; i++)
		values[i] = fabs(values[i] - centre);

	const double spread = DEVIATIONS_IN_A_MAD * median_of(values, column->len);
	const double bar = fmax(LEAST_DEVIATIONS * spread,
	                        log(of_tail ? LEAST_TAIL_RATIO : LEAST_MEDIAN_RATIO));

	for (unsigned i = 0; i < column->len; i++) {
		const double away = level_of(&cells[i], of_tail) - centre;

		if (!odd[i] && (of_tail ? away : fabs(away)) > bar) {
			note_timing(&cells[i], of_tail, expm1(centre));
			odd[i] = true;
		}
	}
}

static void compare_group(const GPtrArray *members)
{
	struct columns facts = columns_new(), verdicts = columns_new(), timings = columns_new();

	for (unsigned i = 0; i < members->len; i++) {
		struct member *member = members->pdata[i];

		for_each_element(struct trait, fact, member->facts)
			columns_add(&facts, fact->name, (struct cell){member, fact});
		for_each_element(struct trait, verdict, member->verdicts)
			columns_add(&verdicts, verdict->name, (struct cell){member, verdict});
		for_each_element(struct timing, timing, member->timings) {
			g_autofree char *key =
			        g_strconcat(timing->title, " in ", timing->unit, NULL);

			columns_add(&timings, g_intern_string(key), (struct cell){member, timing});
		}
	}
	for_each_pointer(GArray, column, verdicts.all)
		compare_verdict(column, members);
	for_each_pointer(GArray, column, timings.all) {
		bool *odd = g_new0(bool, column->len);

		compare_timing(column, false, odd);
		compare_timing(column, true, odd);
		g_free(odd);
	}
	for_each_pointer(GArray, column, facts.all)
		compare_fact(column);
	columns_free(&facts);
	columns_free(&verdicts);
	columns_free(&timings);
}

static int compare_interest(const void *left, const void *right)
{
	const struct member *a = *(const struct member *const *)left;
	const struct member *b = *(const struct member *const *)right;

	if (a->oddity != b->oddity)
		return (int)b->oddity - (int)a->oddity;
	if (a->status != b->status)
		return (int)b->status - (int)a->status;
	if (a->worst_ratio != b->worst_ratio)
		return compare_doubles(&b->worst_ratio, &a->worst_ratio);
	if (a->group != b->group)
		return (int)a->group - (int)b->group;
	return (int)a->place - (int)b->place;
}

static void group_free(void *group)
{
	g_ptr_array_unref(((struct group *)group)->members);
	g_free(group);
}

GPtrArray *fleet_compare(GPtrArray *members)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);

	for (unsigned i = 0; i < members->len; i++) {
		struct member *member = members->pdata[i];

		if (member->status != STATUS_OK)
			stands_out(member, member->status == STATUS_FAILED ? ODDITY_FAILS_WITH_GROUP
			                                                   : ODDITY_DAMAGED);
		if (!member->kind)
			continue;
		member->group = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, member->kind));
		if (!member->group) {
			const struct group group = {member->kind, g_ptr_array_new()};

			g_ptr_array_add(groups, g_memdup2(&group, sizeof(group)));
			member->group = groups->len;
			g_hash_table_insert(numbers, (void *)member->kind,
			                    GUINT_TO_POINTER(member->group));
		}
		g_ptr_array_add(((struct group *)groups->pdata[member->group - 1])->members,
		                member);
	}
	for_each_pointer(struct group, group, groups)
		compare_group(group->members);
	g_ptr_array_sort(members, compare_interest);
	return groups;
}
