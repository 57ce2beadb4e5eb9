#include "lib/ranges.h"

#include <string.h>

#include "lib/random.h"
#include "tests/unit/expect.h"

#define SPACE 300

static struct ranges set;

static bool in_set(uint64_t address)
{
	for (size_t i = 0; i < set.count; i++)
		if (address >= set.items[i].start && address < set.items[i].end)
			return true;
	return false;
}

static uint64_t first_fit(const bool *free, uint64_t from, uint64_t size, uint64_t alignment)
{
	for (uint64_t at = align_up(from, alignment); at + size <= SPACE; at += alignment)
		if (!memchr(free + at, false, size))
			return at;
	return SPACE;
}

Test(ranges, agree_with_a_bitmap)
{
	bool free[SPACE] = {0};
	uint64_t seed = 1;

	for (int round = 0; round < 1000; round++) {
		const uint64_t start = random_below(&seed, SPACE);
		const uint64_t end = min_u64(start + random_below(&seed, 30), SPACE);
		const bool add = random_below(&seed, 2);
		const uint64_t size = 1 + random_below(&seed, 20);
		const uint64_t alignment = BIT(random_below(&seed, 5));
		uint64_t total = 0;
		uint64_t found;
		bool same = true;

		(add ? ranges_add : ranges_remove)(&set, (struct range){start, end});
		memset(free + start, add, end - start);
		for (uint64_t at = 0; at < SPACE; at++) {
			same &= in_set(at) == free[at];
			total += free[at];
		}
		cr_assert(same, "round %d", round);
		assert_eq(ranges_total(&set), total, "round %d", round);
		if (!ranges_find(&set, (struct range){start, SPACE}, size, alignment, &found))
			found = SPACE;
		assert_eq(found, first_fit(free, start, size, alignment), "round %d", round);
	}
}

Test(ranges, a_full_set_forgets_its_smallest)
{
	for (uint64_t i = 0; i <= RANGES_MAX; i++)
		ranges_add(&set, (struct range){10 * i, 10 * i + (i == 7 ? 1 : 5)});
	expect_eq(set.count, RANGES_MAX);
	cr_expect_not(in_set(70));
	cr_expect(in_set(UINT64_C(10) * RANGES_MAX));
}

Test(ranges, alignment_does_not_wrap_at_the_top)
{
	uint64_t found;

	ranges_add(&set, (struct range){UINT64_MAX - 100, UINT64_MAX});
	cr_expect_not(ranges_find(&set, (struct range){0, UINT64_MAX}, 1, 4096, &found));
}
