/* The registers of the branch records, written and read directly. */
#include "tests/checks/branch/registers.h"

#include <inttypes.h>
#include <stdio.h>

#include "arch/x86/cpu/msr.h"
#include "kernel/platform.h"
#include "tests/rig/register_bits.h"

#define CANONICAL_LOW_HALF MASK(46, 0)
#define SELECT_RINGS_AND_TYPES MASK(8, 0)
#define ARCH_LBR_RINGS (ARCH_LBR_KERNEL | ARCH_LBR_USER)
#define ARCH_LBR_TYPES MASK(22, 16)
#define ARCH_LBR_INFO_EVENT_COUNTS MASK(39, 32)
#define AMD_LBR_ADDRESS_SIGN 57
#define AMD_LBR_FROM_SIGN_COPIES MASK(62, 58)
#define AMD_LBR_TO_SIGN_COPIES MASK(60, 58)
#define CPUID_1C_EAX_DEPTHS MASK(7, 0)
#define CPUID_1C_ECX_EVENT_LOGGING MASK(19, 16)

const struct branch_names *branch_names(void)
{
	static const struct branch_names names[] = {
	        [BRANCH_KIND_LEGACY] = {.from = "MSR_LASTBRANCH_FROM_IP",
	                                .to = "MSR_LASTBRANCH_TO_IP",
	                                .info = "MSR_LBR_INFO",
	                                .enable = "IA32_DEBUGCTL.LBR",
	                                .filter = "MSR_LBR_SELECT",
	                                .enable_bit = DEBUGCTL_LBR,
	                                .filter_msr = MSR_LBR_SELECT},
	        [BRANCH_KIND_ARCH] = {.from = "IA32_LBR_FROM_IP",
	                              .to = "IA32_LBR_TO_IP",
	                              .info = "IA32_LBR_INFO",
	                              .enable = "IA32_LBR_CTL.LBREn",
	                              .filter = "IA32_LBR_CTL",
	                              .enable_bit = ARCH_LBR_ENABLE,
	                              .filter_msr = MSR_ARCH_LBR_CTL},
	        [BRANCH_KIND_AMD_V2] = {.from = "LastBranchStackFromIp",
	                                .to = "LastBranchStackToIp",
	                                .enable = "DebugExtnCfg.LBRv2En",
	                                .filter = "LbrSelect",
	                                .enable_bit = AMD_LBR_ENABLE,
	                                .filter_msr = MSR_AMD_LBR_SELECT},
	        [BRANCH_KIND_BRS] = {.from = "SampBrFrom",
	                             .to = "SampBrTo",
	                             .enable = "DebugExtnCfg.BRSMEN",
	                             .enable_bit = BRS_ENABLE},
	};

	return &names[branch_caps()->kind];
}

bool is_recording(void)
{
	return rdmsr(branch_switch_msr()) & branch_names()->enable_bit;
}

static bool field_matches(const char *name, unsigned slot, uint64_t seen, uint64_t expected,
                          struct error *error)
{
	return seen == expected || refuse(error, "%s[%u] is %#" PRIx64 ", expected %#" PRIx64, name,
	                                  slot, seen, expected);
}

bool records_match(const struct branch_records *seen, const struct branch_records *expected,
                   struct error *error)
{
	const struct branch_names *names = branch_names();

	if (seen->top != expected->top)
		return refuse(error, "MSR_LASTBRANCH_TOS is %" PRIu64 ", expected %" PRIu64,
		              seen->top, expected->top);
	for (unsigned age = 0; age < seen->count && age < expected->count; age++) {
		const unsigned slot = branch_slot(branch_caps(), seen->top, age);
		const struct branch_record *is = &seen->at[age];
		const struct branch_record *was = &expected->at[age];

		if (!field_matches(names->from, slot, is->from, was->from, error) ||
		    !field_matches(names->to, slot, is->to, was->to, error) ||
		    !field_matches(names->info, slot, is->info, was->info, error))
			return false;
	}
	return seen->count == expected->count ||
	       refuse(error, "%u entries of %s are in use, expected %u", seen->count, names->from,
	              expected->count);
}

static const char *claims_records(void)
{
	const bool claimed = branch_caps_from_cpuid(&this_cpuid).kind != BRANCH_KIND_NONE;

	return claimed && platform_owes_its_pmu() ? NULL : has_branch_records();
}

CHECK(lbr_present, .name = "lbr.present", .needs = claims_records,
      .about = "The branch records that CPUID or the model claims are there, and can be turned on")
{
	EXPECT(!branch_caps()->absent, "this CPU should have branch records, but %s",
	       branch_caps()->absent);
}

static uint64_t filter_bits(const struct branch_caps *caps)
{
	if (caps->kind == BRANCH_KIND_ARCH)
		return (caps->ring_filter ? ARCH_LBR_RINGS : 0) |
		       (caps->type_filter ? ARCH_LBR_TYPES : 0) |
		       (caps->call_stack ? ARCH_LBR_CALL_STACK : 0);
	return (caps->type_filter ? SELECT_RINGS_AND_TYPES : 0) |
	       (caps->call_stack ? LBR_SELECT_CALL_STACK : 0);
}

/* Two bits for each counter whose events the records can hold. */
static uint64_t event_count_bits(const struct branch_caps *caps)
{
	uint64_t counts = 0;

	if (caps->kind == BRANCH_KIND_ARCH)
		for_each_bit(counter, FIELD_GET(CPUID_1C_ECX_EVENT_LOGGING, cpuid(0x1c, 0).ecx))
			counts |= FIELD_PUT(ARCH_LBR_INFO_EVENT_COUNTS, MASK(1, 0) << 2 * counter);
	return counts;
}

static void walk_entry(const char *bank, uint32_t first_msr, unsigned slot, uint64_t bits)
{
	char name[40];

	snprintf(name, sizeof(name), "%s[%u]", bank, slot);

	const struct stored stored = stored_bits(name, first_msr + slot, bits);

	expect_each_bit_stored(&stored);
}

/* That entries are not each other's shows in lbr.restore. */
static void walk_entries(const struct branch_caps *caps)
{
	const struct branch_names *names = branch_names();
	const uint64_t tsx = caps->has_tsx_flags && caps->tsx ? LBR_IN_TSX | LBR_TSX_ABORT : 0;
	const uint64_t flag = tsx | (caps->has_mispredict ? LBR_MISPREDICTED : 0);
	const uint64_t info = flag | (caps->has_cycles ? LBR_INFO_CYCLES : 0) |
	                      (caps->has_type ? LBR_INFO_TYPE : 0) | event_count_bits(caps);
	const uint64_t cycles_in_to = caps->has_cycles && !caps->info_msr ? LBR_TO_CYCLES : 0;

	for (unsigned slot = 0; slot < caps->depth; slot++) {
		walk_entry(names->from, caps->from_msr, slot,
		           CANONICAL_LOW_HALF | (caps->info_msr ? 0 : flag));
		if (branch_has_to_msr(caps))
			walk_entry(names->to, caps->to_msr, slot,
			           CANONICAL_LOW_HALF | cycles_in_to);
		if (caps->info_msr)
			walk_entry(names->info, caps->info_msr, slot, info);
	}
}

CHECK(lbr_read_back, .name = "lbr.read-back", .needs = has_running_branch_records,
      .about = "Each bit of the filter reads back, and on Intel each bit of each entry and of TOS")
{
	const struct branch_caps *caps = branch_caps();
	const struct branch_names *names = branch_names();

	test_acquire_branches(BIT(BRANCHES_ANY));
	if (filter_bits(caps)) {
		const struct stored filter =
		        stored_bits(names->filter, names->filter_msr, filter_bits(caps));

		expect_each_bit_stored(&filter);
		if (has_intel_records())
			expect_refused(names->filter, names->filter_msr, 63, "which is reserved");
	}
	if (has_intel_records())
		walk_entries(caps);
	if (caps->kind == BRANCH_KIND_LEGACY) {
		const struct stored top =
		        stored_bits("MSR_LASTBRANCH_TOS", MSR_LBR_TOS, caps->depth - 1);

		expect_each_bit_stored(&top);
	}
}

static const char *has_flag_bits(void)
{
	const struct branch_caps *caps = branch_caps();
	const bool in_from =
	        caps->kind == BRANCH_KIND_LEGACY && caps->format == LBR_FORMAT_FLAGS_TSX;

	if (has_running_branch_records() || in_from || caps->info_msr ||
	    caps->kind == BRANCH_KIND_AMD_V2)
		return has_running_branch_records();
	return "this CPU's branch records have no flags but for mispredictions";
}

static void expect_sign_copies(const char *bank, uint32_t first_msr, uint64_t copies)
{
	for (unsigned slot = 0; slot < branch_caps()->depth; slot++) {
		const uint64_t value = rdmsr(first_msr + 2 * slot);

		require_that(value & copies,
		             exactly_hex(sign_extend(value, AMD_LBR_ADDRESS_SIGN) & copies),
		             "%s[%u] & %#" PRIx64 ", which copies bit 57,", bank, slot, copies);
	}
}

CHECK(lbr_flags, .name = "lbr.flags", .needs = has_flag_bits,
      .about = "No entry has a TSX flag or an event count that is not due, and AMD extends each "
               "sign")
{
	const struct branch_caps *caps = branch_caps();
	const uint64_t unasked = LBR_IN_TSX | LBR_TSX_ABORT |
	                         (caps->kind == BRANCH_KIND_ARCH ? ARCH_LBR_INFO_EVENT_COUNTS : 0);

	test_acquire_branches(BIT(BRANCHES_ANY));
	record_chain();
	if (caps->kind == BRANCH_KIND_AMD_V2) {
		expect_sign_copies(branch_names()->from, caps->from_msr, AMD_LBR_FROM_SIGN_COPIES);
		expect_sign_copies(branch_names()->to, caps->to_msr, AMD_LBR_TO_SIGN_COPIES);
		return;
	}
	for (unsigned slot = 0; slot < caps->depth; slot++)
		require_that(rdmsr((caps->info_msr ?: caps->from_msr) + slot) & unasked,
		             exactly_hex(0), "%s[%u] & %#" PRIx64,
		             caps->info_msr ? branch_names()->info : branch_names()->from, slot,
		             unasked);
}

static const char *has_depth_register(void)
{
	if (has_running_branch_records() || branch_caps()->kind == BRANCH_KIND_ARCH)
		return has_running_branch_records();
	return "only architectural LBR has a choice of depths";
}

/* A stack of any depth must be the newest part of the deepest. */
static bool try_depth(void *context, struct error *error)
{
	const unsigned depth = *(const unsigned *)context;
	struct branch_records deepest;

	branch_clear();
	record_chain();
	branch_save(&deepest);
	wrmsr(MSR_ARCH_LBR_DEPTH, depth);
	if (rdmsr(MSR_ARCH_LBR_DEPTH) != depth)
		return refuse(error, "it reads %" PRIu64 ", expected %u", rdmsr(MSR_ARCH_LBR_DEPTH),
		              depth);
	for (unsigned slot = 0; slot < depth; slot++)
		if (!field_matches("after the write, IA32_LBR_FROM_IP", slot,
		                   rdmsr(MSR_ARCH_LBR_FROM + slot), 0, error) ||
		    !field_matches("after the write, IA32_LBR_TO_IP", slot,
		                   rdmsr(MSR_ARCH_LBR_TO + slot), 0, error) ||
		    !field_matches("after the write, IA32_LBR_INFO", slot,
		                   rdmsr(MSR_ARCH_LBR_INFO + slot), 0, error))
			return false;
	record_chain();
	for (unsigned slot = 0; slot < depth; slot++)
		if (!field_matches("IA32_LBR_FROM_IP", slot, rdmsr(MSR_ARCH_LBR_FROM + slot),
		                   deepest.at[slot].from, error))
			return false;
	return true;
}

CHECK(lbr_depths, .name = "lbr.depths", .needs = has_depth_register,
      .about = "Each depth that CPUID lists can be chosen, which empties the stack, and then fills")
{
	char what[40];

	test_acquire_branches(BIT(BRANCHES_ANY));
	for_each_bit(bit, cpuid(0x1c, 0).eax & CPUID_1C_EAX_DEPTHS) {
		unsigned depth = 8 * (bit + 1);

		snprintf(what, sizeof(what), "IA32_LBR_DEPTH = %u", depth);
		expect_in_some_try(what, try_depth, &depth);
	}
	branch_clear();
}
