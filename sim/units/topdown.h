/*
 * Issue slots by their cause. There is no pipeline: each instruction takes a cycle and retires in
 * one slot, and the model only chooses what to blame for that cycle's other slots.
 */
#ifndef SIM_UNITS_TOPDOWN_H
#define SIM_UNITS_TOPDOWN_H

#include "sim/sim.h"

#define TOPDOWN_EVENTS BITS(EVENT_IN_CYCLES, EVENT_HEAVY_SLOTS)
#define SLOTS(cause) BIT(EVENT_##cause##_SLOTS)
#define SLOTS_RETIRING BIT(EVENT_INSTRUCTIONS)
#define SLOTS_BAD_SPECULATION (SLOTS(WRONG_PATH) | SLOTS(RECOVERY))
#define SLOTS_FRONT_END (SLOTS(FETCH_LATENCY) | SLOTS(FETCH_BANDWIDTH))
#define SLOTS_BACK_END (SLOTS(MEMORY) | SLOTS(CORE))

#define METRICS_BYTES 8

struct topdown {
	unsigned width;                       /* slots in a cycle */
	uint64_t slots[EVENT_CORE_SLOTS + 1]; /* by enum event; the core's are the rest */
	unsigned owed_to_speculation, owed_to_fetch, owed_to_memory; /* cycles */
	uint64_t metrics[METRICS_BYTES], seen[METRICS_BYTES];        /* in slots */
};

unsigned topdown_width(const struct cpu *cpu);
/* `fetch_latency` is 0 unless the instruction's line missed the L1. */
void topdown_retire(struct topdown *topdown, const struct instruction *instruction,
                    unsigned fetch_latency);
/* The sum of some top-down events, and of instructions if they are among them. It only grows. */
uint64_t topdown_total(const struct cpu *cpu, const struct topdown *topdown, uint64_t events);

/* PERF_METRICS, given fixed counter 3's value. What has passed since a sync is added or dropped. */
void topdown_sync_metrics(const struct cpu *cpu, struct topdown *topdown, bool counting);
uint64_t topdown_metrics(const struct topdown *topdown, uint64_t slots);
void topdown_set_metrics(struct topdown *topdown, uint64_t value, uint64_t slots);

/* These return false for an event that is not a top-down one. */
bool intel_topdown_events(uint64_t select, uint64_t *events);
bool amd_topdown_events(unsigned code, uint64_t select, uint64_t *events);

#endif
