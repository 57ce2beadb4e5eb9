/* NMIs from one CPU to another. */
#include <stdio.h>

#include "arch/x86/cpu/c1e.h"
#include "arch/x86/smp/apic.h"
#include "arch/x86/smp/cpu_call.h"
#include "kernel/test.h"
#include "tests/rig/nmi_target.h"
#include "tests/rig/tsc_offset.h"

#define DEFAULT_SAMPLES 2000

struct pair {
	unsigned peer;
	enum distance distance;
	struct tsc_offset offset;
	struct nmi_target *target;
};

/* The target is waiting, and takes every NMI for the sender's. */
static bool trial(void *context, uint64_t values[])
{
	const struct pair *pair = context;
	const struct probe *probe = &pair->target->probe;
	const uint64_t hits = ONCE(probe->hits);
	const uint64_t sent = apic_send(probe->apic_id, APIC_NMI);
	const bool came = WAIT_UNTIL(ONCE(probe->hits) > hits, INTERRUPT_TIMEOUT);
	const uint64_t answered = tsc_now();
	const int64_t one_way = (int64_t)(probe->entry_tsc - sent) - pair->offset.ticks;

	nmi_target_await(pair->target);
	values[0] = answered - sent;
	values[1] = one_way > 0 ? one_way : 0;
	/* Only the error of the offset can put an NMI's arrival before its sending. */
	if (one_way < -(int64_t)pair->offset.bound || ONCE(probe->hits) != hits + 1)
		values[1] = TRIAL_SPOILED;
	return came;
}

static bool wakes_from_c1e(const struct nmi_target *target)
{
	return target->c1e && (target->state == TARGET_HLT ||
	                       (target->state == TARGET_MWAIT && !options.mwait_hint));
}

static void annotate(void *context, struct record *record)
{
	const struct pair *pair = context;

	record_number(record, "peer", pair->peer);
	record_text(record, "distance", distance_name(pair->distance));
	record_text(record, "target", target_state_names[pair->target->state]);
	record_signed(record, "tsc_offset", pair->offset.ticks);
	record_ratio(record, "peer_aperf_mperf", pair->target->clock.aperf,
	             pair->target->clock.mperf);
	if (wakes_from_c1e(pair->target))
		record_bool(record, "c1e", true);
}

static enum distance distance_between(unsigned a, unsigned b)
{
	return topology_distance(&cpu_by_number(a)->topology, &cpu_by_number(b)->topology);
}

/* Runs on the sender. */
static void measure_pair(void *argument)
{
	struct pair pair = {.peer = *(const unsigned *)argument};
	char label[48];

	pair.distance = distance_between(this_cpu_number(), pair.peer);
	pair.offset = tsc_offset_of(pair.peer);
	for_each_bit(state, options.targets) {
		if (nmi_target_why_not(state))
			continue;
		snprintf(label, sizeof(label), "to %u %s %s", pair.peer,
		         distance_name(pair.distance), target_state_names[state]);
		pair.target = nmi_target_start(pair.peer, state);
		/* Once for all: a write before each NMI would cost its handler a cache miss. */
		ONCE(pair.target->probe.expected) = UINT64_MAX;
		nmi_target_await(pair.target);
		experiment_run(&(struct experiment){
		        .series = {{.name = "nmi.cross",
		                    .from = "before the ICR write",
		                    .to = "the sender sees the handler's store"},
		                   {.name = "nmi.cross.one-way",
		                    .from = "before the ICR write",
		                    .to = "the target's nmi_entry",
		                    .has_error_bound = true,
		                    .error_bound = pair.offset.bound}},
		        .label = label,
		        .trial = trial,
		        .annotate = annotate,
		        .context = &pair,
		        .default_samples = DEFAULT_SAMPLES,
		});
		nmi_target_stop(pair.target);
	}
}

static void measure(unsigned sender, unsigned peer)
{
	cpu_call_or_fault(sender, measure_pair, &peer);
}

/* The lowest- and the highest-numbered CPU at each distance: they tend to differ the most. */
static void measure_few(unsigned sender)
{
	for (enum distance distance = 0; distance < DISTANCE_KINDS; distance++) {
		unsigned first = MAX_CPUS;
		unsigned last = MAX_CPUS;

		for_each_cpu(peer, test_usable_cpus()) {
			if (peer == sender || distance_between(sender, peer) != distance)
				continue;
			first = min_u64(first, peer);
			last = peer;
		}
		if (first != MAX_CPUS)
			measure(sender, first);
		if (last != first)
			measure(sender, last);
	}
}

static void measure_all(void)
{
	for_each_cpu(sender, test_usable_cpus())
		for_each_cpu(peer, test_usable_cpus())
			if (peer != sender)
				measure(sender, peer);
}

static const char *has_pair(void)
{
	if (cpuset_count(test_usable_cpus()) < 2)
		return "needs two CPUs: give the machine more, or list two in cpus=";
	return options.targets == BIT(TARGET_MWAIT) ? nmi_target_why_not(TARGET_MWAIT) : NULL;
}

MEASUREMENT(nmi_cross, .name = "nmi.cross", .needs = has_pair, .scope = ON_BOOT_CPU,
            .about = "An NMI to another CPU that spins, halts or waits in MWAIT, by distance")
{
	bool c1e;

	if ((options.targets & ~BIT(TARGET_SPIN)) && c1e_promotion(&c1e) && c1e)
		test_observe("C1E promotion is on (MSR_POWER_CTL bit 1), so a target in HLT or "
		             "MWAIT C1 may wake from C1E, which takes longer; c1e=off stops it");
	if ((options.targets & BIT(TARGET_MWAIT)) && nmi_target_why_not(TARGET_MWAIT))
		test_observe("no target waits in MWAIT: %s", nmi_target_why_not(TARGET_MWAIT));
	if (options.pairs == PAIRS_ALL) {
		measure_all();
		return;
	}
	for_each_cpu(sender, &selected_cpus)
		measure_few(sender);
}
