#include "pmu/counters/pure/caps.h"

#include <stdio.h>

#define HIDDEN "no core counters: the hypervisor offers none; give the guest a virtual PMU"
#define LEGACY_GENERAL_COUNTERS MASK(9, 0) /* other MSRs follow the tenth */

static uint64_t first_bits(unsigned count)
{
	return BIT(min_u64(count, 32)) - 1;
}

static bool plausible_width(unsigned width)
{
	return width >= 32 && width < 64;
}

static const char *hybrid_pmu_name(const struct cpu_model *cpu, uint32_t core_type)
{
	if (!core_type_is_atom(core_type))
		return "cpu_core";
	if (cpu_is(cpu, MODELS(INTEL_ARROW_LAKE_H)) && core_type == CORE_TYPE_CRESTMONT)
		return "cpu_lowpower";
	return "cpu_atom";
}

static void read_leaf_0xa(struct counter_caps *caps, struct cpuid_regs leaf)
{
	const bool has_fixed_bitmap = caps->version >= 5 && leaf.ecx;
	const uint64_t fixed = has_fixed_bitmap ? leaf.ecx : first_bits(bits(leaf.edx, 4, 0));
	const bool any_thread_withdrawn = leaf.edx & BIT(15);

	caps->enumerated = first_bits(bits(leaf.eax, 15, 8));
	caps->general_width = bits(leaf.eax, 23, 16);
	caps->architectural_events = ~leaf.ebx & first_bits(bits(leaf.eax, 31, 24));
	if (caps->version >= 2) {
		caps->enumerated |= fixed << FIRST_FIXED_COUNTER;
		caps->fixed_width = bits(leaf.edx, 12, 5);
	}
	if (caps->version >= 3 && !any_thread_withdrawn)
		caps->config_bits |= SELECT_INTEL_ANY_THREAD;
}

/* Leaf 0xA shows what all core types share; this one describes the core that runs it. */
static bool read_leaf_0x23(struct counter_caps *caps, const struct cpuid_source *source)
{
	if (!(cpuid_leaf(source, 7, 1).eax & BIT(8)))
		return false;

	const struct cpuid_regs leaf = cpuid_leaf(source, 0x23, 0);
	const struct cpuid_regs bitmaps = cpuid_leaf(source, 0x23, 1);

	if (leaf.ebx & BIT(0))
		caps->config_bits |= SELECT_INTEL_UMASK2;
	if (leaf.ebx & BIT(1))
		caps->config_bits |= SELECT_INTEL_EQUAL;
	if (leaf.eax & BIT(3))
		caps->architectural_events = cpuid_leaf(source, 0x23, 3).eax;
	if (leaf.eax & BIT(1))
		caps->enumerated = bitmaps.eax | (uint64_t)bitmaps.ebx << FIRST_FIXED_COUNTER;
	return leaf.eax & BIT(1);
}

/* Where leaf 0xA gives too few. A hypervisor is taken at its word. */
static void add_unlisted_counters(struct counter_caps *caps)
{
	const uint64_t shared_with_atoms = MASK(5, 0) | MASK(34, 32);

	if (caps->version >= 2 && caps->version <= 4) {
		caps->counters |= MASK(34, 32);
		caps->fixed_width = caps->fixed_width ?: caps->general_width;
	}
	/* With the E-cores off, the leaf can already give the P-core's own numbers. */
	if (caps->hybrid && caps->model->core_type == CORE_TYPE_GOLDEN_COVE &&
	    caps->counters == shared_with_atoms)
		caps->counters |= MASK(7, 6) | FIXED_COUNTER(3);
}

static void drop_unusable_counters(struct counter_caps *caps)
{
	uint64_t usable = 0;

	if (plausible_width(caps->general_width))
		usable |= caps->version >= 6 ? GENERAL_COUNTERS : LEGACY_GENERAL_COUNTERS;
	if (plausible_width(caps->fixed_width))
		usable |= FIXED_COUNTERS;
	caps->counters &= usable;
}

static void set_intel_msrs(struct counter_caps *caps)
{
	const bool aliases = caps->version >= 6;

	caps->select_msr = aliases ? MSR_INTEL_V6_SELECT : MSR_INTEL_SELECT;
	caps->counter_msr = aliases ? MSR_INTEL_V6_COUNTER : MSR_INTEL_COUNTER;
	caps->fixed_msr = aliases ? MSR_INTEL_V6_FIXED_COUNTER : MSR_INTEL_FIXED_COUNTER;
	caps->stride = aliases ? INTEL_V6_STRIDE : 1;
	caps->full_width = aliases;
	if (caps->version >= 2) {
		caps->status_msr = MSR_INTEL_GLOBAL_STATUS;
		caps->control_msr = MSR_INTEL_GLOBAL_CONTROL;
		caps->clear_msr = MSR_INTEL_GLOBAL_CLEAR;
		caps->status_bits = STATUS_INTEL_COUNTERS_FROZEN;
	}
}

static void read_tsx(struct counter_caps *caps, struct cpuid_regs features)
{
	const bool force_abort = features.edx & BIT(13), always_aborts = features.edx & BIT(11);

	if (features.ebx & (BIT(4) | BIT(11)))
		caps->config_bits |= SELECT_INTEL_IN_TX | SELECT_INTEL_IN_TX_CHECKPOINTED;
	if ((caps->model->errata & COUNTER_FORCE_ABORT) && force_abort && !always_aborts)
		caps->reserved = BIT(3);
}

static void describe_intel(struct counter_caps *caps, const struct cpuid_source *source,
                           const struct cpu_model *cpu)
{
	const struct cpuid_regs leaf = cpuid_leaf(source, 0xa, 0),
	                        features = cpuid_leaf(source, 7, 0);
	const uint32_t core_type = cpuid_leaf(source, 0x1a, 0).eax;

	caps->hybrid = features.edx & BIT(15);
	if (caps->hybrid) {
		caps->core_type = core_type;
		caps->pmu_name = hybrid_pmu_name(cpu, caps->core_type);
	}
	caps->model = intel_counter_model(cpu, core_type);
	caps->unmask = caps->model->unmask;
	caps->version = bits(leaf.eax, 7, 0);
	caps->has_capabilities_msr = cpuid_leaf(source, 1, 0).ecx & BIT(15);
	if (!caps->version)
		return;
	read_leaf_0xa(caps, leaf);
	read_tsx(caps, features);

	const bool complete = read_leaf_0x23(caps, source) || cpu->under_hypervisor;

	caps->counters = caps->enumerated;
	if (!complete)
		add_unlisted_counters(caps);
	drop_unusable_counters(caps);
	set_intel_msrs(caps);
}

static void describe_amd(struct counter_caps *caps, const struct cpuid_source *source,
                         const struct cpu_model *cpu)
{
	const bool extended = cpuid_leaf(source, 0x80000001, 0).ecx & BIT(23);
	const struct cpuid_regs perfmon = cpuid_leaf(source, 0x80000022, 0);
	const bool v2 = perfmon.eax & BIT(0);
	const unsigned count = extended ? 6 : 4;

	caps->model = amd_counter_model(cpu);
	/* Some versions of KVM mask the entry. Before PerfMonV2 every known driver rewrites it. */
	caps->unmask = v2 && !cpu->under_hypervisor ? UNMASK_UNTRIED : UNMASK_EARLY;
	caps->version = v2 ? 2 : 1;
	caps->enumerated = caps->counters = first_bits(v2 ? bits(perfmon.ebx, 3, 0) : count);
	caps->general_width = 48;
	caps->full_width = true;
	if (cpu->family >= 0x10)
		caps->config_bits |= SELECT_AMD_EVENT_HIGH;
	caps->select_msr = extended || v2 ? MSR_AMD_SELECT : MSR_AMD_LEGACY_SELECT;
	caps->counter_msr = extended || v2 ? MSR_AMD_COUNTER : MSR_AMD_LEGACY_COUNTER;
	caps->stride = extended || v2 ? 2 : 1;
	if (v2) {
		caps->status_msr = MSR_AMD_GLOBAL_STATUS;
		caps->control_msr = MSR_AMD_GLOBAL_CONTROL;
		caps->clear_msr = MSR_AMD_GLOBAL_CLEAR;
	}
}

struct counter_caps counter_caps_from_cpuid(const struct cpuid_source *source)
{
	const struct cpu_model cpu = cpu_model_from_cpuid(source);
	struct counter_caps caps = {
	        .vendor = cpu.vendor, .pmu_name = "cpu", .config_bits = SELECT_COMMON_CONFIG};

	if (cpu.vendor == VENDOR_INTEL)
		describe_intel(&caps, source, &cpu);
	else if (cpu.vendor == VENDOR_AMD)
		describe_amd(&caps, source, &cpu);
	caps.status_bits |= caps.counters | STATUS_BRANCHES_FROZEN;
	if (cpu.vendor == VENDOR_OTHER)
		caps.absent = "no core counters: there is no driver for this vendor";
	else if (!(caps.counters & GENERAL_COUNTERS))
		caps.absent = cpu.under_hypervisor ? HIDDEN : "no core counters: CPUID lists none";
	return caps;
}

void counter_caps_add_capabilities(struct counter_caps *caps, uint64_t perf_capabilities)
{
	if (!caps->full_width && (perf_capabilities & PERF_CAPABILITIES_FULL_WIDTH)) {
		caps->full_width = true;
		caps->counter_msr = MSR_INTEL_FULL_COUNTER;
	}
}

struct name_list counter_feature_names(const struct counter_caps *caps)
{
	struct name_list list;

	snprintf(list.text, sizeof(list.text), "v%u general=%d fixed=%d width=%u%s", caps->version,
	         __builtin_popcountll(caps->counters & GENERAL_COUNTERS),
	         __builtin_popcountll(caps->counters & FIXED_COUNTERS), caps->general_width,
	         caps->full_width ? " full-width" : "");
	return list;
}
