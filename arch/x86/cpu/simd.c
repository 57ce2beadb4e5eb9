#include "arch/x86/cpu/simd.h"

#include "arch/x86/cpu/cpu.h"

#define CPUID_XSAVE BIT(26) /* leaf 1, ECX */
#define XCR0_AVX BIT(2)
/* x87, SSE and AVX; the three parts of AVX-512; the two of AMX; APX. */
#define XCR0_WANTED (MASK(2, 0) | MASK(7, 5) | MASK(18, 17) | BIT(19))

static const struct {
	uint16_t fcw;
	uint8_t rest_of_x87[22];
	uint32_t mxcsr;
	uint8_t registers[484];
} __attribute__((aligned(16))) first_state = {.fcw = 0x37f, .mxcsr = 0x1f80};

void simd_reset(void)
{
	cr4_set(CR4_OSFXSR | CR4_OSXMMEXCPT);
	if (cpuid(1, 0).ecx & CPUID_XSAVE) {
		const uint32_t components = cpuid(0xd, 0).eax & XCR0_WANTED;

		cr4_set(CR4_OSXSAVE);
		asm volatile("xsetbv" : : "c"(0), "a"(components), "d"(0));
		/* Upper halves that an earlier benchmark left in use would slow SSE code down. */
		if (components & XCR0_AVX)
			asm volatile("vzeroupper");
	}
	asm volatile("fxrstor64 %0" : : "m"(first_state));
}
