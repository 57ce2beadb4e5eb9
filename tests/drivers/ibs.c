/* The IBS driver: its two engines, the core events that it stands in for, and a sample's words. */
#include "tests/drivers/support.h"
#include "tests/rig/ibs_sampling.h"
#include "tests/rig/probe.h"

#define SAMPLES 60

CHECK(engines, .name = "driver.ibs.engines", .needs = has_ibs_op,
      .about = "Each engine takes one event, by NMI, and is free again once that is closed")
{
	struct event_attr by_vector = ibs_op_attr(5000);
	struct event *op = open_here(by_vector);
	struct event *fetch = open_here(ibs_fetch_attr(5000));

	EXPECT_EQ(op->pmu->counters, 1);
	EXPECT_EQ(apic_read(ibs_lvt()), APIC_NMI);
	expect_refusal(ibs_op_attr(5000), NULL, "ibs_op takes one event");
	event_close(op);
	by_vector.fixed_vector = true;
	expect_refusal(by_vector, NULL, "by NMI only");
	expect_refusal(ibs_op_attr(1), NULL, "period");
	expect_refusal(ibs_fetch_attr(5000), NULL, "ibs_fetch takes one event");
	open_here(ibs_op_attr(5000));
	event_close(fetch);
	open_here(ibs_fetch_attr(5000));
}

CHECK(stand_in, .name = "driver.ibs.stand-in", .needs = has_ibs_op,
      .about = "Precise cycles and ops go to the op engine, and other precise events nowhere")
{
	static const char *const taken[] = {"cycles:p", "r76:pp", "cpu/event=0x76/p", "rc1:p"};
	static const char *const refused[] = {"instructions:p",    "r0:p",     "r77:p", "rc2:p",
	                                      "L1-dcache-loads:p", "mem-loads"};

	for (size_t i = 0; i < ARRAY_SIZE(taken); i++) {
		struct event *event = must_open(taken[i], NULL);

		EXPECT(event->pmu == &ibs_op_engine.pmu, "%s went to %s", taken[i],
		       event->pmu->name);
		EXPECT_EQ(event->attr.config, i == 3 ? IBS_OP_COUNT_OPS : 0);
		event_close(event);
	}
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		expect_refusal(attr_of(refused[i]), NULL, "only cycles and rc1 can be precise");
	expect_refusal(attr_of("cycles:ppp"), NULL, "IBS goes up to :pp");
}

CHECK(stale_sample, .name = "driver.ibs.stale", .needs = has_ibs_op,
      .about = "A sample that other software left in an engine is not taken for the event's")
{
	struct event *event = open_here(ibs_op_attr(500000));

	apic_write(ibs_lvt(), APIC_NMI | APIC_MASKED);
	wrmsr(MSR_IBS_OP_CTL, IBS_OP_ENABLE | ibs_op_period_field(1024));
	if (ibs_caps.features & IBS_CAP_CTL2)
		wrmsr(MSR_IBS_OP_CTL2, 0);
	workload_spin(5000);
	REQUIRE(rdmsr(MSR_IBS_OP_CTL) & IBS_OP_VALID, "no sample was left");
	apic_write(ibs_lvt(), APIC_NMI);
	EXPECT_RANGE(count_call(event, workload_spin, 1000), 0, 50000);
	EXPECT_EQ(ring_count(&event->ring), 0);
}

static const char *has_erratum_420(void)
{
	return has_ibs_op() ?: ibs_caps.quirks & IBS_ERRATUM_420 ? NULL : "no erratum 420";
}

CHECK(no_period, .name = "driver.ibs.erratum-420", .needs = has_erratum_420,
      .about = "IbsOpVal with no period behind it is served, and gives no sample")
{
	struct event *event = open_here(ibs_op_attr(500000));
	const struct nmi_counts before = nmi_counts_now();

	event_start(event);
	wrmsr(MSR_IBS_OP_CTL, IBS_OP_ENABLE | IBS_OP_VALID);
	send_nmi_to_self();
	EXPECT_RANGE(nmi_counts_since(before).sample, 1, 2);
	EXPECT_EQ(ring_count(&event->ring), 0);
}

CHECK(only_ip, .name = "driver.ibs.ip-only", .needs = has_ibs_op,
      .about = "With ip_only a sample has its address and none of the memory's registers")
{
	static const uint64_t word = 1;
	struct event_attr attr = ibs_spread_attr(1008);

	for (unsigned ip_only = 0; ip_only < 2; ip_only++) {
		attr.ip_only = ip_only;

		const struct ibs_run run = ibs_take_samples(attr, load_work(&word), SAMPLES);
		uint64_t accesses = 0;
		uint64_t targets = 0;

		for_each_sample(sample, &run.event->ring) {
			accesses += sample->words[IBS_OP_REG_LINEAR] == (uintptr_t)&word;
			targets += sample->words[IBS_OP_REG_TARGET] != 0;
			EXPECT(sample->words[IBS_OP_REG_RIP], "a sample has no address");
		}
		EXPECT_EQ(accesses > 0, !ip_only);
		EXPECT_EQ(targets > 0, !ip_only && (ibs_caps.features & IBS_CAP_BRANCH_TARGET));
		event_close(run.event);
	}
}

CHECK(exactness, .name = "driver.ibs.exact-ip", .needs = has_ibs_op,
      .about = "A sample's address is the engine's, unless IbsRipInvalid is set")
{
	struct event *op = open_here(ibs_op_attr(5000));
	struct event *fetch = open_here(ibs_fetch_attr(5000));
	struct sample *sample = test_memory(op->ring.slot_size);
	const bool heeds_the_bit = ibs_caps.features & IBS_CAP_RIP_INVALID;
	uint64_t ip;

	sample->ip = 1;
	sample->words[IBS_FETCH_REG_LINEAR] = 2;
	EXPECT(event_sample_ip(fetch, sample, &ip) && ip == 2, "a fetch's address is not its own");
	sample->words[IBS_OP_REG_RIP] = 3;
	EXPECT(event_sample_ip(op, sample, &ip) && ip == 3, "an op's address is not its own");
	sample->words[IBS_OP_REG_DATA] = IBS_DATA_RIP_INVALID;
	EXPECT_EQ(event_sample_ip(op, sample, &ip), !heeds_the_bit);
	EXPECT_EQ(ip, heeds_the_bit ? 1 : 3);
}

static const char *has_op_latency_filter(void)
{
	return has_ibs_op_with(IBS_CAP_LOAD_LATENCY);
}

/* The hardware's filter passes all of these misses or none, for the ldlat is in one step. */
CHECK(sifting, .name = "driver.ibs.sifting", .needs = has_op_latency_filter,
      .about = "A load is kept if its latency is above ldlat, and else counts as discarded")
{
	const void *line = test_memory(CACHE_LINE);
	struct event_attr attr = ibs_spread_attr(160);
	uint64_t most = 0;
	struct ibs_op op;

	attr.config1 = IBS_LATENCY_STEP;

	struct ibs_run run = ibs_take_samples(attr, miss_work(line), SAMPLES);

	for_each_sample(sample, &run.event->ring)
		most = max_u64(most, ibs_op_miss_latency(sample->words[IBS_OP_REG_DATA3]));
	event_close(run.event);
	REQUIRE(most > IBS_LATENCY_STEP + 1, "no load was slow");
	attr.config1 = most;
	run = ibs_run_work(open_here(attr), miss_work(line), SAMPLES, run.steps);
	EXPECT(run.event->discarded, "no sample was discarded");
	for_each_sample(sample, &run.event->ring)
		EXPECT_RANGE(ibs_op_miss_latency(sample->words[IBS_OP_REG_DATA3]), most + 1,
		             UINT16_MAX);
	event_close(run.event);
	attr.config1 = most - 1;
	run = ibs_run_work(open_here(attr), miss_work(line), 1, 10 * run.steps);
	EXPECT(ibs_next_op(run.event, &op), "no load that is one cycle slower than ldlat was kept");
}
