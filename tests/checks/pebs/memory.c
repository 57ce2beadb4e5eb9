/* The data address, the threshold of load latency, and the retire latency. */
#include "lib/stats.h"
#include "tests/checks/pebs/scene.h"

#define ALL_STORES 0x82d0
#define BETWEEN_L2_AND_RAM 64 /* cycles */
#define RETIRE_PERIOD 257
#define RETIRE_RECORDS 16

static const char *has_any_address(void)
{
	if (has_pebs())
		return has_pebs();
	return !has_load_latency() || (pebs_caps()->model->has_data_address && has_data_addresses())
	               ? NULL
	               : "this PEBS records no data address";
}

static struct event_attr raw_event(uint64_t config)
{
	return (struct event_attr){.type = EVENT_TYPE_RAW, .config = config};
}

/* Starting and stopping make accesses too, so half is asked of the IP, and all of the address. */
static void expect_address(const char *name, struct event_attr attr, struct scene scene)
{
	scene.address = hot_word();
	for_each_bit(number, pebs_caps()->counters & GENERAL_COUNTERS) {
		attr.counters = BIT(number);
		attr.precise_ip = 1;
		if (!pebs_can_open(attr))
			continue;

		const struct accesses *seen = sample_accesses(attr, scene);
		const struct counter_name counter = counter_name(number);

		require_that(seen->count, at_least(SCENE_SAMPLES / 2),
		             "the number of samples of %s, on %s, at the known loop's one access",
		             name, counter.text);
		for (unsigned i = 0; i < seen->count; i++)
			require_that(seen->addresses[i], exactly_hex((uintptr_t)scene.address),
			             "the data address of a sample of %s, on %s,", name,
			             counter.text);
	}
}

CHECK(pebs_address, .name = "pebs.address", .needs = has_any_address,
      .about = "On each counter that takes it, a sampled load or store has its IP and data address")
{
	const struct scene load = {SHOW(show_load_8)}, store = {SHOW(show_store_8)};

	if (pebs_caps()->model->has_data_address) {
		expect_address("all loads", raw_event(ALL_LOADS), load);
		expect_address("all stores", raw_event(ALL_STORES), store);
	}
	expect_address("mem-loads", mem_loads(0), load);
	expect_address("mem-stores", mem_stores(), store);
}

/* Which of the two latencies the threshold applies to is not documented. */
static void expect_slow(const struct accesses *seen)
{
	for (unsigned i = 0; i < seen->count; i++)
		require_that(max_u64(seen->at[i].latency, seen->at[i].instruction_latency),
		             at_least(BETWEEN_L2_AND_RAM),
		             "a latency recorded with MSR_PEBS_LD_LAT_THRESHOLD at %d",
		             BETWEEN_L2_AND_RAM);
}

CHECK(pebs_load_latency, .name = "pebs.load-latency", .needs = has_load_latency,
      .about = "Load latency records only the loads that are slower than its threshold")
{
	const struct event_attr attr = mem_loads(BETWEEN_L2_AND_RAM);
	const struct accesses *cold = sample_accesses(
	        attr, (struct scene){SHOW(show_load_flushed), .address = hot_word()});

	require_that(cold->count, at_least(SCENE_SAMPLES / 2), "the samples of a flushed line");
	expect_slow(cold);
	expect_slow(sample_accesses(attr, (struct scene){SHOW(show_load_8), .address = hot_word(),
	                                                 .rounds = SCENE_SAMPLES}));
}

static uint64_t median_retire_latency(show_code *code)
{
	struct event *event = open_here((struct event_attr){.type = EVENT_TYPE_RAW,
	                                                    .config = ALL_LOADS,
	                                                    .period = RETIRE_PERIOD,
	                                                    .precise_ip = 1,
	                                                    .batch = PEBS_WHOLE_BUFFER});
	void *word = hot_word();
	uint64_t latencies[PEBS_MOST_RECORDS];

	event_start(event);
	code(RETIRE_RECORDS * RETIRE_PERIOD, word);
	event_stop(event);

	const struct pebs_records *records = pebs_records_drained();

	for (size_t i = 0; i < records->count; i++)
		latencies[i] = records->at[i].retire_latency;
	event_close(event);
	return records->count ? stats_median(latencies, records->count) : 0;
}

static const char *has_retire_latency(void)
{
	if (has_pebs())
		return has_pebs();
	return pebs_caps()->has_retire_latency && !pebs_caps()->model->small
	               ? NULL
	               : "records have a retire latency only on the large cores from Redwood Cove "
	                 "on";
}

CHECK(pebs_retire_latency, .name = "pebs.retire-latency", .needs = has_retire_latency,
      .about = "A load from memory is long in retiring, and a load from the L1 is not")
{
	expect_that(median_retire_latency(show_load_flushed), at_least(BETWEEN_L2_AND_RAM / 2),
	            "the median retire latency of a fenced load of a flushed line");
	expect_that(median_retire_latency(show_load_8), at_most(BETWEEN_L2_AND_RAM / 2),
	            "the median retire latency of a load of a cached line");
}
