#include "sim/units/topdown.h"

#include "sim/units/counters.h"
#include "sim/units/intel_models.h"

#define CYCLES_OF(slots) ((slots) | BIT(EVENT_IN_CYCLES))

#define MISPREDICTION_CYCLES 16
#define MOST_OWED_CYCLES 1000

struct row {
	uint32_t code; /* the event, with the unit mask above it as the manuals write it */
	uint64_t events;
	uint64_t with_threshold; /* what it counts with a counter mask */
};

/* A row with no events is for a cause that the model never has. */
static const struct row intel_rows[] = {
        {0x019c, SLOTS_FRONT_END, CYCLES_OF(SLOTS(FETCH_LATENCY))},
        {0x010e, SLOTS_RETIRING | SLOTS(WRONG_PATH)},
        {0x010d, CYCLES_OF(SLOTS(RECOVERY)), CYCLES_OF(SLOTS(RECOVERY))},
        {0x030d, CYCLES_OF(SLOTS(RECOVERY)), CYCLES_OF(SLOTS(RECOVERY))},
        {0x04c2}, /* Skylake's fused branches */
        {0x14a3, .with_threshold = CYCLES_OF(SLOTS(MEMORY))},
        {0x04a3, .with_threshold = CYCLES_OF(SLOTS_BACK_END)},
        {0x02a4, SLOTS_BACK_END},
        {0x04a4, SLOTS_BAD_SPECULATION},
        {0x08a4, SLOTS_BAD_SPECULATION},
        {0x10a4, SLOTS(MEMORY)},
        /* Goldmont */
        {0x009c, SLOTS_FRONT_END},
        {0x000e, SLOTS_RETIRING | SLOTS(WRONG_PATH)},
        {0x02ca, SLOTS(RECOVERY)},
        /* Tremont and later */
        {0x0071, SLOTS_FRONT_END},
        {0x7271, SLOTS(FETCH_LATENCY)},
        {0x8d71, SLOTS(FETCH_BANDWIDTH)},
        {0x0072, SLOTS_RETIRING},
        {0x0073, SLOTS_BAD_SPECULATION},
        {0x0473, SLOTS_BAD_SPECULATION},
        {0x0673, SLOTS_BAD_SPECULATION},
        {0x0074, SLOTS_BACK_END},
        {0x0174, SLOTS(CORE)},
};

/* The event has three digits here. */
static const struct row amd_rows[] = {
        {0x011a0, SLOTS_FRONT_END, CYCLES_OF(SLOTS(FETCH_LATENCY))},
        {0x1e1a0, SLOTS_BACK_END},
        {0x070aa, SLOTS_RETIRING | SLOTS_BAD_SPECULATION},
        {0xa20d6, CYCLES_OF(SLOTS(MEMORY))},
        {0x020d6, CYCLES_OF(SLOTS_BACK_END)},
        {0x001c2, SLOTS(HEAVY)},
};

/* The bytes of PERF_METRICS, from the lowest. */
static const uint64_t metrics[METRICS_BYTES] = {
        SLOTS_RETIRING, SLOTS_BAD_SPECULATION, SLOTS_FRONT_END,      SLOTS_BACK_END,
        SLOTS(HEAVY),   SLOTS_BAD_SPECULATION, SLOTS(FETCH_LATENCY), SLOTS(MEMORY),
};

static bool look_up(const struct row *rows, size_t count, uint32_t code, uint64_t select,
                    uint64_t *events)
{
	for (const struct row *row = rows; row < rows + count; row++) {
		if (row->code != code)
			continue;
		*events = select & SELECT_THRESHOLD ? row->with_threshold : row->events;
		if (select & (SELECT_EDGE | SELECT_INVERT))
			*events = 0;
		return true;
	}
	return false;
}

bool intel_topdown_events(uint64_t select, uint64_t *events)
{
	return look_up(intel_rows, G_N_ELEMENTS(intel_rows), select & (SELECT_UMASK | SELECT_EVENT),
	               select, events);
}

bool amd_topdown_events(unsigned code, uint64_t select, uint64_t *events)
{
	return look_up(amd_rows, G_N_ELEMENTS(amd_rows),
	               field_get(select, SELECT_UMASK) << 12 | code, select, events);
}

unsigned topdown_width(const struct cpu *cpu)
{
	if (cpu->id.vendor == VENDOR_AMD)
		return cpu->id.family >= 0x1a ? 8 : 6;
	return intel_issue_width(cpu);
}

static void owe(unsigned *debt, unsigned cycles)
{
	*debt = MIN(*debt + cycles, MOST_OWED_CYCLES);
}

/* A miss makes the CPU wait for nothing, so the cycles that follow it are blamed on it instead. */
void topdown_retire(struct topdown *topdown, const struct instruction *instruction,
                    unsigned fetch_latency)
{
	const unsigned spare = topdown->width - 1;
	uint64_t *slots = topdown->slots;

	if (instruction->branch.mispredicted)
		owe(&topdown->owed_to_speculation, MISPREDICTION_CYCLES);
	if (instruction->loads && instruction->access.source != SOURCE_L1)
		owe(&topdown->owed_to_memory, instruction->access.latency);
	owe(&topdown->owed_to_fetch, fetch_latency);
	slots[EVENT_HEAVY_SLOTS] += instruction->locked || instruction->branch.type >= BRANCH_FAR;

	if (topdown->owed_to_speculation) {
		slots[topdown->owed_to_speculation-- % 2 ? EVENT_RECOVERY_SLOTS
		                                         : EVENT_WRONG_PATH_SLOTS] += spare;
	} else if (topdown->owed_to_fetch) {
		topdown->owed_to_fetch--;
		slots[EVENT_FETCH_LATENCY_SLOTS] += spare;
	} else if (topdown->owed_to_memory) {
		topdown->owed_to_memory--;
		slots[EVENT_MEMORY_SLOTS] += spare;
	} else {
		slots[EVENT_FETCH_BANDWIDTH_SLOTS] += instruction->branch.taken;
	}
}

static uint64_t core_slots(const struct cpu *cpu, const struct topdown *topdown)
{
	uint64_t rest = cpu_cycles(cpu) * topdown->width - cpu_instructions(cpu);

	for_each_bit(cause, SLOTS_BAD_SPECULATION | SLOTS_FRONT_END | SLOTS(MEMORY))
		rest -= topdown->slots[cause];
	return rest;
}

uint64_t topdown_total(const struct cpu *cpu, const struct topdown *topdown, uint64_t events)
{
	uint64_t total = (events & SLOTS_RETIRING ? cpu_instructions(cpu) : 0) +
	                 (events & SLOTS(CORE) ? core_slots(cpu, topdown) : 0);

	for_each_bit(cause, events & BITS(EVENT_MEMORY_SLOTS, EVENT_HEAVY_SLOTS))
		total += topdown->slots[cause];
	return events & BIT(EVENT_IN_CYCLES) ? total / topdown->width : total;
}

void topdown_sync_metrics(const struct cpu *cpu, struct topdown *topdown, bool counting)
{
	for (unsigned i = 0; i < METRICS_BYTES; i++) {
		const uint64_t now = topdown_total(cpu, topdown, metrics[i]);

		if (counting && now > topdown->seen[i])
			topdown->metrics[i] += now - topdown->seen[i];
		topdown->seen[i] = MAX(now, topdown->seen[i]);
	}
}

/* Zeroing the slots and not the metrics gives nonsense, as it may on silicon. */
uint64_t topdown_metrics(const struct topdown *topdown, uint64_t slots)
{
	uint64_t value = 0;

	for (unsigned i = 0; slots && i < METRICS_BYTES; i++)
		value |= MIN((topdown->metrics[i] * 0xff + slots / 2) / slots, 0xff) << 8 * i;
	return value;
}

void topdown_set_metrics(struct topdown *topdown, uint64_t value, uint64_t slots)
{
	for (unsigned i = 0; i < METRICS_BYTES; i++)
		topdown->metrics[i] = (value >> 8 * i & 0xff) * slots / 0xff;
}
