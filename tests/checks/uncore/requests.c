/* The bits of an event that choose reads or writes, and local or remote cores. */
#include "arch/x86/firmware/numa.h"
#include "kernel/known_code.h"
#include "tests/checks/uncore/traffic.h"

#define LINES 4096 /* few enough to stay cached while they are modified */

enum flow {
	LOCAL_READS = 1,
	LOCAL_WRITES = 2,
	REMOTE_READS = 4,
	REMOTE_WRITES = 8,
	READS = LOCAL_READS | REMOTE_READS,
	WRITES = LOCAL_WRITES | REMOTE_WRITES,
};

/* A row applies to the kinds of box whose known event for reads, or for transfers, is `known`. */
static const struct request {
	uint64_t known, config;
	unsigned counts, ignores; /* sets of enum flow */
	const char *name;
} requests[] = {
        {0x10a, 0x00a, READS | WRITES, 0, "CAS commands with RdWrMask 0"},
        {0x10a, 0x10a, READS, WRITES, "CAS commands with RdWrMask 1"},
        {0x10a, 0x20a, WRITES, READS, "CAS commands with RdWrMask 2"},
        {0x3807, 0x3807, READS | WRITES, 0, "DRAM transfers"},
        {0x700fe1f, 0x700fe1f, LOCAL_READS, WRITES | REMOTE_READS, "read beats for local cores"},
        {0x700fe1f, 0x700ff1f, LOCAL_WRITES, READS | REMOTE_WRITES, "write beats for local cores"},
        {0x181, 0x181, READS | WRITES, 0, "ARB_TRK_REQUESTS.ALL"},
        {0x350, 0x150, LOCAL_READS, WRITES | REMOTE_READS, "REQUESTS.READS_LOCAL"},
        {0x350, 0x250, REMOTE_READS, WRITES | LOCAL_READS, "REQUESTS.READS_REMOTE"},
        {0x350, 0x450, LOCAL_WRITES, READS | REMOTE_WRITES, "REQUESTS.WRITES_LOCAL"},
        {0x350, 0x850, REMOTE_WRITES, READS | LOCAL_WRITES, "REQUESTS.WRITES_REMOTE"},
};

static const struct request *request;

static bool has_request(const struct uncore_type *type)
{
	const enum uncore_meaning meaning =
	        type->events[UNCORE_READS].exists ? UNCORE_READS : UNCORE_TRANSFERS;

	return type->events[meaning].exists && type->events[meaning].config == request->known;
}

/* The lines are written before the count starts, so that only their write-backs are counted. */
static void check_flow(struct uncore_meter *meter, struct lines *lines, enum flow flow,
                       unsigned cpu)
{
	const bool writes = flow & WRITES;
	uint64_t busy = 0, idle = 0;

	uncore_meter_run(meter,
	                 &(struct uncore_work){.cpu = cpu,
	                                       .prepare = writes ? lines_modify : lines_flush,
	                                       .run = writes ? lines_flush : lines_read,
	                                       .context = lines});
	for_each_reading(reading, meter) {
		busy += reading->busy[UNCORE_TRANSFERS];
		idle += reading->idle[UNCORE_TRANSFERS];
	}
	const struct uncore_set *set = meter->readings->set;
	const uint64_t most = writes ? 3 * LINES : LINES * 7 / 4; /* a flush is a request too */
	const struct expected expected = request->counts & flow
	                                         ? between(LINES * 3 / 4, most + 2 * idle)
	                                         : at_most(LINES / 2 + 2 * idle);
	/*
	 * Across sockets, a read can write the line's directory state, and a write-back read it.
	 * So there the other direction is only observed.
	 */
	const bool certain = !(flow & (REMOTE_READS | REMOTE_WRITES)) ||
	                     ((request->counts & (writes ? WRITES : READS)) &&
	                      !(request->counts & (writes ? READS : WRITES)));

	expect_if(set->pmu->box.events_confirmed && certain, busy, expected,
	          "%s: the count of %s, while CPU %u %s %d lines of %s memory,",
	          uncore_type_of(set)->name, request->name, cpu, writes ? "writes back" : "reads",
	          LINES, flow & (LOCAL_READS | LOCAL_WRITES) ? "its own" : "another socket's");
}

/* The first usable CPU of the node; and of another socket, unless the node has CPUs there too. */
static bool find_cpus(uint64_t node, unsigned *local, unsigned *remote)
{
	const struct cpuset near = cpus_of_node(node);

	*local = first_usable_cpu(&near);
	*remote = MAX_CPUS;
	if (*local == MAX_CPUS)
		return false;
	for_each_cpu(cpu, &online_cpus) {
		if (cpu_by_number(cpu)->topology.package == cpu_by_number(*local)->topology.package)
			continue;
		if (cpuset_has(&near, cpu))
			return false;
		if (*remote == MAX_CPUS && cpuset_has(test_usable_cpus(), cpu))
			*remote = cpu;
	}
	return true;
}

static void check_node(uint64_t node)
{
	struct lines lines = {numa_borrow(node, LINES * CACHE_LINE), LINES};
	unsigned local, remote;

	if (!lines.start || !find_cpus(node, &local, &remote))
		return;
	for (request = requests; request < requests + ARRAY_SIZE(requests); request++) {
		struct uncore_meter meter = uncore_meter_make(has_request);

		meter.own_event = request->config;
		for_each_bit(bit, meter.count ? request->counts | request->ignores : 0) {
			const unsigned cpu =
			        BIT(bit) & (LOCAL_READS | LOCAL_WRITES) ? local : remote;

			if (cpu < MAX_CPUS)
				check_flow(&meter, &lines, BIT(bit), cpu);
		}
	}
}

static const char *counts_all_memory(void)
{
	for_each_uncore_set(set)
		if (uncore_sees_memory(uncore_type_of(set)) && !uncore_set_is_usable(set))
			return "needs a CPU in cpus= for each fabric node";
	return has_memory_events();
}

UNCORE_CHECK(
        uncore_direction, .name = "uncore.direction", .needs = counts_all_memory,
        .about = "Each memory event counts the reads or writes, local or remote, that it names")
{
	for_each_memory_node(node)
		check_node(node);
}
