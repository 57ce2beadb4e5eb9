#include "tests/rig/overflow.h"

#include "kernel/test.h"

/* Enough to be well clear of the WRMSR that starts the counter. */
#define CYCLES_TO_OVERFLOW 600
#define OTHERS_TO_OVERFLOW 200
/* Turns, not time: a guest's counter stands still while the host has the CPU. */
#define MOST_TURNS 1000000

NMI_CODE static unsigned poll(struct nmi_source *source, const struct iret_frame *interrupted)
{
	struct overflow *overflow = CONTAINER_OF(source, struct overflow, source);
	const uint64_t mask = overflow->counter->value_mask;
	const uint64_t value = overflow->line->probe_values[0] & mask;

	(void)interrupted;
	if (!overflow->armed || value > mask / 2) /* still negative: the NMI is from elsewhere */
		return 0;
	overflow->interrupts++;
	if (overflow->interrupts > 1) /* it may be from elsewhere, and so stays unknown */
		return 0;
	overflow->overshoot = value;
	overflow->lvt = apic_read(APIC_LVT_PERFORMANCE);
	return 1;
}

static struct interrupt_line *line_of(const struct overflow *overflow)
{
	return overflow->delivery == APIC_NMI ? &nmi_line : &irq_line;
}

struct overflow *overflow_open(struct event *event, struct interrupt_line *line)
{
	struct overflow *overflow = test_memory(sizeof(*overflow));

	*overflow = (struct overflow){
	        .source.poll = poll,
	        .line = THIS_CPU_POINTER(*line),
	        .counter = counter_of(event),
	        .delivery = line == &nmi_line ? APIC_NMI : VECTOR_TIMED,
	};
	/* The driver takes the event to be off, and would otherwise feel free to move it. */
	counter_pin(event);
	overflow->line->probe_indexes[0] = overflow->counter->rdpmc_index;
	ONCE(overflow->line->probes) = 1;
	nmi_attach(line, &overflow->source);
	return overflow;
}

void overflow_close(struct overflow *overflow)
{
	ONCE(overflow->line->probes) = 0;
	nmi_detach(line_of(overflow), &overflow->source);
}

void overflow_reload(struct overflow *overflow)
{
	const struct counter *counter = overflow->counter;
	const uint64_t events = counter->event.route.config == HARDWARE_CYCLES ? CYCLES_TO_OVERFLOW
	                                                                       : OTHERS_TO_OVERFLOW;

	ONCE(overflow->interrupts) = 0;
	ONCE(overflow->armed) = true;
	wrmsr(counter->value_msr, -events & counter->value_mask);
	counter_write_select(counter->number, counter->code.config | SELECT_KERNEL |
	                                              SELECT_INTERRUPT | SELECT_ENABLE);
	counters_enable(counters_enabled() | BIT(counter->number));
}

void overflow_arm(struct overflow *overflow)
{
	apic_write(APIC_LVT_PERFORMANCE, overflow->delivery);
	overflow_reload(overflow);
}

bool overflow_wait(const struct overflow *overflow)
{
	for (unsigned turn = 0; turn < MOST_TURNS; turn++)
		if (ONCE(overflow->interrupts)) {
			compiler_barrier();
			return true;
		}
	return false;
}

void overflow_disarm(struct overflow *overflow)
{
	const struct counter_unit *unit = this_counter_unit();
	const unsigned number = overflow->counter->number;

	counters_enable(counters_enabled() & ~BIT(number));
	counter_write_select(number, 0);
	if (unit->caps.status_msr)
		counters_clear_status(rdmsr(unit->caps.status_msr) & unit->caps.status_bits);
	ONCE(overflow->armed) = false;
}

uint64_t overflow_skid(enum hardware_event id)
{
	struct event *event = open_hardware(id, 0, NULL);
	struct overflow *overflow = overflow_open(event, &nmi_line);
	uint64_t least = UINT64_MAX;

	for (unsigned run = 0; least && run < COUNTING_RUNS; run++) {
		overflow_arm(overflow);
		least = overflow_wait(overflow) ? min_u64(least, overflow->overshoot) : 0;
		overflow_disarm(overflow);
	}
	overflow_close(overflow);
	event_close(event);
	return least;
}
