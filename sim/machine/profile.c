/* Turns a profile into the CPUID leaves of each of its CPUs. */
#include <string.h>

#include "sim/machine/leaves.h"
#include "sim/machine/profile.h"

#define LINE_BYTES 64
#define L1_KIB 32
#define L2_KIB 128
#define L3_KIB 1024

/* What every x86-64 CPU has. */
#define BASIC_FEATURES 0x178bfbff
#define EXTENDED_FEATURES 0x2c100800

/* Where one CPU sits. */
struct seat {
	const struct core_kind *kind;
	unsigned package;
	uint32_t apic_id;
	unsigned core_shift, domain_shift, package_shift;
	unsigned domain_threads, package_threads;
};

static GList *profiles;

static int by_name(const void *left, const void *right)
{
	const struct profile *a = left, *b = right;

	return g_ascii_strcasecmp(a->name, b->name);
}

void profile_register(const struct profile *profile)
{
	profiles = g_list_insert_sorted(profiles, (void *)profile, by_name);
}

const GList *profile_list(void)
{
	return profiles;
}

const struct profile *profile_find(const char *name)
{
	const GList *found = g_list_find_custom(profiles, &(struct profile){.name = name}, by_name);

	return found ? found->data : NULL;
}

static void set_vendor(struct cpuid *cpuid, uint32_t number, uint32_t highest, const char *name)
{
	uint32_t words[3];

	memcpy(words, name, sizeof(words));
	cpuid_set(cpuid, (struct leaf){number, 0, highest, words[0], words[2], words[1]});
}

static void set_brand(struct cpuid *cpuid, const char *name)
{
	uint32_t words[3][4] = {0};

	snprintf((char *)words, sizeof(words), "Simulated %s", name);
	for (unsigned i = 0; i < G_N_ELEMENTS(words); i++)
		cpuid_set(cpuid, (struct leaf){0x80000002 + i, 0, words[i][0], words[i][1],
		                               words[i][2], words[i][3]});
}

static void set_levels(struct cpuid *cpuid, const struct seat *seat)
{
	cpuid_set(cpuid, (struct leaf){0xb, 0, seat->core_shift, 1 + seat->kind->smt,
	                               field_put(1, LEVEL_ECX_TYPE), seat->apic_id});
	cpuid_set(cpuid, (struct leaf){0xb, 1, seat->package_shift, seat->package_threads,
	                               field_put(2, LEVEL_ECX_TYPE) | 1, seat->apic_id});
}

static void set_caches(struct cpuid *cpuid, uint32_t number, const struct seat *seat, bool l3)
{
	const struct {
		unsigned type, level, kib, ways, shift;
	} caches[] = {
	        {CACHE_DATA, 1, L1_KIB, 8, seat->core_shift},
	        {CACHE_CODE, 1, L1_KIB, 8, seat->core_shift},
	        {CACHE_UNIFIED, 2, L2_KIB, 8, seat->core_shift},
	        {CACHE_UNIFIED, 3, L3_KIB, 16, seat->domain_shift},
	};
	const unsigned cores = number == 4 ? low_bits(seat->package_shift - seat->core_shift) : 0;

	for (unsigned i = 0; i < G_N_ELEMENTS(caches) - !l3; i++) {
		struct leaf *leaf = cpuid_edit(cpuid, number, i);

		leaf->eax = caches[i].type | field_put(caches[i].level, CACHE_EAX_LEVEL) |
		            field_put(low_bits(caches[i].shift), CACHE_EAX_SHARERS) |
		            field_put(cores, CACHE_EAX_CORES);
		leaf->ebx = (LINE_BYTES - 1) | field_put(caches[i].ways - 1, CACHE_EBX_WAYS);
		leaf->ecx = caches[i].kib * 1024 / LINE_BYTES / caches[i].ways - 1;
	}
}

static void describe_zen(struct cpuid *cpuid, const struct amd_profile *amd,
                         const struct seat *seat)
{
	const uint32_t umcs = amd->umc_masks[seat->package];
	const uint32_t core = (seat->apic_id & low_bits(seat->package_shift)) >> seat->core_shift;

	set_levels(cpuid, seat);
	set_caches(cpuid, 0x8000001d, seat, true);
	cpuid_edit(cpuid, 6, 0)->ecx = LEAF6_ECX_APERF;
	cpuid_edit(cpuid, 0x80000007, 0)->edx |= EXT7_EDX_BOOST;
	cpuid_edit(cpuid, 0x80000001, 0)->ecx |= EXT1_ECX_TOPOEXT | EXT1_ECX_CORE_COUNTERS |
	                                         EXT1_ECX_NB_COUNTERS | EXT1_ECX_LLC_COUNTERS;
	cpuid_edit(cpuid, 0x80000008, 0)->ebx = EXT8_EBX_IRPERF | (amd->brs ? EXT8_EBX_BRS : 0);
	cpuid_set(cpuid, (struct leaf){0x8000001e, 0, seat->apic_id, seat->kind->smt << 8 | core,
	                               seat->package});
	if (!amd->perfmon_v2)
		return;
	cpuid_edit(cpuid, 0x80000021, 0)->eax = EXT21_EAX_PREFETCH_CONTROL;
	cpuid_set(cpuid, (struct leaf){
	                         .number = 0x80000022,
	                         .eax = EXT22_EAX_PERFMON_V2 |
	                                (amd->lbr_v2 ? EXT22_EAX_LBR_V2 | EXT22_EAX_FREEZE : 0),
	                         .ebx = 6 | (amd->lbr_v2 ? 16 : 0) << 4 | amd->df_counters << 10 |
	                                4 * __builtin_popcount(umcs) << 16,
	                         .ecx = umcs,
	                 });
}

static void describe_amd(struct cpuid *cpuid, const struct profile *profile,
                         const struct seat *seat)
{
	const bool zen = profile->family >= 0x17;

	set_vendor(cpuid, 0, zen ? 0xd : 5, "AuthenticAMD");
	set_vendor(cpuid, 0x80000000, zen ? 0x80000022 : 0x8000001b, "AuthenticAMD");
	cpuid_edit(cpuid, 0x80000001, 0)->ecx = EXT1_ECX_CMP_LEGACY | EXT1_ECX_EXTENDED_APIC |
	                                        (profile->amd.ibs_caps ? EXT1_ECX_IBS : 0);
	/* Size, then a code for the ways, lines for each tag, and the line. */
	cpuid_set(cpuid, (struct leaf){0x80000005, .ecx = L1_KIB << 24 | 0x80100 | LINE_BYTES,
	                               .edx = L1_KIB << 24 | 0x80100 | LINE_BYTES});
	cpuid_set(cpuid, (struct leaf){0x80000006, .ecx = L2_KIB << 16 | 0x6100 | LINE_BYTES,
	                               .edx = L3_KIB / 512 << 18 | 0x8100 | LINE_BYTES});
	cpuid_edit(cpuid, 0x80000008, 0)->ecx =
	        (seat->package_threads - 1) | field_put(seat->package_shift, EXT8_ECX_SHIFT);
	cpuid_edit(cpuid, 0x8000001b, 0)->eax = profile->amd.ibs_caps;
	if (zen)
		describe_zen(cpuid, &profile->amd, seat);
}

static void describe_perfmon(struct cpuid *cpuid, const struct intel_profile *intel,
                             const struct core_kind *kind)
{
	const bool v5 = intel->version >= 5;

	cpuid_set(cpuid,
	          (struct leaf){
	                  .number = 0xa,
	                  .eax = intel->version | field_put(intel->counters, PERFMON_EAX_COUNTERS) |
	                         field_put(48, PERFMON_EAX_WIDTH) |
	                         field_put(intel->fixed > 3 ? 8 : 7, PERFMON_EAX_EVENTS),
	                  .ecx = v5 ? low_bits(intel->fixed) : 0,
	                  .edx = intel->fixed | field_put(48, PERFMON_EDX_WIDTH) |
	                         (v5 ? PERFMON_EDX_NO_ANY_THREAD : 0),
	          });
	if (!kind->counters)
		return;
	cpuid_edit(cpuid, 7, 0)->eax = 1;
	cpuid_edit(cpuid, 7, 1)->eax = LEAF7_1_EAX_LEAF_23;
	cpuid_set(cpuid, (struct leaf){0x23, 0, .eax = 0xb, .ebx = 3});
	cpuid_set(cpuid, (struct leaf){0x23, 1, low_bits(kind->counters), kind->fixed_mask});
	cpuid_set(cpuid,
	          (struct leaf){0x23, 3, kind->id >> 24 == CORE_TYPE_ATOM ? 0x1f7f : 0x1dff});
}

static void describe_intel(struct cpuid *cpuid, const struct profile *profile,
                           const struct seat *seat)
{
	const struct intel_profile *intel = &profile->intel;
	const bool atom = seat->kind->id >> 24 == CORE_TYPE_ATOM;

	set_vendor(cpuid, 0,
	           intel->version >= 5   ? 0x23
	           : intel->version == 4 ? 0x16
	                                 : 0xd,
	           "GenuineIntel");
	cpuid_edit(cpuid, 0x80000000, 0)->eax = 0x80000008;
	cpuid_edit(cpuid, 1, 0)->ecx = LEAF1_ECX_DTES64 | LEAF1_ECX_PDCM;
	cpuid_edit(cpuid, 6, 0)->eax = LEAF6_EAX_THERMAL_SENSOR | LEAF6_EAX_TURBO;
	cpuid_edit(cpuid, 1, 0)->edx |= LEAF1_EDX_DS;
	cpuid_edit(cpuid, 6, 0)->ecx = LEAF6_ECX_APERF;
	cpuid_set(cpuid, (struct leaf){7, .ebx = intel->tsx ? LEAF7_EBX_TSX : 0,
	                               .edx = (profile->kinds[1].cores ? LEAF7_EDX_HYBRID : 0) |
	                                      (intel->arch_lbr ? LEAF7_EDX_ARCH_LBR : 0)});
	set_levels(cpuid, seat);
	set_caches(cpuid, 4, seat, !intel->no_l3);
	describe_perfmon(cpuid, intel, seat->kind);
	if (seat->kind->id)
		cpuid_edit(cpuid, 0x1a, 0)->eax = seat->kind->id;
	if (!intel->arch_lbr)
		return;
	cpuid_set(cpuid, (struct leaf){0x1c, 0, atom ? 0xc000000b : 0x4000000b, 7, 7});
	cpuid_set(cpuid, (struct leaf){0xd, 1, .eax = XSAVE1_EAX_XSAVES, .ecx = XFEATURE_LBR});
	cpuid_set(cpuid, (struct leaf){0xd, XSAVE_LBR_SUBLEAF, .eax = 0x328, .ecx = 1});
}

static void describe_cpu(struct cpuid *cpuid, const struct profile *profile,
                         const struct seat *seat)
{
	const bool amd = profile->vendor == VENDOR_AMD;
	const unsigned threads = amd ? seat->package_threads : BIT(seat->package_shift);

	cpuid_set(cpuid,
	          (struct leaf){1, .edx = BASIC_FEATURES,
	                        .ebx = LINE_BYTES / 8 << 8 | field_put(threads, LEAF1_EBX_THREADS) |
	                               field_put(seat->apic_id, LEAF1_EBX_APIC_ID)});
	cpuid_edit(cpuid, 0x80000001, 0)->edx = EXTENDED_FEATURES;
	cpuid_edit(cpuid, 0x80000007, 0)->edx = EXT7_EDX_INVARIANT_TSC;
	cpuid_edit(cpuid, 0x80000008, 0)->eax = 48 << 8 | 40; /* address bits */
	(amd ? describe_amd : describe_intel)(cpuid, profile, seat);
	features_list(cpuid, profile->isa);
	cpuid_edit(cpuid, 1, 0)->ecx |= profile->no_x2apic ? 0 : LEAF1_ECX_X2APIC;
	cpuid_set_model(cpuid, profile->family, profile->model, profile->stepping);
}

static void describe_domain(GPtrArray *description, const struct profile *profile, struct seat seat)
{
	uint32_t first = seat.apic_id;

	for (seat.kind = profile->kinds; seat.kind < profile->kinds + PROFILE_CORE_KINDS;
	     seat.kind++) {
		for (unsigned core = 0; core < seat.kind->cores; core++) {
			for (seat.apic_id = first; seat.apic_id <= first + seat.kind->smt;
			     seat.apic_id++)
				describe_cpu(description_add_cpu(description), profile, &seat);
			first += BIT(seat.core_shift);
		}
	}
}

static GPtrArray *describe_whole(const struct profile *profile)
{
	const unsigned domains = MAX(profile->l3_domains, 1);
	GPtrArray *description = description_new();
	struct seat seat = {.core_shift = profile->kinds[0].smt};
	unsigned cores = 0;

	for (unsigned i = 0; i < PROFILE_CORE_KINDS; i++) {
		cores += profile->kinds[i].cores;
		seat.domain_threads += profile->kinds[i].cores << profile->kinds[i].smt;
	}
	seat.domain_shift = seat.core_shift + bits_for(cores);
	seat.package_shift = seat.domain_shift + bits_for(domains);
	seat.package_threads = seat.domain_threads * domains;
	for (seat.package = 0; seat.package < MAX(profile->packages, 1); seat.package++) {
		for (unsigned domain = 0; domain < domains; domain++) {
			seat.apic_id =
			        seat.package << seat.package_shift | domain << seat.domain_shift;
			describe_domain(description, profile, seat);
		}
	}
	return description;
}

GPtrArray *profile_describe(const struct profile *profile)
{
	GPtrArray *description = profile->like ? profile_describe(profile_find(profile->like))
	                                       : describe_whole(profile);

	for (unsigned i = 0; i < description->len; i++) {
		set_brand(description->pdata[i], profile->name);
		if (profile->adjust)
			profile->adjust(description->pdata[i]);
	}
	return description;
}
