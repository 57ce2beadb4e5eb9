/* A source for interrupts that a test sends itself. It claims only those that it expects. */
#pragma once

#include "arch/x86/clock/wait.h"
#include "kernel/experiment.h"
#include "nmi/nmi.h"

struct probe {
	struct nmi_source source;
	struct interrupt_line *line; /* the target CPU's own */
	uint32_t apic_id, delivery;
	uint64_t expected; /* it claims while `hits` is below this */

	/* What the handler writes has a cache line to itself. */
	uint64_t entry_tsc __attribute__((aligned(64)));
	uint64_t exit_tsc;
	uint64_t hits;
};

/* Attaches a new probe to &nmi_line or &irq_line of this CPU, until the test ends. */
struct probe *probe_attach(struct interrupt_line *line);

/* Sets up and attaches a probe that is part of a larger struct, and has a handler of its own. */
void probe_attach_as(struct probe *probe, struct interrupt_line *line,
                     unsigned (*handler)(struct nmi_source *source,
                                         const struct iret_frame *interrupted));

/* The usual handler. */
unsigned probe_poll(struct nmi_source *source, const struct iret_frame *interrupted);

/* Expects one more interrupt, which something else will raise. */
ALWAYS_INLINE void probe_expect(struct probe *probe)
{
	ONCE(probe->expected) = ONCE(probe->hits) + 1;
}

/* Expects one more and sends it, from any CPU. Returns the TSC just before the send. */
uint64_t probe_send(struct probe *probe);

ALWAYS_INLINE bool probe_wait(const struct probe *probe)
{
	const uint64_t expected = probe->expected;

	return WAIT_UNTIL(ONCE(probe->hits) >= expected, INTERRUPT_TIMEOUT);
}

/*
 * For an interrupt that is timed, and that no other CPU has to send. It would often land among the
 * fences and the PAUSE between the bursts of probe_wait(), so this loop begins without them.
 */
ALWAYS_INLINE bool probe_wait_unfenced(const struct probe *probe)
{
	const uint64_t expected = probe->expected;

	for (unsigned polls = 0; polls < INTERRUPT_TURNS; polls++)
		if (ONCE(probe->hits) >= expected)
			return true;
	return probe_wait(probe);
}

/*
 * A trial whose context is a probe: the time from the send to the entry stub, and from the
 * handler's end back to here.
 */
bool probe_trial_on_self(void *context, uint64_t values[]);

/* Sends this CPU an NMI that no probe expects, and waits for it. The test fails if it is lost. */
void send_nmi_to_self(void);
