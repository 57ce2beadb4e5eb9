#include "tests/rig/latch_probe.h"

#include "arch/x86/smp/apic.h"
#include "kernel/test.h"

#define LINGER_TURNS 1024

NMI_CODE static unsigned poll(struct nmi_source *source, const struct iret_frame *interrupted)
{
	struct latch_probe *latch = CONTAINER_OF(source, struct latch_probe, probe.source);
	struct probe *probe = &latch->probe;
	const unsigned resends = latch->resends;

	(void)interrupted;
	if (probe->hits >= probe->expected)
		return 0;
	probe->entry_tsc = probe->line->entry_tsc;
	probe->hits++;
	latch->greatest_depth = max_u64(latch->greatest_depth, ++latch->depth);
	latch->resends = 0;
	for (unsigned i = 0; i < resends; i++)
		apic_send(probe->apic_id, APIC_NMI);
	if (resends) {
		/*
		 * Time alone can pass with a guest's CPU not running, and the last IPI still
		 * queued.
		 */
		spin(LINGER_TURNS);
		delay_until(tsc_now() + latch->linger);
		latch->first_exit_tsc = tsc_now();
	}
	latch->depth--;
	return 1;
}

struct latch_probe *latch_probe_attach(uint64_t linger_microseconds)
{
	struct latch_probe *latch = test_memory(sizeof(*latch));

	latch->linger = tsc_ticks(linger_microseconds);
	test_claims_any_nmi();
	idt_use_nmi_stack(false);
	probe_attach_as(&latch->probe, &nmi_line, poll);
	return latch;
}

bool latch_probe_fire(struct latch_probe *latch, unsigned resends)
{
	struct probe *probe = &latch->probe;
	const uint64_t before = probe->hits;

	latch->resends = resends;
	latch->greatest_depth = 0;
	probe->expected = before + 1 + resends;
	apic_send(probe->apic_id, APIC_NMI);
	return WAIT_UNTIL(ONCE(probe->hits) >= before + 2, INTERRUPT_TIMEOUT);
}
