/* What CPUID does not say about an Intel CPU's PMU. */
#ifndef SIM_UNITS_INTEL_MODELS_H
#define SIM_UNITS_INTEL_MODELS_H

#include "sim/sim.h"

#define MSR_CAPABILITIES 0x345 /* IA32_PERF_CAPABILITIES */

enum placement {
	PLACE_ANYWHERE,
	PLACE_HASWELL,    /* 0xD0-0xD2 on counters 0-3, and 0x01C0 on counter 1 */
	PLACE_GOLDEN_COVE /* most events below 0x90, and 0xD0-0xDF, on counters 0-3 */
};

struct intel_model {
	const char *models;       /* of family 6, one to a character */
	uint64_t far_overcount;   /* SRF7: the events that a far transfer adds to */
	enum placement placement; /* of the big cores, on a hybrid */
	unsigned lbr_format;
	unsigned width; /* issue slots in a cycle, if neither 4 nor given by the core type */
	unsigned minimum_period;
	unsigned minimum_precise_period; /* for event 0x01C0 */
	bool precise_period_in_64s;      /* BDM55 */
	bool narrow_writes;              /* no full-width counter writes */
	bool no_offcore;
	bool smt_leak;          /* BJ122, BV98, HSD29 */
	bool refires_on_unmask; /* unmasking LVTPC with an overflow pending interrupts again */
};

const struct intel_model *intel_model(const struct cpu *cpu);
unsigned intel_issue_width(const struct cpu *cpu);
/* Whether PERF_CAPABILITIES leaves out the metrics that the core has (erratum RPL018). */
bool intel_hides_metrics(const struct cpu *cpu);

#endif
