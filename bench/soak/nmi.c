/*
 * NMI delivery, for hours. The first CPU that is not measured sends to all that are. If there is
 * none, each wakes by its own timer and sends to itself.
 */
#include "arch/x86/smp/cpu_call.h"
#include "bench/soak/soak.h"
#include "kernel/test.h"

#define GIVE_UP (4 * INTERRUPT_TIMEOUT) /* after the stretch's end, on a target that is silent */

static PER_CPU struct probe *alarm;

static void attach(struct member *member)
{
	probe_attach_as(&member->probe, &nmi_line, probe_poll);
	THIS_CPU(alarm) = probe_attach(&irq_line);
}

static void fill(struct soak_sample *sample, uint64_t waiting_since, uint64_t sent, uint64_t entry)
{
	sent = min_u64(sent, entry); /* later only within the offset's bound */
	*sample = (struct soak_sample){
	        .began = sent,
	        .ticks = entry - sent,
	        .slept = options.idle == TARGET_SPIN ? 0 : sent - min_u64(waiting_since, sent),
	        .ended = entry,
	};
}

static bool send_to_self(struct member *member, struct soak_sample *sample)
{
	const uint64_t since = tsc_now();
	uint64_t deadline = since + soak_next_interval(member);

	if (!soak_await_timer(member, THIS_CPU(alarm), &deadline))
		return false;

	const uint64_t sent = probe_send(&member->probe);

	if (!probe_wait_unfenced(&member->probe))
		return false;
	fill(sample, since, sent, member->probe.entry_tsc);
	return true;
}

static bool is_overdue(const struct member *member)
{
	return ONCE(member->sent_count) == member->ready_count &&
	       soak_time(member, tsc_now()) > ONCE(member->sent_tsc) + tsc_ticks(INTERRUPT_TIMEOUT);
}

static bool receive(struct member *member, struct soak_sample *sample)
{
	const uint64_t hits = ONCE(member->probe.hits);
	const uint64_t since = tsc_now();

	interrupts_off();
	ONCE(member->ready_count)++;
	while (ONCE(member->probe.hits) == hits && !is_overdue(member))
		soak_idle(member);
	interrupts_on();
	if (!probe_wait(&member->probe))
		return false;
	/* The sender has its timestamp only after the send. */
	while (ONCE(member->sent_count) != member->ready_count)
		cpu_pause();
	fill(sample, since, ONCE(member->sent_tsc) + (uint64_t)member->offset.ticks,
	     member->probe.entry_tsc);
	return true;
}

static bool trial(struct member *member, struct soak_sample *sample)
{
	return member->soak->driver ? receive(member, sample) : send_to_self(member, sample);
}

/* Returns whether any target has yet to end its stretch. */
static bool send_round(struct member *sender)
{
	const struct soak *soak = sender->soak;
	const bool is_last = soak_stretch_is_over(sender);
	bool any_left = false;

	for_each_measured(target, soak) {
		if (ONCE(target->finished_stretch) == soak->stretch)
			continue;
		any_left = true;
		if (ONCE(target->ready_count) == target->sent_count) {
			/* An NMI that comes just before HLT leaves the target asleep. */
			cpu_wake(target->cpu);
			continue;
		}
		ONCE(target->sent_tsc) = soak_time(sender, probe_send(&target->probe));
		ONCE(target->last_in_stretch) = is_last && target->sent_count ? soak->stretch : 0;
		ONCE(target->sent_count)++;
	}
	return any_left;
}

static void drive(struct member *sender)
{
	const uint64_t limit = sender->soak->stretch_began + sender->soak->slice * SOAK_SLICES +
	                       tsc_ticks(GIVE_UP);
	unsigned late_rounds = 0;

	do {
		const uint64_t next = tsc_now() + soak_next_interval(sender);

		sender->step_ended = 0;
		while (tsc_now() < next)
			soak_pass_time(sender, next);
		late_rounds += soak_time(sender, next) > limit;
	} while (send_round(sender) && late_rounds < LEAST_BURSTS);
}

static struct series series(const struct member *member)
{
	const struct member *sender = member->soak->driver;

	return (struct series){
	        .name = "soak.nmi",
	        .from = "before the ICR write",
	        .to = "the target's nmi_entry",
	        .has_error_bound = sender,
	        .error_bound = sender ? sender->offset.bound + member->offset.bound : 0,
	};
}

static void annotate(const struct member *member, struct record *record)
{
	const struct member *sender = member->soak->driver ?: member;

	record_number(record, "peer", sender->cpu);
	record_number(record, "interval", soak_interval(sender));
}

MEASUREMENT(soak_nmi, .name = "soak.nmi", .scope = ON_BOOT_CPU, .named_only = true,
            .needs = soak_why_not_wait,
            .about = "An NMI to a CPU that waits, for duration=, with each outlier's cause")
{
	static const struct soak_kind kind = {.name = "soak.nmi",
	                                      .waits = true,
	                                      .open = attach,
	                                      .trial = trial,
	                                      .drive = drive,
	                                      .series = series,
	                                      .annotate = annotate};

	if (cpuset_count(&selected_cpus) == cpuset_count(&online_cpus))
		test_observe("no CPU is left to send, so each sends to itself while it is awake");
	soak_run(&kind);
}
