#include "arch/x86/clock/reference_clock.h"

#include "arch/x86/firmware/firmware.h"
#include "arch/x86/memory/device_register.h"

#define PM_TIMER_HZ 3579545

#define HPET_PERIOD 0x04  /* COUNTER_CLK_PERIOD, in femtoseconds */
#define HPET_CONFIG 0x10  /* General Configuration Register */
#define HPET_COUNTER 0xf0 /* Main Counter Value Register */
#define HPET_SIZE 0x400
#define HPET_ENABLE 1 /* ENABLE_CNF */
#define HPET_LONGEST_PERIOD 100000000
#define FEMTOSECONDS UINT64_C(1000000000000000)

#define PIT_HZ 1193182
#define PIT_CHANNEL_0 0x40
#define PIT_COMMAND 0x43
#define PIT_LATCH_0 0x00          /* Counter Latch Command */
#define PIT_RATE_GENERATOR_0 0x34 /* Mode 2, both bytes */

#define INTERVALS_PER_SECOND 100
#define PLAIN_TURNS 256
#define POLL_SPACING_TICKS 20000
#define POLLS_UNTIL_DEAD 200
#define READS_PER_POINT 8

struct clock {
	uint32_t (*read)(const struct clock *clock); /* counts up */
	struct device_register counter;
	unsigned offset;
	uint32_t mask;
	uint64_t hz;
	unsigned rounds;
};

struct point {
	uint64_t tsc;
	uint32_t count;
};

static uint32_t read_counter(const struct clock *clock)
{
	return device_read(clock->counter, clock->offset, 4);
}

static uint32_t read_pit(const struct clock *clock)
{
	(void)clock;
	outb(PIT_COMMAND, PIT_LATCH_0);
	const uint32_t low = inb(PIT_CHANNEL_0);

	return -(low | (uint32_t)inb(PIT_CHANNEL_0) << 8);
}

static bool open_pm_timer(struct clock *clock)
{
	*clock = (struct clock){
	        .read = read_counter,
	        .counter = device_register_map(firmware_fadt.pm_timer, 4),
	        .mask = MASK(firmware_fadt.pm_timer_bits - 1, 0),
	        .hz = PM_TIMER_HZ,
	        .rounds = 1,
	};
	return device_register_exists(clock->counter);
}

static bool open_hpet(struct clock *clock)
{
	const struct acpi_register where = {acpi_parse_hpet(acpi_table("HPET")), .in_memory = true};
	const struct device_register hpet = device_register_map(where, HPET_SIZE);
	const uint32_t period =
	        device_register_exists(hpet) ? device_read(hpet, HPET_PERIOD, 4) : 0;

	if (!period || period > HPET_LONGEST_PERIOD)
		return false;
	device_write(hpet, HPET_CONFIG, 4, device_read(hpet, HPET_CONFIG, 4) | HPET_ENABLE);
	*clock = (struct clock){
	        .read = read_counter,
	        .counter = hpet,
	        .offset = HPET_COUNTER,
	        .mask = UINT32_MAX,
	        .hz = FEMTOSECONDS / period,
	        .rounds = 1,
	};
	return true;
}

/* Channel 0, since some machines have no gate for channel 2. */
static bool open_pit(struct clock *clock)
{
	outb(PIT_COMMAND, PIT_RATE_GENERATOR_0);
	outb(PIT_CHANNEL_0, 0);
	outb(PIT_CHANNEL_0, 0);
	/* It wraps in 55 ms, so one stall can spoil a round. */
	*clock = (struct clock){.read = read_pit, .mask = UINT16_MAX, .hz = PIT_HZ, .rounds = 5};
	return true;
}

/* The quickest of several reads, so that an SMI or a stall does not land in it. */
static struct point read_point(const struct clock *clock)
{
	struct point best = {0};
	uint64_t narrowest = UINT64_MAX;

	for (int i = 0; i < READS_PER_POINT; i++) {
		const uint64_t before = tsc_now();
		const uint32_t count = clock->read(clock);
		const uint64_t width = tsc_now() - before;

		if (width < narrowest) {
			narrowest = width;
			best = (struct point){.tsc = before + width / 2, .count = count};
		}
	}
	return best;
}

/* RDTSC and PAUSE cost an emulator hundreds of plain instructions, so they are spaced out. */
static void wait_between_polls(void)
{
	for (const uint64_t start = tsc_now(); tsc_now() - start < POLL_SPACING_TICKS;) {
		for (unsigned turn = 0; turn < PLAIN_TURNS; turn++)
			compiler_barrier();
		cpu_pause();
	}
}

static uint64_t time_one_interval(const struct clock *clock)
{
	const struct point first = read_point(clock);
	uint32_t previous = first.count;
	uint64_t elapsed = 0;

	for (unsigned still = 0; elapsed < clock->hz / INTERVALS_PER_SECOND;) {
		wait_between_polls();
		const uint32_t step = (clock->read(clock) - previous) & clock->mask;

		still = step ? 0 : still + 1;
		if (still == POLLS_UNTIL_DEAD)
			return 0;
		previous += step;
		elapsed += step;
	}
	const struct point last = read_point(clock);

	return scale_u64(last.tsc - first.tsc, clock->hz,
	                 elapsed + ((last.count - previous) & clock->mask));
}

uint64_t reference_clock_time_tsc(const char **source)
{
	static const struct {
		const char *name;
		bool (*open)(struct clock *clock);
	} clocks[] = {{"pm-timer", open_pm_timer}, {"hpet", open_hpet}, {"pit", open_pit}};

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		struct clock clock;
		uint64_t hz = UINT64_MAX;

		if (!clocks[i].open(&clock))
			continue;
		/* A missed wrap can only make the TSC seem faster. */
		for (unsigned round = 0; round < clock.rounds && hz; round++)
			hz = min_u64(hz, time_one_interval(&clock));
		if (hz) {
			*source = clocks[i].name;
			return hz;
		}
	}
	return 0;
}
