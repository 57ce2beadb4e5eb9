/*
 * The core counters, as both vendors have them. A vendor's unit owns the registers: it calls
 * counters_sync() before it reads or changes anything here, and counters_update() after a change.
 */
#ifndef SIM_UNITS_COUNTERS_H
#define SIM_UNITS_COUNTERS_H

#include "sim/core/core.h"
#include "sim/units/topdown.h"

/* Counters are numbered by their bit in the global registers. */
#define MAX_GENERAL 16
#define FIRST_FIXED 32
#define COUNTER_SLOTS 40

#define FIXED_SLOTS (FIRST_FIXED + 3)

#define STATUS_METRICS BIT(48)
#define STATUS_BRANCHES_FROZEN BIT(58)

/* An event select, as far as the vendors agree. */
#define SELECT_EVENT BITS(7, 0)
#define SELECT_UMASK BITS(15, 8)
#define SELECT_USER BIT(16)
#define SELECT_KERNEL BIT(17)
#define SELECT_EDGE BIT(18)
#define SELECT_INTERRUPT BIT(20)
#define SELECT_ENABLE BIT(22)
#define SELECT_INVERT BIT(23)
#define SELECT_THRESHOLD BITS(31, 24)

struct counter {
	uint64_t value, width_mask;
	uint64_t select; /* for a fixed counter, the equivalent of its control field */
	uint64_t events; /* a bit for each enum event that it adds up */
	uint64_t seen;   /* its clock at the last sync, if its event is one */
	bool any_ring;
};

struct counters {
	struct counter all[COUNTER_SLOTS];
	uint64_t present, global_control, status;
	bool frozen;
	bool masks_lvt;
	uint64_t far_overcount; /* the events that a far transfer adds to */
	uint64_t leaky;         /* counters whose events leak into the SMT sibling's */
	/* The vendor's part in raising a PMI. */
	void (*raising)(struct cpu *cpu, struct counters *counters);
	/* PEBS: the counters that record, those that have wrapped since, and its part in an update.
	 */
	uint64_t precise, armed;
	void (*updated)(struct cpu *cpu);
	struct topdown topdown;

	uint64_t running, clocked; /* set by counters_update() */
	uint64_t fetched_line;
	struct timer timer;
};

struct counters *counters_of(const struct cpu *cpu);
void counters_add(struct counters *counters, uint64_t mask, unsigned width);
void counters_sync(struct cpu *cpu, struct counters *counters);
void counters_update(struct cpu *cpu, struct counters *counters);
/* At least this many cycles pass before a counter that follows the clock wraps. */
uint64_t cycles_to_overflow(const struct counters *counters, unsigned index);
/* Freezes what is set to freeze, and raises one PMI for all these counters. */
void counters_interrupt(struct cpu *cpu, struct counters *counters, uint64_t mask);
uint64_t counters_status(const struct cpu *cpu, const struct counters *counters);
void counters_clear_status(struct cpu *cpu, struct counters *counters, uint64_t bits);
void counters_set_status(struct cpu *cpu, struct counters *counters, uint64_t bits);
enum msr_result counters_read_pmc(struct cpu *cpu, struct counters *counters, unsigned index,
                                  uint64_t *value);

bool has_counters(const struct cpu *cpu);
/* 0 on AMD, or with no PMU. */
unsigned intel_perfmon_version(const struct cpu *cpu);
bool has_amd_perfmon_v2(const struct cpu *cpu);

static inline bool has_intel_perfmon(const struct cpu *cpu)
{
	return intel_perfmon_version(cpu);
}

static inline bool is_amd(const struct cpu *cpu)
{
	return cpu->id.vendor == VENDOR_AMD;
}

/* What a select counts, as bits of enum event: none if the model cannot feed it. */
uint64_t intel_events(uint64_t select, const uint64_t offcore[2]);
uint64_t amd_events(unsigned code, uint64_t select);

#endif
