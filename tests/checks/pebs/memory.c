/* The data address, the data source and the latency. */
#include <string.h>

#include "kernel/known_code.h"
#include "kernel/test.h"
#include "tests/rig/pebs_records.h"

#define PERIOD 131
#define WANTED 40
#define TURNS 1000
#define MOST_ROUNDS 4000 /* the share of loads that load latency tags is not documented */
#define ACCESS_SIZE 3    /* of the known code's MOV */
#define ALL_LOADS 0x81d0
#define BETWEEN_L2_AND_RAM 64 /* cycles */

struct accesses {
	uint64_t samples, at_instruction, at_address; /* each is among those before */
	uint64_t from_l1, from_ram, least_latency;
};

struct subject {
	void (*work)(uint64_t turns, void *address);
	const char *access;
};

static void hit(uint64_t turns, void *address)
{
	workload_load(turns, address);
}

static void miss(uint64_t turns, void *address)
{
	workload_miss(turns, address);
}

static const struct subject hits = {hit, workload_load_access};
static const struct subject misses = {miss, workload_miss_access};
static const struct subject stores = {workload_store, workload_store_access};

static void note(struct accesses *seen, const struct event *event, const struct sample *sample,
                 const void *address)
{
	const struct pebs_access access = pebs_sample_access(event, sample);
	const char *source = pebs_source_name(access.data_src);

	seen->at_instruction++;
	seen->at_address += pebs_sample_address(event, sample) == (uintptr_t)address;
	seen->from_l1 += strcmp(source, "L1") == 0;
	seen->from_ram += strstr(source, "RAM") || strcmp(source, "past L3") == 0;
	/* Which of the two latencies the threshold applies to is not documented. */
	seen->least_latency =
	        min_u64(seen->least_latency, max_u64(access.latency, access.instruction_latency));
}

static struct accesses sample_accesses(struct event_attr attr, const struct subject *subject,
                                       unsigned rounds)
{
	char *address = (char *)test_memory(PAGE_SIZE) + 5 * CACHE_LINE + 8;
	const uintptr_t ip =
	        (uintptr_t)subject->access + (pebs_is_exact(pebs_caps()) ? 0 : ACCESS_SIZE);
	struct accesses seen = {.least_latency = UINT64_MAX};

	attr.type = EVENT_TYPE_RAW;
	attr.period = PERIOD;
	attr.precise_ip = 1;

	struct event *event = open_here(attr);

	for (unsigned round = 0; round < rounds && seen.samples < WANTED; round++) {
		event_start(event);
		subject->work(TURNS, address);
		event_stop(event);
		for_each_sample(sample, &event->ring) {
			seen.samples++;
			if (sample->ip == ip)
				note(&seen, event, sample, address);
		}
	}
	event_close(event);
	return seen;
}

static bool has_addresses(void)
{
	return pebs_caps()->format < PEBS_FORMAT_ADAPTIVE ||
	       (pebs_caps()->groups & PEBS_GROUP_MEMORY);
}

static const char *has_load_latency(void)
{
	if (has_pebs())
		return has_pebs();
	if (!pebs_caps()->model->loads || !has_addresses())
		return "this PEBS has no load latency";
	return pebs_can_open((struct event_attr){.type = EVENT_TYPE_RAW, .alias = ALIAS_MEM_LOADS})
	               ? NULL
	               : "firmware holds the counter that load latency needs";
}

static const char *has_any_address(void)
{
	if (has_pebs())
		return has_pebs();
	return !has_load_latency() || (pebs_caps()->model->has_data_address && has_addresses())
	               ? NULL
	               : "this PEBS records no data address";
}

/* Starting and stopping make accesses too, so half is asked of the IP, and all of the address. */
static void expect_address(const char *name, struct event_attr attr, const struct subject *subject)
{
	const struct accesses seen = sample_accesses(attr, subject, MOST_ROUNDS);

	if (expect_that(seen.at_instruction, at_least(WANTED / 2),
	                "of %d samples of %s, the number at the known loop's one access", WANTED,
	                name))
		expect_that(seen.at_address, exactly(seen.at_instruction),
		            "of those samples of %s, the number with its data address", name);
}

CHECK(pebs_address, .name = "pebs.address", .needs = has_any_address,
      .about = "A sampled load or store has its own IP and data address")
{
	const struct pebs_model *model = pebs_caps()->model;

	if (model->has_data_address)
		expect_address("all loads", (struct event_attr){.config = ALL_LOADS}, &hits);
	if (!has_load_latency())
		expect_address("mem-loads", (struct event_attr){.alias = ALIAS_MEM_LOADS}, &hits);
	if (pebs_can_open((struct event_attr){.type = EVENT_TYPE_RAW, .alias = ALIAS_MEM_STORES}))
		expect_address("mem-stores", (struct event_attr){.alias = ALIAS_MEM_STORES},
		               &stores);
}

static struct accesses sample_loads(const struct subject *subject, uint64_t threshold,
                                    unsigned rounds)
{
	return sample_accesses((struct event_attr){.alias = ALIAS_MEM_LOADS, .config1 = threshold},
	                       subject, rounds);
}

static const char *has_sources(void)
{
	if (has_load_latency())
		return has_load_latency();
	return pebs_caps()->model->sources ? NULL
	                                   : "the codes of this core's data sources are not known";
}

CHECK(pebs_source, .name = "pebs.source", .needs = has_sources,
      .about = "A load of a hot line comes from L1, and one of a flushed line from RAM")
{
	const struct accesses hot = sample_loads(&hits, 0, MOST_ROUNDS);
	const struct accesses cold = sample_loads(&misses, BETWEEN_L2_AND_RAM, MOST_ROUNDS);

	expect_that(hot.from_l1, at_least(max_u64(hot.at_instruction * 3 / 4, 1)),
	            "of %d samples of a hot line, the number whose data source is L1", WANTED);
	expect_that(cold.from_ram, at_least(max_u64(cold.at_instruction * 3 / 4, 1)),
	            "of %d samples of a flushed line, the number whose data source is RAM", WANTED);
}

CHECK(pebs_load_latency, .name = "pebs.load-latency", .needs = has_load_latency,
      .about = "Load latency records only the loads that are slower than its threshold")
{
	const struct accesses cold = sample_loads(&misses, BETWEEN_L2_AND_RAM, MOST_ROUNDS);
	const struct accesses hot = sample_loads(&hits, BETWEEN_L2_AND_RAM, WANTED);

	require_that(cold.at_instruction, at_least(WANTED / 2), "the samples of a flushed line");
	expect_that(min_u64(cold.least_latency, hot.least_latency), at_least(BETWEEN_L2_AND_RAM),
	            "the least latency recorded with MSR_PEBS_LD_LAT_THRESHOLD at %d",
	            BETWEEN_L2_AND_RAM);
}
