#include "tests/checks/ibs/field.h"

#include "lib/stats.h"

#define LEAST_SAMPLES 8

static const struct field_row {
	const char *name;
	unsigned reg;
	uint64_t mask;
	uint32_t needs, replaced_by; /* IBS_CAP_* */
	uint32_t quirks;             /* with any of these the field is absent, or spoiled */
	bool erratum_1293;           /* spoils it in some samples */
	/* It is filled only if these bits of that register are set, and those clear. */
	unsigned gate;
	uint64_t gate_set, gate_clear;
} rows[FIELDS] = {
#define DATA(field, bits) .name = "IbsOpData." field, .reg = IBS_OP_REG_DATA, .mask = (bits)
#define DATA2(field, bits) .name = "IbsOpData2." field, .reg = IBS_OP_REG_DATA2, .mask = (bits)
#define DATA3(field, bits) .name = "IbsOpData3." field, .reg = IBS_OP_REG_DATA3, .mask = (bits)
#define FETCH(field, bits) .name = "IbsFetchCtl." field, .reg = IBS_FETCH_REG_CTL, .mask = (bits)
#define WHOLE(register_name, index) .name = (register_name), .reg = (index), .mask = UINT64_MAX
#define IF_BRANCH .gate = IBS_OP_REG_DATA, .gate_set = IBS_DATA_BRANCH
#define IF_DATA3(set) .gate = IBS_OP_REG_DATA3, .gate_set = (set)
#define IF_TRANSLATED IF_DATA3(IBS_DATA3_PHYSICAL_VALID)
#define IF_LOAD_MISSED IF_DATA3(IBS_DATA3_LOAD | IBS_DATA3_DC_MISS)
#define IF_LOAD_MISSED_L2 IF_LOAD_MISSED, .erratum_1293 = true
#define IF_L1_TLB_HIT IF_TRANSLATED, .gate_clear = IBS_DATA3_L1_TLB_MISS
#define IF_L2_TLB_HIT                                               \
	IF_DATA3(IBS_DATA3_PHYSICAL_VALID | IBS_DATA3_L1_TLB_MISS), \
	        .gate_clear = IBS_DATA3_L2_TLB_MISS
#define IF_FETCHED .gate_set = (IBS_FETCH_COMPLETED | IBS_FETCH_PHYSICAL_VALID)
#define LATER .quirks = IBS_QUIRK_SHORT_DATA3
#define OLD_SIZE .replaced_by = IBS_CAP_PAGE_SIZE

        [COMP_TO_RET] = {DATA("IbsCompToRetCtr", IBS_DATA_COMPLETION_TO_RETIRE)},
        [TAG_TO_RET] = {DATA("IbsTagToRetCtr", IBS_DATA_TAG_TO_RETIRE)},
        [RETURN] = {DATA("IbsOpReturn", IBS_DATA_RETURN), IF_BRANCH},
        [BRN_TAKEN] = {DATA("IbsOpBrnTaken", IBS_DATA_TAKEN), IF_BRANCH},
        [BRN_MISP] = {DATA("IbsOpBrnMisp", IBS_DATA_MISPREDICTED), IF_BRANCH},
        [BRN_RET] = {DATA("IbsOpBrnRet", IBS_DATA_BRANCH)},
        [BRN_FUSE] = {DATA("IbsOpBrnFuse", IBS_DATA_FUSED), .needs = IBS_CAP_FUSED_BRANCH},
        [MICROCODE] = {DATA("IbsOpMicrocode", IBS_DATA_MICROCODE)},
        [BR_TARGET] = {WHOLE("IbsBrTarget", IBS_OP_REG_TARGET), .gate = IBS_OP_REG_DATA,
                       .gate_set = IBS_DATA_BRANCH | IBS_DATA_TAKEN, .needs = IBS_CAP_BRANCH_TARGET,
                       .quirks = IBS_ERRATUM_717},

        [DATA_SRC] = {DATA2("DataSrc[2:0]", IBS_DATA2_SOURCE), IF_LOAD_MISSED_L2},
        [DATA_SRC_HI] = {DATA2("DataSrc[4:3]", IBS_DATA2_SOURCE_HIGH), IF_LOAD_MISSED_L2,
                         .needs = IBS_CAP_ZEN4},
        [RMT_NODE] = {DATA2("RmtNode", IBS_DATA2_REMOTE_NODE), IF_LOAD_MISSED_L2},
        [CACHE_HIT_ST] = {DATA2("CacheHitSt", IBS_DATA2_HIT_OWNED), IF_LOAD_MISSED_L2,
                          .quirks = IBS_QUIRK_NO_HIT_STATE},
        [STRM_ST] = {DATA2("StrmSt", IBS_DATA2_STREAMING_STORE), IF_DATA3(IBS_DATA3_STORE),
                     .needs = IBS_CAP_STREAMING_STORE},
        [RMT_SOCKET] = {DATA2("RmtSocket", IBS_DATA2_REMOTE_SOCKET), IF_LOAD_MISSED_L2,
                        .needs = IBS_CAP_STREAMING_STORE},

        [LD_OP] = {DATA3("IbsLdOp", IBS_DATA3_LOAD)},
        [ST_OP] = {DATA3("IbsStOp", IBS_DATA3_STORE)},
        [DC_L1_TLB_MISS] = {DATA3("IbsDcL1TlbMiss", IBS_DATA3_L1_TLB_MISS), IF_TRANSLATED},
        [DC_L2_TLB_MISS] = {DATA3("IbsDcL2TlbMiss", IBS_DATA3_L2_TLB_MISS), IF_TRANSLATED},
        [DC_L1_TLB_HIT_2M] = {DATA3("IbsDcL1TlbHit2M", IBS_DATA3_L1_TLB_HIT_2M), IF_L1_TLB_HIT,
                              OLD_SIZE},
        [DC_L1_TLB_HIT_1G] = {DATA3("IbsDcL1TlbHit1G", IBS_DATA3_L1_TLB_HIT_1G), IF_L1_TLB_HIT,
                              OLD_SIZE},
        [DC_L2_TLB_HIT_2M] = {DATA3("IbsDcL2TlbHit2M", IBS_DATA3_L2_TLB_HIT_2M), IF_L2_TLB_HIT,
                              OLD_SIZE},
        [DC_L2_TLB_HIT_1G] = {DATA3("IbsDcL2TlbHit1G", IBS_DATA3_L2_TLB_HIT_1G), IF_L2_TLB_HIT,
                              OLD_SIZE},
        [DC_PAGE_SIZE] = {DATA3("IbsDcPgSz", IBS_DATA3_PAGE_SIZE), IF_TRANSLATED,
                          .needs = IBS_CAP_PAGE_SIZE},
        [DC_MISS] = {DATA3("IbsDcMiss", IBS_DATA3_DC_MISS)},
        [DC_MIS_ACC] = {DATA3("IbsDcMisAcc", IBS_DATA3_MISALIGNED)},
        [DC_WC_MEM_ACC] = {DATA3("IbsDcWcMemAcc", IBS_DATA3_WRITE_COMBINING)},
        [DC_UC_MEM_ACC] = {DATA3("IbsDcUcMemAcc", IBS_DATA3_UNCACHED)},
        [DC_LOCKED_OP] = {DATA3("IbsDcLockedOp", IBS_DATA3_LOCKED)},
        [DC_MISS_NO_MAB_ALLOC] = {DATA3("DcMissNoMabAlloc", IBS_DATA3_JOINED_MISS),
                                  .quirks = IBS_ERRATUM_717},
        [DC_LIN_ADDR_VALID] = {DATA3("IbsDcLinAddrValid", IBS_DATA3_LINEAR_VALID)},
        [DC_PHY_ADDR_VALID] = {DATA3("IbsDcPhyAddrValid", IBS_DATA3_PHYSICAL_VALID)},
        [L2_MISS] = {DATA3("IbsL2Miss", IBS_DATA3_L2_MISS), LATER, .erratum_1293 = true},
        [SW_PF] = {DATA3("IbsSwPf", IBS_DATA3_PREFETCH), LATER},
        [MEM_WIDTH] = {DATA3("IbsOpMemWidth", IBS_DATA3_WIDTH), LATER},
        [OPEN_MEM_REQS] = {DATA3("IbsOpDcMissOpenMemReqs", IBS_DATA3_OPEN_REQUESTS), LATER,
                           .erratum_1293 = true},
        [DC_MISS_LAT] = {DATA3("IbsDcMissLat", IBS_DATA3_MISS_LATENCY), IF_LOAD_MISSED},
        [TLB_REFILL_LAT] = {DATA3("IbsTlbRefillLat", IBS_DATA3_TLB_REFILL_LATENCY), IF_TRANSLATED,
                            LATER},
        [DC_LIN_AD] = {WHOLE("IbsDcLinAd", IBS_OP_REG_LINEAR), IF_DATA3(IBS_DATA3_LINEAR_VALID)},
        [DC_PHYS_AD] = {WHOLE("IbsDcPhysAd", IBS_OP_REG_PHYSICAL), IF_TRANSLATED},
        [LD_RESYNC] = {"IbsOpData4.IbsOpLdResync", IBS_OP_REG_DATA4, IBS_DATA4_LOAD_RESYNC,
                       .needs = IBS_CAP_DATA4},

        [FETCH_LAT] = {FETCH("IbsFetchLat", IBS_FETCH_LATENCY), IF_FETCHED},
        [FETCH_COMP] = {FETCH("IbsFetchComp", IBS_FETCH_COMPLETED)},
        [IC_MISS] = {FETCH("IbsIcMiss", IBS_FETCH_IC_MISS), IF_FETCHED, .quirks = IBS_ERRATUM_1238},
        [PHY_ADDR_VALID] = {FETCH("IbsPhyAddrValid", IBS_FETCH_PHYSICAL_VALID)},
        [L1_TLB_PG_SZ] = {FETCH("IbsL1TlbPgSz", IBS_FETCH_PAGE_SIZE), IF_FETCHED},
        [L1_TLB_MISS] = {FETCH("IbsL1TlbMiss", IBS_FETCH_L1_TLB_MISS), IF_FETCHED},
        [L2_TLB_MISS] = {FETCH("IbsL2TlbMiss", IBS_FETCH_L2_TLB_MISS), IF_FETCHED},
        [FETCH_L2_MISS] = {FETCH("IbsFetchL2Miss", IBS_FETCH_L2_MISS), IF_FETCHED,
                           .quirks = IBS_QUIRK_NO_FETCH_L2_MISS},
        [FETCH_OC_MISS] = {FETCH("IbsFetchOcMiss", IBS_FETCH_OP_CACHE_MISS), IF_FETCHED,
                           .needs = IBS_CAP_ZEN4},
        [FETCH_L3_MISS] = {FETCH("IbsFetchL3Miss", IBS_FETCH_L3_MISS), IF_FETCHED,
                           .needs = IBS_CAP_ZEN4},
        [FETCH_PHYS_AD] = {"IbsFetchPhysAd", IBS_FETCH_REG_PHYSICAL, UINT64_MAX,
                           .gate_set = IBS_FETCH_PHYSICAL_VALID},
        [ITLB_REFILL_LAT] = {"IbsFetchCtlExtd.IbsItlbRefillLat", IBS_FETCH_REG_EXTENDED,
                             IBS_FETCH_TLB_REFILL_LATENCY, IF_FETCHED,
                             .needs = IBS_CAP_FETCH_EXTENDED},
};

const char *field_name(enum field field)
{
	return rows[field].name;
}

bool field_value(const struct raw_sample *sample, enum field field, uint64_t *value)
{
	const struct field_row *row = &rows[field];
	const bool spoiled =
	        row->erratum_1293 && (ibs_caps.quirks & IBS_ERRATUM_1293) &&
	        (sample->regs[IBS_OP_REG_DATA3] & (IBS_DATA3_JOINED_MISS | IBS_DATA3_PREFETCH));

	*value = FIELD_GET(row->mask, sample->regs[row->reg]);
	return ibs_has(row->needs) && !(ibs_caps.features & row->replaced_by) &&
	       !(ibs_caps.quirks & row->quirks) && !spoiled &&
	       (sample->regs[row->gate] & (row->gate_set | row->gate_clear)) == row->gate_set;
}

uint64_t field_median(const struct samples *samples, enum field field)
{
	uint64_t values[SCENE_SAMPLES];
	size_t count = 0;

	for (unsigned i = 0; i < samples->count; i++)
		count += field_value(&samples->all[i], field, &values[count]);
	return count ? stats_median(values, count) : 0;
}

static void judge(const struct samples *samples, enum field field, enum share share,
                  struct expected fixed, struct expected (*related)(const struct raw_sample *))
{
	static const unsigned eighths[] = {[ALWAYS] = 8, [MOSTLY] = 6, [OFTEN] = 1};
	struct {
		unsigned count;
		uint64_t value;
		struct expected expected;
	} right = {0}, wrong = {0}, *last;

	for (unsigned i = 0; i < samples->count; i++) {
		const struct expected expected = related ? related(&samples->all[i]) : fixed;
		uint64_t value;

		if (!field_value(&samples->all[i], field, &value))
			continue;
		last = is_as_expected(value, expected) ? &right : &wrong;
		last->count++;
		last->value = value;
		last->expected = expected;
	}
	const unsigned total = right.count + wrong.count;

	if (total < LEAST_SAMPLES)
		return;
	last = 8 * right.count >= eighths[share] * total ? &right : &wrong;
	expect_that(last->value, last->expected, "%s, in %u of %u samples of %s,", rows[field].name,
	            last->count, total, samples->scene->what);
}

void expect_field(const struct samples *samples, enum field field, enum share share,
                  struct expected expected)
{
	judge(samples, field, share, expected, NULL);
}

void expect_related(const struct samples *samples, enum field field, enum share share,
                    struct expected (*expected)(const struct raw_sample *sample))
{
	judge(samples, field, share, exactly(0), expected);
}

void expect_clear(const struct samples *samples, enum share share, uint64_t fields)
{
	for_each_bit(field, fields)
		expect_field(samples, field, share, exactly(0));
}

void expect_set(const struct samples *samples, enum share share, uint64_t fields)
{
	for_each_bit(field, fields)
		expect_field(samples, field, share, at_least(1));
}

static const struct samples *sample_access(const struct scene *scene, enum field kind,
                                           enum field other)
{
	const struct samples *samples = sample_scene(scene);

	expect_set(samples, MOSTLY, BIT(kind) | BIT(DC_LIN_ADDR_VALID));
	expect_set(samples, OFTEN, BIT(DC_PHY_ADDR_VALID));
	expect_clear(samples, ALWAYS, BIT(other) | UNUSUAL);
	return samples;
}

const struct samples *sample_load(const struct scene *scene)
{
	return sample_access(scene, LD_OP, ST_OP);
}

const struct samples *sample_store(const struct scene *scene)
{
	return sample_access(scene, ST_OP, LD_OP);
}
