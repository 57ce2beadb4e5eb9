/*
 * CPUID as the guest sees it: the machine's identity, topology and PMU, on TCG's instruction
 * set.
 */
#include <inttypes.h>
#include <string.h>

#include "sim/core/core.h"
#include "sim/machine/leaves.h"

#define SIGNATURE_LEAF 0x40000000U
#define TEXT_LEAVES 16
#define KVM_LEAF 0x40000100U
#define KVM_FEATURE_STEAL_TIME BIT(5)
#define CRYSTAL_MHZ 1000 /* the rate of QEMU's APIC timer */

#define ALL 0xffffffffU
#define WHOLE                      \
	{                          \
		ALL, ALL, ALL, ALL \
	}

/* Which bits of EAX to EDX come from the machine's description. A leaf with no row is zeros. */
static const struct rule {
	uint32_t first, last;
	uint32_t described[4];
	bool indexed;  /* by ECX */
	bool emulated; /* the other bits are TCG's, not zeros */
} rules[] = {
        {0, 0, WHOLE},
        {1,
         1,
         {ALL, LEAF1_EBX_THREADS | LEAF1_EBX_APIC_ID,
          LEAF1_ECX_DTES64 | LEAF1_ECX_PDCM | LEAF1_ECX_HYPERVISOR, LEAF1_EDX_DS | LEAF1_EDX_HTT},
         .emulated = true},
        {2, 2, WHOLE},
        {4, 4, WHOLE, .indexed = true},
        {5, 5, .emulated = true},
        {6, 6, {LEAF6_EAX_THERMAL_SENSOR | LEAF6_EAX_TURBO, 0, LEAF6_ECX_APERF}, .emulated = true},
        {0xa, 0xa, WHOLE},
        {0xb, 0xb, WHOLE, .indexed = true},
        {0x1a, 0x1a, WHOLE},
        {0x1c, 0x1c, WHOLE},
        {0x1f, 0x1f, WHOLE, .indexed = true},
        {0x23, 0x23, WHOLE, .indexed = true},
        {0x80000000, 0x80000000, WHOLE},
        {0x80000001,
         0x80000001,
         {ALL, 0,
          EXT1_ECX_CMP_LEGACY | EXT1_ECX_EXTENDED_APIC | EXT1_ECX_IBS | EXT1_ECX_NODE_ID |
                  EXT1_ECX_TOPOEXT | EXT1_ECX_CORE_COUNTERS | EXT1_ECX_NB_COUNTERS |
                  EXT1_ECX_LLC_COUNTERS},
         .emulated = true},
        {0x80000002, 0x80000006, WHOLE},
        {0x80000007, 0x80000007, {0, 0, 0, EXT7_EDX_INVARIANT_TSC | EXT7_EDX_BOOST}},
        {0x80000008, 0x80000008, {0, EXT8_EBX_IRPERF | EXT8_EBX_BRS, ALL}, .emulated = true},
        {0x80000019, 0x80000019, WHOLE},
        {0x8000001b, 0x8000001b, WHOLE},
        {0x8000001d, 0x8000001d, WHOLE, .indexed = true},
        {0x8000001e, 0x8000001e, WHOLE},
        {0x80000021, 0x80000021, {EXT21_EAX_PREFETCH_CONTROL}},
        {0x80000022, 0x80000022, WHOLE},
        {0x80000026, 0x80000026, WHOLE, .indexed = true},
};

static const struct rule feature_rules[] = {
        {.described = {ALL, LEAF7_EBX_TSX, 0,
                       LEAF7_EDX_RTM_ALWAYS_ABORTS | LEAF7_EDX_FORCE_ABORT | LEAF7_EDX_HYBRID |
                               LEAF7_EDX_ARCH_LBR},
         .indexed = true,
         .emulated = true},
        {.described = {LEAF7_1_EAX_LEAF_23}, .indexed = true},
};

static const struct rule *find_rule(struct leaf asked)
{
	if (asked.number == 7 && asked.subleaf < G_N_ELEMENTS(feature_rules))
		return &feature_rules[asked.subleaf];
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
		if (asked.number >= rules[i].first && asked.number <= rules[i].last)
			return &rules[i];
	return NULL;
}

static uint32_t blend(uint32_t described, uint32_t emulated, uint32_t mask)
{
	return (described & mask) | (emulated & ~mask);
}

static struct leaf apply(const struct rule *rule, const struct cpu *cpu, struct leaf emulated)
{
	struct leaf leaf = cpu_leaf(cpu, emulated.number, rule->indexed ? emulated.subleaf : 0);

	if (!rule->emulated)
		emulated = (struct leaf){0};
	leaf.eax = blend(leaf.eax, emulated.eax, rule->described[0]);
	leaf.ebx = blend(leaf.ebx, emulated.ebx, rule->described[1]);
	leaf.ecx = blend(leaf.ecx, emulated.ecx, rule->described[2]);
	leaf.edx = blend(leaf.edx, emulated.edx, rule->described[3]);
	if (leaf.number == 7 && !leaf.subleaf && machine.options.x2apic_locked)
		leaf.edx |= LEAF7_EDX_ARCH_CAPABILITIES;
	return leaf;
}

/* User state is TCG's. Of the supervisor's, only the branch records are modelled. */
static struct leaf xsave_leaf(const struct cpu *cpu, struct leaf emulated)
{
	const struct leaf features = cpu_leaf(cpu, 0xd, 1);
	const struct leaf lbr = cpu_leaf(cpu, 0xd, XSAVE_LBR_SUBLEAF);

	if (emulated.subleaf == XSAVE_LBR_SUBLEAF)
		return lbr;
	if (emulated.subleaf == 1) {
		emulated.eax |= features.eax & XSAVE1_EAX_XSAVES;
		emulated.ebx += cpu->xss & XFEATURE_LBR ? lbr.eax : 0;
		emulated.ecx = features.ecx & XFEATURE_LBR;
	}
	return emulated;
}

static struct leaf signature(unsigned index)
{
	const struct options *options = &machine.options;
	uint32_t words[1 + TEXT_LEAVES][4] = {{SIGNATURE_LEAF + TEXT_LEAVES}};
	g_autoptr(GString) text = g_string_new(NULL);

	memcpy(&words[0][1], "pmuscope-sim", sizeof(uint32_t[3]));
	g_string_printf(text, "%.24s seed=%" PRIu64 "%s%s", options->name, options->seed,
	                options->noisy ? " noisy" : "", is_guest(machine.cpus) ? " guest" : "");
	if (options->fault)
		g_string_append_printf(text, " %s", options->fault->name);
	if (options->delay != DEFAULT_DELAY)
		g_string_append_printf(text, " delay=%u", options->delay);
	if (options->disturb)
		g_string_append_printf(text, " disturb=%s", options->disturb);
	g_strlcpy((char *)words + sizeof(words[0]), text->str, sizeof(words) - sizeof(words[0]));
	return (struct leaf){
	        .eax = words[index][0], words[index][1], words[index][2], words[index][3]};
}

static struct leaf kvm_leaf(unsigned index)
{
	uint32_t name[3] = {0};

	if (index)
		return (struct leaf){.eax = KVM_FEATURE_STEAL_TIME};
	g_strlcpy((char *)name, "KVMKVMKVM", sizeof(name));
	return (struct leaf){.eax = KVM_LEAF + 1, name[0], name[1], name[2]};
}

struct leaf guest_cpuid(const struct cpu *cpu, struct leaf emulated)
{
	const uint32_t number = emulated.number;
	const struct rule *rule = find_rule(emulated);
	const bool intel = cpu->id.vendor == VENDOR_INTEL;

	if (number - SIGNATURE_LEAF <= TEXT_LEAVES)
		return signature(number - SIGNATURE_LEAF);
	if (number - KVM_LEAF <= 1 && offers_steal_time(cpu))
		return kvm_leaf(number - KVM_LEAF);
	if (number > cpu_leaf(cpu, number & BIT(31), 0).eax)
		return (struct leaf){0};
	if (number == 0xd)
		return xsave_leaf(cpu, emulated);
	if (intel && number == 0x15)
		return (struct leaf){
		        .eax = CRYSTAL_MHZ / 100, tsc_mhz() / 100, CRYSTAL_MHZ * 1000000};
	if (intel && number == 0x16)
		return (struct leaf){.eax = tsc_mhz(), tsc_mhz(), 100};
	return rule ? apply(rule, cpu, emulated) : (struct leaf){0};
}
