/* The disturbances of --disturb, which hold CPU 0 up, and the registers that give them away. */
#include "sim/core/core.h"
#include "sim/machine/leaves.h"

#define MSR_THERM_STATUS 0x19c
#define MSR_CORE_C3_RESIDENCY 0x3fc
#define MSR_CORE_C6_RESIDENCY 0x3fd
#define MSR_KVM_STEAL_TIME 0x4b564d03

#define THERM_READING (BIT(31) | 40 << 16) /* valid, and 40 degrees below the limit */
#define THERM_LOG BIT(1)
#define THERM_WRITABLE BITS(15, 0) /* a log is cleared by 0, and a status bit ignores writes */
#define STEAL_ENABLE BIT(0)
#define STEAL_RESERVED BITS(5, 1)
#define LVT_NMI 0x400
#define LEAST_STEP 8 /* cycles */

struct planted {
	struct timer timer;
	enum disturbance_kind kind;
	uint64_t due;
};

struct witnesses {
	struct planted planted[DISTURB_KINDS];
	uint64_t skipped; /* nanoseconds that all the disturbances have taken */
	bool sleeps_deeply, is_asleep;
	uint64_t therm_logs, c6_residency, steal_msr, stolen;
};

static struct unit disturbance_unit;

static bool has_thermal_status(const struct cpu *cpu)
{
	return cpu->id.vendor == VENDOR_INTEL && !is_guest(cpu) &&
	       cpu_leaf(cpu, 6, 0).eax & LEAF6_EAX_THERMAL_SENSOR;
}

/* From Nehalem, which brought leaf 0xB. */
static bool has_residency(const struct cpu *cpu)
{
	return cpu->id.vendor == VENDOR_INTEL && !is_guest(cpu) && cpu_leaf(cpu, 0xb, 0).ebx;
}

/* The core's clocks stand still meanwhile. */
static void stop_for(struct witnesses *witnesses, uint64_t nanoseconds)
{
	machine.emulator->skip_time(nanoseconds);
	witnesses->skipped += nanoseconds;
}

static void steal(struct witnesses *witnesses, uint64_t nanoseconds)
{
	stop_for(witnesses, nanoseconds);
	witnesses->stolen += nanoseconds;
	if (witnesses->steal_msr & STEAL_ENABLE)
		machine.emulator->physical(witnesses->steal_msr & ~STEAL_ENABLE, &witnesses->stolen,
		                           sizeof(witnesses->stolen), true);
}

static void strike(struct cpu *cpu, struct witnesses *witnesses, enum disturbance_kind kind)
{
	const uint64_t length = machine.options.disturbances[kind].length;

	if (kind == DISTURB_IDLE) {
		witnesses->sleeps_deeply = true;
	} else if (kind == DISTURB_STEAL) {
		steal(witnesses, length);
	} else if (kind == DISTURB_THROTTLE) {
		stop_for(witnesses, length);
		witnesses->therm_logs |= THERM_LOG;
	} else {
		cpu_stall(cpu, length, length);
		witnesses->skipped += length;
	}
	if (kind == DISTURB_SMI)
		machine_count_smi();
	if (kind == DISTURB_NMI) {
		machine.emulator->deliver(cpu->index, LVT_NMI);
		cpu->interrupted = true;
	}
}

/* Other CPUs use up the machine's time too, so the timer closes in on the moment. */
static void approach(struct cpu *cpu, void *state)
{
	struct witnesses *witnesses = unit_state(cpu, &disturbance_unit);
	struct planted *planted = state;
	const uint64_t period = machine.options.disturbances[planted->kind].period;
	const uint64_t now = machine_clock() + witnesses->skipped;

	if (now >= planted->due) {
		strike(cpu, witnesses, planted->kind);
		planted->due += ((now - planted->due) / period + 1) * period;
	}
	const int64_t left = planted->due - machine_clock() - witnesses->skipped;

	timer_set(cpu, &planted->timer, MAX(left / (2 * machine.cpu_count), LEAST_STEP));
}

static void halted(struct cpu *cpu G_GNUC_UNUSED, void *state)
{
	struct witnesses *witnesses = state;

	witnesses->is_asleep = witnesses->sleeps_deeply;
}

static void wake(struct cpu *cpu G_GNUC_UNUSED, void *state, unsigned vector G_GNUC_UNUSED)
{
	struct witnesses *witnesses = state;
	const uint64_t length = machine.options.disturbances[DISTURB_IDLE].length;

	if (!witnesses->is_asleep)
		return;
	machine.emulator->skip_time(length);
	witnesses->c6_residency += tsc_ticks(length);
	witnesses->sleeps_deeply = witnesses->is_asleep = false;
}

static enum msr_result read_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t *value)
{
	const struct witnesses *witnesses = state;

	switch (msr) {
	case MSR_THERM_STATUS:
		*value = THERM_READING | witnesses->therm_logs;
		return has_thermal_status(cpu) ? MSR_DONE : MSR_FAULT;
	case MSR_CORE_C3_RESIDENCY:
	case MSR_CORE_C6_RESIDENCY:
		*value = msr == MSR_CORE_C6_RESIDENCY ? witnesses->c6_residency : 0;
		return has_residency(cpu) ? MSR_DONE : MSR_FAULT;
	case MSR_KVM_STEAL_TIME:
		*value = witnesses->steal_msr;
		return offers_steal_time(cpu) ? MSR_DONE : MSR_FAULT;
	default:
		return MSR_UNCLAIMED;
	}
}

static enum msr_result write_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t value)
{
	struct witnesses *witnesses = state;
	uint64_t old;
	const enum msr_result result = read_msr(cpu, state, msr, &old);

	if (result != MSR_DONE)
		return result;
	if (msr == MSR_THERM_STATUS && !(value & ~THERM_WRITABLE)) {
		witnesses->therm_logs &= value;
	} else if (msr == MSR_KVM_STEAL_TIME && !(value & STEAL_RESERVED)) {
		witnesses->steal_msr = value;
		steal(witnesses, 0);
	} else {
		return MSR_FAULT;
	}
	return MSR_DONE;
}

/* The kinds begin out of step, so that two of one period do not coincide. */
static void reset(struct cpu *cpu, void *state)
{
	struct witnesses *witnesses = state;

	for (enum disturbance_kind kind = 0; kind < DISTURB_KINDS && cpu->index == 0; kind++) {
		struct planted *planted = &witnesses->planted[kind];
		const uint64_t period = machine.options.disturbances[kind].period;

		*planted = (struct planted){{.fire = approach, .state = planted},
		                            kind,
		                            period + period * kind / DISTURB_KINDS};
		if (period)
			timer_set(cpu, &planted->timer, LEAST_STEP);
	}
}

UNIT(disturbance_unit, .name = "disturbance", .state_size = sizeof(struct witnesses),
     .reset = reset, .read_msr = read_msr, .write_msr = write_msr, .halted = halted,
     .interrupt = wake);
