/* Booking each NMI as a sample, as late or as unknown. */
#include "arch/x86/clock/wait.h"
#include "arch/x86/cpu/cpu.h"
#include "arch/x86/smp/apic.h"
#include "nmi/nmi.h"

#define STORM_LENGTH 10000

static PER_CPU struct {
	uint64_t late, unknown, storms;
	uint64_t late_deadline;
	unsigned late_allowed;
	unsigned repeats; /* of unknown NMIs with the interrupted code standing still */
	uint64_t last_rip, last_unknown_at;
} books;

NMI_CODE void nmi_allow_late(unsigned nmis)
{
	const bool expired = tsc_now() > THIS_CPU(books).late_deadline;

	THIS_CPU(books).late_deadline = UINT64_MAX;
	compiler_barrier();
	if (expired)
		THIS_CPU(books).late_allowed = 0;
	/* One instruction, so that an NMI that uses up an earlier allowance is not undone. */
	asm volatile("addl %1, %%gs:%0" : "+m"(books.late_allowed) : "r"(nmis) : "memory");
}

NMI_CODE void nmi_limit_late(void)
{
	THIS_CPU(books).late_deadline = tsc_now() + LATE_WINDOW;
}

void nmi_settle(void)
{
	/* A stop that faulted has left the allowance open. */
	if (THIS_CPU(books).late_deadline == UINT64_MAX)
		nmi_limit_late();
	/* The last wait begins after the deadline, so a stall cannot take all of the window. */
	for (bool over = false; !over && THIS_CPU(books).late_allowed;) {
		over = tsc_now() > THIS_CPU(books).late_deadline;
		delay_until(tsc_now() + LATE_WINDOW / 64);
	}
	nmi_forget_late();
}

void nmi_forget_late(void)
{
	THIS_CPU(books).late_allowed = 0;
	THIS_CPU(books).late_deadline = 0;
}

NMI_CODE static void book_unknown(uint64_t rip)
{
	const uint64_t now = THIS_CPU(nmi_line).entry_tsc;
	const bool stuck = rip == THIS_CPU(books).last_rip &&
	                   now - THIS_CPU(books).last_unknown_at < LATE_WINDOW;

	THIS_CPU(books).unknown++;
	THIS_CPU(books).last_rip = rip;
	THIS_CPU(books).last_unknown_at = now;
	THIS_CPU(books).repeats = stuck ? THIS_CPU(books).repeats + 1 : 0;
	if (THIS_CPU(books).repeats == STORM_LENGTH) {
		THIS_CPU(books).storms++;
		apic_silence_nmis();
	}
}

NMI_CODE static bool may_be_late(void)
{
	const uint64_t now = THIS_CPU(nmi_line).entry_tsc;

	return THIS_CPU(books).late_allowed &&
	       now - min_u64(now, LONGEST_STALL) <= THIS_CPU(books).late_deadline;
}

NMI_CODE void nmi_account(unsigned served, const struct iret_frame *interrupted)
{
	if (served) {
		const bool stop_in_progress = THIS_CPU(books).late_deadline == UINT64_MAX;

		THIS_CPU(nmi_line).served++;
		nmi_allow_late(served - 1);
		if (!stop_in_progress)
			nmi_limit_late();
	} else if (may_be_late()) {
		THIS_CPU(books).late_allowed--;
		THIS_CPU(books).late++;
	} else {
		book_unknown(interrupted->rip);
	}
}

NMI_CODE void irq_account(unsigned served)
{
	THIS_CPU(irq_line).served += served > 0;
}

NMI_CODE void irq_acknowledge(void)
{
	apic_eoi();
}

struct nmi_counts nmi_counts_of(unsigned cpu)
{
	const volatile struct interrupt_line *line = PER_CPU_POINTER(nmi_line, cpu);
	const volatile __typeof__(books) *own = PER_CPU_POINTER(books, cpu);
	struct nmi_counts counts;

	do {
		counts.delivered = line->delivered;
		counts.sample = line->served;
		counts.late = own->late;
		counts.unknown = own->unknown;
		counts.storms = own->storms;
	} while (counts.delivered != line->delivered);
	return counts;
}

struct nmi_counts nmi_counts_now(void)
{
	return nmi_counts_of(this_cpu_number());
}

struct nmi_counts nmi_counts_since(struct nmi_counts before)
{
	const struct nmi_counts now = nmi_counts_now();

	return (struct nmi_counts){
	        .delivered = now.delivered - before.delivered,
	        .sample = now.sample - before.sample,
	        .late = now.late - before.late,
	        .unknown = now.unknown - before.unknown,
	        .storms = now.storms - before.storms,
	};
}
