/* What the two engines of AMD's instruction-based sampling have in common. */
#ifndef SIM_UNITS_IBS_H
#define SIM_UNITS_IBS_H

#include "sim/core/core.h"

/* CPUID 0x8000001B EAX */
#define IBS_FETCH BIT(1)
#define IBS_OP BIT(2)
#define IBS_CURRENT_COUNT BIT(3)
#define IBS_COUNTS_OPS BIT(4)
#define IBS_BRANCH_TARGET BIT(5)
#define IBS_WIDE_COUNT BIT(6)
#define IBS_RIP_INVALID BIT(7)
#define IBS_FUSED_BRANCH BIT(8)
#define IBS_FETCH_EXTENDED BIT(9)
#define IBS_OP_DATA4 BIT(10)
#define IBS_ZEN4 BIT(11)
#define IBS_LOAD_LATENCY BIT(12)
#define IBS_CONTROL2 BIT(13)
#define IBS_FETCH_LATENCY BIT(14)
#define IBS_ADDRESS_FILTER BIT(15)
#define IBS_STREAMING_STORES BIT(16)
#define IBS_NUMBERED_PAGE_SIZE BIT(19)

#define IBS_DISABLE BIT(0)   /* in both second control registers */
#define IBS_LATENCY_STEP 128 /* of both latency filters */

/* 0 without IBS. */
uint32_t ibs_caps(const struct cpu *cpu);

static inline bool is_amd_model(const struct cpu *cpu, unsigned family, unsigned first,
                                unsigned last)
{
	return cpu->id.family == family && cpu->id.model >= first && cpu->id.model <= last;
}

/* Errata 1197, 1238, 1293 and 1347 */
static inline bool is_milan(const struct cpu *cpu)
{
	return is_amd_model(cpu, 0x19, 0x00, 0x0f);
}

/* True once in `odds` times, in noisy mode alone. */
static inline bool by_noise(struct cpu *cpu, unsigned odds)
{
	return machine.options.noisy && !random_below(cpu, odds);
}

/* Counts up to a limit, then tags the next instruction: its unit's `retired` is given that one. */
struct ibs_engine {
	const struct unit *unit;
	enum source source;
	uint64_t (*clock)(const struct cpu *cpu);
	uint32_t count, limit;
	uint64_t since; /* the clock when `count` was right */
	bool running;
	struct timer timer;
};

/* Counts on from engine->count. */
void ibs_run(struct cpu *cpu, struct ibs_engine *engine, uint32_t limit);
/* Brings engine->count up to date, and drops any tag. */
void ibs_pause(struct cpu *cpu, struct ibs_engine *engine);
uint32_t ibs_count(const struct cpu *cpu, const struct ibs_engine *engine);
/* Checks a write that is about to set the enable bit as given. */
void ibs_check_disable(const struct cpu *cpu, const struct ibs_engine *engine, bool enable);
/* Checks the counts that a write arms an engine with. */
void ibs_check_counts(const struct cpu *cpu, const char *rule, uint32_t start, uint32_t limit,
                      uint32_t minimum);
void ibs_interrupt(struct cpu *cpu, const struct ibs_engine *engine, unsigned late);

/* A register that holds part of a sample. */
struct ibs_register {
	uint64_t value;
	bool filled;
};

/* Stores the value if the sample has one, and junk if not. */
void ibs_fill(struct cpu *cpu, struct ibs_register *target, bool filled, uint64_t value);

enum {
	OP_RIP,
	OP_DATA,
	OP_DATA2,
	OP_DATA3,
	OP_LINEAR,
	OP_PHYSICAL,
	OP_TARGET,
	OP_DATA4,
	OP_REGISTERS
};

/* `fused` is the conditional branch that retired as one op with the instruction, or NULL. */
void ibs_op_record(struct cpu *cpu, struct ibs_register registers[OP_REGISTERS],
                   const struct instruction *instruction, const struct branch *fused);

#define OP_DATA_TAG_TO_RETIRE BITS(31, 16)

/* What the register holds once the value is put in it: the same, unless a fault is planted. */
uint64_t ibs_stored(uint32_t msr, uint64_t value);

/* OpData3 has no bits 31:20 and 63:48. */
static inline bool lacks_later_data3(const struct cpu *cpu)
{
	return cpu->id.family < 0x15 || is_amd_model(cpu, 0x15, 0x00, 0x2f);
}

static inline bool has_ibs_fetch(const struct cpu *cpu)
{
	return ibs_caps(cpu) & IBS_FETCH;
}

static inline bool has_ibs_op(const struct cpu *cpu)
{
	return ibs_caps(cpu) & IBS_OP;
}

#endif
