#include "pmu/branch/pure/filter.h"

#include "lib/options.h"
#include "pmu/branch/pure/registers.h"

#define NO_INFO_WORDS (BIT(BRANCHES_NO_FLAGS) | BIT(BRANCHES_NO_CYCLES))
#define RING_WORDS (BIT(BRANCHES_USER) | BIT(BRANCHES_KERNEL))

static const unsigned word_types[] = {
        [BRANCHES_ANY] = BRANCH_ANY_TYPE,
        [BRANCHES_ANY_CALL] = BRANCH_ANY_CALL,
        [BRANCHES_ANY_RET] = BIT(BRANCH_RETURN),
        [BRANCHES_IND_CALL] = BIT(BRANCH_INDIRECT_CALL),
        [BRANCHES_IND_JMP] = BIT(BRANCH_INDIRECT_JUMP),
        [BRANCHES_CALL] = BIT(BRANCH_CALL),
        [BRANCHES_COND] = BIT(BRANCH_CONDITIONAL),
};

static const struct {
	uint64_t suppress, record;
} type_bits[BRANCH_TYPES] = {
        [BRANCH_CONDITIONAL] = {.suppress = LBR_SELECT_CONDITIONAL, .record = ARCH_LBR_CONDITIONAL},
        [BRANCH_JUMP] = {.suppress = LBR_SELECT_JUMP, .record = ARCH_LBR_JUMP},
        [BRANCH_INDIRECT_JUMP] = {.suppress = LBR_SELECT_INDIRECT_JUMP,
                                  .record = ARCH_LBR_INDIRECT_JUMP},
        [BRANCH_CALL] = {.suppress = LBR_SELECT_CALL, .record = ARCH_LBR_CALL},
        [BRANCH_INDIRECT_CALL] = {.suppress = LBR_SELECT_INDIRECT_CALL,
                                  .record = ARCH_LBR_INDIRECT_CALL},
        [BRANCH_RETURN] = {.suppress = LBR_SELECT_RETURN, .record = ARCH_LBR_RETURN},
        [BRANCH_FAR] = {.suppress = LBR_SELECT_FAR, .record = ARCH_LBR_OTHER},
};

bool branch_filter_from_words(unsigned words, bool kernel, bool user, struct branch_filter *filter,
                              struct error *error)
{
	unsigned types = 0;

	for_each_bit(word, words & (BIT(ARRAY_SIZE(word_types)) - 1))
		types |= word_types[word];
	*filter = (struct branch_filter){
	        .types = types ?: BRANCH_ANY_TYPE,
	        .kernel = words & RING_WORDS ? words & BIT(BRANCHES_KERNEL) : kernel,
	        .user = words & RING_WORDS ? words & BIT(BRANCHES_USER) : user,
	        .call_stack = words & BIT(BRANCHES_STACK),
	        .addresses_only = (words & NO_INFO_WORDS) == NO_INFO_WORDS,
	};
	if (filter->call_stack && types)
		return refuse(error, "branches=stack goes with u and k, but with no branch type");
	return true;
}

/* The types that the hardware is asked for: those wanted, and those that it cannot leave out. */
static unsigned hardware_types(const struct branch_caps *caps, const struct branch_filter *filter)
{
	if (filter->call_stack)
		return BRANCH_ANY_CALL | BIT(BRANCH_RETURN);
	if (!caps->type_filter)
		return BRANCH_ANY_TYPE;
	if (caps->jump_filter_hits_calls)
		return filter->types | BIT(BRANCH_JUMP) | BIT(BRANCH_INDIRECT_JUMP);
	return filter->types;
}

static uint64_t lbr_select(const struct branch_filter *filter, unsigned types)
{
	uint64_t value = FIELD_PUT(LBR_SELECT_KERNEL, !filter->kernel) |
	                 FIELD_PUT(LBR_SELECT_USER, !filter->user) |
	                 FIELD_PUT(LBR_SELECT_CALL_STACK, filter->call_stack);

	for_each_bit(type, BRANCH_ANY_TYPE & ~types)
		value |= type_bits[type].suppress;
	return value;
}

/* The bits of a filter that CPUID does not list are reserved. */
static uint64_t arch_lbr_ctl(const struct branch_caps *caps, const struct branch_filter *filter,
                             unsigned types)
{
	uint64_t value = ARCH_LBR_ENABLE | FIELD_PUT(ARCH_LBR_CALL_STACK, filter->call_stack);

	if (caps->ring_filter)
		value |= FIELD_PUT(ARCH_LBR_KERNEL, filter->kernel) |
		         FIELD_PUT(ARCH_LBR_USER, filter->user);
	for_each_bit(type, caps->type_filter ? types : 0)
		value |= type_bits[type].record;
	return value;
}

bool branch_filter_encode(const struct branch_caps *caps, const struct branch_filter *filter,
                          struct branch_program *program, struct error *error)
{
	const unsigned types = hardware_types(caps, filter);

	if (caps->kind == BRANCH_KIND_NONE)
		return refuse(error, "no branch records: %s", caps->absent);
	if (filter->call_stack && !caps->call_stack)
		return refuse(error, "this CPU's branch records have no call-stack mode");
	if (!filter->kernel && !filter->user)
		return refuse(error, "the branch filter leaves out every ring");
	*program = (struct branch_program){
	        .filter = *filter,
	        /* A freeze near a call or a return can misplace the top of a call stack. */
	        .freeze = caps->freeze != BRANCH_FREEZE_NONE && !filter->call_stack,
	        .sift_types = !filter->call_stack && types != filter->types,
	        .sift_rings = !caps->ring_filter && filter->kernel != filter->user,
	        .skips_info = filter->addresses_only && caps->kind == BRANCH_KIND_LEGACY &&
	                      caps->info_msr,
	};
	if (caps->kind == BRANCH_KIND_ARCH)
		program->control = arch_lbr_ctl(caps, filter, types);
	else if (caps->type_filter)
		program->control = lbr_select(filter, types);
	return true;
}
