/*
 * Uncore PMUs. The CPUs of a domain share one set of a PMU's counters. Any of them may open an
 * event, but one owns the set: it starts, stops and reads them all.
 */
#pragma once

#include "pmu/event.h"
#include "pmu/uncore/pure/event.h"

struct uncore_set {
	struct uncore_pmu *pmu;
	uint32_t domain;
	unsigned owner;
	bool touched; /* since it was last reset */
	struct uncore_event *holders[UNCORE_MAX_COUNTERS];
	struct uncore_set *next; /* in the machine; a PMU's sets are neighbours */
};

struct uncore_pmu {
	struct pmu pmu;
	struct uncore_box box;
	char features[64];
	struct uncore_set sets[];
};

extern struct uncore_set *first_uncore_set;

#define for_each_uncore_set(name) \
	for (struct uncore_set * (name) = first_uncore_set; (name); (name) = (name)->next)

const struct uncore_box *uncore_event_box(const struct event *event);
unsigned uncore_counter_of(struct event *event);

bool uncore_set_has(const struct uncore_set *set, unsigned cpu);

/* NULL if there is a PMU. Else why not. */
const char *uncore_why_absent(void);

/* Boxes that CPUID or the model table promised, and whose registers faulted or kept nothing. */
struct uncore_missing {
	unsigned count;
	char first[EVENT_NAME_SIZE];
	unsigned first_cpu;
	bool lists_no_slice; /* the register that gives their number was found, and gives 0 */
	uint32_t faulting_slice_msr; /* that register, if it is an MSR and a read faults */
};

extern struct uncore_missing uncore_missing;

/*
 * A parked CPU hands each set that it owns, with its open events, to another CPU of the domain.
 * The counters run on meanwhile. The last CPU of a domain keeps its sets.
 */
void uncore_park(unsigned cpu);                     /* until the test ends */
void uncore_park_others(const struct cpuset *kept); /* for good */

/* Undoes uncore_park(), and replaces an owner that has gone offline. */
void uncore_restore_owners(void);
