/* The registers of this CPU's branch records, and their names in the manuals. */
#pragma once

#include "tests/checks/branch/match.h"

struct branch_names {
	const char *from, *to, *info; /* an entry's number follows */
	const char *enable, *filter;
	uint64_t enable_bit;
	uint32_t filter_msr;
};

const struct branch_names *branch_names(void);

/* Whether the register that turns recording on says that it is on. */
bool is_recording(void);

static inline bool has_intel_records(void)
{
	return branch_caps()->kind == BRANCH_KIND_LEGACY || branch_caps()->kind == BRANCH_KIND_ARCH;
}

/* Refuses with the first register in which the two differ. */
bool records_match(const struct branch_records *seen, const struct branch_records *expected,
                   struct error *error);
