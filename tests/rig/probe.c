#include "tests/rig/probe.h"

#include "arch/x86/smp/apic.h"
#include "kernel/test.h"

NMI_CODE unsigned probe_poll(struct nmi_source *source, const struct iret_frame *interrupted)
{
	struct probe *probe = CONTAINER_OF(source, struct probe, source);

	(void)interrupted;
	if (probe->hits >= ONCE(probe->expected))
		return 0;
	probe->entry_tsc = probe->line->entry_tsc;
	__atomic_store_n(&probe->hits, probe->hits + 1, __ATOMIC_RELEASE);
	probe->exit_tsc = tsc_now();
	return 1;
}

void probe_attach_as(struct probe *probe, struct interrupt_line *line,
                     unsigned (*handler)(struct nmi_source *source,
                                         const struct iret_frame *interrupted))
{
	*probe = (struct probe){
	        .source.poll = handler,
	        .line = THIS_CPU_POINTER(*line),
	        .apic_id = this_cpu()->apic_id,
	        .delivery = line == &nmi_line ? APIC_NMI : VECTOR_TIMED,
	};
	nmi_attach(line, &probe->source);
}

struct probe *probe_attach(struct interrupt_line *line)
{
	struct probe *probe = test_memory(sizeof(*probe));

	probe_attach_as(probe, line, probe_poll);
	return probe;
}

uint64_t probe_send(struct probe *probe)
{
	probe_expect(probe);
	return apic_send(probe->apic_id, probe->delivery);
}

bool probe_trial_on_self(void *context, uint64_t values[])
{
	struct probe *probe = context;
	const uint64_t sent = probe_send(probe);
	const bool came = probe_wait_unfenced(probe);
	const uint64_t resumed = tsc_now();

	values[0] = probe->entry_tsc - sent;
	values[1] = resumed - probe->exit_tsc;
	return came;
}

void send_nmi_to_self(void)
{
	const uint64_t before = ONCE(THIS_CPU_POINTER(nmi_line)->delivered);

	apic_send(this_cpu()->apic_id, APIC_NMI);
	REQUIRE(WAIT_UNTIL(ONCE(THIS_CPU_POINTER(nmi_line)->delivered) > before, INTERRUPT_TIMEOUT),
	        "the NMI never came");
}
