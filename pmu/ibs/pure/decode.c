#include "pmu/ibs/pure/decode.h"

#include "pmu/ibs/pure/data_source.h"

/* By the two-bit page-size fields; 0 is reserved. */
static const uint64_t page_sizes[4] = {4 * KIB, 2 * MIB, GIB};
static const uint64_t erratum_1347_page_sizes[4] = {4 * KIB, 16 * KIB, 2 * MIB, GIB};

static struct ibs_field value_if(bool valid, uint64_t value)
{
	return (struct ibs_field){.valid = valid, .value = valid ? value : 0};
}

static struct ibs_field nonzero_if(bool valid, uint64_t value)
{
	return value_if(valid && value, value);
}

static struct ibs_field field_if(bool valid, uint64_t mask, uint64_t word)
{
	return value_if(valid, FIELD_GET(mask, word));
}

static struct ibs_field field(uint64_t mask, uint64_t word)
{
	return field_if(true, mask, word);
}

static enum ibs_tlb tlb_level(struct ibs_field l1_miss, struct ibs_field l2_miss)
{
	if (!l1_miss.valid)
		return IBS_TLB_UNKNOWN;
	if (!l1_miss.value)
		return IBS_TLB_L1_HIT;
	return l2_miss.value ? IBS_TLB_MISS : IBS_TLB_L2_HIT;
}

static void decode_op_control(struct ibs_op *op, const struct ibs_caps *caps, uint64_t control)
{
	const bool wide = caps->features & IBS_CAP_WIDE_COUNT;

	op->period = value_if(true, FIELD_GET(IBS_OP_MAX_COUNT, control) * IBS_PERIOD_STEP +
	                                    (wide ? control & IBS_OP_MAX_COUNT_HIGH : 0));
	op->count = field_if(caps->features & IBS_CAP_OP_COUNT,
	                     wide ? IBS_OP_COUNT : IBS_OP_COUNT_NARROW, control);
	op->enabled = field(IBS_OP_ENABLE, control);
	op->sampled = field(IBS_OP_VALID, control);
	op->counts_ops = field_if(caps->features & IBS_CAP_COUNT_OPS, IBS_OP_COUNT_OPS, control);
	op->l3_miss_only = field_if(caps->features & IBS_CAP_ZEN4, IBS_OP_L3_MISS_ONLY, control);
	op->latency_threshold = value_if(
	        (caps->features & IBS_CAP_LOAD_LATENCY) && (control & IBS_OP_LATENCY_FILTER),
	        (FIELD_GET(IBS_OP_LATENCY_THRESHOLD, control) + 1) * IBS_LATENCY_STEP);
}

static void decode_retirement(struct ibs_op *op, const struct ibs_caps *caps, const uint64_t *regs)
{
	const uint64_t data = regs[IBS_OP_REG_DATA];
	const bool branch = data & IBS_DATA_BRANCH;
	const bool rip_invalid =
	        (caps->features & IBS_CAP_RIP_INVALID) && (data & IBS_DATA_RIP_INVALID);
	const bool has_resync = caps->quirks & IBS_QUIRK_RESYNC_FLAGS;
	const bool has_target =
	        (caps->features & IBS_CAP_BRANCH_TARGET) && !(caps->quirks & IBS_ERRATUM_717);

	op->rip = value_if(!rip_invalid, regs[IBS_OP_REG_RIP]);
	op->completion_to_retire = field(IBS_DATA_COMPLETION_TO_RETIRE, data);
	op->tag_to_retire = field(IBS_DATA_TAG_TO_RETIRE, data);
	op->microcode = field(IBS_DATA_MICROCODE, data);
	op->resync = field_if(has_resync, IBS_DATA_RESYNC, data);
	op->branch = field(IBS_DATA_BRANCH, data);
	op->taken = field_if(branch, IBS_DATA_TAKEN, data);
	op->mispredicted = field_if(branch, IBS_DATA_MISPREDICTED, data);
	op->is_return = field_if(branch, IBS_DATA_RETURN, data);
	op->return_mispredicted =
	        field_if(branch && has_resync, IBS_DATA_RETURN_MISPREDICTED, data);
	op->fused = field_if(caps->features & IBS_CAP_FUSED_BRANCH, IBS_DATA_FUSED, data);
	op->target = nonzero_if(branch && has_target, regs[IBS_OP_REG_TARGET]);
}

static void decode_access(struct ibs_op *op, const struct ibs_caps *caps, const uint64_t *regs)
{
	const uint64_t data3 = regs[IBS_OP_REG_DATA3];
	const bool access = data3 & (IBS_DATA3_LOAD | IBS_DATA3_STORE);
	const bool long_data3 = !(caps->quirks & IBS_QUIRK_SHORT_DATA3);
	const bool banks = access && (caps->quirks & IBS_QUIRK_BANK_FLAGS);

	op->load = field(IBS_DATA3_LOAD, data3);
	op->store = field(IBS_DATA3_STORE, data3);
	op->prefetch = field_if(long_data3, IBS_DATA3_PREFETCH, data3);
	op->width = nonzero_if(long_data3, BIT(FIELD_GET(IBS_DATA3_WIDTH, data3)) / 2);
	op->linear = value_if(data3 & IBS_DATA3_LINEAR_VALID, regs[IBS_OP_REG_LINEAR]);
	op->physical = value_if(data3 & IBS_DATA3_PHYSICAL_VALID, regs[IBS_OP_REG_PHYSICAL]);
	op->misaligned = field_if(access, IBS_DATA3_MISALIGNED, data3);
	op->locked = field_if(access, IBS_DATA3_LOCKED, data3);
	op->uncached = field_if(access, IBS_DATA3_UNCACHED, data3);
	op->write_combining = field_if(access, IBS_DATA3_WRITE_COMBINING, data3);
	op->load_resync = field_if(caps->features & IBS_CAP_DATA4, IBS_DATA4_LOAD_RESYNC,
	                           regs[IBS_OP_REG_DATA4]);
	op->load_bank_conflict = field_if(banks, IBS_DATA3_LOAD_BANK_CONFLICT, data3);
	op->store_bank_conflict = field_if(banks, IBS_DATA3_STORE_BANK_CONFLICT, data3);
	op->forwarded = field_if(banks, IBS_DATA3_FORWARDED, data3);
	op->forwarding_cancelled = field_if(banks, IBS_DATA3_FORWARDING_CANCELLED, data3);
}

/* Erratum 1293: L2Miss, the open requests and all of OpData2 are wrong for these ops. */
static bool source_is_spoiled(const struct ibs_caps *caps, uint64_t data3)
{
	return (caps->quirks & IBS_ERRATUM_1293) &&
	       (data3 & (IBS_DATA3_JOINED_MISS | IBS_DATA3_PREFETCH));
}

static void decode_misses(struct ibs_op *op, const struct ibs_caps *caps, uint64_t data3)
{
	const bool cached = !(data3 & IBS_DATA3_UNCACHED);
	const bool beyond_l1 =
	        !(caps->quirks & IBS_QUIRK_SHORT_DATA3) && !source_is_spoiled(caps, data3);
	const bool missed = data3 & IBS_DATA3_DC_MISS;

	op->dc_miss = field_if(cached, IBS_DATA3_DC_MISS, data3);
	op->l2_miss = field_if(cached && beyond_l1, IBS_DATA3_L2_MISS, data3);
	op->joined_miss =
	        field_if(missed || !(caps->quirks & IBS_ERRATUM_717), IBS_DATA3_JOINED_MISS, data3);
	op->open_requests = field_if(beyond_l1, IBS_DATA3_OPEN_REQUESTS, data3);
	op->miss_latency =
	        field_if(cached && missed && op->load.value, IBS_DATA3_MISS_LATENCY, data3);
	op->weight = op->miss_latency;
	op->second_weight = value_if(op->weight.valid, op->tag_to_retire.value);
}

static void decode_source(struct ibs_op *op, const struct ibs_caps *caps, const uint64_t *regs)
{
	const uint64_t data2 = regs[IBS_OP_REG_DATA2], data3 = regs[IBS_OP_REG_DATA3];
	const uint64_t high =
	        caps->features & IBS_CAP_ZEN4 ? FIELD_GET(IBS_DATA2_SOURCE_HIGH, data2) : 0;
	const bool zen6_flags = caps->features & IBS_CAP_STREAMING_STORE;

	op->source = nonzero_if(ibs_op_is_missed_load(data3) && !source_is_spoiled(caps, data3),
	                        high << 3 | FIELD_GET(IBS_DATA2_SOURCE, data2));
	op->remote_node = field_if(op->source.valid, IBS_DATA2_REMOTE_NODE, data2);
	op->remote_socket =
	        field_if(op->source.valid && zen6_flags, IBS_DATA2_REMOTE_SOCKET, data2);
	op->hit_owned = field_if(op->source.valid && !(caps->quirks & IBS_QUIRK_NO_HIT_STATE),
	                         IBS_DATA2_HIT_OWNED, data2);
	op->streaming_store =
	        field_if(op->store.value && zen6_flags, IBS_DATA2_STREAMING_STORE, data2);
}

/* Before Zen5 the size comes with the TLB hit, so a walk gives none. */
static uint64_t page_size_of_hit(enum ibs_tlb tlb, uint64_t data3)
{
	const bool l1 = tlb == IBS_TLB_L1_HIT;

	if (tlb == IBS_TLB_MISS)
		return 0;
	if (data3 & (l1 ? IBS_DATA3_L1_TLB_HIT_1G : IBS_DATA3_L2_TLB_HIT_1G))
		return GIB;
	return data3 & (l1 ? IBS_DATA3_L1_TLB_HIT_2M : IBS_DATA3_L2_TLB_HIT_2M) ? 2 * MIB : 4 * KIB;
}

static void decode_translation(struct ibs_op *op, const struct ibs_caps *caps, uint64_t data3)
{
	const bool zen5_form = caps->features & IBS_CAP_PAGE_SIZE;
	const bool known = op->linear.valid && (op->physical.valid || !zen5_form);
	const bool has_refill = !(caps->quirks & IBS_QUIRK_SHORT_DATA3) &&
	                        (op->physical.valid || !(caps->features & IBS_CAP_ZEN4));

	op->l1_tlb_miss = field_if(known, IBS_DATA3_L1_TLB_MISS, data3);
	op->l2_tlb_miss = field_if(known, IBS_DATA3_L2_TLB_MISS, data3);
	op->tlb = tlb_level(op->l1_tlb_miss, op->l2_tlb_miss);
	op->page_size = zen5_form ? nonzero_if(op->physical.valid,
	                                       page_sizes[FIELD_GET(IBS_DATA3_PAGE_SIZE, data3)])
	                          : nonzero_if(known, page_size_of_hit(op->tlb, data3));
	op->tlb_refill_latency = field_if(has_refill, IBS_DATA3_TLB_REFILL_LATENCY, data3);
}

struct ibs_op ibs_op_decode(const struct ibs_caps *caps, const uint64_t regs[IBS_OP_REGISTERS])
{
	struct ibs_op op = {0};

	decode_op_control(&op, caps, regs[IBS_OP_REG_CTL]);
	if (op.sampled.value) {
		decode_retirement(&op, caps, regs);
		decode_access(&op, caps, regs);
	}
	if (op.load.value || op.store.value) {
		decode_misses(&op, caps, regs[IBS_OP_REG_DATA3]);
		decode_source(&op, caps, regs);
		decode_translation(&op, caps, regs[IBS_OP_REG_DATA3]);
		op.level = ibs_op_level(caps, &op);
	}
	op.data_src = ibs_op_data_src(&op);
	return op;
}

static void decode_fetch_sample(struct ibs_fetch *fetch, const struct ibs_caps *caps,
                                const uint64_t *regs)
{
	const uint64_t control = regs[IBS_FETCH_REG_CTL];
	const bool translated = control & IBS_FETCH_PHYSICAL_VALID;
	const bool detailed = translated || !(caps->quirks & IBS_QUIRK_FETCH_NEEDS_PHYSICAL);
	const bool zen4_flags = detailed && (caps->features & IBS_CAP_ZEN4);
	const bool has_l2_miss =
	        (control & IBS_FETCH_COMPLETED) && !(caps->quirks & IBS_QUIRK_NO_FETCH_L2_MISS);
	const uint64_t *sizes =
	        caps->quirks & IBS_ERRATUM_1347 ? erratum_1347_page_sizes : page_sizes;

	fetch->linear = value_if(true, regs[IBS_FETCH_REG_LINEAR]);
	fetch->physical = value_if(translated, regs[IBS_FETCH_REG_PHYSICAL]);
	fetch->completed = field(IBS_FETCH_COMPLETED, control);
	fetch->latency = field_if(detailed, IBS_FETCH_LATENCY, control);
	fetch->ic_miss = field_if(detailed && !(caps->quirks & IBS_ERRATUM_1238), IBS_FETCH_IC_MISS,
	                          control);
	fetch->op_cache_miss = field_if(zen4_flags, IBS_FETCH_OP_CACHE_MISS, control);
	fetch->l2_miss = field_if(detailed && has_l2_miss, IBS_FETCH_L2_MISS, control);
	fetch->l3_miss = field_if(zen4_flags, IBS_FETCH_L3_MISS, control);
	fetch->l1_tlb_miss = field_if(detailed, IBS_FETCH_L1_TLB_MISS, control);
	fetch->l2_tlb_miss = field_if(detailed, IBS_FETCH_L2_TLB_MISS, control);
	fetch->tlb = tlb_level(fetch->l1_tlb_miss, fetch->l2_tlb_miss);
	fetch->page_size = nonzero_if(translated, sizes[FIELD_GET(IBS_FETCH_PAGE_SIZE, control)]);
	fetch->tlb_refill_latency =
	        field_if(detailed && (caps->features & IBS_CAP_FETCH_EXTENDED),
	                 IBS_FETCH_TLB_REFILL_LATENCY, regs[IBS_FETCH_REG_EXTENDED]);
}

struct ibs_fetch ibs_fetch_decode(const struct ibs_caps *caps,
                                  const uint64_t regs[IBS_FETCH_REGISTERS])
{
	const uint64_t control = regs[IBS_FETCH_REG_CTL];
	struct ibs_fetch fetch = {
	        .period = value_if(true, FIELD_GET(IBS_FETCH_MAX_COUNT, control) * IBS_PERIOD_STEP),
	        .count = value_if(true, FIELD_GET(IBS_FETCH_COUNT, control) * IBS_PERIOD_STEP),
	        .enabled = field(IBS_FETCH_ENABLE, control),
	        .sampled = field(IBS_FETCH_VALID, control),
	        .randomised = field(IBS_FETCH_RANDOMISE, control),
	        .l3_miss_only =
	                field_if(caps->features & IBS_CAP_ZEN4, IBS_FETCH_L3_MISS_ONLY, control),
	};

	fetch.spurious = fetch.sampled.value && (caps->quirks & IBS_ERRATUM_1197) &&
	                 regs[IBS_FETCH_REG_LINEAR] == 0;
	if (fetch.sampled.value && !fetch.spurious)
		decode_fetch_sample(&fetch, caps, regs);
	return fetch;
}
