#include "pmu/pebs/pure/caps.h"

#define CPUID_1_ECX_DTES64 BIT(2)
#define ARCH_PEBS_SUBLEAVES MASK(5, 4)
#define FIRST_GROUPS \
	(PEBS_GROUP_MEMORY | PEBS_GROUP_REGISTERS | PEBS_GROUP_XMM | PEBS_GROUP_BRANCHES)

/* A core that no table knows can still record any event, from format 4 on. */
static const struct pebs_model unknown_model;

static uint64_t least_microcode(const struct cpu_model *cpu)
{
	if (cpu_is(cpu, MODELS(INTEL_SANDY_BRIDGE)))
		return 0x28;
	if (cpu_is(cpu, MODELS(INTEL_SANDY_BRIDGE_X)))
		return cpu->stepping <= 6 ? 0x618 : 0x70c;
	return 0;
}

static const char *why_absent(const struct cpuid_source *source, const struct cpu_model *cpu,
                              const struct pebs_caps *caps, struct pebs_msrs msrs)
{
	const struct cpuid_regs features = cpuid_leaf(source, 1, 0);
	const bool has_debug_store = (features.edx & CPUID_1_EDX_DS) &&
	                             (features.ecx & CPUID_1_ECX_DTES64) &&
	                             !(msrs.misc_enable & MISC_ENABLE_PEBS_UNAVAILABLE);

	/* Architectural PEBS needs no debug store, and some parts that have it deny having one. */
	if (caps->format == PEBS_FORMAT_ARCHITECTURAL)
		return (cpuid_leaf(source, 0x23, 0).eax & ARCH_PEBS_SUBLEAVES) ==
		                       ARCH_PEBS_SUBLEAVES
		               ? NULL
		               : "the PEBS format is architectural, but CPUID 0x23 does not "
		                 "describe it";
	if (!has_debug_store)
		return cpu->under_hypervisor ? "the hypervisor offers no PEBS; KVM can, on Ice "
		                               "Lake servers and later"
		                             : "this CPU has no PEBS: CPUID lacks DS or DTES64, or "
		                               "IA32_MISC_ENABLE bit 12 is set";
	if (cpu_is(cpu, MODELS(INTEL_MEROM)))
		return "Merom's PEBS has errata AJ67 to AJ69, and is left off";
	if (msrs.microcode && msrs.microcode < least_microcode(cpu))
		return "Sandy Bridge's PEBS needs newer microcode; update the firmware";
	if (caps->format > PEBS_FORMAT_SNAPSHOTS)
		return "IA32_PERF_CAPABILITIES gives a PEBS format that is not known";
	if (caps->model == &unknown_model && caps->format < PEBS_FORMAT_ADAPTIVE)
		return "which events this model can sample precisely is not known";
	return NULL;
}

static void read_leaf_0x23(struct pebs_caps *caps, const struct cpuid_source *source)
{
	const uint64_t groups = (uint64_t)cpuid_leaf(source, 0x23, 4).ebx << 32;
	const struct cpuid_regs counters = cpuid_leaf(source, 0x23, 5);

	caps->counters = counters.eax | (uint64_t)counters.ecx << FIRST_FIXED_COUNTER;
	caps->least_skid = counters.ebx | (uint64_t)counters.edx << FIRST_FIXED_COUNTER;
	caps->groups = (groups & ARCH_MEMORY ? PEBS_GROUP_MEMORY : 0) |
	               (groups & ARCH_REGISTERS ? PEBS_GROUP_REGISTERS : 0) |
	               (groups & ARCH_XMM ? PEBS_GROUP_XMM : 0) |
	               (groups & ARCH_BRANCHES ? PEBS_GROUP_BRANCHES : 0);
	caps->has_registers = caps->groups & PEBS_GROUP_REGISTERS;
	caps->is_trap = true;
}

struct pebs_caps pebs_caps_from_machine(const struct cpuid_source *source,
                                        const struct counter_caps *counters, struct pebs_msrs msrs)
{
	const struct cpu_model cpu = cpu_model_from_cpuid(source);
	const uint64_t capabilities = msrs.perf_capabilities;
	struct pebs_caps caps = {
	        .model = pebs_model_of(&cpu, cpuid_leaf(source, 0x1a, 0).eax) ?: &unknown_model,
	        .format = FIELD_GET(PERF_CAPABILITIES_PEBS_FORMAT, capabilities),
	        .is_trap = capabilities & PERF_CAPABILITIES_PEBS_TRAP,
	        .has_registers = capabilities & PERF_CAPABILITIES_PEBS_ARCH_REGS,
	        .has_retire_latency = capabilities & PERF_CAPABILITIES_PEBS_TIMING,
	};

	if (cpu.vendor != VENDOR_INTEL)
		caps.absent = "only Intel has PEBS";
	else if (!counters->control_msr || !counters->has_capabilities_msr)
		caps.absent = "PEBS needs core counters of version 2, and IA32_PERF_CAPABILITIES";
	else
		caps.absent = why_absent(source, &cpu, &caps, msrs);
	if (caps.absent)
		return caps;
	caps.counters = caps.model->counters ?: UINT64_MAX;
	caps.least_skid = caps.model->least_skid;
	if (caps.format == PEBS_FORMAT_ARCHITECTURAL) {
		read_leaf_0x23(&caps, source);
	} else if (caps.format >= PEBS_FORMAT_ADAPTIVE) {
		const bool baseline = capabilities & PERF_CAPABILITIES_PEBS_BASELINE;

		caps.groups = baseline ? FIRST_GROUPS : 0;
		caps.counters &= baseline ? UINT64_MAX : GENERAL_COUNTERS;
		caps.has_registers = baseline;
	}
	/* Up to format 4 the DS area has reset values for 8 general and 4 fixed counters. */
	if (caps.format < PEBS_FORMAT_MORE_COUNTERS)
		caps.counters &= MASK(7, 0) | MASK(35, 32);
	caps.counters &= counters->counters;
	caps.least_skid &= caps.counters;
	return caps;
}

struct name_list pebs_feature_names(const struct pebs_caps *caps)
{
	const struct {
		bool present;
		const char *name;
	} features[] = {
	        {caps->format == PEBS_FORMAT_ARCHITECTURAL, "architectural"},
	        {caps->format >= PEBS_FORMAT_EVENTING_IP, "eventing-ip"},
	        {caps->format >= PEBS_FORMAT_TSC, "tsc"},
	        {caps->has_registers, "registers"},
	        {caps->groups, "adaptive"},
	        {caps->least_skid || caps->model->has_pdir, "least-skid"},
	        {caps->model->loads, "load-latency"},
	        {caps->model->stores, "stores"},
	        {caps->has_retire_latency, "retire-latency"},
	};
	struct name_list names = {0};

	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (features[i].present)
			name_list_add(&names, features[i].name);
	return names;
}
