#include "kernel/smi_event.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/smi.h"
#include "pmu/counters/counters.h"

struct event *smi_event_open(void)
{
	const struct counter_unit *unit = this_counter_unit();
	struct error ignored;

	/* A hypervisor takes the machine's SMIs itself, and the event would stay at 0. */
	if (unit->absent || !unit->caps.model->smi_event || boot_cpu_model.under_hypervisor)
		return NULL;

	const struct event_attr attr = {.type = EVENT_TYPE_RAW,
	                                .config = unit->caps.model->smi_event};
	struct event *smis = event_open(&attr, this_cpu_number(), NULL, &ignored);

	if (smis)
		event_start(smis);
	return smis;
}

void smi_event_close(struct event *smis)
{
	if (smis)
		event_close(smis);
}

bool smi_event_count(struct event *smis, uint64_t *count)
{
	if (!smis)
		return smi_count(count);
	*count = event_read(smis);
	return true;
}
