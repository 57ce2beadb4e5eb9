/* The counters' registers with the driver out of the way, and their names in the manuals. */
#pragma once

#include <string.h>

#include "kernel/counting.h"
#include "kernel/test.h"

/* Retired events are exact, but for a few where the counter starts and stops. */
#define SLACK 8
/* Of workload_spin(): time for an interrupt that should not come to show, even in a guest. */
#define SETTLING_TURNS 20000
/* The first eight general counters are the only ones that have addresses from 0xC1 and 0x186. */
#define LEGACY_ALIASES MASK(7, 0)

static inline const struct counter_caps *counter_caps(void)
{
	return &this_counter_unit()->caps;
}

static inline bool is_intel(void)
{
	return counter_caps()->vendor == VENDOR_INTEL;
}

static inline bool is_guest(void)
{
	return boot_cpu_model.under_hypervisor;
}

/* By the name in the driver's table of cores. */
static inline bool is_design(const char *name)
{
	return strcmp(counter_caps()->model->name, name) == 0;
}

static inline const char *by_vendor(const char *intel, const char *amd)
{
	return is_intel() ? intel : amd;
}

#define STATUS_NAME by_vendor("IA32_PERF_GLOBAL_STATUS", "PerfCntrGlobalStatus")
#define CONTROL_NAME by_vendor("IA32_PERF_GLOBAL_CTRL", "PerfCntrGlobalCtl")
#define CLEAR_NAME by_vendor("IA32_PERF_GLOBAL_OVF_CTRL", "PerfCntrGlobalStatusClr")

/* "IA32_PMC3", "IA32_FIXED_CTR1", "PERF_CTR3". */
struct counter_name value_name(unsigned number);
/* "IA32_PERFEVTSEL3", "IA32_FIXED_CTR_CTRL[7:4]", "PERF_CTL3". */
struct counter_name select_name(unsigned number);

uint64_t value_of(unsigned number);
void set_value(unsigned number, uint64_t value);

/* The bits of the global status that stand for usable counters. */
uint64_t overflow_status(void);

/* An event that any code keeps busy: instructions if that counter can, else what it is fixed to. */
struct event_attr busy_attr(unsigned number);

/* The usable counters that have such an event. The test is skipped if there is none. */
uint64_t busy_counters(void);

/* Writes that event and these bits to the select of each counter. */
void select_busy(uint64_t counters, uint64_t select_bits);

/* Calls the function for each of busy_counters(), opened for its event. */
void on_each_busy_counter(void (*check)(struct event *event));

/* Runs a short loop with just these bits of the global control set, where there is one. */
void run_enabled(uint64_t counters);

/*
 * Lets the counters overflow and leaves them running. Those that are `interrupting` do so by a
 * fixed vector, which no NMI from elsewhere can be taken for. Returns how many interrupts came.
 */
uint64_t raise_overflows(uint64_t counters, uint64_t interrupting);

/* Stops the counters and clears the status, but leaves IA32_DEBUGCTL as it is. */
void end_overflows(uint64_t counters);

/* The counts of a group, by counter number, as count_turns() gives one event's. */
struct group_counts {
	uint64_t counters;
	uint64_t of[COUNTER_NUMBERS];
};

struct group_counts count_group(struct event *leader, void (*work)(uint64_t turns), uint64_t turns);

/* Adds the event to the group until no counter is left for it. NULL if it has no member at all. */
struct event *fill_group(const struct event_attr *attr, struct event *leader);

/* For `.needs`. */
const char *has_topdown(void);
