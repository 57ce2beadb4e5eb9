/*
 * A counter runs on past its overflow, so its value in the entry stub is the distance from there.
 * The stub reads it before it dispatches or writes any MSR, and nothing freezes the counters.
 */
#include "kernel/experiment.h"
#include "kernel/test.h"
#include "tests/rig/overflow.h"

#define DEFAULT_SAMPLES 2000
#define COST_TRIES 15

static bool trial(void *context, uint64_t values[])
{
	struct overflow *overflow = context;

	overflow_arm(overflow);

	const bool came = overflow_wait(overflow);

	overflow_disarm(overflow);
	values[0] = overflow->overshoot;
	return came;
}

static uint64_t rdpmc_cost(struct event *event)
{
	const uint32_t index = counter_of(event)->rdpmc_index;
	uint64_t least = UINT64_MAX;

	event_start(event);
	for (unsigned i = 0; i < COST_TRIES; i++) {
		const uint64_t first = rdpmc(index);

		least = min_u64(least, rdpmc(index) - first);
	}
	event_stop(event);
	return least;
}

static void measure(const char *name, struct interrupt_line *line, enum hardware_event id,
                    const char *unit)
{
	struct event *event = open_hardware(id, 0, NULL);
	const uint64_t timer_cost = rdpmc_cost(event);
	struct overflow *overflow = overflow_open(event, line);

	if (id == HARDWARE_CYCLES && boot_cpu_model.under_hypervisor)
		test_observe("a guest's counter stands still in the host, so the host's share is "
		             "left out");
	experiment_run(&(struct experiment){
	        .series = {{.name = name,
	                    .from = "the counter's overflow",
	                    .to = line == &nmi_line ? "RDPMC in nmi_entry" : "RDPMC in irq_entry",
	                    .unit = unit,
	                    .timer_cost = timer_cost}},
	        .label = id == HARDWARE_CYCLES ? NULL : unit,
	        .trial = trial,
	        .context = overflow,
	        .default_samples = DEFAULT_SAMPLES,
	});
	overflow_close(overflow);
	event_close(event);
}

static void measure_skid(const char *name, struct interrupt_line *line)
{
	measure(name, line, HARDWARE_INSTRUCTIONS, "instructions");
	measure(name, line, HARDWARE_BRANCHES, "branches");
}

MEASUREMENT(pmi_latency, .name = "pmi.latency", .needs = has_counters,
            .about = "Core cycles from a counter's overflow to the NMI's entry stub")
{
	measure("pmi.latency", &nmi_line, HARDWARE_CYCLES, "cycles");
}

MEASUREMENT(pmi_latency_vector, .name = "pmi.latency.vector", .needs = has_counters,
            .about = "Core cycles from a counter's overflow to the entry stub of a fixed vector")
{
	measure("pmi.latency.vector", &irq_line, HARDWARE_CYCLES, "cycles");
}

MEASUREMENT(pmi_skid, .name = "pmi.skid", .needs = has_counters,
            .about = "Instructions and branches that retire between an overflow and its NMI")
{
	measure_skid("pmi.skid", &nmi_line);
}

MEASUREMENT(pmi_skid_vector, .name = "pmi.skid.vector", .needs = has_counters,
            .about = "Instructions and branches that retire between an overflow and a fixed vector")
{
	measure_skid("pmi.skid.vector", &irq_line);
}
