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

/* For the two inline calls below, and the handler. */
struct branch_switch {
	uint64_t on, off;
	uint32_t msr;
	bool restart_in_nmi;     /* it is recording, and a counter's interrupt leaves it off */
	bool stops_at_interrupt; /* that is so whenever it records */
	bool pause_in_nmi;       /* nothing freezes it, so the handler must */
};

extern struct branch_switch branch_switch; /* per CPU */

/* What the CPU was found to have. A guest that is denied its CPU's records has the kind none. */
const struct branch_caps *branch_caps(void);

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

/* Ends a freeze whose interrupt nobody served. */
void branch_thaw(void);

/* These two take no branch of their own. BRS records only after counter 0 overflows. */
ALWAYS_INLINE void branch_resume(void)
{
	THIS_CPU(branch_switch).restart_in_nmi = THIS_CPU(branch_switch).stops_at_interrupt;
	wrmsr(THIS_CPU(branch_switch).msr, THIS_CPU(branch_switch).on);
}

ALWAYS_INLINE void branch_pause(void)
{
	THIS_CPU(branch_switch).restart_in_nmi = false;
	wrmsr(THIS_CPU(branch_switch).msr, THIS_CPU(branch_switch).off);
}

/*
 * Only while paused. A context switch pauses, saves, changes stacks, restores and resumes, all in
 * one function, so that a call stack sees neither half of the calls in between.
 */
void branch_save(struct branch_records *records);
void branch_save_by_xsaves(struct branch_records *records); /* if the caps have it */
void branch_restore(const struct branch_records *records);
void branch_clear(void);
void branch_read(struct branch_stack *stack);

/* If the caps have it. */
ALWAYS_INLINE void xsaves_branches(struct branch_xsave_area *area)
{
	asm volatile("xsaves64 %0" : "+m"(*area) : "a"(BIT(XSAVE_LBR_COMPONENT)), "d"(0));
}

/* What the handler does for a sample, where it reads MSRs: fills a struct branch_snapshot. */
void branch_capture(uint64_t *words);

/* The stack of a sample whose event has attr.branches. Any CPU may ask, while the event is open. */
void branch_sample_stack(const struct event *event, const struct sample *sample,
                         struct branch_stack *stack);
