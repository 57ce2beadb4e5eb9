/*
 * Built-in machines. A file in sim/profiles/ declares one with PROFILE(), either whole or as a
 * change to another:
 *
 *	static void make_ivy_bridge(struct cpuid *cpuid) { cpuid_set_model(cpuid, 6, 0x3a, 9); }
 *	PROFILE(ivybridge, .name = "ivybridge", .about = "...", .like = "haswell",
 *		.adjust = make_ivy_bridge);
 *
 * Every profile has small caches (32 KiB, 128 KiB and 1 MiB), so that runs are quick.
 */
#ifndef SIM_MACHINE_PROFILE_H
#define SIM_MACHINE_PROFILE_H

#include "sim/machine/features.h"

#define PROFILE_CORE_KINDS 3
#define PROFILE_PACKAGES 2

struct core_kind {
	unsigned cores; /* in each L3 domain */
	bool smt;
	uint32_t id;                   /* leaf 0x1A EAX */
	uint32_t counters, fixed_mask; /* for leaf 0x23 */
};

struct amd_profile {
	uint32_t ibs_caps;
	bool perfmon_v2, lbr_v2, brs;
	unsigned df_counters;                 /* with perfmon_v2 */
	uint32_t umc_masks[PROFILE_PACKAGES]; /* four counters for each set bit */
};

struct intel_profile {
	unsigned version, counters, fixed; /* leaf 0xA */
	bool tsx, arch_lbr, no_l3;
};

struct profile {
	const char *name, *about;
	const char *like;                    /* take every field below `adjust` from this profile */
	void (*adjust)(struct cpuid *cpuid); /* called last, for each CPU */
	enum vendor vendor;
	unsigned family, model, stepping;
	enum isa isa;
	bool no_x2apic;
	unsigned packages, l3_domains; /* L3 domains in each package; 0 means 1 for both */
	struct core_kind kinds[PROFILE_CORE_KINDS];
	struct amd_profile amd;
	struct intel_profile intel;
};

void profile_register(const struct profile *profile);
const GList *profile_list(void); /* sorted by name */
const struct profile *profile_find(const char *name);
GPtrArray *profile_describe(const struct profile *profile);

#define PROFILE(symbol, ...)                                             \
	static const struct profile symbol##_profile = {__VA_ARGS__};    \
	__attribute__((constructor)) static void register_##symbol(void) \
	{                                                                \
		profile_register(&symbol##_profile);                     \
	}                                                                \
	struct profile

#endif
