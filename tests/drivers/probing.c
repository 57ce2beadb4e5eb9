/* On a healthy machine, a probe must find all that CPUID promises: else every check just skips. */
#include <string.h>

#include "pmu/branch/branch.h"
#include "pmu/ibs/ibs.h"
#include "pmu/pebs/pebs.h"
#include "pmu/uncore/pure/amd_caps.h"
#include "pmu/uncore/pure/intel_caps.h"
#include "pmu/uncore/uncore.h"
#include "tests/drivers/support.h"

#define MSR_NB_CONFIG 0xc001001f       /* NB_CFG */
#define NB_CONFIG_EXTENDED_PCI BIT(46) /* EnableCf8ExtCfg */

static bool serves_this_cpu(const char *name)
{
	return pmu_by_name(name) && cpuset_has(&pmu_by_name(name)->cpus, this_cpu_number());
}

CHECK(counters_found, .name = "driver.probe.counters",
      .about = "Every core counter is usable and off, and has its PMU")
{
	const struct counter_caps caps = counter_caps_from_cpuid(&this_cpuid);
	const struct counter_unit *unit = this_counter_unit();
	const struct counter_survey *survey = &unit->survey;

	REQUIRE(!unit->absent, "%s", unit->absent);
	EXPECT_EQ(unit->usable, caps.counters & ~caps.reserved);
	EXPECT_EQ(survey->held | survey->faulting | survey->forgetful | survey->dead, 0);
	EXPECT_EQ(survey->kept_by_host + survey->cut_short, 0);
	EXPECT(serves_this_cpu(caps.pmu_name), "%s lacks this CPU", caps.pmu_name);
	EXPECT(!pmu_why_absent("cpu"), "the counters' absence is explained");
	EXPECT_EQ(apic_read(APIC_LVT_PERFORMANCE), APIC_NMI | APIC_MASKED);
	for_each_bit(number, unit->usable & GENERAL_COUNTERS)
		EXPECT_EQ(rdmsr(counter_select_msr(&caps, number)), 0);
	EXPECT_EQ(caps.control_msr ? rdmsr(caps.control_msr) : 0, 0);
}

CHECK(pebs_found, .name = "driver.probe.pebs", .needs = has_intel_counters,
      .about = "PEBS is as its registers describe it")
{
	const struct pebs_msrs msrs = {.perf_capabilities = rdmsr(MSR_INTEL_PERF_CAPABILITIES),
	                               .misc_enable = rdmsr(MSR_MISC_ENABLE),
	                               .microcode = this_cpu()->microcode};
	const struct pebs_caps caps =
	        pebs_caps_from_machine(&this_cpuid, &this_counter_unit()->caps, msrs);

	EXPECT(pebs_caps()->absent == caps.absent, "%s", pebs_caps()->absent ?: caps.absent);
	EXPECT_EQ(pebs_caps()->format, caps.format);
	EXPECT_EQ(pebs_caps()->counters, caps.counters);
	EXPECT(!pebs_caps()->registers_fault, "its registers are said to fault");
	if (caps.format == PEBS_FORMAT_ARCHITECTURAL)
		EXPECT_EQ(rdmsr(MSR_PEBS_BASE) | rdmsr(MSR_PEBS_INDEX), 0);
	else if (!caps.absent)
		EXPECT_EQ(rdmsr(MSR_DS_AREA) | rdmsr(MSR_PEBS_ENABLE), 0);
}

CHECK(branches_found, .name = "driver.probe.branches",
      .about = "The branch records are of CPUID's kind and depth, and XSAVES is used if listed")
{
	const struct branch_caps caps = branch_caps_from_cpuid(&this_cpuid);

	EXPECT_EQ(branch_caps()->kind, caps.kind);
	EXPECT_EQ(branch_caps()->depth, caps.depth);
	EXPECT_EQ(branch_caps()->xsaves, caps.xsaves);
	if (caps.kind == BRANCH_KIND_LEGACY) {
		EXPECT(branch_caps()->format_known, "the format was not read");
		EXPECT_EQ(branch_caps()->format,
		          rdmsr(MSR_INTEL_PERF_CAPABILITIES) & PERF_CAPABILITIES_LBR_FORMAT);
	}
}

CHECK(ibs_found, .name = "driver.probe.ibs", .scope = ON_BOOT_CPU,
      .about = "Both IBS engines serve every CPU, on the entry that IbsControl names")
{
	const struct ibs_caps caps = ibs_caps_from_cpuid(&this_cpuid);

	if (caps.absent) {
		expect_words(pmu_why_absent("ibs_op"), caps.absent);
		EXPECT(!pmu_by_name("ibs_op") && !pmu_by_name("ibs_fetch"), "IBS has a PMU");
		return;
	}
	REQUIRE(serves_this_cpu("ibs_op") && serves_this_cpu("ibs_fetch"), "%s",
	        pmu_why_absent("ibs"));
	EXPECT_EQ(cpuset_count(&ibs_op_engine.pmu.cpus), cpuset_count(&online_cpus));
	EXPECT_EQ(ibs_lvt(), APIC_EXTENDED_LVT(rdmsr(MSR_IBS_CTL) & IBS_CTL_LVT_OFFSET));
	if (!(caps.quirks & IBS_QUIRK_UNASSIGNED_LVT))
		return;
	EXPECT_EQ(ibs_lvt(), APIC_EXTENDED_LVT(1));
	EXPECT_EQ(rdmsr(MSR_NB_CONFIG) & NB_CONFIG_EXTENDED_PCI, 0);
}

CHECK(uncore_found, .name = "driver.probe.uncore", .scope = ON_BOOT_CPU,
      .about = "Each type of uncore box that the tables give has a PMU, or the absence a reason")
{
	const bool is_amd = boot_cpu_model.vendor == VENDOR_AMD;
	const struct uncore_caps caps =
	        is_amd ? amd_uncore_caps(&this_cpuid) : intel_uncore_caps(&this_cpuid, 2);

	if (!caps.count) {
		expect_words(uncore_why_absent(), caps.absent);
		expect_words(pmu_why_absent(is_amd ? "amd_l3" : "uncore_arb"), caps.absent);
	}
	EXPECT(!uncore_missing.count && !uncore_missing.lists_no_slice &&
	               !uncore_missing.faulting_slice_msr,
	       "a box is missing");
	for (const struct uncore_bank *bank = caps.banks; bank < caps.banks + caps.count; bank++) {
		const struct uncore_set *set = first_uncore_set;

		while (set && strcmp(set->pmu->box.type->name, bank->type->name) != 0)
			set = set->next;
		EXPECT(set, "%s has no PMU", bank->type->name);
	}
}
