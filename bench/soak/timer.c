/* The APIC timer against its deadline, for hours. */
#include "bench/soak/soak.h"
#include "kernel/test.h"

static void attach(struct member *member)
{
	probe_attach_as(&member->probe, &irq_line, probe_poll);
}

/* A deadline counts from the last interrupt, so a stall between two trials delays one too. */
static bool trial(struct member *member, struct soak_sample *sample)
{
	const uint64_t armed = tsc_now();
	uint64_t deadline = (member->findings->chain ?: armed) + soak_next_interval(member);

	if (!soak_await_timer(member, &member->probe, &deadline))
		return false;

	const uint64_t entry = member->probe.entry_tsc;

	member->findings->early += entry < deadline;
	deadline = min_u64(deadline, entry);
	*sample = (struct soak_sample){
	        .began = deadline,
	        .ticks = entry - deadline,
	        .slept = options.idle == TARGET_SPIN ? 0 : deadline - min_u64(armed, deadline),
	        .ended = entry,
	};
	return true;
}

static struct series series(const struct member *member)
{
	return deadline_timer_series(&member->timer, "soak.timer", soak_interval(member) * 3 / 2);
}

static void annotate(const struct member *member, struct record *record)
{
	record_text(record, "mode", deadline_timer_mode(&member->timer));
	record_number(record, "interval", soak_interval(member));
	record_number(record, "early", member->findings->early);
}

MEASUREMENT(
        soak_timer, .name = "soak.timer", .scope = ON_BOOT_CPU, .named_only = true,
        .needs = soak_why_not_wait,
        .about = "The APIC timer against its deadline, for duration=, with each outlier's cause")
{
	static const struct soak_kind kind = {.name = "soak.timer",
	                                      .waits = true,
	                                      .open = attach,
	                                      .trial = trial,
	                                      .series = series,
	                                      .annotate = annotate};

	soak_run(&kind);
}
