/* `pmuscope decode ibs-op` and `ibs-fetch`. */
#include "pmu/ibs/pure/decode.h"
#include "tools/cpu/decoder.h"

enum style {
	FLAG,
	NUMBER,
	ADDRESS,
};

struct column {
	const char *key;
	size_t offset;
	enum style style;
	unsigned source; /* the register that holds it */
};

#define COLUMN(type, member, ...) .key = #member, .offset = offsetof(type, member), __VA_ARGS__
#define OP(member, source, style) COLUMN(struct ibs_op, member, style, IBS_OP_REG_##source)
#define FETCH(member, source, style) COLUMN(struct ibs_fetch, member, style, IBS_FETCH_REG_##source)

static const struct column op_columns[] = {
        {OP(period, CTL, NUMBER)},
        {OP(count, CTL, NUMBER)},
        {OP(enabled, CTL, FLAG)},
        {OP(sampled, CTL, FLAG)},
        {OP(counts_ops, CTL, FLAG)},
        {OP(l3_miss_only, CTL, FLAG)},
        {OP(latency_threshold, CTL, NUMBER)},
        {OP(rip, RIP, ADDRESS)},
        {OP(completion_to_retire, DATA, NUMBER)},
        {OP(tag_to_retire, DATA, NUMBER)},
        {OP(microcode, DATA, FLAG)},
        {OP(resync, DATA, FLAG)},
        {OP(branch, DATA, FLAG)},
        {OP(taken, DATA, FLAG)},
        {OP(mispredicted, DATA, FLAG)},
        {OP(is_return, DATA, FLAG)},
        {OP(return_mispredicted, DATA, FLAG)},
        {OP(fused, DATA, FLAG)},
        {OP(target, TARGET, ADDRESS)},
        {OP(load, DATA3, FLAG)},
        {OP(store, DATA3, FLAG)},
        {OP(prefetch, DATA3, FLAG)},
        {OP(width, DATA3, NUMBER)},
        {OP(linear, LINEAR, ADDRESS)},
        {OP(physical, PHYSICAL, ADDRESS)},
        {OP(misaligned, DATA3, FLAG)},
        {OP(locked, DATA3, FLAG)},
        {OP(uncached, DATA3, FLAG)},
        {OP(write_combining, DATA3, FLAG)},
        {OP(load_resync, DATA4, FLAG)},
        {OP(load_bank_conflict, DATA3, FLAG)},
        {OP(store_bank_conflict, DATA3, FLAG)},
        {OP(forwarded, DATA3, FLAG)},
        {OP(forwarding_cancelled, DATA3, FLAG)},
        {OP(dc_miss, DATA3, FLAG)},
        {OP(l2_miss, DATA3, FLAG)},
        {OP(joined_miss, DATA3, FLAG)},
        {OP(open_requests, DATA3, NUMBER)},
        {OP(miss_latency, DATA3, NUMBER)},
        {OP(source, DATA2, NUMBER)},
        {OP(remote_node, DATA2, FLAG)},
        {OP(remote_socket, DATA2, FLAG)},
        {OP(hit_owned, DATA2, FLAG)},
        {OP(streaming_store, DATA2, FLAG)},
        {OP(l1_tlb_miss, DATA3, FLAG)},
        {OP(l2_tlb_miss, DATA3, FLAG)},
        {OP(page_size, DATA3, NUMBER)},
        {OP(tlb_refill_latency, DATA3, NUMBER)},
        {OP(weight, DATA3, NUMBER)},
        {OP(second_weight, DATA, NUMBER)},
};

static const struct column fetch_columns[] = {
        {FETCH(period, CTL, NUMBER)},     {FETCH(count, CTL, NUMBER)},
        {FETCH(enabled, CTL, FLAG)},      {FETCH(sampled, CTL, FLAG)},
        {FETCH(randomised, CTL, FLAG)},   {FETCH(l3_miss_only, CTL, FLAG)},
        {FETCH(linear, LINEAR, ADDRESS)}, {FETCH(physical, PHYSICAL, ADDRESS)},
        {FETCH(completed, CTL, FLAG)},    {FETCH(latency, CTL, NUMBER)},
        {FETCH(ic_miss, CTL, FLAG)},      {FETCH(op_cache_miss, CTL, FLAG)},
        {FETCH(l2_miss, CTL, FLAG)},      {FETCH(l3_miss, CTL, FLAG)},
        {FETCH(l1_tlb_miss, CTL, FLAG)},  {FETCH(l2_tlb_miss, CTL, FLAG)},
        {FETCH(page_size, CTL, NUMBER)},  {FETCH(tlb_refill_latency, EXTENDED, NUMBER)},
};

static struct fact fact_of_field(const struct ibs_field *field, enum style style)
{
	if (!field->valid)
		return UNKNOWN;
	if (style == ADDRESS)
		return fact_hex(field->value);
	return style == FLAG ? fact_flag(field->value) : fact_number(field->value);
}

static Facts *facts_of_sample(const void *sample, const struct column *columns, size_t count,
                              uint64_t given)
{
	Facts *facts = facts_new();

	for (const struct column *column = columns; column < columns + count; column++) {
		const void *field = (const char *)sample + column->offset;

		facts_set(
		        facts, column->key,
		        fact_if(given & BIT(column->source), fact_of_field(field, column->style)));
	}
	return facts;
}

static struct fact fact_of_tlb(enum ibs_tlb tlb)
{
	return tlb ? fact_text(ibs_tlb_name(tlb)) : UNKNOWN;
}

/* A dump that was made with IBS switched off still tells what the samples would hold. */
static struct ibs_caps caps_for(const struct decoder_input *input)
{
	const struct cpu_model cpu = cpu_model_from_cpuid(&input->cpu);
	const struct ibs_caps caps = ibs_caps_from_cpuid(&input->cpu);

	if (caps.absent && !caps.enumerated)
		die("%s: %s", input->cpu_name, caps.absent);
	return ibs_caps_of_model(&cpu, caps.enumerated);
}

static void warn_unless(struct ibs_field sampled)
{
	if (!sampled.value)
		say("the valid bit of ctl is clear, so the other registers hold no sample");
}

DECODER(ibs_op, .name = "ibs-op",
        .registers = REGISTERS("ctl", "rip", "data", "data2", "data3", "lin", "phys", "target",
                               "data4"))
{
	const struct ibs_caps caps = caps_for(input);
	uint64_t regs[IBS_OP_REGISTERS];

	memcpy(regs, input->values, sizeof(regs));
	if (!(input->given & BIT(IBS_OP_REG_CTL)))
		regs[IBS_OP_REG_CTL] = IBS_OP_VALID;

	const struct ibs_op op = ibs_op_decode(&caps, regs);
	Facts *facts = facts_of_sample(&op, op_columns, ARRAY_SIZE(op_columns), input->given);

	warn_unless(op.sampled);
	facts_set(facts, "tlb", fact_of_tlb(op.tlb));
	facts_set(facts, "level", op.level ? fact_text(ibs_level_name(op.level)) : UNKNOWN);
	facts_set(facts, "data_src", fact_hex(op.data_src));
	return facts;
}

DECODER(ibs_fetch, .name = "ibs-fetch", .registers = REGISTERS("ctl", "lin", "phys", "extd"))
{
	struct ibs_caps caps = caps_for(input);

	if (!(input->given & BIT(IBS_FETCH_REG_CTL)))
		die("ibs-fetch needs ctl=HEX, which says what else is valid");
	/* An address that was left out is not the erratum's address 0. */
	if (!(input->given & BIT(IBS_FETCH_REG_LINEAR)))
		caps.quirks &= ~IBS_ERRATUM_1197;

	const struct ibs_fetch fetch = ibs_fetch_decode(&caps, input->values);
	Facts *facts =
	        facts_of_sample(&fetch, fetch_columns, ARRAY_SIZE(fetch_columns), input->given);

	warn_unless(fetch.sampled);
	facts_set(facts, "tlb", fact_of_tlb(fetch.tlb));
	facts_set(facts, "erratum", fetch.spurious ? fact_number(1197) : UNKNOWN);
	return facts;
}
