/* Which bits of an MSR keep what is written, and which refuse it. */
#pragma once

#include "lib/bits.h"

struct stored {
	char name[40]; /* as in the vendor's manual */
	uint32_t msr;
	uint64_t bits; /* those to try */
	uint64_t kept; /* the others, as they were found */
};

struct stored stored_bits(const char *name, uint32_t msr, uint64_t bits);

/* Writes these of its bits. The test fails if that faults, or does not read back. */
bool expect_stored(const struct stored *stored, uint64_t bits);

/* The same for all of its bits together and for each alone. It leaves them clear. */
void expect_each_bit_stored(const struct stored *stored);

/* Whether a write of these bits, on top of what the register holds, faults. It is put back. */
bool is_refused(uint32_t msr, uint64_t bits);
void expect_refused(const char *name, uint32_t msr, unsigned bit, const char *what);
