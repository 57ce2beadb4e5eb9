/* Writing records back, and the CPUs that refuse what they themselves captured. */
#include <inttypes.h>

#include "arch/x86/cpu/msr.h"
#include "tests/checks/branch/registers.h"

/* A high-half source as format 4 captures it, and with bits 62:61 as copies of its sign. */
#define FROM_AS_CAPTURED UINT64_C(0x1fffffff81010794)
#define FROM_EXTENDED UINT64_C(0x7fffffff81010794)

/* `lead` branches before the chain decide where in the ring the saved stack has its top. */
static bool survives_restore(unsigned lead, struct error *error)
{
	struct branch_records saved, again;

	branch_clear();
	record_spin(lead);
	record_chain();
	branch_save(&saved);
	REQUIRE(saved.count, "nothing was recorded");

	record_spin(branch_caps()->depth / 2);
	branch_restore(&saved);
	branch_save(&again);
	return records_match(&again, &saved, error);
}

CHECK(lbr_restore, .name = "lbr.restore", .needs = has_running_branch_records,
      .about = "A full stack of high addresses reads the same after a restore, wherever its top is")
{
	test_acquire_branches(BIT(BRANCHES_ANY));
	test_need_writable_records();
	for (unsigned lead = 1; lead <= branch_caps()->depth; lead++) {
		struct error error;
		const bool survives = survives_restore(lead, &error);

		if (!survives && branch_caps()->kind == BRANCH_KIND_AMD_V2)
			test_skip(
			        "LbrExtV2 did not keep what was written; only 0 is known to work");
		REQUIRE(survives, "after a restore, with %u branches before the chain, %s", lead,
		        error.text);
	}
}

static const char *has_format_4(void)
{
	const struct branch_caps *caps = branch_caps();

	if (caps->kind == BRANCH_KIND_LEGACY && caps->format == LBR_FORMAT_FLAGS_TSX)
		return NULL;
	return has_branch_records() ?: "only LBR format 4 (Haswell, Broadwell) has the quirk";
}

static void expect_kept(uint64_t value)
{
	const uint32_t msr = branch_caps()->from_msr;

	if (EXPECT(wrmsr_guarded(msr, value), "writing %#" PRIx64 " to MSR %#x faults", value, msr))
		expect_that(rdmsr(msr), exactly_hex(value), "%s[0], read back,",
		            branch_names()->from);
}

CHECK(lbr_from_quirk, .name = "lbr.from-quirk", .needs = has_format_4,
      .about = "Without TSX, FROM refuses a value that it captures until bits 62:61 are extended")
{
	const struct branch_caps *caps = branch_caps();

	test_acquire_branches(BIT(BRANCHES_ANY));
	expect_kept(FROM_EXTENDED);
	if (!caps->from_quirk)
		expect_kept(FROM_AS_CAPTURED);
	else if (wrmsr_guarded(caps->from_msr, FROM_AS_CAPTURED))
		test_skip("MSR %#x takes %#" PRIx64
		          ": this CPU lacks the quirk, or a hypervisor hides its TSX",
		          caps->from_msr, FROM_AS_CAPTURED);
	else
		test_observe("MSR %#x faults on %#" PRIx64 " and takes %#" PRIx64
		             ": the sign-extension quirk",
		             caps->from_msr, FROM_AS_CAPTURED, FROM_EXTENDED);
}
