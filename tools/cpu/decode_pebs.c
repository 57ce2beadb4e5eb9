/* `pmuscope decode pebs`: the memory fields of a load latency record. */
#include "pmu/pebs/pure/data_source.h"
#include "tools/cpu/decoder.h"

enum {
	SOURCE,
	LATENCY
};

DECODER(pebs, .name = "pebs", .registers = REGISTERS("source", "latency"))
{
	const struct cpu_model cpu = cpu_model_from_cpuid(&input->cpu);
	const struct pebs_model *model = pebs_model_of(&cpu, cpuid_leaf(&input->cpu, 0x1a, 0).eax);

	if (!model || !model->sources)
		die("%s has no PEBS whose data sources are known", input->cpu_name);
	if (!(input->given & BIT(SOURCE)))
		die("pebs needs source=HEX");

	const struct pebs_access access = pebs_access_decode(
	        model, MEMORY_LOAD_LATENCY, input->values[SOURCE], input->values[LATENCY]);
	const uint64_t tlb = FIELD_GET(DATA_SRC_TLB, access.data_src);
	const uint64_t lock = FIELD_GET(DATA_SRC_LOCK, access.data_src);
	const bool timed = input->given & BIT(LATENCY);
	Facts *facts = facts_new();

	facts_set(facts, "source", fact_text(pebs_source_name(access.data_src)));
	facts_set(facts, "stlb_miss", fact_if(tlb != MEM_UNKNOWN, fact_flag(tlb & MEM_TLB_MISS)));
	facts_set(facts, "locked", fact_if(lock != MEM_UNKNOWN, fact_flag(lock == MEM_LOCKED)));
	facts_set(facts, "weight", fact_if(timed, fact_number(access.latency)));
	facts_set(facts, "instruction_latency",
	          fact_if(timed && model->has_two_latencies,
	                  fact_number(access.instruction_latency)));
	facts_set(facts, "data_src", fact_hex(access.data_src));
	return facts;
}
