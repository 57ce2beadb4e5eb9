#include "arch/x86/smp/cpu_call.h"

#include "arch/x86/smp/apic.h"
#include "arch/x86/smp/watchdog.h"

/* Longer than the other CPU's own watchdog can take. */
#define LOST_AFTER (3 * WATCHDOG_PERIOD)

enum call_state {
	CALL_IDLE,
	CALL_POSTED,
	CALL_RUNNING,
	CALL_DONE
};

struct mailbox {
	enum call_state state;
	unsigned caller;
	void (*function)(void *);
	void *argument;
	struct fault fault;
} __attribute__((aligned(64)));

struct cpuset called_cpus;

static PER_CPU struct mailbox mailbox;

static void on_wake(struct trap_frame *frame)
{
	(void)frame;
	apic_eoi();
}

static void on_cancel(struct trap_frame *frame)
{
	apic_eoi();
	if (THIS_CPU(mailbox).state == CALL_RUNNING)
		fault_raise(frame, FAULT_CANCELLED);
}

void cpu_call_init(void)
{
	trap_set_handler(VECTOR_WAKE, on_wake);
	trap_set_handler(VECTOR_CANCEL, on_cancel);
}

void cpu_wake(unsigned cpu)
{
	apic_send(cpu_by_number(cpu)->apic_id, VECTOR_WAKE);
}

/* Interrupts come on only inside the protection, so that a cancellation cannot miss it. */
static void run_posted(void *argument)
{
	struct mailbox *own = argument;

	interrupts_on();
	own->function(own->argument);
	interrupts_off();
}

/* Called and returns with interrupts off. */
static void serve(struct mailbox *own)
{
	const bool lenient = watchdog_set_lenient(false);

	ONCE(own->state) = CALL_RUNNING;
	fault_protect(run_posted, own, &own->fault);
	watchdog_set_lenient(lenient);
	const unsigned caller = ONCE(own->caller);

	__atomic_store_n(&own->state, CALL_DONE, __ATOMIC_RELEASE);
	cpu_wake(caller);
}

void cpu_serve_calls(void)
{
	struct mailbox *own = THIS_CPU_POINTER(mailbox);

	for (;;) {
		while (ONCE(own->state) != CALL_POSTED)
			halt_for_interrupt();
		watchdog_start();
		serve(own);
		watchdog_stop();
	}
}

static bool post(unsigned cpu, void (*function)(void *), void *argument, struct fault *fault)
{
	struct mailbox *box = PER_CPU_POINTER(mailbox, cpu);

	*fault = (struct fault){.kind = FAULT_CPU_LOST, .cpu = cpu};
	if (!cpuset_has(&online_cpus, cpu))
		return false;
	if (ONCE(box->state) != CALL_IDLE) {
		fault->kind = FAULT_REFUSED;
		fault->why = "it was given a second call before the first was finished";
		return false;
	}
	cpuset_add(&called_cpus, cpu);
	box->caller = this_cpu_number();
	box->function = function;
	box->argument = argument;
	__atomic_store_n(&box->state, CALL_POSTED, __ATOMIC_RELEASE);
	cpu_wake(cpu);
	return true;
}

void cpu_call_start(unsigned cpu, void (*function)(void *), void *argument)
{
	struct fault fault;

	if (!post(cpu, function, argument, &fault))
		fault_pass_on(&fault);
}

/* Serves calls to this CPU meanwhile, since the other one may need it. */
static bool halt_until_done(const struct mailbox *box)
{
	struct mailbox *own = THIS_CPU_POINTER(mailbox);
	const bool lenient = watchdog_set_lenient(true);
	uint64_t progress = ONCE(watchdog_progress);
	uint64_t progress_at = tsc_now();

	interrupts_off();
	while (ONCE(box->state) != CALL_DONE && tsc_now() - progress_at < tsc_ticks(LOST_AFTER)) {
		if (ONCE(own->state) == CALL_POSTED)
			serve(own);
		else
			halt_for_interrupt();
		if (progress != ONCE(watchdog_progress)) {
			progress = ONCE(watchdog_progress);
			progress_at = tsc_now();
		}
	}
	interrupts_on();
	watchdog_set_lenient(lenient);
	return ONCE(box->state) == CALL_DONE;
}

static bool collect(unsigned cpu, struct fault *fault)
{
	struct mailbox *box = PER_CPU_POINTER(mailbox, cpu);

	if (halt_until_done(box)) {
		*fault = box->fault;
		ONCE(box->state) = CALL_IDLE;
		return fault->kind == FAULT_NONE;
	}
	/* INIT would reset the machine if it reached the boot CPU. */
	if (cpu != 0) {
		apic_send(cpu_by_number(cpu)->apic_id, APIC_INIT);
		cpuset_remove(&online_cpus, cpu);
	}
	return false;
}

bool cpu_call_finish(unsigned cpu, struct fault *fault)
{
	const struct mailbox *box = PER_CPU_POINTER(mailbox, cpu);

	*fault = (struct fault){.kind = FAULT_CPU_LOST, .cpu = cpu};
	return cpuset_has(&online_cpus, cpu) && box->state != CALL_IDLE &&
	       box->caller == this_cpu_number() && collect(cpu, fault);
}

bool cpu_call(unsigned cpu, void (*function)(void *), void *argument, struct fault *fault)
{
	if (cpu == this_cpu_number())
		return fault_protect(function, argument, fault);
	return post(cpu, function, argument, fault) && cpu_call_finish(cpu, fault);
}

void cpu_call_finish_or_fault(unsigned cpu)
{
	struct fault fault;

	if (!cpu_call_finish(cpu, &fault))
		fault_pass_on(&fault);
}

void cpu_call_cancel_all(void)
{
	struct fault ignored;

	THIS_CPU(mailbox).state = CALL_IDLE;
	for_each_cpu(cpu, &online_cpus) {
		struct mailbox *box = PER_CPU_POINTER(mailbox, cpu);

		if (ONCE(box->state) == CALL_IDLE)
			continue;
		/* Whoever posted the call may be gone; the wake-up must come here. */
		box->caller = this_cpu_number();
		apic_send(cpu_by_number(cpu)->apic_id, VECTOR_CANCEL);
		collect(cpu, &ignored);
	}
}
