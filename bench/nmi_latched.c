#include "kernel/test.h"
#include "tests/rig/latch_probe.h"

/* Long enough for the second NMI to arrive and be held. */
#define LINGER (2 * MICROSECOND)

static bool trial(void *context, uint64_t values[])
{
	struct latch_probe *latch = context;
	bool came = latch_probe_fire(latch, 1);

	/* An SMI inside the handler can unblock NMIs. It does not do so twice running. */
	if (latch->greatest_depth > 1)
		came = latch_probe_fire(latch, 1);
	REQUIRE(latch->greatest_depth <= 1, "the second NMI did not wait for IRET");
	values[0] = latch->probe.entry_tsc - latch->first_exit_tsc;
	return came;
}

MEASUREMENT(nmi_latched, .name = "nmi.latched",
            .about = "A second NMI, held while the first one's handler runs")
{
	experiment_run(&(struct experiment){
	        .series = {{.name = "nmi.latched",
	                    .from = "the first handler's end",
	                    .to = "the second nmi_entry"}},
	        .trial = trial,
	        .context = latch_probe_attach(LINGER),
	});
}
