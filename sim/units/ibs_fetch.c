/* The IBS fetch engine. Each instruction is one fetch. */
#include "sim/units/ibs.h"

#define MSR_CONTROL 0xc0011030
#define MSR_LINEAR 0xc0011031
#define MSR_PHYSICAL 0xc0011032
#define MSR_EXTENDED 0xc001103c
#define MSR_CONTROL2 0xc001103f

#define MAX_COUNT BITS(15, 0) /* both in sixteens */
#define COUNT BITS(31, 16)
#define LATENCY BITS(47, 32)
#define ENABLE BIT(48)
#define VALID BIT(49)
#define COMPLETED BIT(50)
#define L1_MISS BIT(51)
#define PHYSICAL_VALID BIT(52)
#define PAGE_SIZE BITS(54, 53)
#define L1_TLB_MISS BIT(55)
#define L2_TLB_MISS BIT(56)
#define RANDOMISE BIT(57)
#define L2_MISS BIT(58)
#define L3_MISS_ONLY BIT(59)
#define OP_CACHE_MISS BIT(60)
#define L3_MISS BIT(61)
#define SETTINGS (MAX_COUNT | ENABLE | RANDOMISE | L3_MISS_ONLY)

#define LATENCY_THRESHOLD BITS(4, 1)
#define DROP_HIGH_HALF BIT(5)
#define DROP_LOW_HALF BIT(6)

#define STEP 16
#define COUNT_RANGE BIT(20)

struct fetch {
	struct ibs_engine engine;
	uint32_t caps;
	uint64_t control, control2; /* without the count */
	struct ibs_register linear, physical, extended;
	bool woken;
};

static struct unit fetch_unit;

FAULT(early, .name = "ibs-fetch-period",
      .about = "The fetch engine fires a quarter of its period early", .profile = "zen4",
      .applies = has_ibs_fetch);
FAULT(wrong_address, .name = "ibs-fetch-address",
      .about = "A fetch sample's linear address is off by a page", .profile = "zen4",
      .applies = has_ibs_fetch);

static uint32_t max_count(uint64_t control)
{
	return field_get(control, MAX_COUNT) * STEP;
}

static void resume(struct cpu *cpu, struct fetch *fetch)
{
	uint32_t limit = max_count(fetch->control);

	if ((fetch->control & (ENABLE | VALID)) != ENABLE || fetch->control2 & IBS_DISABLE ||
	    !limit)
		return;
	if (planted(&early))
		limit -= limit / 4;
	/* A count that is past the limit has to wrap first. */
	ibs_run(cpu, &fetch->engine, fetch->engine.count < limit ? limit : limit + COUNT_RANGE);
}

static uint64_t control_bits(const struct cpu *cpu, uint32_t caps)
{
	const bool has_l2 = cpu->id.family > 0x15 || is_amd_model(cpu, 0x15, 0x60, 0xff);

	return BITS(57, 0) | (has_l2 ? L2_MISS : 0) |
	       (caps & IBS_ZEN4 ? L3_MISS_ONLY | OP_CACHE_MISS | L3_MISS : 0);
}

static uint64_t outcome(struct cpu *cpu, const struct access *access)
{
	unsigned size = (access->page_shift - 12) / 9;
	bool missed = access->source > SOURCE_L1;

	if (is_milan(cpu)) {
		size += size > 0;              /* erratum 1347: 1 means 16K */
		missed = random_below(cpu, 2); /* erratum 1238 */
	}
	return COMPLETED | PHYSICAL_VALID | field_put(access->latency, LATENCY) |
	       field_put(size, PAGE_SIZE) | (missed ? L1_MISS | OP_CACHE_MISS : 0) |
	       (access->source > SOURCE_L2 ? L2_MISS : 0) |
	       (access->source > SOURCE_L3 ? L3_MISS : 0) |
	       (access->tlb != TLB_L1_HIT ? L1_TLB_MISS : 0) |
	       (access->tlb == TLB_WALK ? L2_TLB_MISS : 0);
}

static bool passes_filters(const struct fetch *fetch, uint64_t address, uint64_t status)
{
	const unsigned threshold = field_get(fetch->control2, LATENCY_THRESHOLD) * IBS_LATENCY_STEP;

	return (!(fetch->control & L3_MISS_ONLY) || status & L3_MISS) &&
	       !(fetch->control2 & (address >> 63 ? DROP_HIGH_HALF : DROP_LOW_HALF)) &&
	       field_get(status, LATENCY) >= threshold;
}

static void retired(struct cpu *cpu, void *state, const struct instruction *instruction)
{
	struct fetch *fetch = state;
	struct access access;
	const bool completed =
	        memory_fetch(cpu, instruction->address, &access) && !by_noise(cpu, 16);
	const uint64_t status =
	        completed ? outcome(cpu, &access) : random_bits(cpu) & (PAGE_SIZE | L2_MISS);
	const bool erratum_1197 = fetch->woken && is_milan(cpu);

	ibs_pause(cpu, &fetch->engine);
	if (!passes_filters(fetch, instruction->address, status)) {
		fetch->engine.count = 1 + random_below(cpu, STEP - 1);
		resume(cpu, fetch);
		return;
	}
	fetch->woken = false;
	fetch->engine.count = max_count(fetch->control);
	fetch->control = (fetch->control & SETTINGS) | VALID |
	                 ibs_stored(MSR_CONTROL, status & control_bits(cpu, fetch->caps));
	ibs_fill(cpu, &fetch->linear, true,
	         erratum_1197 ? 0 : instruction->address + (planted(&wrong_address) ? 4096 : 0));
	ibs_fill(cpu, &fetch->physical, completed, access.physical);
	ibs_fill(cpu, &fetch->extended, true, status & L1_TLB_MISS ? 8 : 0);
	ibs_interrupt(cpu, &fetch->engine, 0);
}

static void halted(struct cpu *cpu G_GNUC_UNUSED, void *state)
{
	struct fetch *fetch = state;

	fetch->woken = fetch->engine.running;
}

static enum msr_result write_control(struct cpu *cpu, struct fetch *fetch, uint64_t value)
{
	/* On families 16h to 18h, only a rising enable bit loads the count. */
	const bool loads = cpu->id.family < 0x16 || cpu->id.family > 0x18 ||
	                   !(fetch->control & value & ENABLE);
	const bool erratum_719 = is_amd_model(cpu, 0x15, 0x00, 0x1f);
	const uint32_t start = field_get(value, COUNT) * STEP;

	if (value & ~control_bits(cpu, fetch->caps))
		return MSR_FAULT;
	ibs_check_disable(cpu, &fetch->engine, value & ENABLE);
	if ((value & (ENABLE | VALID)) == ENABLE)
		ibs_check_counts(cpu, "ibs-fetch-count", start, max_count(value), STEP);
	ibs_pause(cpu, &fetch->engine);
	fetch->control = value & ~COUNT;
	if (loads)
		fetch->engine.count = (erratum_719 ? 0 : start) +
		                      (value & RANDOMISE ? random_below(cpu, STEP) : 0);
	resume(cpu, fetch);
	return MSR_DONE;
}

static enum msr_result write_control2(struct cpu *cpu, struct fetch *fetch, uint64_t value)
{
	if (value & ~(IBS_DISABLE | (fetch->caps & IBS_FETCH_LATENCY ? LATENCY_THRESHOLD : 0) |
	              (fetch->caps & IBS_ADDRESS_FILTER ? DROP_HIGH_HALF | DROP_LOW_HALF : 0)))
		return MSR_FAULT;
	ibs_pause(cpu, &fetch->engine);
	fetch->control2 = value;
	resume(cpu, fetch);
	return MSR_DONE;
}

static enum msr_result write_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t value)
{
	struct fetch *fetch = state;

	value = ibs_stored(msr, value);
	if (msr == MSR_CONTROL)
		return write_control(cpu, fetch, value);
	if (msr == MSR_CONTROL2 && fetch->caps & IBS_CONTROL2)
		return write_control2(cpu, fetch, value);
	return MSR_UNCLAIMED;
}

static enum msr_result read_sample(const struct fetch *fetch, const struct ibs_register *sample,
                                   uint64_t *value)
{
	if (!sample->filled && fetch->control & VALID)
		stats_unfilled_read(IRQ_IBS_FETCH);
	*value = sample->value;
	return MSR_DONE;
}

static enum msr_result read_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t *value)
{
	const struct fetch *fetch = state;

	switch (msr) {
	case MSR_CONTROL:
		*value = fetch->control | field_put(ibs_count(cpu, &fetch->engine) / STEP, COUNT);
		return MSR_DONE;
	case MSR_CONTROL2:
		*value = fetch->control2;
		return fetch->caps & IBS_CONTROL2 ? MSR_DONE : MSR_FAULT;
	case MSR_LINEAR:
		return read_sample(fetch, &fetch->linear, value);
	case MSR_PHYSICAL:
		return read_sample(fetch, &fetch->physical, value);
	case MSR_EXTENDED:
		return fetch->caps & IBS_FETCH_EXTENDED
		               ? read_sample(fetch, &fetch->extended, value)
		               : MSR_FAULT;
	default:
		return MSR_UNCLAIMED;
	}
}

static void reset(struct cpu *cpu, void *state)
{
	struct fetch *fetch = state;

	fetch->engine = (struct ibs_engine){&fetch_unit, IRQ_IBS_FETCH, cpu_instructions};
	fetch->caps = ibs_caps(cpu);
	fetch->control = machine.options.noisy ? VALID | 0x1000 : 0; /* left by firmware */
}

UNIT(fetch_unit, .name = "IBS fetch", .present = has_ibs_fetch, .state_size = sizeof(struct fetch),
     .reset = reset, .read_msr = read_msr, .write_msr = write_msr, .retired = retired,
     .halted = halted);
