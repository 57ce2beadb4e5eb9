/* Sampling one access, in a known state of the caches and TLBs, and judging what is said of it. */
#pragma once

#include "kernel/test.h"
#include "tests/rig/pebs_records.h"
#include "tests/rig/show_code.h"

#define SCENE_SAMPLES 40
#define ALL_LOADS 0x81d0

struct scene {
	const char *what; /* "a load of a flushed line" */
	show_code *code;
	const char *instruction;
	void *address;    /* NULL if the machine has no such scene */
	bool from_socket; /* a CPU of another socket writes the chain's links before each round */
	unsigned rounds;  /* at most; 0 for as many as a low share of tagged loads may need */
};

#define SHOW(name) .code = (name), .instruction = name##_subject

struct accesses {
	const char *what;
	unsigned count, elsewhere; /* at the scene's instruction, and at others */
	uint64_t addresses[SCENE_SAMPLES];
	struct pebs_access at[SCENE_SAMPLES];
};

/* They last until the test ends. */
const struct accesses *sample_accesses(struct event_attr attr, struct scene scene);

static inline struct event_attr mem_loads(uint64_t threshold)
{
	return (struct event_attr){
	        .type = EVENT_TYPE_RAW, .alias = ALIAS_MEM_LOADS, .config1 = threshold};
}

static inline struct event_attr mem_stores(void)
{
	return (struct event_attr){.type = EVENT_TYPE_RAW, .alias = ALIAS_MEM_STORES};
}

/* A word in a cached page of this NUMA node. */
void *hot_word(void);

/* For `.needs`. */
const char *has_load_latency(void);
bool has_data_addresses(void);
