/* AMD's core counter registers: legacy, PerfCtrExtCore and PerfMonV2. */
#include "sim/machine/leaves.h"
#include "sim/units/counters.h"

#define MSR_LEGACY_SELECT 0xc0010000
#define MSR_LEGACY_COUNTER 0xc0010004
#define MSR_EXTENDED 0xc0010200 /* a select and a counter in turn */
#define MSR_STATUS 0xc0000300
#define MSR_CONTROL 0xc0000301
#define MSR_STATUS_CLEAR 0xc0000302
#define MSR_STATUS_SET 0xc0000303

#define LEGACY_COUNTERS 4
#define EXTENDED_COUNTERS 6
#define WIDTH 48

#define SELECT_EVENT_HIGH BITS(35, 32)
#define SELECT_GUEST BIT(40)
#define SELECT_HOST BIT(41)
#define SELECT_BITS ((BITS(35, 0) & ~BIT(21)) | SELECT_GUEST | SELECT_HOST)

struct amd {
	struct counters *counters;
	bool extended, v2;
};

FAULT(wrong_alias, .name = "pmc-wrong-alias",
      .about = "The legacy address of each counter leads to its neighbour", .profile = "zen4",
      .applies = has_amd_perfmon_v2);
FAULT(guest_in_host, .name = "pmc-guest-in-host",
      .about = "A counter that is for guests only counts in the host too", .profile = "zen4",
      .applies = is_amd);

/* Returns the counter that an MSR belongs to, or NULL. */
static struct counter *find_counter(const struct amd *amd, uint32_t msr, bool *is_select)
{
	unsigned index = (msr - MSR_EXTENDED) / 2;

	*is_select = !(msr & 1);
	if (msr - MSR_LEGACY_SELECT < 2 * LEGACY_COUNTERS) {
		index = (msr + planted(&wrong_alias)) % LEGACY_COUNTERS;
		*is_select = msr < MSR_LEGACY_COUNTER;
	} else if (!amd->extended || index >= MAX_GENERAL) {
		return NULL;
	}
	return amd->counters->present & BIT(index) ? &amd->counters->all[index] : NULL;
}

static bool fits(const struct cpu *cpu, unsigned code, unsigned index)
{
	if (cpu->id.family >= 0x17)
		return code != 0x003 || index % 2 == 0; /* it needs the odd counter beside it */
	if (cpu->id.family != 0x15)
		return true;
	return code == 0x076 ? index < 3 : code >= 0x010 || index >= 3;
}

static void set_select(struct cpu *cpu, struct counter *counter, unsigned index, uint64_t select)
{
	const unsigned code = field_get(select, SELECT_EVENT_HIGH) << 8 | (select & SELECT_EVENT);
	const bool guest_only =
	        (select & (SELECT_GUEST | SELECT_HOST)) == SELECT_GUEST && !planted(&guest_in_host);

	counter->select = select;
	counter->events = guest_only || !fits(cpu, code, index) ? 0 : amd_events(code, select);
	if (select & SELECT_ENABLE && !fits(cpu, code, index))
		violation(cpu, "pmc-placement", "event %#x cannot run on counter %u", code, index);
}

/* The global registers drop what they cannot take. */
static void write_global(struct cpu *cpu, struct counters *counters, uint32_t msr, uint64_t value)
{
	if (msr == MSR_CONTROL)
		counters->global_control = value & counters->present;
	else if (msr == MSR_STATUS_CLEAR)
		counters_clear_status(cpu, counters, value);
	else if (msr == MSR_STATUS_SET)
		counters_set_status(cpu, counters,
		                    value & (counters->present | STATUS_BRANCHES_FROZEN));
}

static bool is_global(const struct amd *amd, uint32_t msr)
{
	return amd->v2 && msr >= MSR_STATUS && msr <= MSR_STATUS_SET;
}

static enum msr_result write_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t value)
{
	const struct amd *amd = state;
	struct counters *counters = amd->counters;
	bool is_select;
	struct counter *counter = find_counter(amd, msr, &is_select);

	if (!counter && !is_global(amd, msr))
		return MSR_UNCLAIMED;
	/* Software presets a counter with a negative 64-bit value, and KVM takes that. */
	if (counter && is_select && value & ~SELECT_BITS)
		return MSR_FAULT;
	counters_sync(cpu, counters);
	if (!counter)
		write_global(cpu, counters, msr, value);
	else if (is_select)
		set_select(cpu, counter, counter - counters->all, value);
	else
		counter->value = value & counter->width_mask;
	counters_update(cpu, counters);
	return MSR_DONE;
}

static enum msr_result read_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t *value)
{
	const struct amd *amd = state;
	bool is_select;
	const struct counter *counter = find_counter(amd, msr, &is_select);

	if (!counter && !is_global(amd, msr))
		return MSR_UNCLAIMED;
	counters_sync(cpu, amd->counters);
	if (counter)
		*value = is_select ? counter->select : counter->value;
	else if (msr == MSR_CONTROL)
		*value = amd->counters->global_control;
	else
		*value = msr == MSR_STATUS ? counters_status(cpu, amd->counters) : 0;
	return MSR_DONE;
}

static enum msr_result read_pmc(struct cpu *cpu, void *state, uint32_t index, uint64_t *value)
{
	const struct amd *amd = state;

	/* Later indexes are the uncore's. */
	return index < EXTENDED_COUNTERS ? counters_read_pmc(cpu, amd->counters, index, value)
	                                 : MSR_UNCLAIMED;
}

static void reset(struct cpu *cpu, void *state)
{
	struct amd *amd = state;
	struct counters *counters = amd->counters = counters_of(cpu);
	unsigned count;

	amd->v2 = has_amd_perfmon_v2(cpu);
	amd->extended = amd->v2 || cpu_leaf(cpu, 0x80000001, 0).ecx & EXT1_ECX_CORE_COUNTERS;
	if (amd->v2)
		count = field_get(cpu_leaf(cpu, 0x80000022, 0).ebx, EXT22_EBX_COUNTERS);
	else
		count = amd->extended ? EXTENDED_COUNTERS : LEGACY_COUNTERS;
	counters_add(counters, low_bits(count), WIDTH);
	if (!amd->v2 || machine.options.noisy)
		counters->global_control = counters->present;
	if (machine.options.noisy)
		counters->status = BIT(1); /* left by a warm boot */
}

UNIT(amd_unit, .name = "AMD counters", .present = is_amd, .state_size = sizeof(struct amd),
     .reset = reset, .read_msr = read_msr, .write_msr = write_msr, .read_pmc = read_pmc);
