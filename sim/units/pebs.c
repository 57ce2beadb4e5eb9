/*
 * The PEBS assist. A counter's wrap arms it and its next event triggers it. It runs when that
 * instruction retires: it writes one record for all the counters that fired, and reloads them.
 */
#include "sim/units/pebs.h"

#include <string.h>

#define STATUS_DS_BUFFER BIT(62)
#define DEBUGCTL_FREEZE_COUNTERS BIT(12)
#define LATENCY_THRESHOLD BITS(15, 0)
#define LEAST_LATENCY_THRESHOLD 3
#define EVENT_CODE (SELECT_UMASK | SELECT_EVENT)
#define AUXILIARY_LOAD_EVENT 0x8203
#define STORE_L1_HIT BIT(0)
#define CACHE_LATENCY BITS(47, 32)
#define LEAST_PDIST_PERIOD 128

/* Cycles */
#define ASSIST_COST 200
#define LOAD_TO_USE 5
#define APPROACH 16 /* how long before a wrap each instruction is followed */
#define AFTERTHOUGHT 300

#define LOAD_EVENTS (BITS(EVENT_LOAD_WALKS, EVENT_LOADS) | BIT(EVENT_TAGGED_LOADS))
#define STORE_EVENTS BITS(EVENT_STORE_WALKS, EVENT_STORES)

static bool has_load_latency(const struct cpu *cpu)
{
	return has_pebs(cpu) && pebs_model(cpu).core->load_latency.code;
}

static bool has_tsc_field(const struct cpu *cpu)
{
	return pebs_model(cpu).format >= 3;
}

static bool has_several_counters(const struct cpu *cpu)
{
	return has_pebs(cpu) && pebs_model(cpu).core->counters & BIT(2);
}

static bool has_any_pdist(const struct cpu *cpu)
{
	return has_pebs(cpu) && pebs_model(cpu).core->pdist;
}

static bool has_retire_latency(const struct cpu *cpu)
{
	return pebs_model(cpu).retire_latency;
}

FAULT(late_interrupt, .name = "pebs-late-pmi", .profile = "skylake", .applies = has_pebs,
      .about = "The threshold interrupt comes one record late (Merom's AJ68)");
FAULT(status_needs_freeze, .name = "pebs-no-status", .profile = "skylake", .applies = has_pebs,
      .about = "The threshold sets its status bit only if DEBUGCTL bit 12 is set (AJ69)");
FAULT(ring_leak, .name = "pebs-ring-leak", .profile = "skylake", .applies = has_pebs,
      .about = "A counter that records ignores its ring filter (AJ67)");
FAULT(no_reload, .name = "pebs-no-reload", .profile = "skylake", .applies = has_pebs,
      .about = "The assist does not load the reset value");
FAULT(keeps_status, .name = "pebs-keeps-status", .profile = "skylake", .applies = has_pebs,
      .about = "The assist leaves the counter's overflow bit set");
FAULT(after_stop, .name = "pebs-after-stop", .profile = "skylake", .applies = has_pebs,
      .about = "One more record is written 300 cycles after PEBS is turned off");
FAULT(dead_counter, .name = "pebs-dead-counter", .profile = "sapphirerapids",
      .applies = has_several_counters, .about = "General counter 2 gives no records (KVM)");
FAULT(wrong_ip, .name = "pebs-wrong-ip", .profile = "skylake", .applies = has_pebs,
      .about = "A record's addresses are one instruction too far on");
FAULT(wrong_registers, .name = "pebs-wrong-registers", .profile = "skylake", .applies = has_pebs,
      .about = "A record has RCX and RDX in each other's place");
FAULT(wrong_tsc, .name = "pebs-wrong-tsc", .profile = "skylake", .applies = has_tsc_field,
      .about = "A record's TSC is 2^32 ticks ahead, as with a hypervisor's offset left out");
FAULT(wrong_address, .name = "pebs-wrong-address", .profile = "skylake",
      .applies = has_load_latency, .about = "A record's data address is a line too high");
FAULT(wrong_source, .name = "pebs-wrong-source", .profile = "skylake", .applies = has_load_latency,
      .about = "A load from memory is said to have hit the L3");
FAULT(any_latency, .name = "pebs-no-ldlat", .profile = "skylake", .applies = has_load_latency,
      .about = "The load latency event ignores its threshold");
FAULT(flat_latency, .name = "pebs-flat-latency", .profile = "skylake", .applies = has_load_latency,
      .about = "Every load's latency is given as 100 cycles");
FAULT(no_pdist, .name = "pebs-no-pdist", .profile = "sapphirerapids", .applies = has_any_pdist,
      .about = "A counter with PDist records the event after its wrap, as the others do");
FAULT(no_retire_latency, .name = "pebs-no-retire-latency", .profile = "lunarlake",
      .applies = has_retire_latency, .about = "A record's retire latency is 0");
FAULT(short_xmm, .name = "pebs-wrong-xmm", .profile = "sapphirerapids", .applies = has_pebs,
      .about = "A record lacks the upper half of XMM15");

static bool is_event(const struct counter *counter, struct pebs_event event)
{
	return event.code && (counter->select & EVENT_CODE) == event.code;
}

/* Which counters record */

static uint64_t enabled_counters(const struct pebs *pebs)
{
	uint64_t enabled = pebs->enable;

	for (unsigned i = 0; i < COUNTER_SLOTS; i++)
		enabled |= pebs->cfg_c[i] & CFG_C_ENABLE ? BIT(i) : 0;
	return enabled & pebs->capable & ~(planted(&dead_counter) ? BIT(2) : 0);
}

/* PEBS may be enabled on any event. One that is not precise just counts. */
static bool is_precise(const struct pebs_core *core, uint64_t select)
{
	const unsigned code = select & SELECT_EVENT;

	if (core->all_branches_are_umask_4 && (code == 0xc4 || code == 0xc5))
		return select & SELECT_UMASK;
	return !core->precise || (code && strchr(core->precise, code));
}

static bool is_well_placed(const struct pebs_core *core, const struct counter *counter,
                           unsigned index)
{
	if (is_event(counter, core->load_latency))
		return core->load_latency.counters & BIT(index);
	if (is_event(counter, core->stores))
		return core->stores.counters & BIT(index);
	return index || !core->no_instructions_on_0 || (counter->select & SELECT_EVENT) != 0xc0;
}

/* The two memory events count only for PEBS. */
static void feed_memory_event(const struct pebs *pebs, struct counter *counter, unsigned index)
{
	const struct pebs_core *core = pebs->model.core;

	if (is_event(counter, core->load_latency) &&
	    (!core->latency_enable || pebs->enable & BIT(FIRST_FIXED + index)))
		counter->events = BIT(EVENT_TAGGED_LOADS);
	else if (is_event(counter, core->stores) &&
	         (pebs->enable & core->store_enable) == core->store_enable)
		counter->events = BIT(EVENT_STORES);
}

static void check_start(const struct cpu *cpu, const struct pebs *pebs, unsigned index)
{
	const struct counter *counter = &pebs->intel->counters->all[index];

	if (!is_well_placed(pebs->model.core, counter, index))
		violation(cpu, "pebs-placement", "event %#x cannot record on counter %u",
		          (unsigned)(counter->select & EVENT_CODE), index);
	if (counter->events & BIT(EVENT_TAGGED_LOADS) &&
	    (pebs->intel->stored[LOAD_LATENCY] & LATENCY_THRESHOLD) < LEAST_LATENCY_THRESHOLD)
		violation(cpu, "pebs-latency", "the load latency threshold is below 3");
}

void pebs_program(struct cpu *cpu, struct pebs *pebs)
{
	struct counters *counters = pebs->intel->counters;
	const bool was_on = counters->precise;

	counters->precise = 0;
	for_each_bit(i, counters->present)
		counters->all[i].any_ring = false;
	for_each_bit(i, enabled_counters(pebs)) {
		struct counter *counter = &counters->all[i];

		if (i < FIRST_FIXED && !is_precise(pebs->model.core, counter->select))
			continue;
		counters->precise |= BIT(i);
		counter->any_ring = planted(&ring_leak);
		if (i >= FIRST_FIXED || !(counter->select & SELECT_ENABLE))
			continue;
		feed_memory_event(pebs, counter, i);
		if (counters->global_control & BIT(i))
			check_start(cpu, pebs, i);
	}
	counters->armed &= counters->precise;
	if (planted(&after_stop) && was_on && !counters->precise && pebs->last.counters)
		timer_set(cpu, &pebs->afterthought, AFTERTHOUGHT);
}

/* What a record says */

static uint64_t source_code(const struct pebs_sources *sources, const struct access *access,
                            bool locked)
{
	const bool lies = planted(&wrong_source) && access->source == SOURCE_DRAM;

	return (lies ? sources->codes[SOURCE_L3][0]
	             : sources->codes[access->source][access->remote]) |
	       (access->tlb == TLB_WALK ? sources->stlb_miss : 0) | (locked ? sources->locked : 0);
}

/* Sandy Bridge's store event, which is the one that needs an enable bit, keeps the two flags. */
static uint64_t store_status(const struct pebs_core *core, const struct access *access, bool locked)
{
	const uint64_t flags = core->sources->stlb_miss | core->sources->locked;

	return (access->source == SOURCE_L1 ? STORE_L1_HIT : 0) |
	       (core->store_enable ? source_code(core->sources, access, locked) & flags : 0);
}

static bool auxiliary_load_runs(const struct counters *counters)
{
	for_each_bit(i, counters->running)
		if ((counters->all[i].select & EVENT_CODE) == AUXILIARY_LOAD_EVENT)
			return true;
	return false;
}

static void describe_access(const struct pebs *pebs, const struct counter *counter, bool locked,
                            struct pebs_sample *sample)
{
	const struct pebs_core *core = pebs->model.core;
	const bool timed = is_event(counter, core->load_latency);
	const bool stored = is_event(counter, core->stores);
	const struct access *access = counter->events & LOAD_EVENTS ? &pebs->load : &pebs->store;

	if (!(counter->events & (LOAD_EVENTS | STORE_EVENTS)) ||
	    (core->no_addresses && !timed && !stored))
		return;
	sample->address = access->linear + (planted(&wrong_address) ? 64 : 0);
	if (stored && core->stores_give_hits) {
		sample->source = store_status(core, access, locked);
	} else if (timed || stored) {
		sample->source = source_code(core->sources, access, locked);
		sample->latency = core->split_latency ? field_put(access->latency, CACHE_LATENCY) |
		                                                (access->latency + LOAD_TO_USE)
		                                      : access->latency;
	}
	if (timed && core->needs_auxiliary_load && !auxiliary_load_runs(pebs->intel->counters))
		sample->source = 0;
}

static void take_sample(struct cpu *cpu, const struct pebs *pebs,
                        const struct instruction *instruction, struct pebs_sample *sample)
{
	const struct counters *counters = pebs->intel->counters;
	uint64_t *general = sample->registers.general;

	sample->status = counters_status(cpu, counters);
	sample->eventing_ip = instruction->address;
	sample->next_ip = instruction->branch.to;
	machine.emulator->registers(&sample->registers);
	for_each_bit(i, sample->counters)
		describe_access(pebs, &counters->all[i], instruction->locked, sample);
	if (pebs->model.retire_latency)
		sample->retire_latency = instruction->loads ? pebs->load.latency : 1;
	if (planted(&wrong_ip)) {
		sample->eventing_ip = sample->next_ip;
		sample->next_ip += instruction->branch.length;
	}
	if (planted(&flat_latency))
		sample->latency = 100;
	if (planted(&no_retire_latency))
		sample->retire_latency = 0;
	if (planted(&short_xmm))
		sample->registers.xmm[15][1] = 0;
	if (planted(&wrong_tsc))
		sample->registers.tsc += BIT(32);
	if (planted(&wrong_registers)) {
		const uint64_t rcx = general[2];

		general[2] = general[3];
		general[3] = rcx;
	}
}

/* The assist */

static bool has_pdist(const struct pebs *pebs, unsigned index)
{
	const uint64_t width_mask = pebs->intel->counters->all[index].width_mask;
	const uint64_t period = -pebs_reset_value(pebs, index) & width_mask;

	if (planted(&no_pdist))
		return false;
	return pebs->pdist & BIT(index) && (!period || period >= LEAST_PDIST_PERIOD);
}

static bool is_late(const struct pebs *pebs, unsigned index)
{
	return pebs->model.late_fixed_0 && index == FIRST_FIXED;
}

/* An armed counter holds the events since its wrap. */
static uint64_t triggered(const struct pebs *pebs)
{
	const struct counters *counters = pebs->intel->counters;
	uint64_t fired = 0;

	for_each_bit(i, counters->armed)
		if (counters->all[i].value || (has_pdist(pebs, i) && !is_late(pebs, i)))
			fired |= BIT(i);
	return fired;
}

static void reload(const struct pebs *pebs, unsigned index)
{
	struct counter *counter = &pebs->intel->counters->all[index];
	const bool kept = is_late(pebs, index) && has_pdist(pebs, index); /* the next instruction */

	if (!planted(&no_reload))
		counter->value = (pebs_reset_value(pebs, index) + kept) & counter->width_mask;
}

static void signal_threshold(struct cpu *cpu, struct pebs *pebs, bool reached)
{
	struct counters *counters = pebs->intel->counters;
	const bool signals = reached && (pebs->past_threshold || !planted(&late_interrupt));

	pebs->past_threshold = reached && !signals;
	if (!signals)
		return;
	if (!planted(&status_needs_freeze) || cpu->debugctl & DEBUGCTL_FREEZE_COUNTERS)
		counters->status |=
		        is_architectural(pebs) ? STATUS_PEBS_THRESHOLD : STATUS_DS_BUFFER;
	counters_interrupt(cpu, counters, pebs->last.counters);
}

static enum pebs_outcome write_record(struct cpu *cpu, struct pebs *pebs)
{
	struct pebs_record record;

	pebs_lay_out(cpu, pebs, &pebs->last, &record);
	return pebs_store(cpu, pebs, &record);
}

void pebs_retired(struct cpu *cpu, void *state, const struct instruction *instruction)
{
	struct pebs *pebs = state;
	struct counters *counters = pebs->intel->counters;
	enum pebs_outcome outcome;
	uint64_t fired;

	counters_sync(cpu, counters);
	fired = triggered(pebs);
	if (!fired)
		return;
	pebs->last = (struct pebs_sample){.counters = fired};
	take_sample(cpu, pebs, instruction, &pebs->last);
	outcome = write_record(cpu, pebs);
	counters->armed &= ~fired;
	if (!planted(&keeps_status))
		counters->status &= ~fired;
	for_each_bit(i, outcome == PEBS_BAD_INDEX ? 0 : fired)
		reload(pebs, i);
	signal_threshold(cpu, pebs, outcome != PEBS_QUIET);
	counters_update(cpu, counters);
	cpu_stall(cpu, ASSIST_COST, ASSIST_COST);
}

void pebs_afterthought(struct cpu *cpu, void *state)
{
	struct pebs *pebs = state;

	if (pebs->ds_area || pebs->base)
		write_record(cpu, pebs);
}

/* Hardware tags only some loads for timing, at random. */
void pebs_access(struct cpu *cpu, void *state, const struct access *access)
{
	struct pebs *pebs = state;
	const unsigned threshold = pebs->intel->stored[LOAD_LATENCY] & LATENCY_THRESHOLD;

	if (access->kind == ACCESS_STORE)
		pebs->store = *access;
	if (access->kind != ACCESS_LOAD)
		return;
	pebs->load = *access;
	if ((access->latency > threshold || planted(&any_latency)) && random_below(cpu, 2))
		count_event(cpu, EVENT_TAGGED_LOADS);
}

/* Following each instruction is slow, so a counter of time is left alone until it is near its wrap.
 */
void pebs_plan(struct cpu *cpu, void *state)
{
	struct pebs *pebs = state;
	struct counters *counters = pebs->intel->counters;
	const uint64_t active = counters->precise & counters->running;
	uint64_t soonest = UINT64_MAX;

	for_each_bit(i, active) {
		const bool waits = counters->clocked & ~counters->armed & BIT(i);

		soonest = MIN(soonest, waits ? cycles_to_overflow(counters, i) : 0);
	}
	watch(cpu, pebs->unit, WATCH_ACCESSES, active);
	watch(cpu, pebs->unit, WATCH_RETIRED, soonest <= APPROACH || triggered(pebs));
	if (active && soonest > APPROACH)
		timer_set(cpu, &pebs->approach, soonest - APPROACH);
	else
		timer_cancel(cpu, &pebs->approach);
}
