/*
 * What hooks.patch adds to QEMU. Both sides compile this file: build-qemu.sh copies it into
 * QEMU's tree. Everything runs on QEMU's one vCPU thread, since -icount is required.
 */
#ifndef QEMU_PMU_HOOKS_H
#define QEMU_PMU_HOOKS_H

#include <stdbool.h>
#include <stdint.h>

enum qemu_pmu_answer {
	QEMU_PMU_PASS_ON,
	QEMU_PMU_DONE,
	QEMU_PMU_FAULT
};

enum qemu_pmu_access {
	QEMU_PMU_LOAD,
	QEMU_PMU_STORE,
	QEMU_PMU_PREFETCH,
	QEMU_PMU_FLUSH_LINE,
	QEMU_PMU_FLUSH_PAGE,
};

/* Given to the interrupt hook beside the vectors 0 to 255. */
enum {
	QEMU_PMU_SMI = 256,
	QEMU_PMU_INIT
};

/* In an instruction's tag: call the boundary hook whatever the countdown says. */
#define QEMU_PMU_ALWAYS 0x80000000U

/* In a PCI address, which has MMCONFIG's layout: the access came through port 0xCFC. */
#define QEMU_PMU_PCI_PORT 0x80000000U

/*
 * Only long-mode code outside SMM is traced. Each traced instruction takes one from its CPU's
 * countdown as it starts, and calls boundary() if that leaves it negative.
 */
struct qemu_pmu_hooks {
	uint32_t (*apic_id)(unsigned cpu);
	/* At translation time: the tag that boundary() will be given for this instruction. */
	uint32_t (*tag)(const uint8_t *bytes, unsigned length, unsigned cpl);
	/* Returns true to abandon the instruction, so that an interrupt can come before it. */
	bool (*boundary)(unsigned cpu, uint64_t address, uint32_t tag);
	/* The instruction that last started did not complete. */
	void (*abandoned)(unsigned cpu);
	/* May be NULL, and may change at any time. */
	void (*access)(unsigned cpu, uint64_t address, enum qemu_pmu_access kind, unsigned size);
	void (*interrupt)(unsigned cpu, unsigned vector, uint64_t address, unsigned cpl);
	void (*halt)(unsigned cpu, uint64_t address, unsigned cpl);
	uint64_t (*tsc)(uint64_t nanoseconds);
	/* `registers` arrives with QEMU's own answer: EAX, EBX, ECX, EDX. */
	void (*cpuid)(unsigned cpu, uint32_t leaf, uint32_t subleaf, uint32_t registers[4]);
	enum qemu_pmu_answer (*read_msr)(unsigned cpu, uint32_t msr, uint64_t *value);
	enum qemu_pmu_answer (*write_msr)(unsigned cpu, uint32_t msr, uint64_t value);
	/* Returns false to raise #GP. */
	bool (*read_pmc)(unsigned cpu, uint32_t index, uint64_t *value);
	/*
	 * XSAVES or XRSTORS, before QEMU moves the user state: the header and the supervisor state
	 * are the plugin's. To pass it on raises #UD.
	 */
	enum qemu_pmu_answer (*xsaves)(unsigned cpu, uint64_t address, uint64_t requested,
	                               uint64_t xcr0, bool restore);
	/* These return false to pass the access on. x2APIC's registers come as MSRs instead. */
	bool (*read_apic)(unsigned cpu, unsigned offset, uint32_t *value);
	bool (*write_apic)(unsigned cpu, unsigned offset, uint32_t value);
	bool (*read_pci)(uint32_t address, unsigned size, uint32_t *value);
	bool (*write_pci)(uint32_t address, unsigned size, uint32_t value);
};

/* A plugin sets this when it is installed. The patched QEMU does not run without one. */
extern struct qemu_pmu_hooks *qemu_pmu_hooks;

int64_t *qemu_pmu_countdown(unsigned cpu);
/* The running CPU's RFLAGS, between instructions. The plugin API leaves out the arithmetic ones. */
uint64_t qemu_pmu_flags(void);
/* The nanoseconds that tsc() would be given. Only between instructions. */
uint64_t qemu_pmu_now(void);
void qemu_pmu_physical(uint64_t address, void *data, unsigned size, bool write);
/* Says whether the APIC is in x2APIC mode, after putting it there if `enter` is set. */
bool qemu_pmu_x2apic(unsigned cpu, bool enter);
/* How much of RAM lies below 4 GiB. */
uint64_t qemu_pmu_low_memory(void);
/* Delivers the type (bits 10:8) and vector of an LVT entry. Not from the APIC or PCI hooks. */
void qemu_pmu_deliver(unsigned cpu, uint32_t lvt);
void qemu_pmu_skip_time(uint64_t nanoseconds);

#endif
