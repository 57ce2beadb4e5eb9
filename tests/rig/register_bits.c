#include "tests/rig/register_bits.h"

#include <inttypes.h>
#include <string.h>

#include "arch/x86/cpu/msr.h"
#include "kernel/test.h"

struct stored stored_bits(const char *name, uint32_t msr, uint64_t bits)
{
	struct stored stored = {.msr = msr, .bits = bits, .kept = rdmsr(msr) & ~bits};

	strlcpy(stored.name, name, sizeof(stored.name));
	return stored;
}

bool expect_stored(const struct stored *stored, uint64_t bits)
{
	const uint64_t value = stored->kept | bits;

	return EXPECT(wrmsr_guarded(stored->msr, value),
	              "a write of %#" PRIx64 " to %s (MSR %#x) faults", value, stored->name,
	              stored->msr) &&
	       expect_that(rdmsr(stored->msr), exactly_hex(value), "%s (MSR %#x), read back,",
	                   stored->name, stored->msr);
}

void expect_each_bit_stored(const struct stored *stored)
{
	bool holds = expect_stored(stored, stored->bits);

	for_each_bit(bit, stored->bits)
		holds = holds && expect_stored(stored, BIT(bit));
	expect_stored(stored, 0);
}

bool is_refused(uint32_t msr, uint64_t bits)
{
	const uint64_t before = rdmsr(msr);

	if (!wrmsr_guarded(msr, before | bits))
		return true;
	wrmsr_guarded(msr, before);
	return false;
}

void expect_refused(const char *name, uint32_t msr, unsigned bit, const char *what)
{
	EXPECT(is_refused(msr, BIT(bit)), "%s (MSR %#x) takes bit %u, %s, where a #GP is expected",
	       name, msr, bit, what);
}

void tally_bits(struct bit_tally *tally, uint64_t value)
{
	tally->ones |= value;
	tally->zeros |= ~value;
	tally->readings++;
}

void expect_bits_vary(const struct bit_tally *tally, uint64_t bits, const char *name)
{
	for_each_bit(bit, bits)
		EXPECT(tally->ones & tally->zeros & BIT(bit),
		       "bit %u of %s is %d in all of %u readings, expected both values",
		       (unsigned)bit, name, !!(tally->ones & BIT(bit)), tally->readings);
}
