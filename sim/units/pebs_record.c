/* The layouts of a PEBS record: formats 0 to 3, the adaptive formats, and the architectural one. */
#include <string.h>

#include "sim/units/pebs.h"

#define ADAPTIVE_GROUPS BITS(31, 0)
#define ADAPTIVE_RETIRE_LATENCY BITS(47, 32)
#define ADAPTIVE_SIZE BITS(63, 48)

#define HEADER_SIZE BITS(15, 0)
#define HEADER_64_BIT BIT(30)
#define HEADER_CONTINUED BIT(31)
#define HEADER_BASIC BIT(63)
#define HEADER_SNAPSHOTS (CFG_C_SNAPSHOT_GENERAL | CFG_C_SNAPSHOT_FIXED | CFG_C_SNAPSHOT_METRICS)
#define HEADER_GROUPS (HEADER_SNAPSHOTS | CFG_C_LBR | CFG_C_XMM | CFG_C_REGISTERS | CFG_C_MEMORY)
#define RETIRE_LATENCY_VALID BIT(16)

#define MSR_LBR_TOS 0x1c9
#define MSR_LBR_CTL 0x14ce
#define MSR_LBR_DEPTH 0x14cf
#define MODEL_LBR_DEPTH 32
#define FOREIGN_CODE 0xffffffff81000000

static bool has_counter_field(const struct cpu *cpu)
{
	return pebs_model(cpu).format >= 3;
}

static bool has_snapshots(const struct cpu *cpu)
{
	return pebs_model(cpu).format >= 6;
}

FAULT(no_snapshot, .name = "pebs-empty-snapshot", .profile = "lunarlake", .applies = has_snapshots,
      .about = "A record's snapshot of the counters leaves the fixed ones out");
FAULT(no_counters, .name = "pebs-no-counters", .profile = "skylake", .applies = has_counter_field,
      .about = "A record does not name the counters that caused it");
FAULT(always_adaptive, .name = "pebs-always-adaptive", .profile = "sapphirerapids",
      .applies = has_adaptive_pebs,
      .about = "Records have every chosen group although the adaptive bit is clear (KVM)");
FAULT(leaks_branches, .name = "pebs-leaks-lbr", .profile = "sapphirerapids",
      .applies = has_adaptive_pebs,
      .about = "The LBR group holds another kernel's branches (KVM, CVE-2024-26992)");
FAULT(wrong_size, .name = "pebs-wrong-size", .profile = "sapphirerapids",
      .applies = has_adaptive_pebs, .about = "A record's size field counts only the basic group");

static void put(struct pebs_record *record, uint64_t word)
{
	record->words[record->count++] = word;
}

/* Nothing says what a reserved field holds. */
static void put_reserved(struct cpu *cpu, struct pebs_record *record, unsigned count)
{
	while (count--)
		put(record, random_bits(cpu));
}

static uint64_t causing_counters(const struct pebs_sample *sample)
{
	return planted(&no_counters) ? 0 : sample->counters;
}

/* Formats 0 to 3 have struct registers' order. The later ones have that of instruction encodings.
 */
static void put_registers(struct pebs_record *record, const struct pebs_sample *sample,
                          bool encoding_order)
{
	static const uint8_t by_encoding[] = {0, 2, 3, 1, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

	put(record, sample->registers.flags);
	put(record, sample->next_ip);
	for (unsigned i = 0; i < G_N_ELEMENTS(by_encoding); i++)
		put(record, sample->registers.general[encoding_order ? by_encoding[i] : i]);
}

static void put_xmm(struct pebs_record *record, const struct pebs_sample *sample)
{
	memcpy(&record->words[record->count], sample->registers.xmm, sizeof(sample->registers.xmm));
	record->count += sizeof(sample->registers.xmm) / sizeof(uint64_t);
}

static void put_branches(struct cpu *cpu, struct pebs_record *record, unsigned count)
{
	static const uint32_t architectural[] = {0x1500, 0x1600, 0x1200};
	static const uint32_t by_model[] = {0x680, 0x6c0, 0xdc0};
	const bool shifts = peek_msr(cpu, MSR_LBR_DEPTH);
	const unsigned top = peek_msr(cpu, MSR_LBR_TOS);

	for (unsigned age = 0; age < count; age++) {
		for (unsigned field = 0; field < G_N_ELEMENTS(architectural); field++) {
			const uint32_t msr =
			        shifts ? architectural[field] + age
			               : by_model[field] + (top - age) % MODEL_LBR_DEPTH;

			put(record, planted(&leaks_branches) && field < 2
			                    ? FOREIGN_CODE + random_below(cpu, BIT(20))
			                    : peek_msr(cpu, msr));
		}
	}
}

static void put_snapshot(const struct pebs *pebs, struct pebs_record *record, uint64_t chosen,
                         bool metrics)
{
	const struct counters *counters = pebs->intel->counters;

	if (planted(&no_snapshot))
		chosen &= low_bits(FIRST_FIXED);
	put(record, chosen & counters->present);
	put(record, metrics ? 3 : 0);
	for_each_bit(i, chosen & counters->present)
		put(record, counters->all[i].value);
	if (metrics) {
		put(record, counters->all[FIXED_SLOTS].value);
		put(record, topdown_metrics(&counters->topdown, counters->all[FIXED_SLOTS].value));
	}
}

static void put_fixed_format(struct cpu *cpu, const struct pebs *pebs,
                             const struct pebs_sample *sample, struct pebs_record *record)
{
	const unsigned format = pebs->model.format;

	put_registers(record, sample, false);
	if (format < 1)
		return;
	put(record, format >= 3 ? causing_counters(sample) : sample->status);
	put(record, sample->address);
	if (pebs->model.core->sources) {
		put(record, sample->source);
		put(record, sample->latency);
	} else {
		put_reserved(cpu, record, 2);
	}
	if (format < 2)
		return;
	put(record, sample->eventing_ip);
	put(record, 0); /* TSX */
	if (format >= 3)
		put(record, sample->registers.tsc);
}

static bool asks_for_groups(const struct pebs *pebs, uint64_t counters)
{
	bool asks = planted(&always_adaptive);

	for_each_bit(i, counters)
		asks |= i < FIRST_FIXED
		                ? pebs->intel->counters->all[i].select & SELECT_ADAPTIVE
		                : pebs->intel->fixed_control & FIXED_ADAPTIVE(i - FIRST_FIXED);
	return asks;
}

static void put_adaptive(struct cpu *cpu, const struct pebs *pebs, const struct pebs_sample *sample,
                         struct pebs_record *record)
{
	const uint64_t groups = asks_for_groups(pebs, sample->counters) ? pebs->data_cfg : 0;
	const uint64_t snapshot = field_get(groups, DATA_CFG_GENERAL) |
	                          field_get(groups, DATA_CFG_FIXED) << FIRST_FIXED;
	unsigned basic_count;

	put(record, (groups & ADAPTIVE_GROUPS) |
	                    field_put(sample->retire_latency, ADAPTIVE_RETIRE_LATENCY));
	put(record, sample->eventing_ip);
	put(record, causing_counters(sample));
	put(record, sample->registers.tsc);
	basic_count = record->count;
	if (groups & DATA_CFG_MEMORY) {
		put(record, sample->address);
		put(record, sample->source);
		put(record, sample->latency);
		put(record, 0); /* TSX */
	}
	if (groups & DATA_CFG_REGISTERS)
		put_registers(record, sample, true);
	if (groups & DATA_CFG_XMM)
		put_xmm(record, sample);
	if (groups & DATA_CFG_LBR)
		put_branches(cpu, record, field_get(groups, DATA_CFG_LBR_ENTRIES) + 1);
	if (groups & (DATA_CFG_COUNTERS | DATA_CFG_METRICS))
		put_snapshot(pebs, record, groups & DATA_CFG_COUNTERS ? snapshot : 0,
		             groups & DATA_CFG_METRICS);
	record->words[0] |=
	        field_put((planted(&wrong_size) ? basic_count : record->count) * sizeof(uint64_t),
	                  ADAPTIVE_SIZE);
}

static void put_architectural_branches(struct cpu *cpu, struct pebs_record *record, unsigned code)
{
	const unsigned depth = peek_msr(cpu, MSR_LBR_DEPTH);

	put_reserved(cpu, record, 1);
	put(record, peek_msr(cpu, MSR_LBR_CTL));
	put(record, depth);
	for (unsigned field = 0; field < 3; field++)
		put(record, 0); /* the last event record */
	put_branches(cpu, record, code == 3 ? depth : 8 * code);
}

static uint64_t architectural_snapshot(const struct pebs *pebs, uint64_t groups)
{
	uint64_t chosen = 0;

	for (unsigned i = 0; i < COUNTER_SLOTS; i++)
		if (pebs->cfg_c[i] & CFG_C_MAY_SNAPSHOT &&
		    groups & (i < FIRST_FIXED ? CFG_C_SNAPSHOT_GENERAL : CFG_C_SNAPSHOT_FIXED))
			chosen |= BIT(i);
	return chosen;
}

static void put_fragment(struct cpu *cpu, const struct pebs *pebs, const struct pebs_sample *sample,
                         struct pebs_record *record, uint64_t header)
{
	const unsigned start = record->count;

	put(record, header | HEADER_64_BIT);
	put_reserved(cpu, record, 1);
	if (header & HEADER_BASIC) {
		put(record, sample->eventing_ip);
		put(record, causing_counters(sample));
		put(record, sample->registers.tsc);
		put(record, RETIRE_LATENCY_VALID | sample->retire_latency);
		put_reserved(cpu, record, 2);
	}
	if (header & CFG_C_MEMORY) {
		put(record, sample->address);
		put_reserved(cpu, record, 4);
		put(record, sample->source);
		put(record, sample->latency);
		put(record, 0); /* TSX */
	}
	if (header & CFG_C_REGISTERS) {
		put_registers(record, sample, true);
		put(record, 0); /* SSP */
		put_reserved(cpu, record, 1);
	}
	if (header & CFG_C_XMM) {
		put(record, BIT(1)); /* the SSE state is in use */
		put_reserved(cpu, record, 1);
		put_xmm(record, sample);
	}
	if (header & CFG_C_LBR)
		put_architectural_branches(cpu, record, field_get(header, CFG_C_LBR));
	if (header & HEADER_SNAPSHOTS)
		put_snapshot(pebs, record, architectural_snapshot(pebs, header),
		             header & CFG_C_SNAPSHOT_METRICS);
	put_reserved(cpu, record, record->count % 2); /* the index counts in units of 16 bytes */
	record->words[start] |= field_put((record->count - start) * sizeof(uint64_t), HEADER_SIZE);
}

/* A record may come in pieces, and in noisy mode some do. */
static void put_architectural(struct cpu *cpu, const struct pebs *pebs,
                              const struct pebs_sample *sample, struct pebs_record *record)
{
	uint64_t groups = 0;

	for_each_bit(i, sample->counters)
		groups |= pebs->cfg_c[i] & HEADER_GROUPS;
	if (groups && machine.options.noisy && !random_below(cpu, 4)) {
		put_fragment(cpu, pebs, sample, record, HEADER_BASIC | HEADER_CONTINUED);
		put_fragment(cpu, pebs, sample, record, groups);
	} else {
		put_fragment(cpu, pebs, sample, record, HEADER_BASIC | groups);
	}
}

void pebs_lay_out(struct cpu *cpu, const struct pebs *pebs, const struct pebs_sample *sample,
                  struct pebs_record *record)
{
	record->count = 0;
	if (is_architectural(pebs))
		put_architectural(cpu, pebs, sample, record);
	else if (pebs->model.format >= 4)
		put_adaptive(cpu, pebs, sample, record);
	else
		put_fixed_format(cpu, pebs, sample, record);
}
