#include <inttypes.h>

#include "arch/x86/board/power.h"
#include "arch/x86/clock/tsc.h"
#include "kernel/experiment.h"
#include "kernel/test.h"

#define READS_PER_WINDOW 2048

static bool trial(void *context, uint64_t values[])
{
	uint64_t *watched = context;
	uint64_t longest = 0;

	interrupts_off();
	const uint64_t began = tsc_now();
	uint64_t previous = began;

	for (int i = 0; i < READS_PER_WINDOW; i++) {
		const uint64_t now = tsc_now();

		longest = max_u64(longest, now - previous);
		previous = now;
	}
	interrupts_on();
	*watched += previous - began;
	values[0] = longest;
	return true;
}

MEASUREMENT(smi_gaps, .name = "smi.gaps",
            .about = "Time taken from a CPU that has interrupts off: SMIs, or a hypervisor")
{
	uint64_t watched = 0; /* TSC ticks */
	bool acpi_mode;

	experiment_run(&(struct experiment){
	        .series = {{.name = "smi.gaps",
	                    .from = "a TSC read",
	                    .to = "the next: the longest of 2048 in a row"}},
	        .trial = trial,
	        .context = &watched,
	        .keep_smi_samples = true,
	});
	test_observe("it watched for %" PRIu64
	             " ms, and can miss an SMI that comes less often; soak.gaps watches for hours",
	             watched / tsc_ticks(MILLISECOND));
	if (power_acpi_mode(&acpi_mode) && !acpi_mode)
		test_observe("the chipset is in legacy mode (PM1_CNT.SCI_EN is 0), where it can "
		             "raise SMIs that an OS in ACPI mode would not meet");
}
