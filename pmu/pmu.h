/* The PMUs of this machine, and what a driver gives the event core. */
#pragma once

#include "lib/cpuset.h"
#include "pmu/pure/event_spec.h"

struct event;
struct sample;

/* All run on the event's CPU. Start and stop take a group's leader, and act on the whole group. */
struct pmu_ops {
	/*
	 * Checks event->route and event->attr, finds the event a place beside those already open,
	 * and sets up event->period; for a sampling event also `sampling` and `sample_words`. It
	 * may change event->cpu to the CPU that owns a shared counter. The event is not in its
	 * group's list yet, but `leader` is set.
	 */
	bool (*open)(struct event *event, struct error *error);
	/* The states are EVENT_RUNNING already. */
	void (*start)(struct event *leader);
	/*
	 * The states are EVENT_STOPPING already, so a handler that comes meanwhile must not re-arm.
	 * Books what was counted, once: a handler may have stopped and booked a member before.
	 */
	void (*stop)(struct event *leader);
	/* The total so far of an event that runs. */
	uint64_t (*read)(struct event *event);
	/* Optional. Called often while it runs, for a counter that wraps with no interrupt. */
	void (*poll)(struct event *event);
	/* Optional. The event is stopped. */
	void (*close)(struct event *event);
	/* Optional. Gives the attr with which this PMU samples a core event precisely, if it can.
	 */
	bool (*stand_in)(const struct event_route *route, struct event_attr *attr,
	                 struct error *error);
	/* Optional. The sampled instruction's own address, where the hardware gave it. */
	bool (*exact_ip)(const struct event *event, const struct sample *sample, uint64_t *ip);
};

enum pmu_kind {
	PMU_CORE,    /* a CPU has at most one: it takes the generic and the raw events */
	PMU_SAMPLER, /* per CPU, and only samples: IBS */
	PMU_UNCORE,  /* shared by several CPUs, and only counts */
};

struct pmu {
	char name[EVENT_NAME_SIZE];
	uint32_t id; /* pmu_register() sets it */
	enum pmu_kind kind;
	unsigned counters;
	struct cpuset cpus;    /* those that may open it */
	struct cpuset cpumask; /* uncore: one CPU for each set of counters. Else empty */
	const char *features;  /* for the report: a comma-separated list, or NULL */
	const struct event_format *formats;
	const struct pmu_ops *ops;
	size_t event_size; /* of the driver's struct, which begins with a struct event */
	struct pmu *next;
};

struct pmu_driver {
	/* Runs on each online CPU in turn, lowest first. Optional, like the others. */
	void (*probe)(void);
	/* Runs once, on the boot CPU, after all of this driver's probes. */
	void (*publish)(void);
	/* Turns this CPU's hardware off, whatever a test left it in. No event is open. */
	void (*quiesce)(void);
};

/* `PMU_DRIVER(1, intel_core, .probe = probe);` The digit orders the drivers, and so the PMU ids. */
#define PMU_DRIVER(order, name, ...)                                     \
	static const struct pmu_driver name##_pmu_driver __attribute__(( \
	        used, aligned(8), section(".pmu_drivers." #order #name))) = {__VA_ARGS__}

struct fault;

/* Runs the drivers' probes. One that faults is passed to `on_fault`, and the rest go on. */
void pmu_probe_all(void (*on_fault)(const struct fault *fault));

/* Turns every PMU of this CPU off. */
void pmu_quiesce(void);

/* The struct must last: a static one, or one from memory_keep(). */
void pmu_register(struct pmu *pmu);

/* Records why the PMUs whose names begin so are missing, and what to do. Both strings must last. */
void pmu_explain_absence(const char *name_prefix, const char *why);

/* NULL if no driver said. */
const char *pmu_why_absent(const char *name);

extern struct pmu *first_pmu;

#define for_each_pmu(name) for (struct pmu * (name) = first_pmu; (name); (name) = (name)->next)

/* NULL if there is none. */
struct pmu *pmu_by_name(const char *name);
struct pmu *pmu_by_id(uint32_t id);
struct pmu *pmu_core_of(unsigned cpu);

/* The CPUs to open an event on so that each set of counters is used once. */
static inline const struct cpuset *pmu_cpumask(const struct pmu *pmu)
{
	return pmu->kind == PMU_UNCORE ? &pmu->cpumask : &pmu->cpus;
}
