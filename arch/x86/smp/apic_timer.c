#include "arch/x86/smp/apic_timer.h"

#include "arch/x86/clock/wait.h"
#include "arch/x86/cpu/vectors.h"
#include "arch/x86/smp/apic.h"

#define CALIBRATION_TIME (2 * MILLISECOND)
#define READS_PER_POINT 8

struct point {
	uint64_t tsc, width;
	uint32_t count;
};

struct apic_timer_rate apic_timer_rate;

void apic_timer_set(uint32_t lvt, enum apic_timer_divider divider)
{
	apic_write(APIC_TIMER_INITIAL, 0);
	apic_write(APIC_TIMER_DIVIDE, divider);
	apic_write(APIC_LVT_TIMER, lvt);
	/* Else a write of the deadline could overtake the change of mode. */
	memory_fence();
}

static struct point read_point(void)
{
	struct point best = {.width = UINT64_MAX};

	for (int i = 0; i < READS_PER_POINT; i++) {
		const uint64_t before = tsc_now();
		const uint32_t count = apic_read(APIC_TIMER_CURRENT);
		const uint64_t width = tsc_now() - before;

		if (width < best.width)
			best = (struct point){
			        .tsc = before + width / 2, .width = width, .count = count};
	}
	return best;
}

void apic_timer_calibrate(void)
{
	apic_timer_set(APIC_MASKED | APIC_TIMER_ONE_SHOT | VECTOR_WATCHDOG, APIC_TIMER_BY_1);
	apic_write(APIC_TIMER_INITIAL, UINT32_MAX);
	const struct point first = read_point();

	delay(CALIBRATION_TIME);
	const struct point last = read_point();
	const uint64_t counts = first.count - last.count;
	const uint64_t ticks = last.tsc - first.tsc;

	apic_timer_rate = (struct apic_timer_rate){
	        .counts = counts,
	        .ticks = ticks,
	        .tick_error = (first.width + last.width) / 2 + (counts ? ticks / counts : 0),
	};
	apic_write(APIC_TIMER_INITIAL, 0);
}
