/* The formulas are Intel's and AMD's, for a thread whose SMT sibling is halted. */
#include "pmu/counters/pure/topdown.h"

#include "pmu/counters/pure/registers.h"

#define CMASK(n) FIELD_PUT(SELECT_THRESHOLD, n)
#define EDGES (CMASK(1) | SELECT_EDGE)

const char *const topdown_names[TOPDOWN_METRICS] = {
        "retiring",         "bad_speculation",    "frontend_bound",  "backend_bound",
        "heavy_operations", "branch_mispredicts", "fetch_latency",   "memory_bound",
        "light_operations", "machine_clears",     "fetch_bandwidth", "core_bound",
        "smt_contention",
};

/* An event that is new joins the list, so running the formulas once tells which they need. */
static int64_t event(struct topdown_counts *counts, uint64_t config)
{
	size_t index = 0;

	while (index < counts->count && counts->configs[index] != config)
		index++;
	if (index == counts->count)
		counts->configs[counts->count++] = config;
	return counts->events[index];
}

static int64_t clamp(int64_t share, int64_t most)
{
	if (share < 0)
		return 0;
	return share < most ? share : most;
}

static void set(struct topdown_shares *shares, enum topdown_metric metric, int64_t share)
{
	shares->known |= BIT(metric);
	shares->of[metric] = clamp(share, TOPDOWN_WHOLE);
}

/* The one share of level 1 that is not measured. */
static void set_rest(struct topdown_shares *shares, enum topdown_metric metric)
{
	int64_t rest = TOPDOWN_WHOLE;

	for (enum topdown_metric other = 0; other < TOPDOWN_PARENTS; other++)
		rest -= shares->of[other];
	set(shares, metric, rest);
}

static int64_t part_of(int64_t share, int64_t part, int64_t whole)
{
	return whole > 0 ? (int64_t)scale_u64((uint64_t)share, (uint64_t)clamp(part, whole),
	                                      (uint64_t)whole)
	                 : 0;
}

static void split_bad_speculation(struct topdown_shares *shares, int64_t mispredicts,
                                  int64_t clears)
{
	set(shares, TOPDOWN_BRANCH_MISPREDICTS,
	    part_of(shares->of[TOPDOWN_BAD_SPECULATION], mispredicts, mispredicts + clears));
}

static void split_backend_by_stalls(struct topdown_counts *c, struct topdown_shares *shares,
                                    uint64_t stores_config)
{
	const int64_t stores = event(c, stores_config);     /* EXE_ACTIVITY.BOUND_ON_STORES */
	const int64_t loads = event(c, 0x14a3 | CMASK(20)); /* CYCLE_ACTIVITY.STALLS_MEM_ANY */
	const int64_t stalls = event(c, 0x04a3 | CMASK(4)); /* CYCLE_ACTIVITY.STALLS_TOTAL */
	const int64_t one_port = event(c, 0x02a6);          /* EXE_ACTIVITY.1_PORTS_UTIL */
	const int64_t two_ports =
	        part_of(event(c, 0x04a6), shares->of[TOPDOWN_RETIRING], TOPDOWN_WHOLE);

	set(shares, TOPDOWN_MEMORY,
	    part_of(shares->of[TOPDOWN_BACKEND], loads + stores,
	            stalls + one_port + two_ports + stores));
}

static void four_wide(struct topdown_counts *c, struct topdown_shares *shares, uint64_t recovery)
{
	const int64_t retired = event(c, 0x02c2); /* UOPS_RETIRED.RETIRE_SLOTS */
	const int64_t issued = event(c, 0x010e);  /* UOPS_ISSUED.ANY */

	set(shares, TOPDOWN_RETIRING, retired);
	set(shares, TOPDOWN_FRONTEND, event(c, 0x019c)); /* IDQ_UOPS_NOT_DELIVERED.CORE */
	set(shares, TOPDOWN_BAD_SPECULATION, issued - retired + 4 * event(c, recovery));
	set_rest(shares, TOPDOWN_BACKEND);
	set(shares, TOPDOWN_FETCH_LATENCY, 4 * event(c, 0x019c | CMASK(4)));
	split_bad_speculation(shares, event(c, 0x00c5), event(c, 0x01c3 | EDGES));
}

static void sandy_bridge(struct topdown_counts *c, struct topdown_shares *shares)
{
	four_wide(c, shares, 0x030d | CMASK(1)); /* INT_MISC.RECOVERY_CYCLES */
}

static void skylake(struct topdown_counts *c, struct topdown_shares *shares)
{
	four_wide(c, shares, 0x010d);
	/* Retired slots and UOPS_RETIRED.MACRO_FUSED, less one for each instruction. */
	set(shares, TOPDOWN_HEAVY_OPERATIONS,
	    event(c, 0x02c2) + event(c, 0x04c2) - event(c, 0x00c0));
	split_backend_by_stalls(c, shares, 0x40a6);
}

static void ice_lake(struct topdown_counts *c, struct topdown_shares *shares)
{
	const int64_t dropped = event(c, 0x100d); /* INT_MISC.UOP_DROPPING */

	set(shares, TOPDOWN_RETIRING, c->bytes[TOPDOWN_RETIRING]);
	set(shares, TOPDOWN_FRONTEND, c->bytes[TOPDOWN_FRONTEND] - dropped);
	set(shares, TOPDOWN_BACKEND, c->bytes[TOPDOWN_BACKEND] + 5 * event(c, 0x010d | EDGES));
	set_rest(shares, TOPDOWN_BAD_SPECULATION);
	set(shares, TOPDOWN_FETCH_LATENCY, 5 * event(c, 0x019c | CMASK(5)) - dropped);
	split_bad_speculation(shares, event(c, 0x00c5), event(c, 0x01c3 | EDGES));
	split_backend_by_stalls(c, shares, 0x40a6 | CMASK(2));
}

static void lion_cove(struct topdown_counts *c, struct topdown_shares *shares)
{
	for (enum topdown_metric metric = 0; metric < TOPDOWN_BYTES; metric++)
		set(shares, metric, c->bytes[metric]);
}

static void golden_cove(struct topdown_counts *c, struct topdown_shares *shares)
{
	const int64_t dropped = event(c, 0x10ad); /* INT_MISC.UOP_DROPPING */

	lion_cove(c, shares);
	set(shares, TOPDOWN_FRONTEND, c->bytes[TOPDOWN_FRONTEND] - dropped);
	set(shares, TOPDOWN_FETCH_LATENCY, c->bytes[TOPDOWN_FETCH_LATENCY] - dropped);
	shares->of[TOPDOWN_BAD_SPECULATION] = 0;
	set_rest(shares, TOPDOWN_BAD_SPECULATION);
}

static void goldmont(struct topdown_counts *c, struct topdown_shares *shares)
{
	const int64_t retired = event(c, 0x00c2); /* UOPS_RETIRED.ANY */

	set(shares, TOPDOWN_RETIRING, retired);
	set(shares, TOPDOWN_FRONTEND, event(c, 0x009c)); /* UOPS_NOT_DELIVERED.ANY */
	/* UOPS_ISSUED.ANY and ISSUE_SLOTS_NOT_CONSUMED.RECOVERY */
	set(shares, TOPDOWN_BAD_SPECULATION, event(c, 0x000e) - retired + event(c, 0x02ca));
	set_rest(shares, TOPDOWN_BACKEND);
}

/* The later Atoms count slots themselves. `configs` are in the order of the metrics; 0 is the rest.
 */
static void counted_slots(struct topdown_counts *c, struct topdown_shares *shares,
                          const uint16_t configs[TOPDOWN_PARENTS])
{
	for (enum topdown_metric metric = 0; metric < TOPDOWN_PARENTS; metric++)
		if (configs[metric])
			set(shares, metric, event(c, configs[metric]));
	if (!configs[TOPDOWN_BAD_SPECULATION])
		set_rest(shares, TOPDOWN_BAD_SPECULATION);
}

static void atom_level_2(struct topdown_counts *c, struct topdown_shares *shares)
{
	set(shares, TOPDOWN_FETCH_LATENCY, event(c, 0x7271));
	set(shares, TOPDOWN_FETCH_BANDWIDTH, event(c, 0x8d71));
	set(shares, TOPDOWN_BRANCH_MISPREDICTS, event(c, 0x0473));
	set(shares, TOPDOWN_MACHINE_CLEARS, event(c, 0x0373));
	set(shares, TOPDOWN_CORE, event(c, 0x0174));
}

static void tremont(struct topdown_counts *c, struct topdown_shares *shares)
{
	counted_slots(c, shares, (const uint16_t[]){0x00c2, 0x0673, 0x0071, 0x0074});
}

static void gracemont(struct topdown_counts *c, struct topdown_shares *shares)
{
	counted_slots(c, shares, (const uint16_t[]){0x00c2, 0, 0x0071, 0x0074});
	atom_level_2(c, shares);
}

static void crestmont(struct topdown_counts *c, struct topdown_shares *shares)
{
	counted_slots(c, shares, (const uint16_t[]){0x0072, 0x0073, 0x0071, 0x0074});
	atom_level_2(c, shares);
}

static void skymont(struct topdown_counts *c, struct topdown_shares *shares)
{
	counted_slots(c, shares, (const uint16_t[]){0x02c2, 0x0073, 0x019c, 0x02a4});
	atom_level_2(c, shares);
}

static void zen(struct topdown_counts *c, struct topdown_shares *shares, unsigned width,
                uint64_t resyncs)
{
	const uint64_t no_ops = 0x1000001a0;      /* de_no_dispatch_per_slot.no_ops_from_frontend */
	const int64_t retired = event(c, 0x00c1); /* ex_ret_ops */

	set(shares, TOPDOWN_RETIRING, retired);
	set(shares, TOPDOWN_BAD_SPECULATION, event(c, 0x07aa) - retired); /* de_src_op_disp.all */
	set(shares, TOPDOWN_FRONTEND, event(c, no_ops));
	set(shares, TOPDOWN_BACKEND, event(c, 0x100001ea0));
	set(shares, TOPDOWN_SMT_CONTENTION, event(c, 0x1000060a0));
	set(shares, TOPDOWN_FETCH_LATENCY, width * event(c, no_ops | CMASK(width)));
	set(shares, TOPDOWN_HEAVY_OPERATIONS, event(c, 0x1000000c2)); /* ex_ret_ucode_ops */
	split_bad_speculation(shares, event(c, 0x00c3), event(c, resyncs));
	/* ex_no_retire.load_not_complete, of ex_no_retire.not_complete */
	set(shares, TOPDOWN_MEMORY,
	    part_of(shares->of[TOPDOWN_BACKEND], event(c, 0xa2d6), event(c, 0x02d6)));
}

static void zen4(struct topdown_counts *c, struct topdown_shares *shares)
{
	zen(c, shares, 6, 0x0096);
}

static void zen5(struct topdown_counts *c, struct topdown_shares *shares)
{
	zen(c, shares, 8, 0x019f);
}

#define SKYMONT_HYBRIDS                                                             \
	INTEL_LUNAR_LAKE, INTEL_ARROW_LAKE, INTEL_ARROW_LAKE_H, INTEL_PANTHER_LAKE, \
	        INTEL_WILDCAT_LAKE

static const struct topdown_design crestmont_design = {
        .models = MODELS(METEOR_LAKE_MODELS, INTEL_SIERRA_FOREST, INTEL_GRAND_RIDGE),
        .width = 6,
        .formulas = crestmont};

/* A hybrid's big core comes first: it is taken where CPUID gives no core type. */
static const struct topdown_design designs[] = {
        {.models = MODELS(INTEL_SANDY_BRIDGE, INTEL_SANDY_BRIDGE_X, INTEL_IVY_BRIDGE,
                          INTEL_IVY_BRIDGE_X, HASWELL_MODELS, BROADWELL_MODELS),
         .width = 4,
         .formulas = sandy_bridge},
        {.models = MODELS(SKYLAKE_CLIENT_MODELS, INTEL_SKYLAKE_X, INTEL_CANNON_LAKE),
         .width = 4,
         .formulas = skylake},
        {.models = MODELS(SUNNY_COVE_CLIENT_MODELS, INTEL_ICE_LAKE_X, INTEL_ICE_LAKE_D),
         .formulas = ice_lake},
        {.models = MODELS(ALDER_LAKE_MODELS, METEOR_LAKE_MODELS, INTEL_SAPPHIRE_RAPIDS,
                          INTEL_EMERALD_RAPIDS, INTEL_GRANITE_RAPIDS, INTEL_GRANITE_RAPIDS_D),
         .formulas = golden_cove},
        {.models = MODELS(SKYMONT_HYBRIDS), .formulas = lion_cove},
        {.models = MODELS(INTEL_GOLDMONT, INTEL_GOLDMONT_D, INTEL_GOLDMONT_PLUS),
         .small = true,
         .width = 3,
         .formulas = goldmont},
        {.models = MODELS(TREMONT_MODELS), .small = true, .width = 4, .formulas = tremont},
        {.models = MODELS(ALDER_LAKE_MODELS, INTEL_ALDER_LAKE_N),
         .small = true,
         .width = 5,
         .formulas = gracemont},
        {.models = MODELS(SKYMONT_HYBRIDS, INTEL_CLEARWATER_FOREST),
         .small = true,
         .width = 8,
         .formulas = skymont},
        {.zen = 4, .width = 6, .formulas = zen4},
        {.zen = 5, .width = 8, .formulas = zen5},
};

const struct topdown_design *topdown_design_of(const struct cpu_model *cpu, uint32_t core_type)
{
	/* Arrow Lake-H has two kinds of Atom. */
	if (core_type == CORE_TYPE_CRESTMONT)
		return &crestmont_design;
	for (const struct topdown_design *design = designs; design < designs + ARRAY_SIZE(designs);
	     design++) {
		if (design->zen ? design->zen != amd_zen_generation(cpu)
		                : !cpu_is(cpu, design->models))
			continue;
		if (!core_type || design->small == core_type_is_atom(core_type))
			return design;
	}
	return cpu_is(cpu, crestmont_design.models) ? &crestmont_design : NULL;
}

struct topdown_counts topdown_events(const struct topdown_design *design)
{
	struct topdown_counts counts = {0};

	design->formulas(&counts, &(struct topdown_shares){0});
	return counts;
}

/* A part is no more than its parent, and where only one part is measured, the other is the rest. */
struct topdown_shares topdown_compute(const struct topdown_design *design,
                                      struct topdown_counts counts)
{
	struct topdown_shares shares = {0};

	design->formulas(&counts, &shares);
	for (enum topdown_metric parent = 0; parent < TOPDOWN_PARENTS; parent++) {
		const enum topdown_metric first = parent + TOPDOWN_PARENTS,
		                          second = first + TOPDOWN_PARENTS;
		const int64_t whole = shares.of[parent];

		shares.of[first] = clamp(shares.of[first], whole);
		shares.of[second] = clamp(shares.of[second], whole);
		if ((shares.known & (BIT(first) | BIT(second))) == BIT(first))
			set(&shares, second, whole - shares.of[first]);
		else if ((shares.known & (BIT(first) | BIT(second))) == BIT(second))
			set(&shares, first, whole - shares.of[second]);
	}
	return shares;
}
