/* The uncore of Intel's client parts: a CBo for each L3 slice, the arbiter, and a clock. */
#include <string.h>

#include "sim/units/uncore_box.h"

#define MSR_CBO_CONFIG 0x396
#define MSR_SOC_GLOBAL 0x200e
#define GLOBAL_ENABLE BIT(29)
#define GLOBAL_BITS (BITS(31, 29) | BITS(4, 0))
#define ENABLE BIT(22)
#define SELECT_BITS (BITS(15, 0) | BIT(18) | BIT(20) | ENABLE | BITS(28, 23))
#define MOST_CBOS 8
#define MOST_BOXES (MOST_CBOS + 8)
#define TILE_COUNT_AT 6 /* from a select to its counter, from Meteor Lake on */
#define TILE_STEP 0x10

struct layout {
	const char *models;
	uint32_t global; /* 0: the boxes need no enable */
	uint32_t cbo_select, cbo_count, cbo_step, eighth_cbo_shift;
	bool graphics_cbo, wide_threshold;
	uint32_t arb_select, arb_count;
	unsigned arbs, arb_counters;
	uint32_t clock_select;
	bool narrow_clock;    /* 44 bits, as the manual has it for MSR 0x395 */
	bool tiles, soc_tile; /* Meteor Lake's boxes; those of its second tile */
	unsigned cbos;        /* 0: one for each core */
};

static const struct layout layouts[] = {
        {.models = "\x4e\x5e\x8e\x9e\xa5\xa6",
         .global = 0xe01,
         .cbo_select = 0x700,
         .cbo_count = 0x706,
         .cbo_step = 0x10,
         .eighth_cbo_shift = 0x800,
         .graphics_cbo = true,
         .arb_select = 0x3b2,
         .arb_count = 0x3b0,
         .arbs = 1,
         .arb_counters = 2,
         .clock_select = 0x394,
         .narrow_clock = true},
        {.models = "\x7d\x7e",
         .cbo_select = 0x700,
         .cbo_count = 0x702,
         .cbo_step = 8,
         .arb_select = 0x3b3,
         .arb_count = 0x3b1,
         .arbs = 1,
         .arb_counters = 1,
         .clock_select = 0x394},
        {.models = "\xa7",
         .global = 0xe01,
         .cbo_select = 0x700,
         .cbo_count = 0x702,
         .cbo_step = 8,
         .arb_select = 0x3b3,
         .arb_count = 0x3b1,
         .arbs = 1,
         .arb_counters = 1,
         .clock_select = 0x394},
        {.models = "\x8c\x8d",
         .global = 0xe01,
         .cbo_select = 0x700,
         .cbo_count = 0x702,
         .cbo_step = 8,
         .arb_select = 0x3b2,
         .arb_count = 0x3b0,
         .arbs = 1,
         .arb_counters = 2,
         .clock_select = 0x394},
        {.models = "\x97\x9a\xb7\xba\xbf\xbe\xd7",
         .global = 0x2ff0,
         .cbo_select = 0x2000,
         .cbo_count = 0x2002,
         .cbo_step = 8,
         .wide_threshold = true,
         .arb_select = 0x2fd0,
         .arb_count = 0x2fd2,
         .arbs = 2,
         .arb_counters = 2,
         .clock_select = 0x2fde},
        {.models = "\xaa\xac\xb5\xc5\xc6", .global = 0x240e, .tiles = true, .soc_tile = true},
        {.models = "\xbd", .global = 0x240e, .tiles = true, .cbos = 4},
};

struct client {
	const struct layout *layout;
	uint64_t global, soc_global, cbo_config;
	unsigned count;
	struct placed_box {
		struct box box;
		uint32_t first_select, first_count;
	} boxes[MOST_BOXES];
};

static const struct layout *layout_of(const struct cpu *cpu)
{
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		if (is_intel_host(cpu) && cpu->id.model &&
		    strchr(layouts[i].models, (int)cpu->id.model))
			return &layouts[i];
	return NULL;
}

static bool is_client(const struct cpu *cpu)
{
	return layout_of(cpu);
}

static uint64_t cbo_total(const struct box *box, uint64_t select)
{
	const uint64_t event = select & (BOX_EVENT | BOX_UMASK);

	if (event != 0x8f34 && event != 0x8834)
		return 0;
	return box_cache_total(box, event == 0x8834, box->share, select, NULL);
}

static uint64_t arb_total(const struct box *box, uint64_t select)
{
	if ((select & (BOX_EVENT | BOX_UMASK)) != 0x0181)
		return 0;
	return memory_traffic(box->cpu, FLOW_READS | FLOW_WRITES, box->share);
}

#define NARROW .width = 44, .enable = ENABLE, .clock_event = NO_CLOCK_EVENT

static const struct box_kind cbo = {NARROW, .select_bits = SELECT_BITS, .total = cbo_total};
static const struct box_kind wide_cbo = {NARROW, .select_bits = SELECT_BITS | BIT(29)};
static const struct box_kind arb = {NARROW, .select_bits = SELECT_BITS,
                                    .first_counter_events = {0x80, 0x83}, .total = arb_total};
static const struct box_kind fixed_clock = {
        .width = 48, .select_bits = BIT(20) | ENABLE, .enable = ENABLE};

static const struct box_kind narrow_clock = {
        .width = 44, .select_bits = BIT(20) | ENABLE, .enable = ENABLE};

#define TILE                                                          \
	.width = 48, .enable = ENABLE, .clock_event = NO_CLOCK_EVENT, \
	.select_bits = SELECT_BITS | BIT(29)

static const struct box_kind tile_cbo = {TILE};
static const struct box_kind tile_arb = {TILE, .first_counter_events = {0x80, 0x85}};
static const struct box_kind hac_arb = {TILE, .total = arb_total};

static bool is_held(const struct client *client, const struct placed_box *placed)
{
	const bool on_soc_tile = client->layout->tiles && placed->first_select < 0x2400;

	return client->layout->global &&
	       !((on_soc_tile ? client->soc_global : client->global) & GLOBAL_ENABLE);
}

static void apply_global(struct client *client)
{
	for (unsigned i = 0; i < client->count; i++)
		box_hold(&client->boxes[i].box, is_held(client, &client->boxes[i]));
}

static enum msr_result registers(void *state, struct msr_access access)
{
	struct client *client = state;
	const uint32_t global = client->layout->global;
	enum msr_result result = MSR_UNCLAIMED;

	if (access.msr == MSR_CBO_CONFIG)
		return access.write ? MSR_FAULT : access_plain(&client->cbo_config, 0, access);
	if (global && access.msr == global) {
		result = access_plain(&client->global, GLOBAL_BITS, access);
		apply_global(client);
	}
	if (client->layout->soc_tile && access.msr == MSR_SOC_GLOBAL) {
		result = access_plain(&client->soc_global, GLOBAL_BITS, access);
		apply_global(client);
	}
	for (struct placed_box *at = client->boxes; at < client->boxes + client->count; at++) {
		if (result == MSR_UNCLAIMED)
			result = box_access_select(&at->box, access.msr - at->first_select, access);
		if (result == MSR_UNCLAIMED)
			result = box_access_count(&at->box, access.msr - at->first_count, access);
	}
	return result;
}

MSR_HANDLERS(registers);

static struct box *place_box(struct client *client, uint32_t select, uint32_t count)
{
	struct placed_box *placed = &client->boxes[client->count++];

	placed->first_select = select;
	placed->first_count = count;
	return &placed->box;
}

static void place_on_tile(struct cpu *cpu, struct client *client, const struct box_kind *kind,
                          uint32_t select, unsigned boxes)
{
	for (unsigned i = 0; i < boxes; i++, select += TILE_STEP)
		box_init(place_box(client, select, select + TILE_COUNT_AT), kind, cpu,
		         (struct share){i, boxes}, kind == &fixed_clock ? 1 : 2);
}

static void place_tiles(struct cpu *cpu, struct client *client, unsigned slices)
{
	place_on_tile(cpu, client, &tile_cbo, 0x2442, slices);
	place_on_tile(cpu, client, &tile_arb, 0x2412, 2);
	if (!client->layout->soc_tile)
		return;
	place_on_tile(cpu, client, &fixed_clock, 0x2402, 1);
	place_on_tile(cpu, client, &tile_cbo, 0x2042, 2);
	place_on_tile(cpu, client, &hac_arb, 0x2012, 2);
	place_on_tile(cpu, client, &fixed_clock, 0x2002, 1);
}

static void place_ring(struct cpu *cpu, struct client *client, unsigned slices)
{
	const struct layout *layout = client->layout;

	for (unsigned i = 0; i < slices; i++) {
		const uint32_t shift =
		        i * layout->cbo_step + (i == 7 ? layout->eighth_cbo_shift : 0);

		box_init(place_box(client, layout->cbo_select + shift, layout->cbo_count + shift),
		         layout->wide_threshold ? &wide_cbo : &cbo, cpu, (struct share){i, slices},
		         2);
	}
	for (unsigned i = 0; i < layout->arbs; i++)
		box_init(place_box(client, layout->arb_select + 8 * i, layout->arb_count + 8 * i),
		         &arb, cpu, (struct share){i, layout->arbs}, layout->arb_counters);
	box_init(place_box(client, layout->clock_select, layout->clock_select + 1),
	         layout->narrow_clock ? &narrow_clock : &fixed_clock, cpu, WHOLE_SHARE, 1);
}

static void reset(struct cpu *cpu, void *state)
{
	struct client *client = state;
	const struct layout *layout = layout_of(cpu);
	const unsigned slices = layout->cbos ?: CLAMP(package_cores(cpu), 1, MOST_CBOS);

	client->layout = layout;
	client->cbo_config = slices + layout->graphics_cbo;
	if (layout->tiles)
		place_tiles(cpu, client, slices);
	else
		place_ring(cpu, client, slices);
	for (unsigned i = 0; i < client->count; i++)
		client->boxes[i].box.held = layout->global;
}

UNIT(client_unit, .name = "Intel client uncore", .present = is_client, .scope = SCOPE_PACKAGE,
     .state_size = sizeof(struct client), .reset = reset, .read_msr = registers_read,
     .write_msr = registers_write);
