/* The instruction set that the guest gets: the machine's own, as far as TCG has it. */
#include "sim/machine/features.h"

#include "sim/machine/leaves.h"

/* What every machine gets, whatever it lists. */
#define BASELINE                                                                                \
	"qemu64,-svm,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdtscp,+pdpe1gb,+monitor,+arat,+fsgsbase," \
	"+clflushopt"

/* A feature is on if the leaf has any of these bits. */
static const struct feature {
	const char *name; /* QEMU's */
	enum isa since;   /* which profiles list it */
	struct leaf bits;
} features[] = {
        {"xsave", ISA_XSAVE, {1, .ecx = BIT(26)}},
        /* Unless leaf 0xD lists an extension, TCG takes CR4.OSXSAVE for reserved, and spins. */
        {"xsaveopt", ISA_XSAVE, {1, .ecx = BIT(26)}},
        {"aes", ISA_XSAVE, {1, .ecx = BIT(25)}},
        {"pclmulqdq", ISA_XSAVE, {1, .ecx = BIT(1)}},
        {"avx", ISA_AVX, {1, .ecx = BIT(28)}},
        {"fma", ISA_AVX2, {1, .ecx = BIT(12)}},
        {"movbe", ISA_AVX2, {1, .ecx = BIT(22)}},
        {"f16c", ISA_AVX2, {1, .ecx = BIT(29)}},
        {"bmi1", ISA_AVX2, {7, .ebx = BIT(3)}},
        {"avx2", ISA_AVX2, {7, .ebx = BIT(5)}},
        {"bmi2", ISA_AVX2, {7, .ebx = BIT(8)}},
        {"abm", ISA_AVX2, {0x80000001, .ecx = BIT(5)}},
        {"adx", ISA_ADX, {7, .ebx = BIT(19)}},
        {"x2apic", ISA_APART, {1, .ecx = LEAF1_ECX_X2APIC}},
        {"rtm", ISA_APART, {7, .ebx = LEAF7_EBX_RTM, .edx = LEAF7_EDX_RTM_ALWAYS_ABORTS}},
};

void features_list(struct cpuid *cpuid, enum isa isa)
{
	for (const struct feature *each = features; each < features + G_N_ELEMENTS(features);
	     each++) {
		if (each->since >= isa) {
			struct leaf *leaf = cpuid_edit(cpuid, each->bits.number, 0);

			leaf->ebx |= each->bits.ebx;
			leaf->ecx |= each->bits.ecx;
		}
	}
}

char *features_for_qemu(const struct cpuid *cpuid)
{
	GString *model = g_string_new(BASELINE);

	for (const struct feature *each = features; each < features + G_N_ELEMENTS(features);
	     each++) {
		const struct leaf leaf = cpuid_get(cpuid, each->bits.number, 0);

		if (leaf.ebx & each->bits.ebx || leaf.ecx & each->bits.ecx ||
		    leaf.edx & each->bits.edx)
			g_string_append_printf(model, ",+%s", each->name);
	}
	return g_string_free(model, false);
}
