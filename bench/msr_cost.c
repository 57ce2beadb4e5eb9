/* What one access to each kind of PMU register costs. */
#include <stdio.h>

#include "arch/x86/cpu/msr.h"
#include "kernel/counting.h"
#include "kernel/experiment.h"
#include "kernel/test.h"
#include "pmu/branch/branch.h"
#include "pmu/branch/pure/registers.h"
#include "pmu/ibs/pure/caps.h"
#include "pmu/uncore/uncore.h"

#define DEFAULT_SAMPLES 200

/* The ways in which a register is accessed. */
enum {
	READ = 1 << 0,
	REWRITE = 1 << 1, /* with the value that it has */
	ZERO = 1 << 2,    /* written with 0 */
	BY_RDPMC = 1 << 3,
};

struct access {
	unsigned way;
	uint32_t index; /* ECX */
};

#define TIMED(statement)                          \
	({                                        \
		const uint64_t began = tsc_now(); \
		statement;                        \
		tsc_now() - began;                \
	})

static bool trial(void *context, uint64_t values[])
{
	const struct access *access = context;
	const uint32_t index = access->index;
	const uint64_t value = access->way == REWRITE ? rdmsr(index) : 0;

	if (access->way == READ)
		values[0] = TIMED(rdmsr(index));
	else if (access->way == BY_RDPMC)
		values[0] = TIMED(rdpmc(index));
	else
		values[0] = TIMED(wrmsr(index, value));
	return true;
}

static const char *instruction_of(const struct access *access)
{
	return access->way == READ ? "rdmsr" : access->way == BY_RDPMC ? "rdpmc" : "wrmsr";
}

static void annotate(void *context, struct record *record)
{
	const struct access *access = context;

	record_text(record, "instruction", instruction_of(access));
	record_hex(record, "index", access->index);
}

static void measure(const char *name, uint32_t index, unsigned ways)
{
	for_each_bit(way, ways) {
		struct access access = {.way = BIT(way), .index = index};
		char label[64];

		snprintf(label, sizeof(label), "%s %s", instruction_of(&access), name);
		experiment_run(&(struct experiment){
		        .series = {{.name = "msr.cost",
		                    .from = "before the instruction",
		                    .to = "after it"}},
		        .label = label,
		        .trial = trial,
		        .annotate = annotate,
		        .context = &access,
		        .default_samples = DEFAULT_SAMPLES,
		});
	}
}

/* For a register that a guest can lack, or that no document says can be written. */
static void measure_if_there(const char *name, uint32_t msr, unsigned ways)
{
	uint64_t value;

	if (!rdmsr_guarded(msr, &value))
		return;
	if (ways != READ && !wrmsr_guarded(msr, ways & ZERO ? 0 : value))
		ways &= READ;
	measure(name, msr, ways);
}

static void measure_intel(const struct counter_caps *caps, unsigned general)
{
	if (caps->counter_msr == MSR_INTEL_FULL_COUNTER)
		measure_if_there("narrow counter", MSR_INTEL_COUNTER + general, ZERO);
	if (caps->model->offcore_events[0])
		measure_if_there("offcore response", caps->model->offcore_msr, READ | REWRITE);
	if (caps->has_capabilities_msr)
		measure_if_there("capabilities", MSR_INTEL_PERF_CAPABILITIES, READ);
	if (caps->status_msr)
		measure_if_there("debug control", MSR_DEBUGCTL, READ | REWRITE);
}

static void measure_core(const struct counter_unit *unit)
{
	const struct counter_caps *caps = &unit->caps;
	/* The last, since the count of SMIs takes the first. */
	const unsigned general = 63 - __builtin_clzll(unit->usable & GENERAL_COUNTERS);

	measure("select", counter_select_msr(caps, general), READ | ZERO);
	measure("counter", counter_value_msr(caps, general), READ | ZERO);
	measure("counter", counter_rdpmc_index(general), BY_RDPMC);
	if (unit->usable & FIXED_COUNTERS) {
		const unsigned fixed = __builtin_ctzll(unit->usable & FIXED_COUNTERS);

		measure("fixed control", MSR_INTEL_FIXED_CONTROL, READ | REWRITE);
		measure("fixed counter", counter_value_msr(caps, fixed), READ | ZERO);
		measure("fixed counter", counter_rdpmc_index(fixed), BY_RDPMC);
	}
	if (caps->status_msr) {
		measure("global control", caps->control_msr, READ | REWRITE);
		measure("global status", caps->status_msr, READ);
		measure("global clear", caps->clear_msr, ZERO);
	}
	if (!xapic_registers)
		measure("interrupt entry", X2APIC_MSR(APIC_LVT_PERFORMANCE), READ | REWRITE);
	if (caps->vendor == VENDOR_INTEL)
		measure_intel(caps, general);
}

static void measure_ibs(void)
{
	static const struct {
		const char *name;
		uint32_t msr, needs;
		unsigned ways;
	} registers[] = {
	        {"ibs op control", .msr = MSR_IBS_OP_CTL, .needs = IBS_CAP_OP, .ways = READ | ZERO},
	        {"ibs op rip", .msr = MSR_IBS_OP_RIP, .needs = IBS_CAP_OP, .ways = READ},
	        {"ibs op data", .msr = MSR_IBS_OP_DATA, .needs = IBS_CAP_OP, .ways = READ},
	        {"ibs op data2", .msr = MSR_IBS_OP_DATA2, .needs = IBS_CAP_OP, .ways = READ},
	        {"ibs op data3", .msr = MSR_IBS_OP_DATA3, .needs = IBS_CAP_OP, .ways = READ},
	        {"ibs op linear", .msr = MSR_IBS_OP_LINEAR, .needs = IBS_CAP_OP, .ways = READ},
	        {"ibs op physical", .msr = MSR_IBS_OP_PHYSICAL, .needs = IBS_CAP_OP, .ways = READ},
	        {"ibs op target", .msr = MSR_IBS_OP_TARGET, .needs = IBS_CAP_BRANCH_TARGET,
	         .ways = READ},
	        {"ibs fetch control", .msr = MSR_IBS_FETCH_CTL, .needs = IBS_CAP_FETCH,
	         .ways = READ | ZERO},
	        {"ibs fetch linear", .msr = MSR_IBS_FETCH_LINEAR, .needs = IBS_CAP_FETCH,
	         .ways = READ},
	        {"ibs fetch physical", .msr = MSR_IBS_FETCH_PHYSICAL, .needs = IBS_CAP_FETCH,
	         .ways = READ},
	};
	const uint32_t features = ibs_caps_from_cpuid(&this_cpuid).features;

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		if (features & registers[i].needs)
			measure(registers[i].name, registers[i].msr, registers[i].ways);
}

static void measure_branch_records(const struct branch_caps *caps)
{
	measure("branch control", branch_switch_msr(), READ);
	measure_if_there("branch from", caps->from_msr, READ | ZERO);
	if (branch_has_to_msr(caps))
		measure("branch to", caps->to_msr, READ | ZERO);
	if (caps->info_msr)
		measure("branch info", caps->info_msr, READ | ZERO);
}

static void measure_box(const struct uncore_pmu *pmu)
{
	char name[EVENT_NAME_SIZE + sizeof(" counter")];

	snprintf(name, sizeof(name), "%s select", pmu->pmu.name);
	measure(name, uncore_select_msr(&pmu->box, 0), READ | ZERO);
	snprintf(name, sizeof(name), "%s counter", pmu->pmu.name);
	measure(name, uncore_count_msr(&pmu->box, 0), READ | ZERO);
	if (pmu->box.type->rdpmc_first)
		measure(name, uncore_rdpmc_index(pmu->box.type, 0), BY_RDPMC);
}

/* One box of each type. The probe has left them all zeroed. */
static void measure_uncore(void)
{
	const struct uncore_type *measured = NULL;

	for_each_uncore_set(set) {
		if (set->pmu->box.type != measured && uncore_set_has(set, this_cpu_number())) {
			measured = set->pmu->box.type;
			measure_box(set->pmu);
		}
	}
}

MEASUREMENT(msr_cost, .name = "msr.cost", .needs = has_counters,
            .about = "RDMSR, WRMSR and RDPMC on each kind of register of the counters, IBS, branch "
                     "records and uncore")
{
	measure_core(this_counter_unit());
	if (pmu_by_name("ibs_op"))
		measure_ibs();
	if (branch_caps()->kind != BRANCH_KIND_NONE)
		measure_branch_records(branch_caps());
	measure_uncore();
}
