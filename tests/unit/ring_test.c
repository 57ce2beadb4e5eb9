#include "pmu/ring.h"
#include "tests/unit/expect.h"

#define SLOTS 8

static struct ring ring_of(unsigned samples)
{
	static uint64_t slots[SLOTS][2];
	struct ring ring = {.limit = SLOTS,
	                    .index_mask = SLOTS - 1,
	                    .slot_size = sizeof(slots[0]),
	                    .slots = (char *)slots};

	for (unsigned i = 0; i < samples; i++)
		ring_claim(&ring)->ip = i;
	return ring;
}

Test(ring, a_break_ends_the_loop_and_keeps_the_rest)
{
	struct ring ring = ring_of(5);
	unsigned seen = 0;

	for_each_sample(sample, &ring) {
		seen++;
		if (sample->ip == 0)
			continue;
		if (sample->ip == 2)
			break;
	}
	expect_eq(seen, 3);
	expect_eq(ring_count(&ring), 3);
	expect_eq(ring_peek(&ring)->ip, 2);
}

Test(ring, samples_that_come_during_the_loop_wait_for_the_next)
{
	struct ring ring = ring_of(SLOTS - 1);

	for_each_sample(sample, &ring)
		ring_claim(&ring)->ip = sample->ip + 100;
	expect_eq(ring_count(&ring), SLOTS - 1);
	expect_eq(ring_peek(&ring)->ip, 100);
	cr_expect(ring_claim(&ring) && !ring_claim(&ring));
	expect_eq(ring.dropped, 1);
}

Test(ring, an_event_that_only_counts_has_no_samples)
{
	struct ring none = {0};
	unsigned seen = 0;

	for_each_sample(sample, &none)
		seen++;
	expect_eq(seen, 0);
}
