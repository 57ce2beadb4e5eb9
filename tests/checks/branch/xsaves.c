/* Architectural LBR moved in one instruction, as samples read it and as Linux switches it. */
#include "kernel/platform.h"
#include "tests/checks/branch/registers.h"
#include "tests/rig/register_bits.h"

#define LBR_STATE BIT(XSAVE_LBR_COMPONENT)
#define XCOMP_BV_COMPACTED BIT(63)

static const char *has_xsaves(void)
{
	if (has_running_branch_records() || branch_caps()->xsaves)
		return has_running_branch_records();
	return "XSAVES does not store this CPU's branch records, so samples read the MSRs";
}

static const char *claims_xsaves(void)
{
	const bool promised = branch_caps_from_cpuid(&this_cpuid).xsaves && platform_owes_its_pmu();

	return promised ? has_running_branch_records() : has_xsaves();
}

/* A new area each time, since XSAVES may skip the one that XRSTORS has just read. */
static struct branch_xsave_area *saved_area(void)
{
	struct branch_xsave_area *area = test_memory(sizeof(*area));

	xsaves_branches(area);
	return area;
}

/* Recording stays off, and a ring's bit gives IA32_LBR_CTL a value that is not its initial one. */
static uint64_t set_control(uint64_t ring)
{
	const uint64_t control = branch_caps()->ring_filter ? ring : 0;

	wrmsr(MSR_ARCH_LBR_CTL, control);
	return control;
}

static void check_header(void)
{
	const struct stored xss = stored_bits("IA32_XSS", MSR_XSS, LBR_STATE);

	record_chain();

	const uint64_t control = set_control(ARCH_LBR_KERNEL);
	const struct branch_xsave_area *with = saved_area();

	expect_stored(&xss, 0);

	const struct branch_xsave_area *without = saved_area();

	expect_stored(&xss, LBR_STATE);
	expect_that(without->xstate_bv, exactly_hex(0), "XSTATE_BV, with IA32_XSS bit 15 clear,");
	expect_that(with->xstate_bv, exactly_hex(LBR_STATE), "XSTATE_BV, for a full stack,");
	expect_that(with->xcomp_bv, exactly_hex(XCOMP_BV_COMPACTED | LBR_STATE), "XCOMP_BV");
	expect_that(with->control, exactly_hex(control), "IA32_LBR_CTL, as XSAVES stores it,");
	expect_that(with->depth, exactly(branch_caps()->depth),
	            "IA32_LBR_DEPTH, as XSAVES stores it,");
}

CHECK(lbr_xsaves, .name = "lbr.xsaves", .needs = claims_xsaves,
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
		if (turns)
			record_spin(turns);
		branch_save_by_xsaves(&by_xsaves);
		branch_save(&by_msrs);
		REQUIRE(records_match(&by_xsaves, &by_msrs, &error),
		        "XSAVES differs from IA32_LBR_x after a loop of %u turns: %s", turns,
		        error.text);
	}
	check_header();
}

/* The registers hold other records and another filter when XRSTORS comes. */
static void expect_restored(const struct branch_xsave_area *area, uint64_t control,
                            const struct branch_records *records, const char *what)
{
	struct branch_records now;
	struct error error;

	record_spin(2 * branch_caps()->depth);
	set_control(ARCH_LBR_USER);
	asm volatile("xrstors64 %0" : : "m"(*area), "a"(LBR_STATE), "d"(0));
	expect_that(rdmsr(MSR_ARCH_LBR_CTL), exactly_hex(control),
	            "IA32_LBR_CTL, after XRSTORS of %s,", what);
	require_that(rdmsr(MSR_ARCH_LBR_DEPTH), exactly(branch_caps()->depth),
	             "IA32_LBR_DEPTH, after XRSTORS of %s,", what);
	branch_save(&now);
	EXPECT(records_match(&now, records, &error), "after XRSTORS of %s, %s", what, error.text);
}

/* Intel's manual, volume 1, section 13.5.12. */
CHECK(lbr_xrstors, .name = "lbr.xrstors", .needs = has_xsaves,
      .about = "XRSTORS brings back the records and their control, and empties them where it must")
{
	static const struct branch_records none;
	const unsigned least_depth = 8 * (__builtin_ctz(cpuid(0x1c, 0).eax) + 1);
	struct branch_records saved;

	test_acquire_branches(BIT(BRANCHES_ANY));
	record_chain();
	branch_save(&saved);

	const uint64_t control = set_control(ARCH_LBR_KERNEL);
	struct branch_xsave_area *area = saved_area();

	expect_restored(area, control, &saved, "a full stack");
	if (least_depth < branch_caps()->depth) {
		area->depth = least_depth;
		expect_restored(area, control, &none, "a stack of another depth");
	}
	area->xstate_bv = 0;
	expect_restored(area, 0, &none, "an area with XSTATE_BV bit 15 clear");
}
