/* What happens to NMIs that arrive while one is being handled. */
#include "kernel/test.h"
#include "tests/rig/latch_probe.h"

#define ROUNDS 10
#define LINGER (100 * MICROSECOND)
#define BURST 10

/* An SMI inside the handler can unblock NMIs, so one odd round is no fault of the CPU's. */
static void judge(unsigned odd_rounds, const char *what)
{
	if (odd_rounds == 1)
		test_observe("%s in 1 round of %d; an SMI can cause that", what, ROUNDS);
	EXPECT(odd_rounds <= 1, "%s in %u rounds of %d", what, odd_rounds, ROUNDS);
}

CHECK(nmi_blocked, .name = "nmi.blocked", .about = "No NMI is delivered until the handler's IRET")
{
	struct latch_probe *latch = latch_probe_attach(LINGER);
	unsigned nested = 0;

	for (int round = 0; round < ROUNDS; round++) {
		REQUIRE(latch_probe_fire(latch, 1), "an NMI sent from the handler never came");
		nested += latch->greatest_depth > 1;
	}
	judge(nested, "an NMI was delivered inside the handler");
}

CHECK(nmi_latch, .name = "nmi.latch",
      .about = "Of ten NMIs sent from the handler, exactly one is held")
{
	struct latch_probe *latch = latch_probe_attach(LINGER);
	unsigned several = 0;

	for (int round = 0; round < ROUNDS; round++) {
		const uint64_t before = latch->probe.hits;

		REQUIRE(latch_probe_fire(latch, BURST), "no NMI was held");
		delay(LINGER);
		several += ONCE(latch->probe.hits) - before > 2;
	}
	judge(several, "more than one NMI followed");
}
