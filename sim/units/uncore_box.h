/* A block of uncore counters. Each follows a running total, and catches up when it is looked at. */
#ifndef SIM_UNITS_UNCORE_BOX_H
#define SIM_UNITS_UNCORE_BOX_H

#include "sim/units/uncore_traffic.h"

#define BOX_MAX_COUNTERS 16
#define BOX_EVENT BITS(7, 0)
#define BOX_UMASK BITS(15, 8)
#define NO_CLOCK_EVENT UINT64_MAX

struct box;

struct box_kind {
	unsigned width;
	bool saturates;       /* at the top it stops, and sets the bit above */
	bool flags_wrap;      /* it sets that bit too, but counts on */
	uint64_t select_bits; /* any other faults */
	uint64_t enable;      /* 0: there is no such bit */
	uint64_t clock_event; /* bits 15:0 of the select that counts the box's clock */
	uint8_t first_counter_events[2];
	/* The running total of any other event; 0 for one that is not modelled. May be NULL. */
	uint64_t (*total)(const struct box *box, uint64_t select);
};

struct box {
	const struct box_kind *kind;
	const struct cpu *cpu; /* one of those that share it */
	struct share share;    /* among the boxes of its kind */
	unsigned count;
	bool held; /* by a freeze, or for want of a global enable */
	bool wants_traffic;
	struct box_counter {
		uint64_t select, value;
		uint64_t seen; /* the total when `value` last caught up */
		bool stuck_on;
	} counters[BOX_MAX_COUNTERS];
};

/* An RDMSR or a WRMSR. */
struct msr_access {
	struct cpu *cpu;
	uint32_t msr;
	bool write;
	uint64_t *value;
};

/* Defines NAME_read and NAME_write, for a unit, from `NAME(state, struct msr_access)`. */
#define MSR_HANDLERS(name)                                                              \
	static enum msr_result name##_read(struct cpu *cpu, void *state, uint32_t msr,  \
	                                   uint64_t *value)                             \
	{                                                                               \
		return name(state, (struct msr_access){cpu, msr, false, value});        \
	}                                                                               \
	static enum msr_result name##_write(struct cpu *cpu, void *state, uint32_t msr, \
	                                    uint64_t value)                             \
	{                                                                               \
		return name(state, (struct msr_access){cpu, msr, true, &value});        \
	}                                                                               \
	struct msr_access

/* In noisy mode the box starts as firmware might leave it: with junk, and its clock counting. */
void box_init(struct box *box, const struct box_kind *kind, struct cpu *cpu, struct share share,
              unsigned counters);

/* Both are MSR_UNCLAIMED for a counter that the box lacks. */
enum msr_result box_access_select(struct box *box, unsigned counter, struct msr_access access);
enum msr_result box_access_count(struct box *box, unsigned counter, struct msr_access access);

/* A register that only keeps the given bits. */
enum msr_result access_plain(uint64_t *kept, uint64_t bits, struct msr_access access);

void box_hold(struct box *box, bool held);
void box_clear(struct box *box, bool selects, bool counts);

/* A hypervisor gives its guest none of Intel's uncore registers. */
static inline bool is_intel_host(const struct cpu *cpu)
{
	return cpu->id.vendor == VENDOR_INTEL && cpu->id.family == 6 &&
	       !(cpu_leaf(cpu, 1, 0).ecx & BIT(31));
}

/* Intel: by CPUID, however few of them have booted. */
static inline unsigned package_cores(const struct cpu *cpu)
{
	return (cpu_leaf(cpu, 0xb, 1).ebx & BITS(15, 0)) /
	       MAX(cpu_leaf(cpu, 0xb, 0).ebx & BITS(15, 0), 1);
}

/* Lookups or misses in the box's slice of the L3, by the CPUs that `picks` accepts, or by all. */
uint64_t box_cache_total(const struct box *box, bool misses, struct share slice, uint64_t select,
                         bool (*picks)(const struct cpu *cpu, uint64_t select));

#endif
