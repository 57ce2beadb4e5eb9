/* A scene is code in a known state of the caches and TLBs, and the instructions to be sampled. */
#pragma once

#include "tests/checks/ibs/shot.h"
#include "tests/rig/places.h"
#include "tests/rig/show_code.h"

#define SCENE_SAMPLES 48
#define SCENE_TURNS 256
#define VIEWS 128 /* more pages than any L1 TLB holds, and no more than any L2 TLB */

struct setting {
	show_code *code;
	void *address;        /* its argument */
	struct range subject; /* samples of other instructions are passed over */
	char *memory;         /* for the scene's own use, as is the rest */
	size_t size;
	const char *views[VIEWS];
	unsigned peer;
};

struct scene {
	const char *what; /* "a load of a flushed line" */
	const struct raw_engine *engine;
	show_code *code;
	const char *instruction;
	/*
	 * Both optional. The first starts from the code above and a cached page of this NUMA node,
	 * and returns false if the machine has no such scene. The second runs before each sample.
	 */
	bool (*set_up)(const struct scene *scene, struct setting *setting);
	void (*prepare)(struct setting *setting);
	uint64_t parameter;
	bool in_lower_half; /* the code runs there, but in ring 0 */
};

#define OP_SCENE(name) .engine = &raw_op, .code = (name), .instruction = name##_subject

struct samples {
	const struct scene *scene;
	bool staged;
	struct setting setting;
	unsigned count, shots;
	struct raw_sample all[SCENE_SAMPLES];
};

/* Arms the engine until SCENE_SAMPLES fall on the subject. They last until the test ends. */
struct samples *sample_scene(const struct scene *scene);

/* Runs the scene again with these control bits, arming at most as often as it took without. */
struct samples *sample_filtered(const struct samples *unfiltered, uint64_t control,
                                uint64_t control2);

/* Maps the setting's page so many times, through pages of that size. False if it cannot. */
bool make_views(struct setting *setting, unsigned count, uint64_t page_size);

/* Scenes that several checks use. */
extern const struct scene plain_add, hot_load, hot_store, streaming_store, l2_load, l3_load,
        dram_load, dram_store, hot_fetch, l3_fetch, dram_fetch;
