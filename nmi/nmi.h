/*
 * Timed interrupts: the NMI, and VECTOR_TIMED as its fixed-vector twin. An NMI does not say where
 * it came from, so each one polls every source. Everything here is per CPU.
 */
#pragma once

#include "arch/x86/cpu/descriptors.h"
#include "arch/x86/cpu/instructions.h"
#include "arch/x86/cpu/per_cpu.h"
#include "arch/x86/cpu/trap.h"
#include "nmi/line.h"

/* In TSC ticks: 0.1 to 0.5 ms. Drivers that wait for a late NMI allow it 50 us. */
#define LATE_WINDOW BIT(19)
/* 50 to 250 ms more, in which an SMI or a hypervisor may have held the CPU and its NMI. */
#define LONGEST_STALL BIT(28)

struct nmi_source;

/* NMI_CODE. Returns how many events it served: 0 if the interrupt is not its own. */
typedef unsigned nmi_poll(struct nmi_source *source, const struct iret_frame *interrupted);

struct nmi_source {
	nmi_poll *poll;
	struct nmi_source *next;
};

struct interrupt_line {
	uint64_t entry_tsc; /* of the latest interrupt */
	uint64_t delivered;
	uint64_t served;          /* interrupts in which a source had work */
	struct nmi_source *first; /* what the stub calls: the only source, or `all` */

	/* The stub reads the first `probes` of these counters by RDPMC, straight after the TSC. */
	uint64_t probe_values[LINE_MAX_PROBES];
	uint32_t probe_indexes[LINE_MAX_PROBES];
	uint32_t probes;

	struct nmi_source all; /* the head of the list, and a source that polls the rest */
} __attribute__((aligned(64)));

/* Per CPU: `THIS_CPU(nmi_line).entry_tsc`. */
extern struct interrupt_line nmi_line, irq_line;
extern uint64_t exception_entry_tsc;

interrupt_stub nmi_entry, irq_entry, exception_entry;

void nmi_init(void);

/*
 * `line` is &nmi_line or &irq_line. Attaching twice, or detaching twice, changes nothing.
 * Keep the source off the stack: a test can end at any point.
 */
void nmi_attach(struct interrupt_line *line, struct nmi_source *source);
void nmi_detach(struct interrupt_line *line, struct nmi_source *source);

/* Drops every source and probe of this CPU, on both lines. */
void nmi_reset(void);

/* delivered = sample + late + unknown. */
struct nmi_counts {
	uint64_t delivered;
	uint64_t sample; /* a source had work */
	uint64_t late;   /* none had, but one had said that an NMI might still come */
	uint64_t unknown;
	uint64_t storms; /* times that endless unknown NMIs had their sources masked */
};

struct nmi_counts nmi_counts_of(unsigned cpu);
struct nmi_counts nmi_counts_now(void);
struct nmi_counts nmi_counts_since(struct nmi_counts before);

/*
 * Stopping a PMU can wipe an overflow whose NMI is already on its way. Call the first before the
 * stop and the second after it: that many empty NMIs are then late, until nmi_settle() or for
 * LONGEST_STALL. An NMI that serves several events allows for the others' NMIs in the same way.
 */
void nmi_allow_late(unsigned nmis);
void nmi_limit_late(void);

/* Runs until no late NMI can come any more, and ends the allowance. */
void nmi_settle(void);

/* Ends the allowance at once, for a test that knows that no NMI is on its way. */
void nmi_forget_late(void);

/* For entry.S. */
void nmi_account(unsigned served, const struct iret_frame *interrupted);
void irq_account(unsigned served);
void irq_acknowledge(void);
