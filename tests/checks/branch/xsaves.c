/* Architectural LBR read in one instruction, as samples read it. */
#include "kernel/known_code.h"
#include "kernel/platform.h"
#include "tests/checks/branch/registers.h"

static const char *has_xsaves(void)
{
	const bool promised = branch_caps_from_cpuid(&this_cpuid).xsaves && platform_owes_its_pmu();

	if (has_running_branch_records() || branch_caps()->xsaves || promised)
		return has_running_branch_records();
	return "XSAVES does not store this CPU's branch records, so samples read the MSRs";
}

CHECK(lbr_xsaves, .name = "lbr.xsaves", .needs = has_xsaves,
      .about = "XSAVES stores the same records as the MSRs hold, from an empty stack to a full one")
{
	REQUIRE(branch_caps()->xsaves,
	        "CPUID 0xD lists the LBR state, but IA32_XSS bit 15 faults or "
	        "XSAVES does not store it");
	test_acquire_branches(BIT(BRANCHES_ANY));
	for (unsigned turns = 0; turns <= branch_caps()->depth + 1; turns++) {
		struct branch_records by_msrs, by_xsaves;
		struct error error;

		branch_clear();
		if (turns) {
			branch_resume();
			workload_spin(turns);
			branch_pause();
		}
		branch_save_by_xsaves(&by_xsaves);
		branch_save(&by_msrs);
		REQUIRE(records_match(&by_xsaves, &by_msrs, &error),
		        "XSAVES differs from IA32_LBR_x after a loop of %u turns: %s", turns,
		        error.text);
	}
}
