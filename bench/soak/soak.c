/* Gathering the CPUs of a soak, and taking them through its stretches together. */
#include "bench/soak/soak.h"

#include <inttypes.h>

#include "arch/x86/firmware/numa.h"
#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/test.h"
#include "lib/number.h"
#include "tests/rig/nmi_target.h"

#define DEFAULT_DURATION (10 * SECOND)
#define KEPT_OUTLIERS 4096 /* between all CPUs, within the next two */
#define LEAST_KEPT 16
#define MOST_KEPT 256
#define MOST_WAITS 20 /* of INTERRUPT_TIMEOUT, for a CPU to end its stretch */
#define CPUID_6_EAX_ARAT BIT(2)
#define MWAIT_C2 0x10

const char *soak_why_not(void)
{
	if (!tsc_rate.hz)
		return "the TSC's rate is unknown, so no duration or threshold can be kept";
	return deadline_timer_why_not();
}

const char *soak_why_not_wait(void)
{
	if (options.idle == TARGET_MWAIT && options.mwait_hint >= MWAIT_C2 &&
	    !(cpuid(6, 0).eax & CPUID_6_EAX_ARAT))
		return "the APIC timer stops in C-states below C1 (CPUID lacks ARAT); use mwait=0";
	return soak_why_not() ?: nmi_target_why_not(options.idle);
}

uint64_t soak_microseconds(uint64_t ticks)
{
	return scale_u64(ticks, SECOND, tsc_rate.hz);
}

static uint64_t ticks_of_ns(uint64_t nanoseconds)
{
	return scale_u64(nanoseconds, tsc_rate.hz, 1000 * NS_PER_MS);
}

static void *memory_near(unsigned cpu, size_t size)
{
	void *memory = numa_borrow_near(cpu, size);

	return memory ? memset(memory, 0, size) : test_memory(size);
}

static void enlist(struct soak *soak, unsigned cpu, size_t kept)
{
	struct member *member = memory_near(cpu, sizeof(*member));

	member->soak = soak;
	member->cpu = cpu;
	member->seed = cpu;
	if (cpu)
		member->offset = tsc_offset_of(cpu);
	soak->members[soak->count++] = member;
	if (cpuset_has(&selected_cpus, cpu)) {
		member->findings = memory_near(cpu, sizeof(*member->findings));
		member->findings->outliers = (struct outlier_store){
		        .items = memory_near(cpu, kept * sizeof(struct outlier)), .room = kept};
	} else if (soak->kind->drive && !soak->driver) {
		soak->driver = member;
	}
}

static struct soak *gather(const struct soak_kind *kind)
{
	struct soak *soak = test_memory(sizeof(*soak));
	const unsigned measured = cpuset_count(&selected_cpus);
	const size_t kept = min_u64(max_u64(KEPT_OUTLIERS / measured, LEAST_KEPT), MOST_KEPT);

	*soak = (struct soak){
	        .kind = kind,
	        .members = test_memory(cpuset_count(&online_cpus) * sizeof(struct member *)),
	        .queue = test_memory(measured * kept * sizeof(struct outlier *)),
	        .threshold = ticks_of_ns(options.threshold_ns),
	        .interval = ticks_of_ns(options.interval_ns),
	        .most_samples =
	                options.samples && !options.duration_ns ? options.samples : UINT64_MAX,
	        .stretch = 1,
	        .pace = {.duration = options.duration_ns / 1000 ?: DEFAULT_DURATION,
	                 .interval = kind->waits ? options.interval_ns / 1000 : 0},
	};
	for_each_cpu(cpu, &online_cpus)
		if (cpu == 0 || cpuset_has(&selected_cpus, cpu) || options.load != LOAD_NONE ||
		    (kind->drive && !soak->driver))
			enlist(soak, cpu, kept);
	for_each_measured(member, soak)
		soak->measured++;
	REQUIRE(soak->measured, "none of the chosen CPUs is online any more");
	soak->short_of_samples = soak->pace.cpus = soak->measured;
	soak_load_prepare(soak);
	return soak;
}

static void join(struct member *member)
{
	const struct soak_kind *kind = member->soak->kind;

	member->timer = deadline_timer_open();
	if (!member->findings)
		return;
	witness_open(&member->findings->witness, kind->waits && options.idle != TARGET_SPIN);
	if (kind->open)
		kind->open(member);
}

static void leave(void *argument)
{
	struct member *member = argument;

	if (member->findings)
		witness_close(&member->findings->witness);
}

static void work_a_stretch(struct member *member)
{
	struct soak *soak = member->soak;

	member->stall_count = member->step_ended = 0;
	if (member->findings)
		soak_watch(member);
	else if (member == soak->driver)
		soak->kind->drive(member);
	else
		while (!soak_stretch_is_over(member))
			soak_pass_time(member, soak->stretch_ends + (uint64_t)member->offset.ticks);
}

/* It sleeps between looks, so that a CPU which is still measuring is not held up by it. */
static bool becomes_other_than(const struct member *waiter, const uint64_t *word, uint64_t value)
{
	return WAIT_UNTIL(ONCE(*word) != value ||
	                          (soak_nap(waiter, tsc_now() + waiter->timer.lead), false),
	                  INTERRUPT_TIMEOUT);
}

static void take_part(void *argument)
{
	struct member *member = argument;
	const struct soak *soak = member->soak;

	join(member);
	for (;;) {
		const uint64_t stretch = ONCE(soak->stretch);

		__atomic_store_n(&member->finished_stretch, stretch, __ATOMIC_RELEASE);
		/* CPU 0 may be asleep, with its own interrupt lost. */
		while (!becomes_other_than(member, &soak->stretch, stretch))
			cpu_wake(0);
		if (ONCE(soak->over))
			return;
		work_a_stretch(member);
	}
}

static void call_off(struct soak *soak)
{
	soak->over = true;
	__atomic_store_n(&soak->stretch, soak->stretch + 1, __ATOMIC_RELEASE);
	watchdog_start();
}

static void await_member(const struct member *member)
{
	for (unsigned waits = 0; waits < MOST_WAITS; waits++) {
		if (becomes_other_than(member->soak->members[0], &member->finished_stretch,
		                       member->soak->stretch - 1))
			return;
		cpu_wake(member->cpu);
	}
	call_off(member->soak);
	cpu_call_finish_or_fault(member->cpu);
	REQUIRE(false, "CPU %u did not answer for a minute", member->cpu);
}

static bool has_lost_an_interrupt(const struct soak *soak)
{
	for_each_measured(member, soak)
		if (member->findings->taken.lost)
			return true;
	return false;
}

/* Returns the TSC at which every CPU had ended it. */
static uint64_t run_stretch(struct soak *soak)
{
	const uint64_t now = tsc_now();
	const uint64_t elapsed = min_u64(soak_microseconds(now - soak->began), soak->pace.duration);
	const uint64_t length = ticks_of_ns(1000 * pace_stretch(&soak->pace, elapsed));

	soak->stretch_began = now;
	soak->stretch_ends = now + length;
	soak->slice = length / SOAK_SLICES + 1;
	__atomic_store_n(&soak->stretch, soak->stretch + 1, __ATOMIC_RELEASE);
	work_a_stretch(soak->members[0]);
	ONCE(soak->members[0]->finished_stretch) = soak->stretch;
	for_each_member(member, soak)
		await_member(member);
	return tsc_now();
}

static bool is_done(const struct soak *soak, uint64_t now)
{
	return soak_microseconds(now - soak->began) >= soak->pace.duration ||
	       !soak->short_of_samples || has_lost_an_interrupt(soak);
}

static void dismiss(struct soak *soak)
{
	call_off(soak);
	for_each_member(member, soak) {
		if (member->cpu)
			cpu_call_finish_or_fault(member->cpu);
		cpu_call_or_fault(member->cpu, leave, member);
	}
}

void soak_run(const struct soak_kind *kind)
{
	struct soak *soak = gather(kind);
	uint64_t ended;

	/* One after another, since each borrows memory and opens an event. */
	join(soak->members[0]);
	for_each_member(member, soak) {
		if (!member->cpu)
			continue;
		cpu_call_start(member->cpu, take_part, member);
		await_member(member);
	}
	soak_report_conditions(soak);
	soak->began = tsc_now();
	while (!is_done(soak, ended = run_stretch(soak)))
		soak_report_stretch(soak, ended);
	soak_report_end(soak, ended);
	dismiss(soak);
	for_each_measured(member, soak)
		EXPECT(!member->findings->taken.lost,
		       "an interrupt never came to CPU %u, after %" PRIu64 " that did", member->cpu,
		       member->findings->all.count);
}
