/* The control registers as registers: what they keep, whose they are, and what starts an engine. */
#include "arch/x86/cpu/msr.h"
#include "arch/x86/smp/apic.h"
#include "arch/x86/smp/cpu_call.h"
#include "kernel/known_code.h"
#include "lib/random.h"
#include "tests/checks/ibs/scene.h"

#define PERIOD 0x200
#define LONG_PERIOD 0x4000            /* outlasts the next WRMSR */
#define AMPLE_TURNS (2 * LONG_PERIOD) /* of 3 instructions or more, with a call */

/* The bits that software sets. Neither count is here: it is undefined while En is clear. */
static const struct control_field {
	const char *name;
	uint32_t msr;
	uint64_t mask;
	uint32_t needs;
} controls[] = {
#define OP(field, bits, caps)                                                \
	{                                                                    \
		"IbsOpCtl." field, MSR_IBS_OP_CTL, bits, IBS_CAP_OP | (caps) \
	}
#define OP2(field, bits, caps)                                                                \
	{                                                                                     \
		"IbsOpCtl2." field, MSR_IBS_OP_CTL2, bits, IBS_CAP_OP | IBS_CAP_CTL2 | (caps) \
	}
#define FETCH(field, bits, caps)                                                      \
	{                                                                             \
		"IbsFetchCtl." field, MSR_IBS_FETCH_CTL, bits, IBS_CAP_FETCH | (caps) \
	}
#define FETCH2(field, bits, caps)                                \
	{                                                        \
		"IbsFetchCtl2." field, MSR_IBS_FETCH_CTL2, bits, \
		        IBS_CAP_FETCH | IBS_CAP_CTL2 | (caps)    \
	}
        OP("IbsOpMaxCnt[19:4]", IBS_OP_MAX_COUNT, 0),
        OP("IbsOpL3MissOnly", IBS_OP_L3_MISS_ONLY, IBS_CAP_ZEN4),
        OP("IbsOpCntCtl", IBS_OP_COUNT_OPS, IBS_CAP_COUNT_OPS),
        OP("IbsOpMaxCnt[26:20]", IBS_OP_MAX_COUNT_HIGH, IBS_CAP_WIDE_COUNT),
        OP("IbsOpLdLatThrsh", IBS_OP_LATENCY_THRESHOLD, IBS_CAP_LOAD_LATENCY),
        OP("IbsOpLdLatEn", IBS_OP_LATENCY_FILTER, IBS_CAP_LOAD_LATENCY),
        OP2("Dis", IBS_OP2_DISABLE, 0),
        OP2("ExclRip63Eq0", IBS_OP2_DROP_LOW_HALF, IBS_CAP_ADDRESS_FILTER),
        OP2("ExclRip63Eq1", IBS_OP2_DROP_HIGH_HALF, IBS_CAP_ADDRESS_FILTER),
        OP2("StrmStFilter", IBS_OP2_STREAMING_STORES_ONLY, IBS_CAP_STREAMING_STORE),
        FETCH("IbsFetchMaxCnt", IBS_FETCH_MAX_COUNT, 0),
        FETCH("IbsRandEn", IBS_FETCH_RANDOMISE, 0),
        FETCH("IbsL3MissOnly", IBS_FETCH_L3_MISS_ONLY, IBS_CAP_ZEN4),
        FETCH2("Dis", IBS_FETCH2_DISABLE, 0),
        FETCH2("FetchLatFilter", IBS_FETCH2_LATENCY_THRESHOLD, IBS_CAP_FETCH_LATENCY),
        FETCH2("ExclRip63Eq1", IBS_FETCH2_DROP_HIGH_HALF, IBS_CAP_ADDRESS_FILTER),
        FETCH2("ExclRip63Eq0", IBS_FETCH2_DROP_LOW_HALF, IBS_CAP_ADDRESS_FILTER),
};

#define for_each_control(name)                                   \
	for (const struct control_field *(name) = controls;      \
	     (name) < controls + ARRAY_SIZE(controls); (name)++) \
		if (ibs_has((name)->needs))

static void clear_controls(void)
{
	for_each_control(field) wrmsr(field->msr, 0);
}

/* An emulator may list IBS and have none, but it has no core counters either. */
static const char *should_have_ibs(void)
{
	const bool promised = !ibs_caps.absent && pmu_core_of(this_cpu_number()) &&
	                      !boot_cpu_model.under_hypervisor;

	return promised ? NULL : has_ibs();
}

static void check_wiring(void)
{
	uint64_t control = 0;

	REQUIRE(rdmsr_guarded(MSR_IBS_CTL, &control),
	        "CPUID lists IBS, but a read of IbsCtl raises #GP");
	require_that(FIELD_GET(IBS_CTL_LVT_OFFSET_VALID, control), exactly(1),
	             "IbsCtl.LvtOffsetVal, which firmware must set,");
	require_that(FIELD_GET(IBS_CTL_LVT_OFFSET, control) + 1, at_most(apic_extended_lvts()),
	             "the number of extended APIC entries that IbsCtl.LvtOffset needs");
	if (has_ibs())
		test_skip("%s", has_ibs());
}

CHECK(ibs_registers, .name = "ibs.registers", .needs = should_have_ibs,
      .about = "Each control bit of both engines keeps a 1 and a 0, and moves no other")
{
	check_wiring();
	for_each_control(written)
	{
		for_each_bit(bit, written->mask) {
			clear_controls();
			REQUIRE(wrmsr_guarded(written->msr, BIT(bit)),
			        "setting bit %lu of MSR %#x, in %s, raises #GP", bit, written->msr,
			        written->name);
			for_each_control(field) require_that(
			        FIELD_GET(field->mask, rdmsr(field->msr)),
			        exactly_hex(field == written ? FIELD_GET(field->mask, BIT(bit))
			                                     : 0),
			        "%s, after a write of bit %lu alone to MSR %#x,", field->name, bit,
			        written->msr);
		}
	}
}

static uint64_t pattern(uint32_t msr)
{
	uint64_t seed = (uint64_t)this_cpu_number() << 32 | msr, kept = 0;

	for_each_control(field) kept |= field->msr == msr ? field->mask : 0;
	return random_next(&seed) & kept;
}

static PER_CPU struct raw_sample own_samples[2];

/* The load's address, and how far the loop had come, differ from one CPU to the next. */
static void take_own_sample(const struct raw_engine *engine)
{
	const struct arming arming = {engine, PERIOD + IBS_PERIOD_STEP * (this_cpu_number() % 64)};
	struct raw_sample *sample = THIS_CPU_POINTER(own_samples[engine == &raw_op]);

	arm(&arming);
	if (engine == &raw_op)
		workload_sled(4);
	else
		show_hops();
	show_call(AMPLE_TURNS, NULL);
	expect_that(disarm(engine, sample), exactly(1), "%sCtl.%sVal after many periods",
	            engine->name, engine->name);
	read_sample(engine, sample);
}

static void expect_own_sample(const struct raw_engine *engine)
{
	const struct raw_sample *own = THIS_CPU_POINTER(own_samples[engine == &raw_op]);
	struct raw_sample now;

	read_sample(engine, &now);
	/* With Val clear, nothing promises that a deep sleep keeps the address. */
	expect_if(now.regs[SAMPLE_ADDRESS] && !(ibs_caps.quirks & IBS_ERRATUM_1197),
	          now.regs[SAMPLE_ADDRESS], exactly_hex(own->regs[SAMPLE_ADDRESS]),
	          "%s, after a halt in which other CPUs took samples,",
	          engine == &raw_op ? "IbsOpRip" : "IbsFetchLinAd");
}

static void leave_marks(void *argument)
{
	(void)argument;
	if (has_ibs())
		return;
	mask_ibs_interrupt();
	on_each_engine(take_own_sample);
	for_each_control(field) wrmsr(field->msr, pattern(field->msr));
}

static void expect_marks(void *argument)
{
	(void)argument;
	if (has_ibs())
		return;
	on_each_engine(expect_own_sample);
	for_each_control(field) expect_if(
	        !(ibs_caps.quirks & IBS_ERRATUM_1197), FIELD_GET(field->mask, rdmsr(field->msr)),
	        exactly_hex(FIELD_GET(field->mask, pattern(field->msr))),
	        "%s, after a halt in which other CPUs wrote theirs,", field->name);
}

CHECK(ibs_scope, .name = "ibs.scope", .needs = has_ibs, .scope = ON_BOOT_CPU,
      .about = "Each thread has IBS registers of its own, and keeps them while it is halted")
{
	for_each_cpu(cpu, test_usable_cpus())
		cpu_call_or_fault(cpu, leave_marks, NULL);
	for_each_cpu(cpu, test_usable_cpus())
		cpu_call_or_fault(cpu, expect_marks, NULL);
}

static void expect_val(const struct raw_engine *engine, bool expected, const char *when)
{
	show_call(AMPLE_TURNS, NULL);
	expect_that(!!(rdmsr(engine->control_msr) & engine->valid), exactly(expected),
	            "%sCtl.%sVal, many periods after %s,", engine->name, engine->name, when);
}

static void check_enables(const struct raw_engine *engine)
{
	struct raw_sample sample;

	arm(&(struct arming){engine, PERIOD, .leave_off = true});
	expect_val(engine, false, "a write with En clear");
	arm(&(struct arming){engine, PERIOD});
	expect_val(engine, true, "En was set");
	disarm(engine, &sample);
	expect_val(engine, false, "a write of 0");
	/* Erratum 420 forbids a stop that leaves MaxCnt set. */
	if (!(ibs_caps.quirks & IBS_ERRATUM_420)) {
		arm(&(struct arming){engine, LONG_PERIOD});
		wrmsr(engine->control_msr,
		      control_word(&(struct arming){engine, LONG_PERIOD, .leave_off = true}));
		expect_val(engine, false, "En alone was cleared");
	}
	if (!ibs_has(IBS_CAP_CTL2))
		return;
	arm(&(struct arming){engine, PERIOD, .control2 = IBS_OP2_DISABLE});
	expect_val(engine, false, "En was set with Ctl2.Dis set");
	wrmsr(engine->control2_msr, 0);
	expect_val(engine, true, "Ctl2.Dis was cleared");
	wrmsr(engine->control2_msr, IBS_OP2_DISABLE);
	expect_val(engine, true, "a sample, with Ctl2.Dis set since");
	disarm(engine, &sample);
	arm(&(struct arming){engine, LONG_PERIOD});
	wrmsr(engine->control2_msr, IBS_OP2_DISABLE);
	expect_val(engine, false, "Ctl2.Dis was set on a running engine");
	disarm(engine, &sample);
}

CHECK(ibs_enable, .name = "ibs.enable", .needs = has_ibs,
      .about = "An engine samples just while En is set and Dis is clear; a masked LVT gives no NMI")
{
	const struct nmi_counts before = nmi_counts_now();

	mask_ibs_interrupt();
	on_each_engine(check_enables);
	nmi_settle();
	expect_that(nmi_counts_since(before).delivered, exactly(0),
	            "the number of NMIs while APIC register %#x is masked", ibs_lvt());
}

static void expect_held(const struct raw_engine *engine, const struct raw_sample *held,
                        unsigned first, const char *when)
{
	struct raw_sample now;

	workload_branches(AMPLE_TURNS);
	read_sample(engine, &now);
	for (unsigned i = first; i < IBS_OP_REGISTERS; i++) {
		/* The op count is undefined while Val is set. */
		const uint64_t mask =
		        engine == &raw_op && i == SAMPLE_CONTROL ? ~IBS_OP_COUNT : UINT64_MAX;

		expect_that(now.regs[i] & mask, exactly_hex(held->regs[i] & mask), "MSR %#x, %s,",
		            sample_msr(engine, i), when);
	}
}

static void check_hold(const struct raw_engine *engine)
{
	const struct raw_engine *other = engine == &raw_op ? &raw_fetch : &raw_op;
	const struct arming arming = {engine, PERIOD,
	                              .control = engine == &raw_op ? count_ops_if_possible()
	                                                           : IBS_FETCH_RANDOMISE};
	const uint64_t settings = control_word(&arming) | engine->enable | engine->max_count;
	struct raw_sample held, ignored;

	arm(&arming);
	expect_val(engine, true, "En was set");
	read_sample(engine, &held);
	expect_that(held.regs[SAMPLE_CONTROL] & settings, exactly_hex(control_word(&arming)),
	            "what %sCtl keeps of its settings at a sample", engine->name);
	if (engine == &raw_fetch)
		expect_that(FIELD_GET(IBS_FETCH_COUNT, held.regs[SAMPLE_CONTROL]),
		            exactly(PERIOD / IBS_PERIOD_STEP),
		            "IbsFetchCtl.IbsFetchCnt at a sample");
	expect_held(engine, &held, SAMPLE_CONTROL, "when it is read again with Val still set");
	if (!other->needs()) {
		expect_val(other, false, "the other engine was started");
		arm(&(struct arming){other, PERIOD});
		expect_val(other, true, "En was set, beside the other engine's sample");
		disarm(other, &ignored);
		expect_held(engine, &held, SAMPLE_CONTROL, "after the other engine took a sample");
	}
	wrmsr(engine->control_msr, control_word(&arming) | engine->valid);
	expect_val(engine, true, "a write with Val set");
	if (engine == &raw_op)
		expect_held(engine, &held, SAMPLE_ADDRESS, "after a write with En and Val set");
	disarm(engine, &ignored);
}

CHECK(ibs_hold, .name = "ibs.hold", .needs = has_ibs,
      .about = "While Val is set a sample stays as it is, whatever runs and whatever the other "
               "engine does")
{
	mask_ibs_interrupt();
	on_each_engine(check_hold);
}
