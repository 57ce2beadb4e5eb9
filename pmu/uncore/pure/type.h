/* A kind of uncore counter block, as a table row. One block of a kind is a box. */
#pragma once

#include "lib/topology.h"
#include "pmu/pure/event_spec.h"

#define UNCORE_MAX_COUNTERS 16  /* in a box */
#define UNCORE_FIXED_EVENT 0xff /* perf's number for what a fixed counter counts */

/* Who reaches the same counters. An MSR access goes to those of the CPU that makes it. */
enum uncore_scope {
	UNCORE_PER_NODE,  /* on Intel, the package */
	UNCORE_PER_CACHE, /* the L3 domain; the package where there is no L3 */
};

enum uncore_naming {
	UNCORE_SINGLE,   /* one PMU for the machine */
	UNCORE_NUMBERED, /* NAME_n is box n of every domain */
	UNCORE_GROUPED,  /* NAME_n is one box of one node, and only that node's CPUs may open it */
};

enum uncore_meaning {
	UNCORE_CLOCKS,
	UNCORE_LOOKUPS, /* in the L3 */
	UNCORE_MISSES,
	UNCORE_READS, /* 64-byte lines from memory */
	UNCORE_WRITES,
	UNCORE_TRANSFERS, /* reads and writes, where no event tells them apart */
	UNCORE_MEANINGS,
};

struct uncore_known_event {
	bool exists;
	uint64_t config;
};

#define KNOWN_EVENT(bits)                        \
	{                                        \
		.exists = true, .config = (bits) \
	}

struct uncore_type {
	const char *name;
	enum uncore_scope scope;
	enum uncore_naming naming;
	unsigned width;
	unsigned least_width; /* where sources differ; the driver then finds the width by trial */
	bool saturates;       /* at the top it stops and sets bit `width`, instead of wrapping */
	bool fixed;           /* its select holds nothing but the enable bit */

	/* Box n is at `base` + (n - `first`) * box_stride, by the last run that begins by n. */
	struct {
		unsigned first;
		uint32_t base;
	} runs[3];
	unsigned box_stride;     /* 0: each box follows the last counter of the one before */
	unsigned counter_stride; /* from one counter's select, or count, to the next one's */
	unsigned select_at, count_at, filter_at; /* from the box's address */
	unsigned filters;                        /* MSRs, each with 32 bits of config1 */
	uint64_t box_reset, box_freeze;          /* bits of the MSR at the box's address, if any */
	uint32_t global_msr;                     /* 0 if there is none */
	uint64_t global_enable;
	unsigned rdpmc_first; /* 0: RDPMC cannot read it */
	unsigned rdpmc_gap;   /* indexes left out after the fourth counter */

	uint64_t enable; /* 0: a select counts unless it is 0 */
	const struct event_format *formats;
	struct {
		uint64_t if_empty, bits;
	} defaults[2];
	uint8_t first_counter_events[2]; /* codes that no other counter can count; 0 is none */

	struct uncore_known_event events[UNCORE_MEANINGS];
	/*
	 * DRAM channels in a box: more than 1 if the event code chooses, 0 if it sees none
	 * apart.
	 */
	unsigned channels;
};

/* The boxes of one type that a CPU reaches. */
struct uncore_bank {
	const struct uncore_type *type;
	unsigned boxes;
	unsigned counters;     /* in each */
	uint32_t channel_mask; /* UMC: box n is the n-th set bit */
	bool events_confirmed; /* documents give type->events for this very model */
};

#define UNCORE_MAX_BANKS 6

struct uncore_caps {
	const char *absent; /* why there is no bank */
	unsigned count;
	struct uncore_bank banks[UNCORE_MAX_BANKS];
};

/* One box, with its registers worked out. */
struct uncore_box {
	const struct uncore_type *type;
	unsigned index, counters;
	uint32_t base;
	bool events_confirmed;
};

/* Leaves an empty bank out. */
void uncore_add_bank(struct uncore_caps *caps, struct uncore_bank bank);

struct uncore_box uncore_box_of(const struct uncore_bank *bank, unsigned index);

static inline uint32_t uncore_select_msr(const struct uncore_box *box, unsigned counter)
{
	return box->base + box->type->select_at + counter * box->type->counter_stride;
}

static inline uint32_t uncore_count_msr(const struct uncore_box *box, unsigned counter)
{
	return box->base + box->type->count_at + counter * box->type->counter_stride;
}

static inline uint32_t uncore_rdpmc_index(const struct uncore_type *type, unsigned counter)
{
	return type->rdpmc_first + counter + (counter < 4 ? 0 : type->rdpmc_gap);
}

/* CPUs with equal answers share the type's counters. */
uint32_t uncore_domain(const struct uncore_type *type, const struct topology *place);
