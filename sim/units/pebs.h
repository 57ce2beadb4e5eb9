/*
 * Intel's precise event based sampling. pebs_registers.c has the MSRs, pebs.c the assist,
 * pebs_buffer.c the two kinds of buffer, and pebs_record.c the layouts.
 */
#ifndef SIM_UNITS_PEBS_H
#define SIM_UNITS_PEBS_H

#include "sim/units/intel_counters.h"
#include "sim/units/pebs_models.h"

/* IA32_PMC_GPn_CFG_C and IA32_PMC_FXn_CFG_C. A record's header has its groups at the same bits. */
#define CFG_C_RELOAD BITS(31, 0)
#define CFG_C_MAY_SNAPSHOT BIT(35)
#define CFG_C_SNAPSHOT_GENERAL BIT(36)
#define CFG_C_SNAPSHOT_FIXED BIT(37)
#define CFG_C_SNAPSHOT_METRICS BIT(38)
#define CFG_C_LBR BITS(41, 40)
#define CFG_C_XMM BIT(49)
#define CFG_C_REGISTERS BIT(61)
#define CFG_C_MEMORY BIT(62)
#define CFG_C_ENABLE BIT(63)

/* MSR_PEBS_DATA_CFG */
#define DATA_CFG_MEMORY BIT(0)
#define DATA_CFG_REGISTERS BIT(1)
#define DATA_CFG_XMM BIT(2)
#define DATA_CFG_LBR BIT(3)
#define DATA_CFG_COUNTERS BIT(4)
#define DATA_CFG_METRICS BIT(5)
#define DATA_CFG_LBR_ENTRIES BITS(31, 24)
#define DATA_CFG_GENERAL BITS(47, 32)
#define DATA_CFG_FIXED BITS(55, 48)

/* IA32_PEBS_BASE and IA32_PEBS_INDEX */
#define BASE_SIZE BITS(3, 0)
#define BASE_ADDRESS BITS(51, 12)
#define INDEX_OFFSET BITS(26, 4)
#define INDEX_FULL BIT(31)
#define INDEX_ENABLE BIT(32)
#define INDEX_THRESHOLD BITS(58, 36)

#define MOST_RECORD_WORDS 1024

/* What an assist knows, in no layout. */
struct pebs_sample {
	uint64_t counters; /* that caused it */
	uint64_t status;   /* the global status before it */
	uint64_t eventing_ip, next_ip;
	struct registers registers;
	uint64_t address, source, latency;
	unsigned retire_latency;
};

struct pebs_record {
	unsigned count;
	uint64_t words[MOST_RECORD_WORDS];
};

struct pebs {
	const struct unit *unit;
	struct pebs_model model;
	struct intel *intel;
	uint64_t capable, pdist; /* counters */

	uint64_t ds_area, enable, data_cfg;
	uint64_t base, index, cfg_c[COUNTER_SLOTS];

	struct access load, store; /* the latest of each */
	struct timer approach, afterthought;
	struct pebs_sample last;
	bool past_threshold;
};

static inline bool is_architectural(const struct pebs *pebs)
{
	return pebs->model.format == PEBS_FORMAT_ARCHITECTURAL;
}

void pebs_lay_out(struct cpu *cpu, const struct pebs *pebs, const struct pebs_sample *sample,
                  struct pebs_record *record);

enum pebs_outcome {
	PEBS_QUIET,
	PEBS_AT_THRESHOLD,
	PEBS_BAD_INDEX
};

/* Writes the record if the buffer has room. */
enum pebs_outcome pebs_store(struct cpu *cpu, struct pebs *pebs, struct pebs_record *record);
/* What a counter is loaded with after its record. */
uint64_t pebs_reset_value(const struct pebs *pebs, unsigned counter);

/* Decides which counters record, and what the two memory events count. */
void pebs_program(struct cpu *cpu, struct pebs *pebs);
/* These take a struct pebs. The first decides what to watch, once the counters are in sync. */
void pebs_plan(struct cpu *cpu, void *state);
void pebs_retired(struct cpu *cpu, void *state, const struct instruction *instruction);
void pebs_access(struct cpu *cpu, void *state, const struct access *access);
void pebs_afterthought(struct cpu *cpu, void *state);

#endif
