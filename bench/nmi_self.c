#include "kernel/test.h"
#include "tests/rig/probe.h"

MEASUREMENT(nmi_self, .name = "nmi.self",
            .about = "An NMI that a CPU sends to itself: entry, and return")
{
	experiment_run(&(struct experiment){
	        .series = {{.name = "nmi.self", .from = "before the ICR write", .to = "nmi_entry"},
	                   {.name = "nmi.self.return",
	                    .from = "the handler's end",
	                    .to = "the interrupted code"}},
	        .trial = probe_trial_on_self,
	        .context = probe_attach(&nmi_line),
	});
}
