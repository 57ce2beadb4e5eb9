#include "tests/checks/pebs/scene.h"

#include "arch/x86/smp/watchdog.h"
#include "kernel/known_code.h"
#include "tests/rig/places.h"

#define PERIOD 131
#define TURNS 1000
#define MOST_ROUNDS 4000 /* the share of loads that load latency tags is not documented */
#define LONGEST_ACCESS 4 /* in bytes of code */

/* Formats 0 and 1 give the address of the next instruction. */
static bool is_at(const struct sample *sample, const char *instruction)
{
	const uint64_t past = sample->ip - (uintptr_t)instruction;

	return pebs_is_exact(pebs_caps()) ? !past : past - 1 < LONGEST_ACCESS;
}

static void take_samples(struct event *event, const struct scene *scene, struct accesses *seen)
{
	for_each_sample(sample, &event->ring) {
		if (!is_at(sample, scene->instruction)) {
			seen->elsewhere++;
		} else if (pebs_event_of(event)->memory == MEMORY_NONE) {
			seen->count++;
		} else if (seen->count < SCENE_SAMPLES) {
			seen->addresses[seen->count] = pebs_sample_address(event, sample);
			seen->at[seen->count++] = pebs_sample_access(event, sample);
		}
	}
}

const struct accesses *sample_accesses(struct event_attr attr, struct scene scene)
{
	struct accesses *seen = test_memory(sizeof(*seen));

	seen->what = scene.what;
	if (!scene.address)
		return seen;
	attr.period = PERIOD;
	attr.precise_ip = 1;

	struct event *event = open_here(attr);

	for (unsigned round = 0; round < (scene.rounds ?: MOST_ROUNDS) &&
	                         max_u64(seen->count, seen->elsewhere) < SCENE_SAMPLES;
	     round++) {
		if (scene.from_socket)
			let_write_links(cpu_at_distance(DISTANCE_SOCKET), scene.address, TURNS);
		event_start(event);
		scene.address = scene.code(TURNS, scene.address);
		event_stop(event);
		take_samples(event, &scene, seen);
		watchdog_feed();
	}
	event_close(event);
	return seen;
}

void *hot_word(void)
{
	return near_memory(PAGE_SIZE) + 5 * CACHE_LINE + 8;
}

bool has_data_addresses(void)
{
	return pebs_caps()->format < PEBS_FORMAT_ADAPTIVE ||
	       (pebs_caps()->groups & PEBS_GROUP_MEMORY);
}

const char *has_load_latency(void)
{
	if (has_pebs())
		return has_pebs();
	if (!pebs_caps()->model->loads || !has_data_addresses())
		return "this PEBS has no load latency";
	return pebs_can_open(mem_loads(0)) ? NULL
	                                   : "firmware holds the counter that load latency needs";
}
