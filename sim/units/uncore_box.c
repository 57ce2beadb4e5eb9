#include "sim/units/uncore_box.h"

#include <inttypes.h>

#include "sim/machine/leaves.h"

/* In Intel's selects. */
#define EDGE BIT(18)
#define INVERT BIT(23)
#define THRESHOLD BITS(31, 24)

static bool has_amd_uncore(const struct cpu *cpu)
{
	return cpu_leaf(cpu, 0x80000001, 0).ecx & EXT1_ECX_LLC_COUNTERS;
}

static bool has_umc(const struct cpu *cpu)
{
	return cpu_leaf(cpu, 0x80000022, 0).ecx;
}

/* These spoil every kind of box. */
FAULT(dead, .name = "uncore-dead-counter", .profile = "zen4",
      .about = "The last counter of each uncore box never counts");
FAULT(runs_on, .name = "uncore-runs-on", .profile = "sapphirerapids",
      .about = "An uncore counter goes on counting clocks after it is turned off");
FAULT(lost_carry, .name = "uncore-lost-carry", .profile = "skylake",
      .about = "An uncore counter does not carry out of bit 31");

FAULT(wraps, .name = "uncore-umc-wraps", .profile = "zen4", .applies = has_umc,
      .about = "A UMC counter wraps instead of saturating");
FAULT(hits_as_misses, .name = "uncore-l3-hits-miss", .profile = "zen4", .applies = has_amd_uncore,
      .about = "The L3 counts its hits as misses");

FAULT(no_threshold, .name = "uncore-threshold", .profile = "skylake", .applies = is_intel_host,
      .about = "An uncore counter ignores its threshold");
FAULT(no_hold, .name = "uncore-no-freeze", .profile = "sapphirerapids", .applies = is_intel_host,
      .about = "A box's freeze bit and the global enable do not stop its counters");
FAULT(wide_reset, .name = "uncore-reset-both", .profile = "sapphirerapids",
      .applies = is_intel_host,
      .about = "The bit that resets a box's counters also resets its selects");
FAULT(stuck_select, .name = "uncore-stuck-select", .profile = "zen4",
      .about = "Bit 7 of the event code in each box's last select is stuck at 0");

static bool is_enabled(const struct box *box, uint64_t select)
{
	return box->kind->enable ? select & box->kind->enable : select;
}

static bool is_counting(const struct box *box, const struct box_counter *counter)
{
	if (planted(&dead) && counter == &box->counters[box->count - 1])
		return false;
	return !box->held && is_enabled(box, counter->select);
}

static bool counts_clock(const struct box *box, uint64_t select)
{
	return (select & (BOX_EVENT | BOX_UMASK)) == box->kind->clock_event;
}

/* An event comes at most once in a clock, and any but the clock's own never twice running. */
static uint64_t past_threshold(const struct box *box, uint64_t select, uint64_t events)
{
	const unsigned threshold = field_get(select, THRESHOLD);
	const uint64_t reached = threshold == 1 ? events : 0;

	if (!(box->kind->select_bits & INVERT) || !threshold || planted(&no_threshold))
		return events;
	if (select & EDGE)
		return counts_clock(box, select) ? 0 : reached;
	return select & INVERT ? machine_clock() - reached : reached;
}

static uint64_t total_of(const struct box *box, const struct box_counter *counter)
{
	if (counter->stuck_on)
		return machine_clock();
	if (!is_counting(box, counter))
		return 0;
	if (counts_clock(box, counter->select))
		return past_threshold(box, counter->select, machine_clock());
	return past_threshold(box, counter->select,
	                      box->kind->total ? box->kind->total(box, counter->select) : 0);
}

static uint64_t advance(const struct box_kind *kind, uint64_t value, uint64_t events)
{
	const uint64_t top = low_bits(kind->width);

	if (planted(&lost_carry))
		return field_replace(value, BITS(31, 0), value + events);
	if (kind->saturates && !planted(&wraps) && events && value + events > top)
		return BIT(kind->width) | top;
	if (kind->flags_wrap && value + events > top)
		return BIT(kind->width) | ((value + events) & top);
	return events ? (value + events) & top : value;
}

static uint64_t count_bits(const struct box_kind *kind)
{
	return low_bits(kind->width + (kind->saturates || kind->flags_wrap));
}

static void catch_up(const struct box *box, struct box_counter *counter)
{
	const uint64_t total = total_of(box, counter);

	counter->value = advance(box->kind, counter->value, total - counter->seen);
	counter->seen = total;
}

static void before_change(struct box *box)
{
	for (unsigned i = 0; i < box->count; i++)
		catch_up(box, &box->counters[i]);
}

static void after_change(struct box *box)
{
	bool wants_traffic = false;

	for (struct box_counter *counter = box->counters; counter < box->counters + box->count;
	     counter++) {
		counter->seen = total_of(box, counter);
		wants_traffic |= is_counting(box, counter) && !counts_clock(box, counter->select);
	}
	if (wants_traffic != box->wants_traffic)
		traffic_want(wants_traffic);
	box->wants_traffic = wants_traffic;
}

void box_init(struct box *box, const struct box_kind *kind, struct cpu *cpu, struct share share,
              unsigned counters)
{
	*box = (struct box){
	        .kind = kind, .cpu = cpu, .share = share, .count = MIN(counters, BOX_MAX_COUNTERS)};
	for (unsigned i = 0; machine.options.noisy && i < box->count; i++) {
		box->counters[i].value = random_bits(cpu) & count_bits(kind);
		if (kind->clock_event != NO_CLOCK_EVENT)
			box->counters[i].select = kind->enable | kind->clock_event;
	}
}

enum msr_result access_plain(uint64_t *kept, uint64_t bits, struct msr_access access)
{
	if (!access.write)
		*access.value = *kept;
	else if (*access.value & ~bits)
		return MSR_FAULT;
	else
		*kept = *access.value;
	return MSR_DONE;
}

static void check_placement(const struct box *box, unsigned counter, const struct cpu *cpu)
{
	const uint64_t select = box->counters[counter].select, code = select & BOX_EVENT;
	const uint8_t *codes = box->kind->first_counter_events;

	if (counter && code && is_enabled(box, select) && (code == codes[0] || code == codes[1]))
		violation(cpu, "uncore-placement", "event %#" PRIx64 " cannot run on counter %u",
		          code, counter);
}

enum msr_result box_access_select(struct box *box, unsigned counter, struct msr_access access)
{
	enum msr_result result;

	if (counter >= box->count)
		return MSR_UNCLAIMED;
	before_change(box);
	result = access_plain(&box->counters[counter].select, box->kind->select_bits, access);
	if (access.write && result == MSR_DONE) {
		if (planted(&stuck_select) && counter == box->count - 1)
			box->counters[counter].select &= ~BIT(7);
		check_placement(box, counter, access.cpu);
		box->counters[counter].stuck_on |= planted(&runs_on) &&
		                                   is_enabled(box, *access.value) &&
		                                   counts_clock(box, *access.value);
	}
	after_change(box);
	return result;
}

enum msr_result box_access_count(struct box *box, unsigned counter, struct msr_access access)
{
	if (counter >= box->count)
		return MSR_UNCLAIMED;
	catch_up(box, &box->counters[counter]);
	box->counters[counter].stuck_on &= !access.write;
	box->counters[counter].seen = total_of(box, &box->counters[counter]);
	return access_plain(&box->counters[counter].value, count_bits(box->kind), access);
}

void box_hold(struct box *box, bool held)
{
	before_change(box);
	box->held = held && !planted(&no_hold);
	after_change(box);
}

void box_clear(struct box *box, bool selects, bool counts)
{
	selects |= counts && planted(&wide_reset);
	before_change(box);
	for (struct box_counter *counter = box->counters; counter < box->counters + box->count;
	     counter++) {
		counter->select = selects ? 0 : counter->select;
		counter->value = counts ? 0 : counter->value;
	}
	after_change(box);
}

uint64_t box_cache_total(const struct box *box, bool misses, struct share slice, uint64_t select,
                         bool (*picks)(const struct cpu *cpu, uint64_t select))
{
	uint64_t total = 0;

	for_each_cpu(cpu)
		if (cpu->id.l3_domain == box->cpu->id.l3_domain && (!picks || picks(cpu, select)))
			total += cache_traffic(cpu, misses && !planted(&hits_as_misses), slice);
	return total;
}
