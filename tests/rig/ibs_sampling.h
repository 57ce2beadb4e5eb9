/* Running known code under one IBS engine: what the IBS checks and measurements share. */
#pragma once

#include "kernel/counting.h"
#include "pmu/ibs/ibs.h"
#include "pmu/ibs/pure/decode.h"

/* Needs. */
const char *has_ibs_op(void);
const char *has_ibs_fetch(void);
const char *has_ibs_feature(uint64_t feature); /* of IBS_CAP_* */
const char *has_ibs_op_with(uint64_t feature);

struct event_attr ibs_op_attr(uint64_t period);
struct event_attr ibs_fetch_attr(uint64_t period);

/* Counts ops where the CPU can, which spreads the samples evenly over a loop's instructions. */
struct event_attr ibs_spread_attr(uint64_t period);

/* A short stretch of work, which is repeated. */
struct work {
	void (*step)(void *context);
	void *context;
};

/* 1,000 turns of workload_spin(). */
#define SPIN_TURNS_PER_STEP 1000
extern const struct work spin_work;

/* For the fetch engine: Zen 4 can run a loop that has no call with its fetch unit asleep. */
extern const struct work call_work;

/*
 * As many turns of workload_load() or workload_store(), and a quarter as many of
 * workload_miss().
 */
struct work load_work(const void *address);
struct work store_work(void *address);
struct work miss_work(const void *address);

struct ibs_run {
	struct event *event; /* stopped, with the samples in its ring */
	uint64_t samples, steps, ticks;
	struct nmi_counts nmis;
};

/* Runs the work until the ring holds `samples`, or for `most_steps`. */
struct ibs_run ibs_run_work(struct event *event, struct work work, uint64_t samples,
                            uint64_t most_steps);

/* The same with a new event, and it fails the test if the samples do not come. */
struct ibs_run ibs_take_samples(struct event_attr attr, struct work work, uint64_t samples);

/* The stop can book a part of a period more, or a whole one whose sample it wiped. */
void expect_total(struct event *event, uint64_t samples);

void expect_no_unknown_nmis(struct nmi_counts nmis);

/* Decodes and releases the oldest sample. False if there is none. */
bool ibs_next_op(struct event *event, struct ibs_op *op);
bool ibs_next_fetch(struct event *event, struct ibs_fetch *fetch);
