/*
 * What the framework's files, and the units closest to them, ask of each other. The files come in
 * order here: each calls only those before it, and reaches a unit only through NOTIFY() or a timer.
 */
#ifndef SIM_CORE_CORE_H
#define SIM_CORE_CORE_H

#include "sim/core/emulator.h"

/* machine.c */

extern struct unit *units[MAX_UNITS];

/* Calls a member of each unit in the mask that has it. */
#define NOTIFY(cpu, mask, member, ...)   \
	for_each_bit(each, mask)         \
		if (units[each]->member) \
	units[each]->member(cpu, (cpu)->states[each], ##__VA_ARGS__)

/* The caches cost time, so they see no access until this, or the first watch(). */
void warm_caches(void);

#define TSC_MHZ_QUIET 1000 /* one tick for each instruction */
#define TSC_MHZ_NOISY 1700
unsigned tsc_mhz(void);

/* decode.c */

/* An instruction's tag */
#define TAG_LENGTH BITS(3, 0)
#define TAG_CPL BITS(5, 4)
#define TAG_BRANCH BITS(9, 6)
#define TAG_LOCKED BIT(10)
#define TAG_FLUSHES_TLB BIT(11)
#define TAG_FLUSHES_CACHES BIT(12)
#define TAG_STREAMING BIT(13)
#define TAG_SLOW BIT(14)

struct predictor {
	uint8_t confidence[1024];
	uint64_t targets[256];
};

/* Learns from the branch, and says whether it was mispredicted. */
bool predictor_misses(struct predictor *predictor, const struct branch *branch);

/* clock.c */

void clock_reset(struct cpu *cpu);
/* Corrects the count of instructions. clock_step() must follow. */
void clock_count(struct cpu *cpu, int instructions);
/* Says whether the next instruction must be seen even if no unit watches. */
void clock_step(struct cpu *cpu, bool stepping);
void clock_run_timers(struct cpu *cpu);
/* Cycles that pass with no instruction. The TSC sees only `nanoseconds`. */
void cpu_stall(struct cpu *cpu, unsigned cycles, unsigned nanoseconds);
/* In a guest, the time of a visit to the hypervisor passes. No core counter sees it. */
void cpu_exit(const struct cpu *cpu);

static inline bool is_watched(const struct cpu *cpu)
{
	return cpu->watchers[WATCH_RETIRED] | cpu->watchers[WATCH_BRANCHES];
}

/* tlb.c */

/* Copies from or to the running CPU's linear address. Returns false where it would fault. */
bool guest_copy(uint64_t linear, void *data, size_t size, bool write);
bool guest_page_is_dirty(uint64_t linear);

/* memory.c */

void memory_reset(struct cpu *cpu);
/* These two fill in where the data came from, and return false if the address is not mapped. */
bool memory_perform(struct cpu *cpu, struct access *access);
bool memory_fetch(struct cpu *cpu, uint64_t linear, struct access *access);
/* Most accesses repeat a recent one, and leave the caches and the TLB just as they were. */
void memory_remember(struct cpu *cpu, const struct access *access);
bool memory_changes_nothing(struct cpu *cpu, enum access_kind kind, uint64_t linear);
/* Shows a performed access to the units that watch. */
void memory_report(struct cpu *cpu, const struct access *access);
void memory_flush_tlb(struct cpu *cpu);
void memory_flush_caches(struct cpu *cpu);

/* stats.c */

enum source {
	IRQ_IBS_OP,
	IRQ_IBS_FETCH,
	IRQ_PMC,
	IRQ_SOURCES
};

void stats_nmi_raised(struct cpu *cpu, enum source source);
void stats_nmi_entered(struct cpu *cpu);
void stats_iret(struct cpu *cpu);
void stats_msr_access(struct cpu *cpu);
void stats_unfilled_read(enum source source);

/* apic.c */

#define APIC_LVT_PC 0x340
#define APIC_LVT_EXTENDED(n) (0x500 + 0x10 * (n))
#define LVT_VECTOR BITS(7, 0)
#define LVT_TYPE BITS(10, 8)
#define LVT_PENDING BIT(12)
#define LVT_MASKED BIT(16)
#define LVT_BITS (LVT_VECTOR | LVT_TYPE | LVT_MASKED)

void apic_reset(struct cpu *cpu);
void apic_init(struct cpu *cpu);
/* These two return false for a register that is the emulator's. */
bool apic_read(const struct cpu *cpu, unsigned offset, uint32_t *value);
bool apic_write(struct cpu *cpu, unsigned offset, uint32_t value);
/* Sends what the LVT entry says, unless it is masked, `late` cycles after the usual delay. */
void apic_raise(struct cpu *cpu, unsigned offset, enum source source, unsigned late);
void apic_mask(struct cpu *cpu, unsigned offset);
/* A halted CPU counts no cycles, so what is on its way arrives at once. */
void apic_deliver_all(struct cpu *cpu);

/* x2apic.c */

void x2apic_reset(const struct cpu *cpu);
enum msr_result x2apic_read_msr(struct cpu *cpu, uint32_t msr, uint64_t *value);
enum msr_result x2apic_write_msr(struct cpu *cpu, uint32_t msr, uint64_t value);

/* registers.c */

/* One unit's way to another's register, unseen by the guest. Where it would fault: 0, or false. */
uint64_t peek_msr(struct cpu *cpu, uint32_t msr);
bool poke_msr(struct cpu *cpu, uint32_t msr, uint64_t value);

/* AMD's NB_CFG bit 46: port 0xCF8 reaches registers above 0xFF. */
extern bool pci_port_is_extended;

/* pipeline.c */

void pipeline_reset(struct cpu *cpu);

#endif
