#include "kernel/test.h"
#include "tests/rig/probe.h"

MEASUREMENT(irq_ipi, .name = "irq.ipi", .about = "A fixed-vector IPI that a CPU sends to itself")
{
	experiment_run(&(struct experiment){
	        .series = {{.name = "irq.ipi", .from = "before the ICR write", .to = "irq_entry"}},
	        .trial = probe_trial_on_self,
	        .context = probe_attach(&irq_line),
	});
}
