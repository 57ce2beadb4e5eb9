/* What the memory controllers and the L3 see of a stream from each NUMA node. */
#include <inttypes.h>
#include <stdio.h>

#include "arch/x86/firmware/numa.h"
#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/known_code.h"
#include "kernel/report.h"
#include "kernel/test.h"
#include "tests/rig/uncore_meter.h"

#define TIMES_THE_L3 4
#define LEAST_BUFFER (4 * MIB)

struct stream {
	uint64_t node;
	unsigned cpu;
	void *buffer;
	size_t size;
	uint64_t bytes, ticks; /* of the latest run */
};

/* In bytes a second. */
struct rates {
	uint64_t read, written, total, idle;
};

static void stream_once(void *context)
{
	const struct stream *stream = context;

	workload_stream(stream->size / CACHE_LINE, stream->buffer);
	watchdog_feed();
}

static void stream_for_duration(void *context)
{
	struct stream *stream = context;
	const uint64_t least_ticks = tsc_ticks(options.duration_ns / 1000);
	const uint64_t start = tsc_now();

	stream->bytes = 0;
	do {
		stream_once(stream);
		stream->bytes += stream->size;
		stream->ticks = tsc_now() - start;
	} while (stream->ticks < least_ticks);
}

/* The memory controllers themselves where there are such counters, else what is nearest to them. */
static const struct uncore_type *memory_type(void)
{
	const struct uncore_type *best = NULL;

	for_each_uncore_set(set)
		if (uncore_sees_memory(uncore_type_of(set)) &&
		    (!best || uncore_type_of(set)->channels == 1))
			best = uncore_type_of(set);
	return best;
}

static bool is_wanted(const struct uncore_type *type)
{
	return type->events[UNCORE_MISSES].exists || type == memory_type();
}

static uint64_t per_second(uint64_t bytes, uint64_t ticks)
{
	return scale_u64(bytes, tsc_rate.hz, ticks ?: 1);
}

static uint64_t all_bytes(const uint64_t lines[])
{
	return (lines[UNCORE_READS] + lines[UNCORE_WRITES] + lines[UNCORE_TRANSFERS]) * CACHE_LINE;
}

static void add_rates(struct rates *rates, const struct uncore_reading *reading)
{
	rates->read += per_second(reading->busy[UNCORE_READS] * CACHE_LINE, reading->busy_ticks);
	rates->written +=
	        per_second(reading->busy[UNCORE_WRITES] * CACHE_LINE, reading->busy_ticks);
	rates->total += per_second(all_bytes(reading->busy), reading->busy_ticks);
	rates->idle += per_second(all_bytes(reading->idle), reading->idle_ticks);
}

static void send_rates(struct record *row, const struct rates *rates)
{
	if (memory_type()->events[UNCORE_READS].exists) {
		record_number(row, "read", rates->read);
		record_number(row, "written", rates->written);
	}
	record_number(row, "total", rates->total);
	record_number(row, "idle", rates->idle);
	report_send(row);
}

static uint32_t socket_of(unsigned cpu)
{
	return cpu_by_number(cpu)->topology.package;
}

static bool is_memory_of(const struct uncore_reading *reading, uint32_t socket)
{
	return uncore_sees_memory(uncore_type_of(reading->set)) &&
	       socket_of(reading->set->owner) == socket;
}

static struct record *begin_row(const char *table, const struct stream *stream, uint32_t socket)
{
	struct record *row = report_row(table);

	record_number(row, "node", stream->node);
	record_number(row, "socket", socket);
	return row;
}

static void report_channel(const struct stream *stream, const struct uncore_reading *reading)
{
	const struct uncore_set *set = reading->set;
	struct record *row = begin_row("channel_bandwidth", stream, socket_of(set->owner));
	struct rates rates = {0};
	char name[2 * EVENT_NAME_SIZE];

	snprintf(name, sizeof(name), "%s.%" PRIu32 ".%u", set->pmu->pmu.name, set->domain,
	         reading->channel);
	record_text(row, "channel", uncore_type_of(set)->channels > 1 ? name : set->pmu->pmu.name);
	add_rates(&rates, reading);
	send_rates(row, &rates);
}

/* A far socket's channels are listed only if they took part, which keeps the report short. */
static uint64_t report_socket(const struct stream *stream, const struct uncore_meter *meter,
                              uint32_t socket)
{
	struct rates rates = {0};

	for_each_reading(reading, meter)
		if (is_memory_of(reading, socket))
			add_rates(&rates, reading);
	send_rates(begin_row("socket_bandwidth", stream, socket), &rates);
	if (!memory_type()->channels ||
	    (socket != socket_of(stream->cpu) &&
	     rates.total < rates.idle + per_second(stream->bytes, stream->ticks) / 16))
		return rates.total;
	for_each_reading(reading, meter)
		if (is_memory_of(reading, socket))
			report_channel(stream, reading);
	return rates.total;
}

static bool is_first_of_socket(const struct uncore_meter *meter,
                               const struct uncore_reading *reading)
{
	const struct uncore_reading *first = meter->readings;

	while (first < reading && !is_memory_of(first, socket_of(reading->set->owner)))
		first++;
	return first == reading && uncore_sees_memory(uncore_type_of(reading->set));
}

/* Returns the rate that all sockets together counted. */
static uint64_t report_stream(const struct stream *stream, const struct uncore_meter *meter)
{
	uint64_t counted = 0, lookups = 0, misses = 0;

	for_each_reading(reading, meter) {
		if (is_first_of_socket(meter, reading))
			counted += report_socket(stream, meter, socket_of(reading->set->owner));
		if (uncore_set_has(reading->set, stream->cpu)) {
			lookups += reading->busy[UNCORE_LOOKUPS];
			misses += reading->busy[UNCORE_MISSES];
		}
	}
	struct record *row = begin_row("bandwidth", stream, socket_of(stream->cpu));

	record_number(row, "cpu", stream->cpu);
	record_number(row, "buffer_mib", stream->size / MIB);
	record_number(row, "bytes", stream->bytes);
	record_number(row, "moved", per_second(stream->bytes, stream->ticks));
	record_number(row, "counted", counted);
	record_text(row, "by", memory_type()->name);
	if (lookups)
		record_ratio(row, "l3_miss_rate", misses, lookups);
	else
		record_null(row, "l3_miss_rate");
	report_send(row);
	return counted;
}

/* A node with no CPU of its own is read from another's. Its buffer is NULL if it is too small. */
static struct stream place_stream(uint64_t node)
{
	const struct cpuset cpus = cpus_of_node(node);
	struct stream stream = {.node = node, .cpu = first_usable_cpu(&cpus)};

	if (stream.cpu == MAX_CPUS)
		stream.cpu = first_usable_cpu(&online_cpus);
	stream.size = align_up(
	        max_u64(TIMES_THE_L3 * cpu_by_number(stream.cpu)->topology.l3_bytes, LEAST_BUFFER),
	        MIB);
	stream.buffer = numa_borrow(node, stream.size);
	return stream;
}

static const char *can_measure(void)
{
	return has_memory_events() ?: tsc_rate.hz ? NULL : "nothing gave the TSC's rate";
}

MEASUREMENT(
        uncore_bandwidth, .name = "uncore.bandwidth", .needs = can_measure, .scope = ON_BOOT_CPU,
        .about = "Bytes a second by channel and socket, and L3 misses, streaming from each node")
{
	struct uncore_meter meter = uncore_meter_make(is_wanted);
	uint64_t counted = 0, wanted_mib = 0;
	bool streamed = false, confirmed = true;

	for_each_memory_node(node) {
		struct stream stream = place_stream(node);

		wanted_mib = stream.size / MIB;
		if (!stream.buffer) {
			test_observe("node %" PRIu64 " has no %" PRIu64 " MiB free in one piece",
			             node, wanted_mib);
			continue;
		}
		uncore_meter_run(&meter, &(struct uncore_work){.cpu = stream.cpu,
		                                               .prepare = stream_once,
		                                               .run = stream_for_duration,
		                                               .context = &stream});
		counted += report_stream(&stream, &meter);
		memory_return(stream.buffer, stream.size);
		streamed = true;
	}
	if (!streamed)
		test_skip("needs %" PRIu64 " MiB, %d times the L3, free in one NUMA node",
		          wanted_mib, TIMES_THE_L3);
	for_each_reading(reading, &meter)
		confirmed &= reading->set->pmu->box.events_confirmed;
	if (!confirmed)
		test_observe("the event codes are those of related models, and unconfirmed for "
		             "this one");
	if (!counted && !confirmed)
		test_skip("%s counted nothing with the event codes of related models",
		          memory_type()->name);
	EXPECT(counted, "%s counted no traffic", memory_type()->name);
}
