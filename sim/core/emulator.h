/* The seam between the model and whatever runs the guest: the QEMU plugin, or a unit test. */
#ifndef SIM_CORE_EMULATOR_H
#define SIM_CORE_EMULATOR_H

#include "sim/sim.h"

/* What the model asks of the emulator. qemu/pmu-hooks.h explains each. */
struct emulator {
	int64_t *(*countdown)(unsigned cpu);
	/* These two are of the CPU that is running. */
	uint64_t (*cr3)(void);
	void (*registers)(struct registers *registers);
	void (*physical)(uint64_t address, void *data, unsigned size, bool write);
	bool (*x2apic)(unsigned cpu, bool enter);
	uint64_t (*low_memory)(void);
	void (*deliver)(unsigned cpu, uint32_t lvt);
	void (*skip_time)(uint64_t nanoseconds);
	/* From now on, report memory accesses. */
	void (*trace_accesses)(void);
};

/* Fills in the CPUs' identities: enough to ask whether a fault applies. Keeps the description. */
void machine_describe(const GPtrArray *description);
/* Resets the hardware. machine.options must be set. */
void machine_start(const struct emulator *emulator);

const GList *fault_list(void); /* sorted by name */
const struct fault *fault_find(const char *name);

/* What the emulator tells the model. */

#define TAG_ALWAYS 0x80000000U
uint32_t instruction_tag(const uint8_t *bytes, unsigned length, unsigned cpl);

/* Returns true if an interrupt was delivered, which must come before the instruction. */
bool cpu_boundary(struct cpu *cpu, uint64_t address, uint32_t tag);
void cpu_abandon(struct cpu *cpu);
void cpu_interrupt(struct cpu *cpu, unsigned vector, uint64_t address, unsigned cpl);
void cpu_halt(struct cpu *cpu, uint64_t next_address, unsigned cpl);

void cpu_access(struct cpu *cpu, enum access_kind kind, uint64_t linear, unsigned size);
void cpu_flush_line(struct cpu *cpu, uint64_t linear);
void cpu_flush_page(struct cpu *cpu, uint64_t linear);

/* MSR_UNCLAIMED leaves the access to the emulator. */
enum msr_result cpu_read_msr(struct cpu *cpu, uint32_t msr, uint64_t *value);
enum msr_result cpu_write_msr(struct cpu *cpu, uint32_t msr, uint64_t value);
bool cpu_read_pmc(struct cpu *cpu, uint32_t index, uint64_t *value);
/* MSR_UNCLAIMED is #UD. */
enum msr_result cpu_xsaves(struct cpu *cpu, const struct xsaves *operands);
bool cpu_read_apic(struct cpu *cpu, unsigned offset, uint32_t *value);
bool cpu_write_apic(struct cpu *cpu, unsigned offset, uint32_t value);
bool machine_read_pci(uint32_t address, unsigned size, bool by_port, uint32_t *value);
bool machine_write_pci(uint32_t address, unsigned size, bool by_port, uint32_t value);

/* Given the emulator's own answer, returns what the guest sees. */
struct leaf guest_cpuid(const struct cpu *cpu, struct leaf emulated);
uint64_t tsc_ticks(uint64_t nanoseconds);

void stats_print(FILE *out);

#endif
