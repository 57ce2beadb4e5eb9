#include "arch/x86/smp/watchdog.h"
#include "kernel/known_code.h"
#include "lib/random.h"

void workload_link_chain(void *buffer, size_t size)
{
	struct line {
		struct line *next;
	} __attribute__((aligned(CACHE_LINE))) *lines = buffer;
	uint64_t seed = size;

	/* Each line goes into the cycle behind a random earlier one. */
	lines[0].next = &lines[0];
	for (size_t i = 1; i < size / CACHE_LINE; i++) {
		struct line *earlier = &lines[random_below(&seed, i)];

		lines[i].next = earlier->next;
		earlier->next = &lines[i];
		watchdog_feed();
	}
}
