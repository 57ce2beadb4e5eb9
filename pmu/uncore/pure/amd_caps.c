#include "pmu/uncore/pure/amd_caps.h"

#include <string.h>

#include "lib/cpu_models.h"

/* CPUID 0x80000001 ECX */
#define TOPOLOGY_EXTENSIONS BIT(22) /* TopologyExtensions */
#define FABRIC_COUNTERS BIT(24)     /* PerfCtrExtNB */
#define CACHE_COUNTERS BIT(28)      /* PerfCtrExtLLC */

/* Each is the first select. Its counter follows it, and then the next pair. */
#define MSR_CACHE_SELECT 0xc0010230  /* ChL3PmcCfg, with ChL3Pmc; before Zen L2I_PERF_CTL */
#define MSR_FABRIC_SELECT 0xc0010240 /* DF_PERF_CTL, with DF_PERF_CTR; before Zen NB_PERF_CTL */
#define MSR_UMC_SELECT 0xc0010800    /* UMC_PerfMonCtl, with UMC_PerfMonCntr */

#define UMC_ENABLE BIT(31) /* Enable */
#define ENABLE BIT(22)     /* En, in the other two */
#define EVENT MASK(7, 0)
#define EVENT_12 (EVENT | MASK(35, 32))
#define UMASK MASK(15, 8)

#define L3_17H_SLICES MASK(51, 48)  /* SliceMask */
#define L3_17H_THREADS MASK(63, 56) /* ThreadMask */
#define L3_ALL_SLICES BIT(46)       /* EnAllSlices */
#define L3_ALL_CORES BIT(47)        /* EnAllCores */
#define L3_THREADS MASK(57, 56)     /* ThreadMask */

#define FORMATS(...) .formats = ((const struct event_format[]){__VA_ARGS__, {0}})
#define PAIRS_FROM(msr) .runs = {{.base = (msr)}}, .counter_stride = 2, .count_at = 1, .width = 48
#define FABRIC PAIRS_FROM(MSR_FABRIC_SELECT), .enable = ENABLE, .rdpmc_first = 6, .rdpmc_gap = 6
#define CACHE \
	PAIRS_FROM(MSR_CACHE_SELECT), .enable = ENABLE, .rdpmc_first = 10, .scope = UNCORE_PER_CACHE
#define DF_V1                                                                                    \
	.name = "amd_df", FABRIC, FORMATS({"event", EVENT_12 | MASK(60, 59)}, {"umask", UMASK}), \
	.events = {[UNCORE_TRANSFERS] = KNOWN_EVENT(0x3807)}
#define DF_V2                     \
	.name = "amd_df", FABRIC, \
	FORMATS({"event", EVENT | MASK(37, 32)}, {"umask", UMASK | MASK(27, 24)})
#define L3                       \
	.name = "amd_l3", CACHE, \
	.events = {[UNCORE_LOOKUPS] = KNOWN_EVENT(0xff04), [UNCORE_MISSES] = KNOWN_EVENT(0x0104)}

static const struct uncore_type northbridge = {
        .name = "amd_nb",
        FABRIC,
        FORMATS({"event", EVENT_12}, {"umask", UMASK}),
};

/* A Zen 1 die has two channels; higher codes are other stations'. */
static const struct uncore_type fabric_zen1 = {DF_V1, .channels = 2};
static const struct uncore_type fabric_v1 = {DF_V1, .channels = 8};

/* Its events count only what the socket's own cores move. */
static const struct uncore_type fabric_zen4 = {
        DF_V2,
        .events =
                {[UNCORE_READS] = KNOWN_EVENT(0x700fe1f), [UNCORE_WRITES] = KNOWN_EVENT(0x700ff1f)},
        .channels = 12,
};

static const struct uncore_type fabric_v2 = {DF_V2};

static const struct uncore_type l2 = {
        .name = "amd_l2",
        CACHE,
        FORMATS({"event", EVENT_12}, {"umask", UMASK}),
};

static const struct uncore_type l3_17h = {
        L3,
        FORMATS({"event", EVENT}, {"umask", UMASK}, {"slicemask", L3_17H_SLICES},
                {"threadmask", L3_17H_THREADS}),
        .defaults = {{.if_empty = L3_17H_SLICES, .bits = L3_17H_SLICES},
                     {.if_empty = L3_17H_THREADS, .bits = L3_17H_THREADS}},
};

static const struct uncore_type l3_19h = {
        L3,
        FORMATS({"event", EVENT}, {"umask", UMASK}, {"coreid", MASK(44, 42)},
                {"enallslices", L3_ALL_SLICES}, {"enallcores", L3_ALL_CORES},
                {"sliceid", MASK(50, 48)}, {"threadmask", L3_THREADS}),
        .defaults = {{.if_empty = L3_THREADS, .bits = L3_THREADS | L3_ALL_SLICES | L3_ALL_CORES}},
};

static const struct uncore_type umc = {
        .name = "amd_umc",
        PAIRS_FROM(MSR_UMC_SELECT),
        .naming = UNCORE_GROUPED,
        .saturates = true,
        .enable = UMC_ENABLE,
        FORMATS({"event", EVENT}, {"rdwrmask", MASK(9, 8)}),
        .events = {[UNCORE_CLOCKS] = KNOWN_EVENT(0x000),
                   [UNCORE_READS] = KNOWN_EVENT(0x10a),
                   [UNCORE_WRITES] = KNOWN_EVENT(0x20a)},
        .channels = 1,
};

static bool has_perfmon_v2(const struct cpuid_source *source)
{
	return cpuid_leaf(source, 0x80000022, 0).eax & BIT(0);
}

struct amd_uncore_counts amd_uncore_counts(const struct cpuid_source *source)
{
	const uint32_t features = cpuid_leaf(source, 0x80000001, 0).ecx;
	const struct cpuid_regs sizes = cpuid_leaf(source, 0x80000022, 0);
	const bool v2 = has_perfmon_v2(source);
	struct amd_uncore_counts counts = {0};

	/* Without it, nothing says which CPUs share the counters. */
	if (!(features & TOPOLOGY_EXTENSIONS))
		return counts;
	if (features & FABRIC_COUNTERS)
		counts.fabric = v2 ? bits(sizes.ebx, 15, 10) : 4;
	if (features & CACHE_COUNTERS)
		counts.cache = cpu_model_from_cpuid(source).family >= 0x17 ? 6 : 4;
	if (v2 && sizes.ecx) {
		counts.umc = bits(sizes.ebx, 23, 16);
		counts.umc_mask = sizes.ecx;
	}
	return counts;
}

static const struct uncore_type *fabric_type(const struct cpuid_source *source,
                                             const struct cpu_model *cpu)
{
	if (has_perfmon_v2(source))
		return amd_zen_generation(cpu) == 4 ? &fabric_zen4 : &fabric_v2;
	if (cpu->family < 0x17)
		return &northbridge;
	return amd_zen_generation(cpu) == 1 ? &fabric_zen1 : &fabric_v1;
}

static const struct uncore_type *cache_type(const struct cpu_model *cpu)
{
	if (cpu->family >= 0x19)
		return &l3_19h;
	return cpu->family >= 0x17 ? &l3_17h : &l2;
}

/* The fabric's event codes name its stations, and are published for the server layouts. */
static bool is_server(const struct cpu_model *cpu)
{
	return cpu_is(cpu, MODELS(AMD_NAPLES, AMD_ROME, AMD_MILAN, AMD_GENOA, AMD_BERGAMO));
}

/*
 * Where the counters do not divide evenly among the channels, the boxes may overlap. And no
 * document says that a CAS moves 64 bytes with LPDDR5, which the mobile parts can have.
 */
static bool umc_events_hold(const struct cpu_model *cpu, unsigned counters, unsigned controllers)
{
	return controllers && counters % controllers == 0 &&
	       !cpu_is(cpu, MODELS(AMD_PHOENIX, AMD_STRIX, AMD_KRACKAN, AMD_STRIX_HALO));
}

struct uncore_caps amd_uncore_caps(const struct cpuid_source *source)
{
	const struct cpu_model cpu = cpu_model_from_cpuid(source);
	const struct amd_uncore_counts counts = amd_uncore_counts(source);
	const unsigned controllers = __builtin_popcount(counts.umc_mask);
	const unsigned zen = amd_zen_generation(&cpu);
	const bool documented = zen >= 1 && zen <= 5 && strcmp(cpu.vendor_id, "AuthenticAMD") == 0;
	struct uncore_caps caps = {0};

	uncore_add_bank(&caps, (struct uncore_bank){.type = fabric_type(source, &cpu),
	                                            .boxes = 1,
	                                            .counters = counts.fabric,
	                                            .events_confirmed = is_server(&cpu)});
	uncore_add_bank(&caps, (struct uncore_bank){.type = cache_type(&cpu),
	                                            .boxes = 1,
	                                            .counters = counts.cache,
	                                            .events_confirmed = documented});
	uncore_add_bank(&caps,
	                (struct uncore_bank){.type = &umc,
	                                     .boxes = controllers,
	                                     .counters = counts.umc / (controllers ?: 1),
	                                     .channel_mask = counts.umc_mask,
	                                     .events_confirmed =
	                                             documented && umc_events_hold(&cpu, counts.umc,
	                                                                           controllers)});
	if (!caps.count)
		caps.absent = cpu.under_hypervisor
		                      ? "the hypervisor hides the uncore counters: boot on the host"
		                      : "CPUID shows no uncore counters; they came with family 15h";
	return caps;
}
