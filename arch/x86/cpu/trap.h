/* Exceptions and untimed interrupts, and recovery from a fault. */
#pragma once

#include "arch/x86/cpu/vectors.h"
#include "lib/bits.h"

struct iret_frame {
	uint64_t rip, cs, rflags, rsp, ss;
};

struct trap_frame {
	uint64_t r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbx, rdx, rcx, rax;
	uint64_t vector, error_code;
	struct iret_frame iret;
};

enum fault_kind {
	FAULT_NONE,
	FAULT_EXCEPTION,
	FAULT_TIMEOUT,   /* the watchdog saw no progress */
	FAULT_CANCELLED, /* on purpose, by this CPU or another */
	FAULT_CPU_LOST,  /* the CPU is offline, or no longer answers */
	FAULT_REFUSED,   /* a call was misused; `why` says how */
};

struct fault {
	enum fault_kind kind;
	unsigned cpu, vector;
	uint64_t rip, error_code;
	uint64_t address;        /* of a page fault */
	const char *instruction; /* "RDMSR", "WRMSR" or "RDPMC" if one of them faulted, else NULL */
	uint32_t index;          /* then its ECX */
	uint64_t value;          /* and its EDX:EAX */
	const char *why;
};

/* A handler for an APIC vector sends the EOI itself. NULL restores the default. */
void trap_set_handler(unsigned vector, void (*handler)(struct trap_frame *frame));

/* What to do about a fault outside fault_protect(). */
void trap_set_panic(void (*hook)(const struct fault *fault));

/* What to do about an interrupt on a vector that has no handler. */
void trap_set_stray(void (*hook)(void));

/* Calls the function. If it faults, fills *fault and returns false. Calls can nest. */
bool fault_protect(void (*function)(void *), void *argument, struct fault *fault);

/* Ends the innermost protected call with this fault. Outside one, it is a panic. */
_Noreturn void fault_pass_on(const struct fault *fault);

/* For a handler: its IRET ends the innermost protected call, if there is one. */
void fault_raise(struct trap_frame *frame, enum fault_kind kind);

/* A point that resume_at() can return to, from deeper in the stack or from an interrupt. */
struct resume_point {
	uint64_t rsp;
};

/* True if the function returned, false if resume_at() ended it. Either way RFLAGS is restored. */
bool resumable_call(void (*function)(void *), void *argument, struct resume_point *point);
_Noreturn void resume_at(const struct resume_point *point);
void resume_after_iret(struct trap_frame *frame, const struct resume_point *point);

/* For trap_entry.S. */
void trap_dispatch(struct trap_frame *frame);
