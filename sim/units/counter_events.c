/* Event codes. The first row that matches decides; an event with no row never counts. */
#include "sim/units/counters.h"

#define ONLY(name) BIT(EVENT_##name)
#define DATA(name) (BIT(EVENT_LOAD_##name) | BIT(EVENT_STORE_##name))
#define ACCESSES (ONLY(LOADS) | ONLY(STORES))

/* The offcore response registers */
#define REQUEST_READS BIT(0)
#define REQUEST_WRITES BIT(1)
#define RESPONSE_L3_OR_ANY (BIT(16) | BITS(21, 18))
#define RESPONSE_LOCAL_DRAM (BIT(22) | BIT(26))
#define RESPONSE_REMOTE BITS(29, 27)

FAULT(no_umask, .name = "pmc-no-umask", .about = "The unit mask does not tell loads from stores",
      .profile = "skylake", .applies = has_counters);
FAULT(no_invert, .name = "pmc-no-invert", .about = "The invert bit of a select is ignored",
      .profile = "skylake", .applies = has_counters);
FAULT(no_edge, .name = "pmc-no-edge", .about = "The edge bit of a select is ignored",
      .profile = "zen4", .applies = has_counters);

FAULT(one_offcore, .name = "pmc-one-offcore", .profile = "skylake", .applies = has_intel_perfmon,
      .about = "Both offcore response events follow the second response register");

struct row {
	uint16_t code;
	uint8_t umask; /* 0 for any */
	uint64_t events;
};

static const struct row intel_rows[] = {
        {0x3c, 0x01, ONLY(REFERENCE_CYCLES)},
        {0x3c, 0, ONLY(CYCLES)},
        {0xc0, 0, ONLY(INSTRUCTIONS)},
        {0xc2, 0, ONLY(INSTRUCTIONS)}, /* retired ops */
        {0xa4, 0x01, ONLY(SLOTS)},
        {0x2e, 0x4f, DATA(L2_MISSES)},
        {0x2e, 0x41, DATA(L3_MISSES)},
        {0xc4, 0x01, ONLY(CONDITIONAL_BRANCHES)},
        {0xc4, 0x11, ONLY(CONDITIONAL_BRANCHES)},
        {0xc4, 0x08, ONLY(RETURNS)},
        {0xc4, 0x20, ONLY(TAKEN_BRANCHES)},
        {0xc4, 0x40, ONLY(FAR_BRANCHES)},
        {0xc4, 0, ONLY(BRANCHES)},
        {0xc5, 0, ONLY(BRANCH_MISSES)},
        {0x89, 0x7f, ONLY(BRANCH_MISSES)}, /* Nehalem */
        {0xcb, 0x01, ONLY(INTERRUPTS)},
        {0xcc, 0x20, ONLY(LBR_INSERTS)},
        {0xe4, 0x01, ONLY(LBR_INSERTS)},
        {0xd0, 0x81, ONLY(LOADS)},
        {0xd0, 0x82, ONLY(STORES)},
        {0xd0, 0x83, ACCESSES},
        {0xd1, 0x08, ONLY(LOAD_L1_MISSES)},
        {0xd1, 0x10, ONLY(LOAD_L2_MISSES)},
        {0xd1, 0x20, ONLY(LOAD_L3_MISSES)},
        {0x40, 0x0f, ONLY(LOADS)}, /* Core 2 */
        {0x40, 0x01, ONLY(LOAD_L1_MISSES)},
        {0x41, 0x0f, ONLY(STORES)},
        {0x41, 0x01, ONLY(STORE_L1_MISSES)},
        {0x51, 0x01, DATA(L1_MISSES)},
        {0x24, 0xe1, ONLY(LOAD_L1_MISSES)},
        {0x24, 0xe4, ONLY(L1I_MISSES)},
        {0x80, 0x02, ONLY(L1I_MISSES)},
        {0x83, 0x02, ONLY(L1I_MISSES)},
        {0x80, 0x03, ONLY(FETCHES)},
        {0x08, 0, ONLY(LOAD_WALKS)},
        {0x12, 0x0e, ONLY(LOAD_WALKS)},
        {0x49, 0, ONLY(STORE_WALKS)},
        {0x13, 0x0e, ONLY(STORE_WALKS)},
        {0x85, 0x20, ONLY(ITLB_L2_HITS)},
        {0x85, 0x60, ONLY(ITLB_L2_HITS)},
        {0x85, 0, ONLY(ITLB_WALKS)},
        {0x11, 0x0e, ONLY(ITLB_WALKS)},
        {0x81, 0x04, ONLY(ITLB_WALKS)},
};

static const struct row amd_rows[] = {
        {0x076, 0, ONLY(CYCLES)},
        {0x120, 0x01, ONLY(REFERENCE_CYCLES)},
        {0x0c0, 0, ONLY(INSTRUCTIONS)},
        {0x0c1, 0, ONLY(INSTRUCTIONS)}, /* retired ops */
        {0x0c2, 0, ONLY(BRANCHES)},
        {0x0c3, 0, ONLY(BRANCH_MISSES)},
        {0x0c4, 0, ONLY(TAKEN_BRANCHES)},
        {0x0c6, 0, ONLY(FAR_BRANCHES)},
        {0x0c8, 0, ONLY(RETURNS)},
        {0x0d1, 0, ONLY(CONDITIONAL_BRANCHES)},
        {0x02b, 0, ONLY(SMIS)},
        {0x02c, 0, ONLY(INTERRUPTS)},
        {0x1cf, 0x01, ONLY(IBS_TAGGED)},
        {0x1cf, 0x02, ONLY(IBS_RETIRED)},
        {0x029, 0x01, ONLY(LOADS)},
        {0x029, 0x02, ONLY(STORES)},
        {0x029, 0, ACCESSES},
        {0x040, 0, ACCESSES},
        {0x041, 0, DATA(L1_MISSES)},
        {0x060, 0, DATA(L1_MISSES)},
        {0x07d, 0, DATA(L1_MISSES)},
        {0x064, 0x09, DATA(L2_MISSES)},
        {0x07e, 0, DATA(L2_MISSES)},
        {0x04b, 0, ONLY(PREFETCHES)},
        {0x045, 0xf0, DATA(WALKS)},
        {0x045, 0, DATA(TLB_MISSES)},
        {0x046, 0, DATA(WALKS)},
        {0x080, 0, ONLY(FETCHES)},
        {0x081, 0, ONLY(L1I_MISSES)},
        {0x18e, 0x1f, ONLY(FETCHES)},
        {0x18e, 0x18, ONLY(L1I_MISSES)},
        {0x084, 0, ONLY(ITLB_L2_HITS)},
        {0x085, 0, ONLY(ITLB_WALKS)},
};

static uint64_t look_up(const struct row *rows, size_t count, unsigned code, uint64_t select)
{
	for (const struct row *row = rows; row < rows + count; row++)
		if (row->code == code &&
		    (!row->umask || row->umask == field_get(select, SELECT_UMASK)))
			return planted(&no_umask) && row->events & ACCESSES ? ACCESSES
			                                                    : row->events;
	return 0;
}

/* A threshold compares the events of one cycle, and no event but slots comes twice in one. */
static uint64_t apply_threshold(uint64_t events, uint64_t select)
{
	const unsigned threshold = field_get(select, SELECT_THRESHOLD);
	const bool steady = events & BITS(EVENT_SLOTS, EVENT_CYCLES);

	if (select & SELECT_EDGE && steady && !planted(&no_edge))
		return 0;
	if (!threshold || !events)
		return events;
	if (select & SELECT_INVERT && !planted(&no_invert))
		return threshold == 1 && steady ? 0 : ONLY(CYCLES);
	return threshold == 1 ? events : 0;
}

static uint64_t offcore_events(uint64_t response)
{
	const uint64_t requests =
	        (response & REQUEST_READS ? BITS(EVENT_LOAD_WALKS, EVENT_LOADS) : 0) |
	        (response & REQUEST_WRITES ? BITS(EVENT_STORE_WALKS, EVENT_STORES) : 0);

	if (response & RESPONSE_L3_OR_ANY)
		return requests & DATA(L2_MISSES);
	if (response & RESPONSE_LOCAL_DRAM)
		return requests & DATA(L3_MISSES);
	return response & RESPONSE_REMOTE ? requests & DATA(REMOTE) : 0;
}

uint64_t intel_events(uint64_t select, const uint64_t offcore[2])
{
	uint64_t events;

	if (intel_topdown_events(select, &events))
		return events;
	switch (select & (SELECT_UMASK | SELECT_EVENT)) {
	case 0x01b7:
	case 0x012a:
		return offcore_events(offcore[planted(&one_offcore)]);
	case 0x01bb:
	case 0x02b7:
	case 0x012b:
		return offcore_events(offcore[1]);
	default:
		return apply_threshold(look_up(intel_rows, G_N_ELEMENTS(intel_rows),
		                               select & SELECT_EVENT, select),
		                       select);
	}
}

uint64_t amd_events(unsigned code, uint64_t select)
{
	uint64_t events;

	if (amd_topdown_events(code, select, &events))
		return events;
	return apply_threshold(look_up(amd_rows, G_N_ELEMENTS(amd_rows), code, select), select);
}
