#include "pmu/pure/period.h"

#include <string.h>

#include "lib/random.h"
#include "tests/unit/expect.h"

static const struct period_limits fetch = {0x10, 0xffff0, 16};
static const struct period_limits narrow_op = {0x90, 0xffff0, 16};
static const struct period_limits wide_op = {0x90, 0x7fffff0, 16};
static const struct period_limits core = {2, BIT(47) - 1, 1};

static struct period period;
static struct error error;

static void begin(struct period_limits limits, uint64_t length)
{
	cr_assert(period_init(&period, limits, length, "pmu", &error), "%s", error.text);
}

struct pieces {
	uint64_t size, times;
};

static void expect_pieces(struct period_limits limits, uint64_t length, const struct pieces *run)
{
	begin(limits, length);
	for (; run->times; run++) {
		for (uint64_t left = run->times; left; left--) {
			assert_eq(period_next(&period), run->size, "period 0x%lx", length);
			period_book(&period, period.armed);
			assert_eq(period_due(&period), left == 1 && !run[1].times);
		}
	}
	expect_eq(period.total, length);
}

#define PIECES(...) ((const struct pieces[]){__VA_ARGS__, {0}})

Test(period, the_short_piece_comes_next_to_last)
{
	const uint64_t max = wide_op.max;

	expect_pieces(wide_op, 100000, PIECES({100000, 1}));
	expect_pieces(fetch, 0x100000, PIECES({0x10, 1}, {0xffff0, 1}));
	expect_pieces(narrow_op, 0x100000, PIECES({0x90, 1}, {0xfff70, 1}));
	expect_pieces(fetch, 0x300000, PIECES({0xffff0, 2}, {0x30, 1}, {0xffff0, 1}));
	expect_pieces(wide_op, 0x8000000, PIECES({0x90, 1}, {0x7ffff70, 1}));
	expect_pieces(wide_op, 0x10000000, PIECES({max, 1}, {0x90, 1}, {0x7ffff80, 1}));
	expect_pieces(wide_op, BIT(32), PIECES({max, 31}, {0x200, 1}, {max, 1}));
	expect_pieces(wide_op, BIT(40), PIECES({max, 8191}, {0x20000, 1}, {max, 1}));
}

Test(period, a_restart_carries_the_partial_count)
{
	begin(wide_op, 100000);
	period_book(&period, 707);
	assert_eq(period_next(&period), 99280);
	period_book(&period, 99280);
	cr_assert(period_due(&period));
	expect_eq(period_next(&period), 100000);
}

Test(period, a_sample_that_is_due_at_start_is_kept)
{
	begin(wide_op, 100000);
	period_book(&period, 100000 - 100);
	assert_eq(period_next(&period), wide_op.min);
	period_book(&period, wide_op.min);
	cr_expect(period_due(&period));
}

Test(period, no_arming_is_below_the_minimum)
{
	begin(wide_op, 144);
	period_book(&period, 144 + 136);
	cr_assert(period_due(&period));
	expect_eq(period_next(&period), 144);
}

Test(period, lengths_are_rounded_down_or_refused_by_limit)
{
	begin(wide_op, 0x9f);
	expect_eq(period.length, 0x90);
	begin(fetch, 0x1f);
	expect_eq(period.length, 0x10);
	begin(core, INT64_MAX);
	expect_eq(period.length, INT64_MAX);
	cr_expect_not(period_init(&period, fetch, 0xf, "ibs_fetch", &error));
	cr_expect_not(period_init(&period, wide_op, 0x8f, "ibs_op", &error));
	expect_part(error.text, "ibs_op, 144");
	cr_expect_not(period_init(&period, core, BIT(63), "cpu", &error));
	expect_part(error.text, "2^63 - 1");
}

/* The same rules, written plainly: the events still owed, as a signed number that cannot wrap. */
struct reference {
	__int128 length, owed, total;
	struct period_limits limits;
};

static bool reference_due(struct reference *plain)
{
	if (plain->owed <= -plain->length) {
		plain->owed = plain->length;
		return true;
	}
	if (plain->owed >= plain->limits.min)
		return false;
	plain->owed += plain->length;
	return true;
}

static uint64_t reference_next(const struct reference *plain)
{
	__int128 piece = plain->owed;

	if (piece > plain->limits.max)
		piece -= plain->limits.max;
	if (piece > plain->limits.max)
		piece = plain->limits.max;
	if (piece < plain->limits.min)
		piece = plain->limits.min;
	return (uint64_t)(piece - piece % plain->limits.step);
}

static uint64_t any_width(uint64_t *seed, unsigned most_bits)
{
	return random_next(seed) >> (63 - random_below(seed, most_bits));
}

/* An overflow on time, a stop part of the way, or a counter that ran on past its overflow. */
static bool one_step_agrees(struct reference *plain, uint64_t *seed)
{
	const uint64_t armed = period_next(&period);
	const uint64_t choice = random_below(seed, 4);
	const uint64_t events = choice == 0   ? random_below(seed, armed)
	                        : choice == 1 ? armed + any_width(seed, 47)
	                                      : armed;

	if (armed != reference_next(plain))
		return false;
	plain->owed -= events;
	plain->total += events;
	if (choice == 2 && period_repeat(&period))
		return reference_due(plain);
	period_book(&period, events);
	return choice == 0 || period_due(&period) == reference_due(plain);
}

Test(period, agrees_with_a_128_bit_reference)
{
	/* The last is no real counter's: it lets a few steps cross the longest periods. */
	const struct period_limits all[] = {fetch, narrow_op, wide_op, core, {32, BIT(61), 1}};

	for (uint64_t seed = 0, round = 0; round < 5000; round++) {
		const struct period_limits limits = all[round % ARRAY_SIZE(all)];
		const uint64_t length = round % 7 ? max_u64(any_width(&seed, 63), limits.min)
		                                  : INT64_MAX - random_below(&seed, 40);
		struct reference plain = {.length = length - length % limits.step,
		                          .limits = limits};
		int step = 0;

		plain.owed = plain.length;
		begin(limits, length);
		while (step < 100 && one_step_agrees(&plain, &seed))
			step++;
		assert_eq(step, 100, "round %lu, period 0x%lx, step %d", round, length, step);
		assert_eq(period.total, (uint64_t)plain.total);
	}
}

Test(period, rolling_over_agrees_with_the_long_way)
{
	uint64_t seed = 7;
	unsigned rolled = 0;

	for (unsigned round = 0; round < 2000; round++) {
		const struct period_limits limits = {2 + random_below(&seed, 40), 1000, 1};
		struct period slow;
		uint64_t next;

		cr_assert(period_init(&slow, limits, limits.min + random_below(&seed, 200), "test",
		                      &error));
		for (unsigned turn = 0; turn < 20; turn++) {
			const uint64_t events = period_next(&slow) + random_below(&seed, 150);
			struct period quick = slow;
			const bool rolls = period_roll_over(&quick, events, &next);

			period_book(&slow, events);

			const bool due = period_due(&slow);

			if (!rolls)
				continue;
			rolled++;
			cr_assert(due);
			assert_eq(quick.total, slow.total);
			assert_eq(quick.spare, slow.spare);
			assert_eq(next, period_next(&slow));
		}
	}
	expect_that(rolled, >, 10000);
}
