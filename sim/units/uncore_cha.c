/* The caching and home agents of Intel's servers. */
#include "sim/units/uncore_box.h"

#define MSR_CHA_COUNT 0x2ffe
#define MOST_CHAS 64
#define COUNTERS 4
#define COUNTS_AT 8

/* The power controller of each socket is a PCI device; its function 3 has a bit for each CHA. */
#define PCU_BUS(socket) (0x7f - (socket))
#define PCU_DEVICE 30
#define PCU_CHA_MASK 0x9c

struct generation {
	uint8_t models[2];
	struct box_kind kind;
	uint32_t (*address)(unsigned cha);
	unsigned selects_at, filters_at, filters;
	uint64_t freeze, reset_selects, reset_counts;
	uint32_t pci_id; /* 0: an MSR has the number of CHAs */
	uint64_t mask;
};

struct agents {
	const struct generation *generation;
	uint64_t count;
	struct agent {
		struct box box;
		uint64_t control, filters[2];
	} all[MOST_CHAS];
};

/* Event 0x50 counts requests at their home. Unit-mask bits: local and remote reads, then writes. */
static uint64_t requests(const struct box *box, uint64_t select)
{
	const unsigned flows = (select & BIT(8) ? FLOW_LOCAL_READS : 0) |
	                       (select & BIT(9) ? FLOW_REMOTE_READS : 0) |
	                       (select & BIT(10) ? FLOW_LOCAL_WRITES : 0) |
	                       (select & BIT(11) ? FLOW_REMOTE_WRITES : 0);

	return (select & BOX_EVENT) == 0x50 ? memory_traffic(box->cpu, flows, box->share) : 0;
}

static uint32_t skylake_address(unsigned cha)
{
	return 0xe00 + 0x10 * cha;
}

static uint32_t ice_lake_address(unsigned cha)
{
	return cha >= 34 ? 0xb60 + 0xe * (cha - 34) : 0xe00 + 0xe * (cha + (cha >= 18));
}

static uint32_t sapphire_rapids_address(unsigned cha)
{
	return 0x2000 + 0x10 * cha;
}

#define CHA .width = 48, .first_counter_events = {0x11, 0x36}, .total = requests
#define EARLY_BITS (BITS(15, 0) | BITS(19, 17) | BITS(31, 22))
#define EARLY_LAYOUT                                                                 \
	.selects_at = 1, .filters_at = 5, .freeze = BIT(8), .reset_selects = BIT(0), \
	.reset_counts = BIT(1)

/* The masks have holes, as where slices are fused off. Ice Lake's reaches its third MSR range. */
static const struct generation generations[] = {
        {.models = {0x55, 0x55},
         .kind = {CHA, .select_bits = EARLY_BITS, .enable = BIT(22)},
         .address = skylake_address,
         EARLY_LAYOUT,
         .filters = 2,
         .pci_id = 0x20838086,
         .mask = 0xf8010463},
        {.models = {0x6a, 0x6c},
         .kind = {CHA, .select_bits = EARLY_BITS | BITS(57, 32), .enable = BIT(22)},
         .address = ice_lake_address,
         EARLY_LAYOUT,
         .filters = 1,
         .pci_id = 0x345b8086,
         .mask = 0xfe7fdffffe},
        {.models = {0x8f, 0xcf},
         .kind = {CHA, .select_bits = BITS(16, 0) | BIT(18) | BITS(63, 23), .clock_event = 0x01},
         .address = sapphire_rapids_address,
         .selects_at = 2,
         .filters_at = 14,
         .filters = 1,
         .freeze = BIT(0),
         .reset_selects = BIT(8),
         .reset_counts = BIT(9)},
};

static const struct generation *generation_of(const struct cpu *cpu)
{
	for (size_t i = 0; i < G_N_ELEMENTS(generations); i++)
		if (is_intel_host(cpu) && (cpu->id.model == generations[i].models[0] ||
		                           cpu->id.model == generations[i].models[1]))
			return &generations[i];
	return NULL;
}

static bool is_server(const struct cpu *cpu)
{
	return generation_of(cpu);
}

static enum msr_result access_control(const struct generation *generation, struct agent *agent,
                                      struct msr_access access)
{
	const enum msr_result result = access_plain(
	        &agent->control,
	        generation->freeze | generation->reset_selects | generation->reset_counts, access);

	box_clear(&agent->box, agent->control & generation->reset_selects,
	          agent->control & generation->reset_counts);
	agent->control &= generation->freeze;
	box_hold(&agent->box, agent->control);
	return result;
}

static enum msr_result access_agent(const struct generation *generation, struct agent *agent,
                                    uint32_t offset, struct msr_access access)
{
	if (!offset)
		return access_control(generation, agent, access);
	if (offset - generation->filters_at < generation->filters)
		return access_plain(&agent->filters[offset - generation->filters_at], BITS(31, 0),
		                    access);
	if (offset >= COUNTS_AT)
		return box_access_count(&agent->box, offset - COUNTS_AT, access);
	return box_access_select(&agent->box, offset - generation->selects_at, access);
}

static enum msr_result registers(void *state, struct msr_access access)
{
	struct agents *agents = state;
	const struct generation *generation = agents->generation;
	enum msr_result result = MSR_UNCLAIMED;

	if (access.msr == MSR_CHA_COUNT && !generation->pci_id)
		return access.write ? MSR_FAULT : access_plain(&agents->count, 0, access);
	for (unsigned i = 0; i < agents->count && result == MSR_UNCLAIMED; i++)
		if (access.msr - generation->address(i) < 0x10)
			result = access_agent(generation, &agents->all[i],
			                      access.msr - generation->address(i), access);
	return result;
}

MSR_HANDLERS(registers);

FAULT(no_slices, .name = "uncore-no-slices", .profile = "skylake-sp", .applies = is_server,
      .about = "The PCI register that lists the CHAs reads 0");

static bool read_pci(struct cpu *cpu, void *state, uint32_t address, uint32_t *value)
{
	const struct generation *generation = ((struct agents *)state)->generation;
	const uint32_t first = PCI_ADDRESS(PCU_BUS(cpu->socket), PCU_DEVICE, 0, 0);
	const uint32_t function = (address - first) >> 12, offset = address & 0xfff;

	if (!generation->pci_id || (function != 0 && function != 3))
		return false;
	if (offset == 0x00)
		*value = generation->pci_id - ((3 - function) << 16);
	else if (offset == 0x0c)
		*value = BIT(23); /* it has several functions */
	else if (function && offset - PCU_CHA_MASK < 8)
		*value = generation->mask >> 8 * (offset - PCU_CHA_MASK);
	else
		*value = 0;
	if (planted(&no_slices) && offset == PCU_CHA_MASK)
		*value = 0;
	return true;
}

static void reset(struct cpu *cpu, void *state)
{
	struct agents *agents = state;
	const struct generation *generation = agents->generation = generation_of(cpu);

	g_assert(generation);
	/* On Skylake the top four bits of the register mean something else. */
	const uint64_t mask = generation->mask & (cpu->id.model == 0x55 ? BITS(27, 0) : ~0ULL);

	agents->count = mask ? (unsigned)__builtin_popcountll(mask)
	                     : CLAMP(package_cores(cpu), 1, MOST_CHAS);
	for (unsigned i = 0; i < agents->count; i++) {
		struct agent *agent = &agents->all[i];

		box_init(&agent->box, &generation->kind, cpu, (struct share){i, agents->count},
		         COUNTERS);
		agent->box.held = machine.options.noisy && i % 2;
		agent->control = agent->box.held ? generation->freeze : 0;
	}
}

UNIT(cha_unit, .name = "Intel CHA", .present = is_server, .scope = SCOPE_PACKAGE,
     .state_size = sizeof(struct agents), .reset = reset, .read_msr = registers_read,
     .write_msr = registers_write, .read_pci = read_pci);
