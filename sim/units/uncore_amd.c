/* AMD's northbridge or Data Fabric, L2 or L3, and memory-controller counters. */
#include "sim/machine/leaves.h"
#include "sim/units/uncore_box.h"

/* Each is a select and a counter in turn. */
#define MSR_CACHE 0xc0010230
#define MSR_FABRIC 0xc0010240
#define MSR_UMC 0xc0010800

#define RDPMC_FABRIC 6
#define RDPMC_CACHE 10
#define RDPMC_MORE_FABRIC 16

#define ENABLE BIT(22)
#define COMMON_BITS (BOX_EVENT | BOX_UMASK | ENABLE)
#define WIDTH 48
#define L3_SLICES 4
#define MAX_UMCS 32

#define L3_17H_SLICES BITS(51, 48)
#define L3_17H_THREADS BITS(63, 56)
#define L3_CORE BITS(44, 42)
#define L3_ALL_SLICES BIT(46)
#define L3_ALL_CORES BIT(47)
#define L3_SLICE BITS(50, 48)
#define L3_THREADS BITS(57, 56)

struct controllers {
	unsigned count, counters_each;
	struct box boxes[MAX_UMCS];
};

static struct unit fabric_unit, cache_unit;

static bool has_fabric(const struct cpu *cpu)
{
	return cpu_leaf(cpu, 0x80000001, 0).ecx & EXT1_ECX_NB_COUNTERS &&
	       cpu->id.vendor == VENDOR_AMD;
}

static bool has_cache(const struct cpu *cpu)
{
	return cpu_leaf(cpu, 0x80000001, 0).ecx & EXT1_ECX_LLC_COUNTERS &&
	       cpu->id.vendor == VENDOR_AMD;
}

/* Zeros without PerfMonV2. */
static struct leaf sizes_of(const struct cpu *cpu)
{
	const struct leaf leaf = cpu_leaf(cpu, 0x80000022, 0);

	return leaf.eax & EXT22_EAX_PERFMON_V2 ? leaf : (struct leaf){0};
}

static unsigned umc_count(const struct cpu *cpu)
{
	return __builtin_popcount(sizes_of(cpu).ecx);
}

static bool has_umcs(const struct cpu *cpu)
{
	return umc_count(cpu);
}

static const struct cpu *first_of_socket(const struct cpu *cpu)
{
	while (cpu->index && cpu[-1].socket == cpu->socket)
		cpu--;
	return cpu;
}

static bool is_in_later_node(const struct cpu *cpu)
{
	return has_fabric(cpu) && cpu->id.node != first_of_socket(cpu)->id.node;
}

static bool is_in_later_cache(const struct cpu *cpu)
{
	return has_cache(cpu) && cpu->id.l3_domain != first_of_socket(cpu)->id.l3_domain;
}

static bool has_two_umcs(const struct cpu *cpu)
{
	return umc_count(cpu) > 1;
}

FAULT(one_fabric, .name = "uncore-df-per-socket", .profile = "zen1", .applies = is_in_later_node,
      .about = "The nodes of a socket share one set of fabric counters");
FAULT(one_cache, .name = "uncore-l3-per-socket", .profile = "zen4-2s", .applies = is_in_later_cache,
      .about = "The L3 domains of a socket share one set of counters");
FAULT(aliased, .name = "uncore-umc-aliased", .profile = "zen4", .applies = has_two_umcs,
      .about = "The last UMC's registers are those of the first");

FAULT(missing, .name = "uncore-umc-missing", .profile = "zen4", .applies = has_two_umcs,
      .about = "CPUID lists a UMC whose registers are not there");
FAULT(undirected, .name = "uncore-umc-direction", .profile = "zen4", .applies = has_umcs,
      .about = "A UMC counts reads and writes alike, whichever is asked for");

FAULT(any_thread, .name = "uncore-l3-thread-mask", .profile = "zen4", .applies = has_cache,
      .about = "The L3 counts every core and thread, whichever are asked for");

static uint64_t channel_total(const struct box *box, unsigned flows, unsigned channel,
                              unsigned channels)
{
	return channel < channels
	               ? memory_traffic(box->cpu, flows, (struct share){channel, channels})
	               : 0;
}

/* From bit 6 up, the event code is the number of a memory channel's station. */
static unsigned station_of(uint64_t select)
{
	return field_get(select, BITS(7, 6)) | field_get(select, BITS(37, 32)) << 2;
}

static uint64_t fabric_total(const struct box *box, uint64_t select)
{
	const struct identity *id = &box->cpu->id;
	const bool rome_or_milan = (id->family == 0x17 && id->model >> 4 == 3) ||
	                           (id->family == 0x19 && id->model < 0x10);

	if ((select & (BITS(5, 0) | BOX_UMASK | BITS(60, 59))) != 0x3807)
		return 0;
	return channel_total(box, FLOW_READS | FLOW_WRITES, station_of(select),
	                     rome_or_milan ? 8 : 2);
}

static uint64_t fabric_v2_total(const struct box *box, uint64_t select)
{
	if (box->cpu->id.family != 0x19 ||
	    (select & (BITS(5, 0) | BITS(15, 9) | BITS(27, 24))) != 0x700fe1f)
		return 0;
	return channel_total(box, select & BIT(8) ? FLOW_LOCAL_WRITES : FLOW_LOCAL_READS,
	                     station_of(select), umc_count(box->cpu) ?: 2);
}

static bool picks_17h(const struct cpu *cpu, uint64_t select)
{
	return planted(&any_thread) || field_get(select, L3_17H_THREADS) & BIT(cpu->id.apic_id % 8);
}

static bool picks_19h(const struct cpu *cpu, uint64_t select)
{
	const unsigned thread = cpu->id.core == cpu->id.apic_id ? 0 : cpu->id.apic_id % 2;

	if (planted(&any_thread))
		return true;
	return field_get(select, L3_THREADS) & BIT(thread) &&
	       (select & L3_ALL_CORES || field_get(select, L3_CORE) == cpu->id.core % 8);
}

/* Unit-mask bit 0 selects misses; the other seven are the states in which a lookup can hit. */
static uint64_t l3_total(const struct box *box, uint64_t select)
{
	const bool old = box->cpu->id.family < 0x19;
	const uint64_t slices = old                      ? field_get(select, L3_17H_SLICES)
	                        : select & L3_ALL_SLICES ? low_bits(L3_SLICES)
	                                                 : BIT(field_get(select, L3_SLICE));
	uint64_t total = 0;

	if ((select & BOX_EVENT) != 0x04)
		return 0;
	for_each_bit(index, slices & low_bits(L3_SLICES)) {
		const struct share slice = {index, L3_SLICES};
		const uint64_t misses =
		        box_cache_total(box, true, slice, select, old ? picks_17h : picks_19h);

		if (select & BIT(8))
			total += misses;
		if (select & BITS(15, 9))
			total += box_cache_total(box, false, slice, select,
			                         old ? picks_17h : picks_19h) -
			         misses;
	}
	return total;
}

static uint64_t umc_total(const struct box *box, uint64_t select)
{
	static const unsigned flows[] = {FLOW_READS | FLOW_WRITES, FLOW_READS, FLOW_WRITES, 0};

	if ((select & BOX_EVENT) != 0x0a)
		return 0;
	return memory_traffic(box->cpu,
	                      flows[planted(&undirected) ? 0 : field_get(select, BITS(9, 8))],
	                      box->share);
}

#define WRAPPING .width = WIDTH, .enable = ENABLE, .clock_event = NO_CLOCK_EVENT

static const struct box_kind before_zen = {WRAPPING, .select_bits = COMMON_BITS | BITS(35, 32)};
static const struct box_kind fabric_v1 = {
        WRAPPING, .select_bits = COMMON_BITS | BITS(35, 32) | BITS(60, 59), .total = fabric_total};
static const struct box_kind fabric_v2 = {WRAPPING,
                                          .select_bits = COMMON_BITS | BITS(37, 32) | BITS(27, 24),
                                          .total = fabric_v2_total};
static const struct box_kind l3_17h = {WRAPPING, .flags_wrap = true,
                                       .select_bits = COMMON_BITS | L3_17H_SLICES | L3_17H_THREADS,
                                       .total = l3_total};
static const struct box_kind l3_19h = {WRAPPING, .flags_wrap = true,
                                       .select_bits = COMMON_BITS | L3_CORE | L3_ALL_SLICES |
                                                      L3_ALL_CORES | L3_SLICE | L3_THREADS,
                                       .total = l3_total};
static const struct box_kind umc = {.width = WIDTH,
                                    .saturates = true,
                                    .select_bits = BITS(9, 0) | BIT(31),
                                    .enable = BIT(31),
                                    .clock_event = 0x00,
                                    .total = umc_total};

static enum msr_result access_pair(struct box *box, uint32_t first_msr, struct msr_access access)
{
	const uint32_t offset = access.msr - first_msr;

	return (offset % 2 ? box_access_count : box_access_select)(box, offset / 2, access);
}

static struct box *box_reached(const struct cpu *cpu, const struct unit *unit,
                               const struct fault *per_socket)
{
	return unit_state(planted(per_socket) ? first_of_socket(cpu) : cpu, unit);
}

static enum msr_result fabric(void *state G_GNUC_UNUSED, struct msr_access access)
{
	return access_pair(box_reached(access.cpu, &fabric_unit, &one_fabric), MSR_FABRIC, access);
}

static enum msr_result cache(void *state G_GNUC_UNUSED, struct msr_access access)
{
	return access_pair(box_reached(access.cpu, &cache_unit, &one_cache), MSR_CACHE, access);
}

/* The active controllers' registers follow one another, with no gap for an inactive one. */
static enum msr_result controllers(void *state, struct msr_access access)
{
	struct controllers *node = state;
	const unsigned stride = 2 * node->counters_each;
	const unsigned rank = stride ? (access.msr - MSR_UMC) / stride : node->count;

	if (rank >= node->count - planted(&missing))
		return MSR_UNCLAIMED;
	return access_pair(&node->boxes[planted(&aliased) && rank == node->count - 1 ? 0 : rank],
	                   MSR_UMC + rank * stride, access);
}

MSR_HANDLERS(fabric);
MSR_HANDLERS(cache);
MSR_HANDLERS(controllers);

static enum msr_result read_fabric_pmc(struct cpu *cpu, void *state, uint32_t index,
                                       uint64_t *value)
{
	if (index < RDPMC_FABRIC || (index >= RDPMC_CACHE && index < RDPMC_MORE_FABRIC) ||
	    index > 63)
		return MSR_UNCLAIMED;
	index -= index < RDPMC_CACHE ? RDPMC_FABRIC : RDPMC_MORE_FABRIC - 4;
	return fabric_read(cpu, state, MSR_FABRIC + 2 * index + 1, value);
}

static enum msr_result read_cache_pmc(struct cpu *cpu, void *state, uint32_t index, uint64_t *value)
{
	if (index < RDPMC_CACHE || index >= RDPMC_MORE_FABRIC)
		return MSR_UNCLAIMED;
	return cache_read(cpu, state, MSR_CACHE + 2 * (index - RDPMC_CACHE) + 1, value);
}

static void reset_fabric(struct cpu *cpu, void *state)
{
	if (sizes_of(cpu).eax)
		box_init(state, &fabric_v2, cpu, WHOLE_SHARE,
		         field_get(sizes_of(cpu).ebx, BITS(15, 10)));
	else
		box_init(state, cpu->id.family < 0x17 ? &before_zen : &fabric_v1, cpu, WHOLE_SHARE,
		         4);
}

static void reset_cache(struct cpu *cpu, void *state)
{
	if (cpu->id.family < 0x17)
		box_init(state, &before_zen, cpu, WHOLE_SHARE, 4);
	else
		box_init(state, cpu->id.family < 0x19 ? &l3_17h : &l3_19h, cpu, WHOLE_SHARE, 6);
}

static void reset_controllers(struct cpu *cpu, void *state)
{
	struct controllers *node = state;

	node->count = umc_count(cpu);
	node->counters_each = field_get(sizes_of(cpu).ebx, BITS(23, 16)) / MAX(node->count, 1);
	for (unsigned i = 0; i < node->count; i++)
		box_init(&node->boxes[i], &umc, cpu, (struct share){i, node->count},
		         node->counters_each);
}

UNIT(fabric_unit, .name = "AMD fabric counters", .present = has_fabric, .scope = SCOPE_NODE,
     .state_size = sizeof(struct box), .reset = reset_fabric, .read_msr = fabric_read,
     .write_msr = fabric_write, .read_pmc = read_fabric_pmc);
UNIT(cache_unit, .name = "AMD cache counters", .present = has_cache, .scope = SCOPE_L3_DOMAIN,
     .state_size = sizeof(struct box), .reset = reset_cache, .read_msr = cache_read,
     .write_msr = cache_write, .read_pmc = read_cache_pmc);
UNIT(umc_unit, .name = "AMD UMC counters", .present = has_umcs, .scope = SCOPE_NODE,
     .state_size = sizeof(struct controllers), .reset = reset_controllers,
     .read_msr = controllers_read, .write_msr = controllers_write);
