/* Each event, and each bit that modifies one, on every counter that takes it. */
#include <inttypes.h>

#include "kernel/known_code.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/event_loops.h"

#define TURNS 400
#define PLENTY 100000

struct loop {
	void (*run)(uint64_t turns);
	const char *about;
};

static const struct loop spinning = {workload_spin, "one branch"};
static const struct loop branching = {workload_branches, "six taken branches"};
static const struct loop untaken = {loop_untaken, "four branches, one taken"};
static const struct loop coin = {loop_coin, "a random branch"};
static const struct loop chain = {loop_chain, "one branch in 14 cycles"};
static const struct loop irets = {loop_iret, "an IRET"};
static const struct loop loads = {loop_load, "a load that hits"};
static const struct loop stores = {loop_store, "a store that hits"};
static const struct loop misses = {loop_flushed_load, "a load after CLFLUSH"};
static const struct loop store_misses = {loop_flushed_store, "a store after CLFLUSH"};
static const struct loop fetch_misses = {loop_flushed_fetch, "a call after CLFLUSH"};
static const struct loop prefetches = {loop_flushed_prefetch, "a PREFETCHT0"};
static const struct loop interrupts = {loop_interrupt, "an interrupt"};
static const struct loop load_walks = {loop_unmapped_load, "a load after INVLPG"};
static const struct loop store_walks = {loop_unmapped_store, "a store after INVLPG"};
static const struct loop fetch_walks = {loop_unmapped_fetch, "a call after INVLPG"};
static const struct loop page_loads = {loop_paged_load, "a load from one of 200 pages"};
static const struct loop page_fetches = {loop_paged_fetch, "a call to one of 200 pages"};

struct rate {
	const struct loop *loop;
	unsigned least, most; /* in 100 turns */
	bool unconfirmed;
};

/* Retired events are held to 5%. A cache or a TLB must miss at least once in four turns. */
#define RETIRES(loop, each_turn)                             \
	{                                                    \
		&(loop), 95 * (each_turn), 105 * (each_turn) \
	}
#define OFTEN(loop)                 \
	{                           \
		&(loop), 25, PLENTY \
	}
#define RARELY(loop)           \
	{                      \
		&(loop), 0, 10 \
	}

/* The loop's ops, and those of the wrong path at its end. */
#define ISSUES(loop)                \
	{                           \
		&(loop), 1400, 1900 \
	}
/* What mispredictions cost. */
#define WASTE .rates = {{&coin, 50, PLENTY}, {&chain, 0, 100}}
#define CMASK(threshold) FIELD_PUT(SELECT_THRESHOLD, threshold)

struct known_event {
	const char *name;
	struct event_attr attr;
	uint64_t modifiers;    /* more bits for the select */
	bool (*applies)(void); /* NULL: wherever the driver has an encoding */
	/* Optional: it is opened first, so that it takes the first offcore response register. */
	const struct event_attr *beside;
	bool comes_first;     /* then `beside` takes the second register instead */
	struct rate rates[3]; /* code in which it happens, then code in which it must differ */
};

#define HARDWARE(id)                                                 \
	{                                                            \
		.type = EVENT_TYPE_HARDWARE, .config = HARDWARE_##id \
	}
#define CACHE(cache, operation, result)                                                  \
	{                                                                                \
		.type = EVENT_TYPE_HW_CACHE,                                             \
		.config = CACHE_CONFIG(CACHE_##cache, CACHE_##operation, CACHE_##result) \
	}
#define RAW(code)                                        \
	{                                                \
		.type = EVENT_TYPE_RAW, .config = (code) \
	}

static bool is_amd(void)
{
	return !is_intel();
}

static bool is_zen(void)
{
	return amd_zen_generation(&boot_cpu_model);
}

/* Core 2 counts the misses of its TLBs and its front end in ways of its own. */
static bool counts_walks(void)
{
	return is_amd() || counter_caps()->version >= 3;
}

static bool has_offcore(void)
{
	return counter_caps()->model->offcore_events[0];
}

static bool is_nehalem(void)
{
	return is_design("Nehalem") || is_design("Westmere");
}

static bool is_haswell(void)
{
	return is_design("Haswell") || is_design("Broadwell");
}

static bool is_goldmont(void)
{
	return is_design("Goldmont") || is_design("Goldmont Plus");
}

static bool is_golden_cove(void)
{
	return is_design("Golden Cove") || is_design("Redwood Cove");
}

static bool is_zen4_or_5(void)
{
	return is_design("Zen4 and later");
}

static bool is_skylake(void)
{
	return is_design("Skylake");
}

static bool is_cove(void)
{
	return is_design("Sunny Cove") || is_golden_cove();
}

static bool is_skylake_or_cove(void)
{
	return is_skylake() || is_cove();
}

static bool is_haswell_or_skylake(void)
{
	return is_haswell() || is_skylake();
}

/* Their masks for an L3 miss take in every supplier beyond the L3, local or remote. */
static bool has_wide_miss_mask(void)
{
	return has_offcore() && (is_haswell_or_skylake() || is_golden_cove());
}

/* On other cores, perf's iTLB-loads stands for instructions or fetches. */
static bool counts_stlb_hits(void)
{
	return is_haswell_or_skylake() || is_design("Sunny Cove") || is_zen();
}

/* A guest's interrupts are the host's doing, and need not reach the core as such. */
static bool intel_counts_interrupts(void)
{
	return is_skylake() && !is_guest();
}

static bool amd_counts_interrupts(void)
{
	return amd_zen_generation(&boot_cpu_model) >= 2 && !is_guest();
}

static const struct event_attr llc_loads = CACHE(LL, READ, ACCESS);
static const struct event_attr llc_stores = CACHE(LL, WRITE, ACCESS);

static const struct known_event events[] = {
        {"branches", HARDWARE(BRANCHES),
         .rates = {RETIRES(branching, 6), RETIRES(untaken, 4), RETIRES(chain, 1)}},
        {"branch-misses", HARDWARE(BRANCH_MISSES), .rates = {{&coin, 25, 150}, RARELY(chain)}},
        /* The bus clock is 24 MHz on some cores. */
        {"bus-cycles", HARDWARE(BUS_CYCLES), .rates = {{&chain, 1, PLENTY}}},
        {"cache-references", HARDWARE(CACHE_REFERENCES), .rates = {OFTEN(misses), RARELY(loads)}},
        {"cache-misses", HARDWARE(CACHE_MISSES), .rates = {OFTEN(misses), RARELY(loads)}},
        {"L1-dcache-loads", CACHE(L1D, READ, ACCESS), .rates = {OFTEN(loads), RARELY(spinning)}},
        {"L1-dcache-loads", CACHE(L1D, READ, ACCESS), .applies = is_intel,
         .rates = {OFTEN(loads), RARELY(stores)}},
        {"L1-dcache-stores", CACHE(L1D, WRITE, ACCESS),
         .rates = {{&stores, 90, 150}, RARELY(loads)}},
        {"L1-dcache-load-misses", CACHE(L1D, READ, MISS), .rates = {OFTEN(misses), RARELY(loads)}},
        {"L1-dcache-store-misses", CACHE(L1D, WRITE, MISS),
         .rates = {OFTEN(store_misses), RARELY(stores)}},
        /* The front end fetches ahead, and some cores count only the fetches that they wait for. */
        {"L1-icache-loads", CACHE(L1I, READ, ACCESS), .applies = counts_walks,
         .rates = {{&fetch_misses, 5, PLENTY}, {&chain, 0, 1200}}},
        {"L1-icache-load-misses", CACHE(L1I, READ, MISS), .applies = counts_walks,
         .rates = {{&fetch_misses, 5, PLENTY}, RARELY(branching)}},
        {"dTLB-loads", CACHE(DTLB, READ, ACCESS), .rates = {OFTEN(load_walks), RARELY(spinning)}},
        {"dTLB-load-misses", CACHE(DTLB, READ, MISS), .rates = {OFTEN(load_walks), RARELY(loads)}},
        {"dTLB-load-misses", CACHE(DTLB, READ, MISS), .applies = counts_walks,
         .rates = {OFTEN(load_walks), RARELY(page_loads)}},
        {"dTLB-loads", CACHE(DTLB, READ, ACCESS), .rates = {OFTEN(page_loads)}},
        {"iTLB-loads", CACHE(ITLB, READ, ACCESS), .applies = counts_stlb_hits,
         .rates = {{&page_fetches, 10, PLENTY}, RARELY(branching)}},
        {"dTLB-store-misses", CACHE(DTLB, WRITE, MISS), .applies = counts_walks,
         .rates = {OFTEN(store_walks), RARELY(stores)}},
        {"iTLB-load-misses", CACHE(ITLB, READ, MISS), .applies = counts_walks,
         .rates = {OFTEN(fetch_walks), RARELY(branching), RARELY(page_fetches)}},

        {"LLC-loads, beside LLC-stores", CACHE(LL, READ, ACCESS), .applies = has_offcore,
         .beside = &llc_stores, .rates = {OFTEN(misses), RARELY(loads)}},
        {"LLC-stores, beside LLC-loads", CACHE(LL, WRITE, ACCESS), .applies = has_offcore,
         .beside = &llc_loads, .rates = {RARELY(misses)}},
        {"LLC-loads, before LLC-stores", CACHE(LL, READ, ACCESS), .applies = has_offcore,
         .beside = &llc_stores, .comes_first = true, .rates = {OFTEN(misses), RARELY(loads)}},
        {"LLC-stores, before LLC-loads", CACHE(LL, WRITE, ACCESS), .applies = has_offcore,
         .beside = &llc_loads, .comes_first = true, .rates = {RARELY(misses)}},
        {"LLC-loads", CACHE(LL, READ, ACCESS), .applies = has_offcore, .rates = {OFTEN(misses)}},
        /* Which bits of the mask stand for this machine's memory depends on how it is wired. */
        {"LLC-load-misses", CACHE(LL, READ, MISS), .applies = has_offcore,
         .rates = {{&misses, 25, PLENTY, .unconfirmed = true}, RARELY(loads)}},
        {"LLC-load-misses", CACHE(LL, READ, MISS), .applies = has_wide_miss_mask,
         .rates = {OFTEN(misses)}},
        {"LLC-stores", CACHE(LL, WRITE, ACCESS), .applies = has_offcore,
         .rates = {OFTEN(store_misses), RARELY(stores)}},

        {"INST_RETIRED.ANY_P", RAW(0x01c0), .applies = is_nehalem,
         .rates = {RETIRES(chain, CHAIN_ADDITIONS + 2)}},
        {"INST_RETIRED.PREC_DIST", RAW(0x01c0), .applies = is_haswell_or_skylake,
         .rates = {RETIRES(chain, CHAIN_ADDITIONS + 2)}},
        {"BR_INST_RETIRED.CONDITIONAL", RAW(0x01c4), .applies = is_skylake,
         .rates = {RETIRES(untaken, 4), RETIRES(branching, 1)}},
        {"BR_INST_RETIRED.COND", RAW(0x11c4), .applies = is_cove,
         .rates = {RETIRES(untaken, 4), RETIRES(branching, 1)}},
        {"BR_INST_RETIRED.NEAR_RETURN", RAW(0x08c4), .applies = is_skylake_or_cove,
         .rates = {RETIRES(branching, 2), RARELY(untaken)}},
        {"BR_INST_RETIRED.NEAR_TAKEN", RAW(0x20c4), .applies = is_skylake_or_cove,
         .rates = {RETIRES(branching, 6), RETIRES(untaken, 1)}},
        {"BR_INST_RETIRED.FAR_BRANCH", RAW(0x40c4), .applies = is_skylake_or_cove,
         .rates = {{&irets, 95, 210}, RARELY(branching)}},
        {"UOPS_RETIRED.SLOTS", RAW(0x02c2), .applies = is_skylake_or_cove,
         .rates = {{&chain, 1400, 1700}, {&spinning, 90, 220}}},
        {"MEM_INST_RETIRED.ANY", RAW(0x83d0), .applies = is_skylake_or_cove,
         .rates = {RETIRES(loads, 1), RETIRES(stores, 1), RARELY(spinning)}},
        {"MEM_LOAD_RETIRED.L1_MISS", RAW(0x08d1), .applies = is_skylake_or_cove,
         .rates = {OFTEN(misses), RARELY(loads), RARELY(store_misses)}},
        {"MEM_LOAD_RETIRED.L2_MISS", RAW(0x10d1), .applies = is_skylake_or_cove,
         .rates = {OFTEN(misses), RARELY(loads), RARELY(store_misses)}},
        {"MEM_LOAD_RETIRED.L3_MISS", RAW(0x20d1), .applies = is_skylake_or_cove,
         .rates = {OFTEN(misses), RARELY(loads), RARELY(store_misses)}},
        {"HW_INTERRUPTS.RECEIVED", RAW(0x01cb), .applies = intel_counts_interrupts,
         .rates = {RETIRES(interrupts, 1), RARELY(irets)}},

        /* Top-down adds these up, which can hide one that is missing. */
        {"UOPS_ISSUED.ANY", RAW(0x010e), .applies = is_haswell_or_skylake,
         .rates = {ISSUES(chain)}},
        {"UOPS_ISSUED.ANY", RAW(0x000e), .applies = is_goldmont, .rates = {ISSUES(chain)}},
        {"dispatched ops", RAW(0x07aa), .applies = is_zen4_or_5, .rates = {ISSUES(chain)}},
        {"INT_MISC.RECOVERY_CYCLES", RAW(0x030d | CMASK(1)), .applies = is_haswell, WASTE},
        {"INT_MISC.RECOVERY_CYCLES", RAW(0x010d), .applies = is_skylake, WASTE},
        {"ISSUE_SLOTS_NOT_CONSUMED.RECOVERY", RAW(0x02ca), .applies = is_goldmont, WASTE},
        {"TOPDOWN.BAD_SPEC_SLOTS", RAW(0x04a4), .applies = is_golden_cove, WASTE},
        {"TOPDOWN.BR_MISPREDICT_SLOTS", RAW(0x08a4), .applies = is_golden_cove, WASTE},
        {"TOPDOWN.BACKEND_BOUND_SLOTS", RAW(0x02a4), .applies = is_golden_cove,
         .rates = {{&chain, 1400, PLENTY}}},
        {"TOPDOWN.MEMORY_BOUND_SLOTS", RAW(0x10a4), .applies = is_golden_cove,
         .rates = {{&misses, 500, 10 * PLENTY}, {&chain, 0, 1400}}},

        {"interrupts taken", RAW(0x2c), .applies = amd_counts_interrupts,
         .rates = {RETIRES(interrupts, 1), RARELY(irets)}},
        {"software prefetches", RAW(0x014b), .applies = is_zen,
         .rates = {OFTEN(prefetches), RARELY(misses)}},
        {"software prefetches of any kind", RAW(0x074b), .applies = is_zen,
         .rates = {OFTEN(prefetches), RARELY(misses)}},
        {"conditional branches", RAW(0xd1), .applies = is_zen,
         .rates = {RETIRES(untaken, 4), RETIRES(branching, 1)}},
        {"dispatched loads and stores", RAW(0x0329), .applies = is_zen,
         .rates = {OFTEN(loads), OFTEN(stores), RARELY(spinning)}},
        {"retired ops", RAW(0xc1), .applies = is_amd,
         .rates = {{&chain, 1400, 1700}, {&spinning, 90, 220}}},
        {"taken branches", RAW(0xc4), .applies = is_amd,
         .rates = {RETIRES(branching, 6), RETIRES(untaken, 1)}},
        {"far transfers", RAW(0xc6), .applies = is_amd,
         .rates = {{&irets, 95, 210}, RARELY(branching)}},
        {"near returns", RAW(0xc8), .applies = is_amd,
         .rates = {RETIRES(branching, 2), RARELY(untaken)}},
        {"dispatched loads", RAW(0x0129), .applies = is_zen,
         .rates = {OFTEN(loads), RARELY(stores)}},
        {"dispatched stores", RAW(0x0229), .applies = is_zen,
         .rates = {OFTEN(stores), RARELY(loads)}},
};

#define MOST_CYCLES(loop)                                      \
	{                                                      \
		&(loop), 100 * CHAIN_ADDITIONS * 3 / 4, PLENTY \
	}

/* No two branches of the chain retire in one cycle, and a cycle happens once in every cycle. */
static const struct known_event thresholds[] = {
        {"cycles with a branch", HARDWARE(BRANCHES), CMASK(1), .rates = {{&chain, 50, 110}}},
        {"cycles with no branch", HARDWARE(BRANCHES), CMASK(1) | SELECT_INVERT,
         .rates = {MOST_CYCLES(chain)}},
        {"cycles with fewer than 2 cycles", HARDWARE(CYCLES), CMASK(2) | SELECT_INVERT,
         .rates = {MOST_CYCLES(chain)}},
        {"cycles with fewer than 1 cycle", HARDWARE(CYCLES), CMASK(1) | SELECT_INVERT,
         .rates = {RARELY(chain)}},
        {"cycles with 2 cycles or more", HARDWARE(CYCLES), CMASK(2), .rates = {RARELY(chain)}},
};

static const struct known_event edges[] = {
        {"starts of a run of branches", HARDWARE(BRANCHES), CMASK(1) | SELECT_EDGE,
         .rates = {{&chain, 50, 110}}},
        {"starts of a run of cycles", HARDWARE(CYCLES), CMASK(1) | SELECT_EDGE,
         .rates = {RARELY(chain)}},
};

/* The event on every counter that is left for it. NULL if none takes it. */
static struct event *open_everywhere(const struct known_event *known, struct event *leader)
{
	struct event_attr attr = known->attr;
	struct counter_event code;
	struct error ignored;

	if (known->modifiers) {
		if (!counter_event_hardware(counter_caps(), attr.config, &code, &ignored))
			return leader;
		attr = (struct event_attr)RAW(code.config | known->modifiers);
	}
	return fill_group(&attr, leader);
}

/* False if the event may not count at all, so that no other loop can tell anything. */
static bool judge_rate(const struct known_event *known, const struct rate *rate,
                       const struct group_counts *counts, struct event *member)
{
	const struct counter *counter = counter_of(member);
	const uint64_t count = counts->of[counter->number];

	if (!count && rate->least && is_guest()) {
		test_observe("%s counts no %s; a hypervisor can filter an event, or keep a counter",
		             value_name(counter->number).text, known->name);
		return false;
	}
	return expect_if(!rate->unconfirmed, count,
	                 between(rate->least * TURNS / 100, rate->most * TURNS / 100),
	                 "%s, counting %s (%s = %#" PRIx64 ") in %d turns of %s,",
	                 value_name(counter->number).text, known->name,
	                 by_vendor("IA32_PERFEVTSEL", "PERF_CTL"), counter->code.config, TURNS,
	                 rate->loop->about);
}

static void check_event(const struct known_event *known)
{
	struct error ignored;
	bool goes_on = true;

	if (known->applies && !known->applies())
		return;

	const unsigned cpu = this_cpu_number();
	struct event *first =
	        known->comes_first ? event_open(&known->attr, cpu, NULL, &ignored) : NULL;
	struct event *beside =
	        known->beside ? event_open(known->beside, cpu, first, &ignored) : NULL;
	struct event *leader = first ?: open_everywhere(known, beside);

	if (!leader)
		return;
	for (size_t i = 0; goes_on && i < ARRAY_SIZE(known->rates) && known->rates[i].loop; i++) {
		const struct group_counts counts =
		        count_group(leader, known->rates[i].loop->run, TURNS);

		for_each_in_group(member, leader)
			if (member != beside &&
			    !judge_rate(known, &known->rates[i], &counts, member))
				goes_on = false;
	}
	event_close(leader);
}

CHECK(pmc_event_codes, .name = "pmc.event-codes", .needs = has_counters,
      .about = "On every counter, each event counts code in which it happens, and not other code")
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		check_event(&events[i]);
}

/* AMD reserves the higher thresholds: from 4 in family 10h, 32 in family 15h and 128 in Zen. */
static unsigned greatest_threshold(void)
{
	if (is_intel())
		return 255;
	if (is_zen())
		return 127;
	return boot_cpu_model.family == 0x15 ? 31 : 3;
}

CHECK(pmc_threshold, .name = "pmc.threshold", .needs = has_counters,
      .about = "Each bit of the counter mask sets a threshold, and the invert bit turns it round")
{
	for (size_t i = 0; i < ARRAY_SIZE(thresholds); i++)
		check_event(&thresholds[i]);
	/* Without its highest bit, each of these would count every branch. */
	for (unsigned bit = 2; bit <= greatest_threshold(); bit *= 2)
		check_event(&(struct known_event){"cycles with several branches",
		                                  HARDWARE(BRANCHES), CMASK(bit | 1),
		                                  .rates = {RARELY(chain)}});
}

CHECK(pmc_edge, .name = "pmc.edge", .needs = has_counters,
      .about = "With the edge bit a counter counts only the first of a run of cycles")
{
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
		check_event(&edges[i]);
}
