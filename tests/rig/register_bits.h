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

/* The bits of a field that were set in some reading, and those that were clear in some. */
struct bit_tally {
	uint64_t ones, zeros;
	unsigned readings;
};

void tally_bits(struct bit_tally *tally, uint64_t value);

/* For a count that is held only to a tolerance, in which a low bit that sticks would hide. */
void expect_bits_vary(const struct bit_tally *tally, uint64_t bits, const char *name);
