/*
 * Branch records, on any CPU that has them. Every call acts on the CPU that makes it.
 *
 * By themselves: acquire, then resume and pause round the code of interest, then read.
 * With a counter's samples: set attr.branches, and give each sample to branch_sample_stack().
 */
#pragma once

#include "arch/x86/cpu/per_cpu.h"
#include "pmu/branch/pure/filter.h"
#include "pmu/branch/pure/stack.h"
#include "pmu/event.h"

#define BRANCH_MAX_BANKS 3

struct branch_unit {
	bool restart_in_nmi;     /* it is recording, and a counter's interrupt leaves it off */
	bool stops_at_interrupt; /* that is so whenever it records */
	bool pause_in_nmi;       /* nothing freezes it, so the handler must */
	uint32_t switch_msr;     /* what turns it on and off, and the two values */
	uint64_t on, off;
	uint64_t idle; /* `off` while it has no user */

	uint32_t top_msr;                     /* 0 if there is none */
	uint32_t bank_msrs[BRANCH_MAX_BANKS]; /* a snapshot is runs of `depth` MSRs from these */
	unsigned banks;

	unsigned users, running_events;
	struct branch_caps caps;
	struct branch_program program;
};

extern struct branch_unit branch_unit; /* per CPU */

/* What the CPU was found to have. A guest that is denied its CPU's records has the kind none. */
static inline const struct branch_caps *branch_caps(void)
{
	return &THIS_CPU_POINTER(branch_unit)->caps;
}

/* What the present filter came to, and the register that turns recording on and off. */
const struct branch_program *branch_program(void);
uint32_t branch_switch_msr(void);

static inline bool is_user_address(uint64_t address)
{
	return !(address & BIT(63));
}

/* The first user gets it paused and empty. Later ones must want the same branches. */
bool branch_acquire(const struct branch_filter *filter, struct error *error);
void branch_release(void);

static inline bool branch_in_use(void)
{
	return THIS_CPU(branch_unit).users;
}

/* Ends a freeze whose interrupt nobody served. */
void branch_thaw(void);

/* These two take no branch of their own. BRS records only after counter 0 overflows. */
ALWAYS_INLINE void branch_resume(void)
{
	THIS_CPU(branch_unit).restart_in_nmi = THIS_CPU(branch_unit).stops_at_interrupt;
	wrmsr(THIS_CPU(branch_unit).switch_msr, THIS_CPU(branch_unit).on);
}

ALWAYS_INLINE void branch_pause(void)
{
	THIS_CPU(branch_unit).restart_in_nmi = false;
	wrmsr(THIS_CPU(branch_unit).switch_msr, THIS_CPU(branch_unit).off);
}

/*
 * Only while paused. A context switch pauses, saves, changes stacks, restores and resumes, all in
 * one function, so that a call stack sees neither half of the calls in between.
 */
void branch_save(struct branch_records *records);
void branch_restore(const struct branch_records *records);
void branch_clear(void);
void branch_read(struct branch_stack *stack);

/* The stack of a sample whose event has attr.branches. Any CPU may ask, while the event is open. */
void branch_sample_stack(const struct event *event, const struct sample *sample,
                         struct branch_stack *stack);

/*
 * For the counter drivers. The first four do nothing for an event without attr.branches.
 * Open comes last in the driver's own, and gives all of a sample's words to the stack. Start comes
 * before the counter is enabled, and stop after it is disabled.
 */
bool branch_event_open(struct event *event, struct error *error);
void branch_event_close(const struct event *event);
void branch_event_start(const struct event *event);
void branch_event_stop(const struct event *event);

/* The counters that the event may use, by number: BRS follows counter 0. */
uint64_t branch_event_counters(const struct event *event);

/* First of all in the handler. Where nothing freezes the records, each taken branch costs one. */
ALWAYS_INLINE void branch_hold(void)
{
	if (likely(THIS_CPU(branch_unit).pause_in_nmi))
		wrmsr(THIS_CPU(branch_unit).switch_msr, THIS_CPU(branch_unit).off);
}

/* In the handler, before the status is cleared: clearing bit 58 ends the freeze. */
void branch_capture(uint64_t *words);

/* Last in the function that called branch_hold(), so that a call stack stays balanced. */
ALWAYS_INLINE void branch_restart(void)
{
	if (THIS_CPU(branch_unit).restart_in_nmi)
		wrmsr(THIS_CPU(branch_unit).switch_msr, THIS_CPU(branch_unit).on);
}
