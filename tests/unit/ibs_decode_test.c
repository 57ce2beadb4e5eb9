#include "pmu/ibs/pure/decode.h"

#include <inttypes.h>

#include "lib/random.h"
#include "tests/unit/expect.h"

struct part {
	unsigned family, model;
	uint32_t flags;
};

static const struct part k10 = {0x10, 0x08, 0x1f}, bulldozer = {0x15, 0x01, 0xff},
                         zen2 = {0x17, 0x71, 0x3ff}, milan = {0x19, 0x01, 0x3ff},
                         vermeer = {0x19, 0x21, 0x3ff}, zen4 = {0x19, 0x11, 0xbff},
                         zen5 = {0x1a, 0x02, 0x81bff}, zen6 = {0x1a, 0x50, 0x9fbff};

#define EXPECT_IS(field, wanted)                                  \
	do {                                                      \
		cr_expect((field).valid, #field " is not valid"); \
		expect_eq((field).value, wanted);                 \
	} while (0)
#define EXPECT_INVALID(field)                                  \
	do {                                                   \
		cr_expect(!(field).valid, #field " is valid"); \
		expect_eq((field).value, 0);                   \
	} while (0)

static struct ibs_caps caps_of(const struct part *part)
{
	const struct cpu_model cpu = {
	        .vendor = VENDOR_AMD, .family = part->family, .model = part->model};

	return ibs_caps_of_model(&cpu, part->flags);
}

static struct ibs_op decode_op(const struct part *part, const uint64_t regs[IBS_OP_REGISTERS])
{
	const struct ibs_caps caps = caps_of(part);

	return ibs_op_decode(&caps, regs);
}

#define OP(part, ...) decode_op(&(part), (const uint64_t[IBS_OP_REGISTERS]){__VA_ARGS__})
#define ACCESS(part, data2, data3) OP(part, IBS_OP_VALID, 0, 0, data2, data3)

static struct ibs_fetch decode_fetch(const struct part *part, uint64_t control, uint64_t linear,
                                     uint64_t physical)
{
	const struct ibs_caps caps = caps_of(part);

	return ibs_fetch_decode(&caps, (const uint64_t[]){control, linear, physical, 0});
}

Test(ibs_real_sample, store_ignores_data2)
{
	const struct ibs_op op =
	        OP(zen4, 0x000002c30006186a, 0xffffffff8204aea7, 0x0000010002550001, 0x13,
	           0x31960092, 0xff110008a5398920, 0x00000008a5398920);

	EXPECT_IS(op.period, 100000);
	EXPECT_IS(op.count, 707);
	EXPECT_IS(op.counts_ops, 0);
	EXPECT_IS(op.rip, 0xffffffff8204aea7);
	EXPECT_IS(op.completion_to_retire, 1);
	EXPECT_IS(op.tag_to_retire, 597);
	EXPECT_IS(op.microcode, 1);
	EXPECT_IS(op.store, 1);
	EXPECT_IS(op.width, 32);
	EXPECT_IS(op.page_size, 2 * MIB);
	EXPECT_IS(op.dc_miss, 1);
	EXPECT_IS(op.l2_miss, 1);
	EXPECT_IS(op.open_requests, 12);
	EXPECT_IS(op.linear, 0xff110008a5398920);
	EXPECT_IS(op.physical, 0x00000008a5398920);
	EXPECT_INVALID(op.source);
	EXPECT_INVALID(op.weight);
	expect_eq(op.tlb, IBS_TLB_L1_HIT);
	expect_eq(op.data_src, 0x1e29080024);
}

Test(ibs_real_sample, source_outranks_joined_miss)
{
	const struct ibs_op op = OP(zen4, 0x0000004500070008, 0, 0x710002, 2, 0x000000681d1700a1);

	EXPECT_IS(op.period, 128);
	EXPECT_IS(op.count, 69);
	EXPECT_IS(op.l3_miss_only, 1);
	EXPECT_IS(op.width, 8);
	EXPECT_IS(op.page_size, GIB);
	EXPECT_IS(op.joined_miss, 1);
	EXPECT_IS(op.open_requests, 7);
	EXPECT_IS(op.source, 2);
	EXPECT_IS(op.hit_owned, 0);
	EXPECT_IS(op.weight, 104);
	EXPECT_IS(op.second_weight, 113);
	EXPECT_IS(op.tlb_refill_latency, 0);
	expect_text(ibs_level_name(op.level), "near-cache");
	expect_eq(op.data_src, 0x83629808042);
}

Test(ibs_real_sample, leftovers_are_ignored)
{
	const struct ibs_op op = OP(zen2, 0x0000005300067248, 0x7fffecd43aef, 0x0000010000070002,
	                            0x22, 0, 0x7fffeccb7e10, 1, 0x7fffecd43aef);

	EXPECT_IS(op.period, 468096);
	EXPECT_IS(op.count, 83);
	EXPECT_IS(op.tag_to_retire, 7);
	EXPECT_IS(op.branch, 0);
	EXPECT_INVALID(op.linear);
	EXPECT_INVALID(op.physical);
	EXPECT_INVALID(op.source);
	EXPECT_INVALID(op.target);
	expect_eq(op.data_src, 0x1e05080021);
}

Test(ibs_real_sample, fetches)
{
	const struct ibs_fetch translated =
	        decode_fetch(&zen2, 0x02170007ffffffff, 0x56016b2ead40, 0x115cedfd40);
	const struct ibs_fetch untranslated =
	        decode_fetch(&zen2, 0x000700be088e088e, 0xdee91a, 0x40806e191a);

	EXPECT_IS(translated.period, 1048560);
	EXPECT_IS(translated.count, 1048560);
	EXPECT_IS(translated.latency, 7);
	EXPECT_IS(translated.randomised, 1);
	EXPECT_IS(translated.page_size, 4 * KIB);
	EXPECT_IS(translated.physical, 0x115cedfd40);
	EXPECT_IS(untranslated.period, 35040);
	EXPECT_IS(untranslated.latency, 190);
	EXPECT_IS(untranslated.completed, 1);
	EXPECT_IS(untranslated.linear, 0xdee91a);
	EXPECT_INVALID(untranslated.physical);
	EXPECT_INVALID(untranslated.page_size);
}

Test(ibs_op, data_src)
{
	static const struct {
		const struct part *part;
		uint64_t data2, data3, data_src;
	} cases[] = {
	        {&zen4, 0, 0x60001, 0x229080142},        {&zen4, 0, 0x60085, 0x449080442},
	        {&zen4, 1, 0x160081, 0x629800842},       {&zen2, 1, 0x160081, 0x1e29080022},
	        {&zen2, 2, 0x160081, 0x81629808842},     {&vermeer, 2, 0x160081, 0x81629088842},
	        {&zen4, 0x22, 0x160081, 0x83629088042},  {&zen4, 0x13, 0x16008d, 0x103a51082042},
	        {&zen4, 0x50, 0x160081, 0x103229080002}, {&milan, 3, 0x70081, 0x1829080242},
	        {&vermeer, 3, 0x70081, 0x429080442},     {&zen4, 0, 0x6c002, 0x102a0c0044},
	        {&zen4, 0, 0x2000d, 0x251080142},        {&zen5, 0, 0x2000d, 0x205080142},
	        {&zen2, 4, 0x160081, 0x103629090042},    {&zen4, 5, 0x160081, 0x103629810042},
	        {&zen4, 7, 0x164081, 0x14290a0042},      {&zen4, 6, 0x160081, 0x1c29080002},
	        {&k10, 3, 0x60081, 0x1a29081042}, /* it has no L2Miss bit to read as an L2 hit */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const uint64_t got =
		        ACCESS(*cases[i].part, cases[i].data2, cases[i].data3).data_src;

		expect_eq(got, cases[i].data_src, "case %zu gave %" PRIx64, i, got);
	}
}

#define OP_FIELD(name) #name, offsetof(struct ibs_op, name)
#define FETCH_FIELD(name) #name, offsetof(struct ibs_fetch, name)
#define FIELD_AT(sample, offset) (*(const struct ibs_field *)((const char *)&(sample) + (offset)))

/* Families 10h and 15h, Zen2, Milan, Zen4 and Zen6. A row marks those that have its field. */
static const struct part *const generations[] = {&k10, &bulldozer, &zen2, &milan, &zen4, &zen6};

struct field_row {
	const char *name;
	size_t offset;
	unsigned reg, high, low;
	const char *valid;
};

static void expect_field(struct ibs_field field, const struct field_row *row, size_t generation,
                         uint64_t value)
{
	const bool valid = row->valid[generation] == 'x';

	expect_eq(field.valid, valid, "%s in generation %zu", row->name, generation);
	expect_eq(field.value, valid ? value : 0, "%s in generation %zu", row->name, generation);
}

/* The op is a branch and a store, and a load that DRAM served. */
Test(ibs_op, each_field_is_where_the_manual_has_it)
{
	enum {
		CTL = IBS_OP_REG_CTL,
		DATA = IBS_OP_REG_DATA,
		DATA2,
		DATA3
	};
	static const struct field_row rows[] = {
	        {OP_FIELD(enabled), CTL, 17, 17, "xxxxxx"},
	        {OP_FIELD(counts_ops), CTL, 19, 19, "xxxxxx"},
	        {OP_FIELD(l3_miss_only), CTL, 16, 16, "....xx"},
	        {OP_FIELD(completion_to_retire), DATA, 15, 0, "xxxxxx"},
	        {OP_FIELD(tag_to_retire), DATA, 31, 16, "xxxxxx"},
	        {OP_FIELD(resync), DATA, 32, 32, "xx...."},
	        {OP_FIELD(return_mispredicted), DATA, 33, 33, "xx...."},
	        {OP_FIELD(is_return), DATA, 34, 34, "xxxxxx"},
	        {OP_FIELD(taken), DATA, 35, 35, "xxxxxx"},
	        {OP_FIELD(mispredicted), DATA, 36, 36, "xxxxxx"},
	        {OP_FIELD(fused), DATA, 39, 39, "..xxxx"},
	        {OP_FIELD(microcode), DATA, 40, 40, "xxxxxx"},
	        {OP_FIELD(remote_node), DATA2, 4, 4, "xxxxxx"},
	        {OP_FIELD(hit_owned), DATA2, 5, 5, "xxx.xx"},
	        {OP_FIELD(streaming_store), DATA2, 8, 8, ".....x"},
	        {OP_FIELD(remote_socket), DATA2, 9, 9, ".....x"},
	        {OP_FIELD(l1_tlb_miss), DATA3, 2, 2, "xxxxxx"},
	        {OP_FIELD(l2_tlb_miss), DATA3, 3, 3, "xxxxxx"},
	        {OP_FIELD(misaligned), DATA3, 8, 8, "xxxxxx"},
	        {OP_FIELD(load_bank_conflict), DATA3, 9, 9, "x....."},
	        {OP_FIELD(store_bank_conflict), DATA3, 10, 10, "x....."},
	        {OP_FIELD(forwarded), DATA3, 11, 11, "x....."},
	        {OP_FIELD(forwarding_cancelled), DATA3, 12, 12, "x....."},
	        {OP_FIELD(write_combining), DATA3, 13, 13, "xxxxxx"},
	        {OP_FIELD(uncached), DATA3, 14, 14, "xxxxxx"},
	        {OP_FIELD(locked), DATA3, 15, 15, "xxxxxx"},
	        {OP_FIELD(joined_miss), DATA3, 16, 16, "xxxxxx"},
	        {OP_FIELD(l2_miss), DATA3, 20, 20, "..xxxx"},
	        {OP_FIELD(prefetch), DATA3, 21, 21, "..xxxx"},
	        {OP_FIELD(open_requests), DATA3, 31, 26, "..xxxx"},
	        {OP_FIELD(miss_latency), DATA3, 47, 32, "xxxxxx"},
	        {OP_FIELD(tlb_refill_latency), DATA3, 63, 48, "..xxxx"},
	        {OP_FIELD(load_resync), IBS_OP_REG_DATA4, 0, 0, "......"},
	};

	for (const struct field_row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		for (size_t i = 0; i < 2 * ARRAY_SIZE(generations); i++) {
			const uint64_t value = i % 2 * MASK(row->high - row->low, 0);
			uint64_t regs[IBS_OP_REGISTERS] = {BIT(18), 0, BIT(37), 3, 0x60083};

			regs[row->reg] |= value << row->low;

			const struct ibs_op op = decode_op(generations[i / 2], regs);

			expect_field(FIELD_AT(op, row->offset), row, i / 2, value);
		}
	EXPECT_IS(OP(((struct part){0x15, 0x60, 0x7ff}), IBS_OP_VALID, [IBS_OP_REG_DATA4] = 1)
	                  .load_resync,
	          1);
	EXPECT_INVALID(OP(k10, IBS_OP_VALID, 0, BIT(33)).return_mispredicted);
	EXPECT_INVALID(ACCESS(k10, 0, BIT(11)).forwarded);
	EXPECT_INVALID(ACCESS(zen6, 0x300, 0x81).remote_socket);
	EXPECT_INVALID(ACCESS(zen6, 0x300, 0x81).streaming_store);
}

/* The fetch has completed, and has a physical address. */
Test(ibs_fetch, each_field_is_where_the_manual_has_it)
{
	enum {
		CTL = IBS_FETCH_REG_CTL
	};
	static const struct field_row rows[] = {
	        {FETCH_FIELD(latency), CTL, 47, 32, "xxxxxx"},
	        {FETCH_FIELD(enabled), CTL, 48, 48, "xxxxxx"},
	        {FETCH_FIELD(ic_miss), CTL, 51, 51, "xxx.xx"},
	        {FETCH_FIELD(l1_tlb_miss), CTL, 55, 55, "xxxxxx"},
	        {FETCH_FIELD(l2_tlb_miss), CTL, 56, 56, "xxxxxx"},
	        {FETCH_FIELD(randomised), CTL, 57, 57, "xxxxxx"},
	        {FETCH_FIELD(l2_miss), CTL, 58, 58, "..xxxx"},
	        {FETCH_FIELD(l3_miss_only), CTL, 59, 59, "....xx"},
	        {FETCH_FIELD(op_cache_miss), CTL, 60, 60, "....xx"},
	        {FETCH_FIELD(l3_miss), CTL, 61, 61, "....xx"},
	        {FETCH_FIELD(tlb_refill_latency), IBS_FETCH_REG_EXTENDED, 15, 0, "..xxxx"},
	};
	const uint64_t whole = BIT(49) | BIT(50) | BIT(52);

	for (const struct field_row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		for (size_t i = 0; i < 2 * ARRAY_SIZE(generations); i++) {
			const struct ibs_caps caps = caps_of(generations[i / 2]);
			const uint64_t value = i % 2 * MASK(row->high - row->low, 0);
			uint64_t regs[IBS_FETCH_REGISTERS] = {whole, 0x1000};

			regs[row->reg] |= value << row->low;

			const struct ibs_fetch fetch = ibs_fetch_decode(&caps, regs);

			expect_field(FIELD_AT(fetch, row->offset), row, i / 2, value);
		}
	EXPECT_INVALID(decode_fetch(&zen2, whole & ~BIT(50), 1, 0).l2_miss);
	EXPECT_INVALID(decode_fetch(&zen2, whole & ~BIT(49), 1, 0).linear);
	EXPECT_INVALID(decode_fetch(&milan, whole, 0, 0).linear);
	EXPECT_INVALID(decode_fetch(&zen6, BIT(49), 1, 0).tlb_refill_latency);
	EXPECT_IS(decode_fetch(&(struct part){0x15, 0x60, 0x7ff}, whole, 1, 0).l2_miss, 0);
	EXPECT_IS(decode_fetch(&milan, whole, 1, 0).page_size, 4 * KIB);
	EXPECT_IS(decode_fetch(&milan, whole | BIT(54), 1, 0).page_size, 2 * MIB);
	expect_eq(decode_fetch(&zen2, whole | BIT(55), 1, 0).tlb, IBS_TLB_L2_HIT);
}

Test(ibs_op, periods_and_filter)
{
	EXPECT_IS(OP(zen4, 0x20009).period, 0x90);
	EXPECT_IS(OP(zen4, 0x120000).period, 0x100000);
	EXPECT_IS(OP(zen4, 0x1223456).period, 0x1234560);
	EXPECT_IS(OP(zen4, 0x7f2ffff).period, caps_of(&zen4).op_max_period);
	EXPECT_IS(OP(k10, 0x7f2ffff).period, caps_of(&k10).op_max_period);
	EXPECT_IS(OP(zen5, 0x880000000003186a).latency_threshold, 256);
	EXPECT_INVALID(OP(zen4, 0x880000000003186a).latency_threshold);
	EXPECT_INVALID(OP(zen4, 0x2186a, 0x1000).rip);
}

Test(ibs_op, page_size_in_both_forms)
{
	EXPECT_IS(ACCESS(zen4, 0, 0x20001).page_size, 4 * KIB);
	EXPECT_IS(ACCESS(zen4, 0, 0x20045).page_size, 2 * MIB);
	EXPECT_IS(ACCESS(zen4, 0, 0xa0005).page_size, GIB);
	EXPECT_INVALID(ACCESS(zen4, 0, 0x6001d).page_size);
	EXPECT_IS(ACCESS(zen5, 0, 0x6001d).page_size, 2 * MIB);
	EXPECT_IS(ACCESS(zen5, 0, 0x60025).page_size, GIB);
	EXPECT_IS(ACCESS(zen5, 0, 0xe0045).page_size, 4 * KIB);
	EXPECT_INVALID(ACCESS(zen5, 0, 0x60031).page_size);
	EXPECT_INVALID(ACCESS(zen5, 0, 0x20011).page_size);
	EXPECT_INVALID(ACCESS(zen5, 0, 0x20011).l1_tlb_miss);
	EXPECT_INVALID(ACCESS(zen4, 0, 0x20011).tlb_refill_latency);
}

Test(ibs_op, rip_and_target)
{
	const uint64_t jump = IBS_DATA_BRANCH | IBS_DATA_TAKEN;

	EXPECT_INVALID(OP(zen2, IBS_OP_VALID, 0x1000, IBS_DATA_RIP_INVALID).rip);
	EXPECT_IS(OP(k10, IBS_OP_VALID, 0x1000, IBS_DATA_RIP_INVALID).rip, 0x1000);
	EXPECT_IS(OP(zen2, IBS_OP_VALID, 0, jump, [IBS_OP_REG_TARGET] = 0x2000).target, 0x2000);
	EXPECT_INVALID(OP(zen2, IBS_OP_VALID, 0, jump).target);
	EXPECT_INVALID(OP(bulldozer, IBS_OP_VALID, 0, jump, [IBS_OP_REG_TARGET] = 0x2000).target);
	EXPECT_INVALID(ACCESS(bulldozer, 0, 0x10001).joined_miss);
}

Test(ibs_op, unfilled_registers_change_nothing)
{
	uint64_t seed = 1;

	for (unsigned round = 0; round < 20000; round++) {
		const uint64_t data3 = random_next(&seed), junk = random_next(&seed);
		const bool filled = (data3 & 0x81) == 0x81;
		const uint64_t data2 = filled ? random_next(&seed) : 0;
		const struct ibs_op clean = ACCESS(zen5, data2, data3);
		const struct ibs_op dirty = OP(zen5, IBS_OP_VALID, 0, 0, filled ? data2 : junk,
		                               data3, junk, junk, junk);

		assert_eq(dirty.data_src, clean.data_src);
		assert_eq(dirty.linear.value, data3 & BIT(17) ? junk : 0);
		assert_eq(dirty.physical.value, data3 & BIT(18) ? junk : 0);
		cr_assert_not(dirty.target.valid);
	}
}

Test(ibs_fetch, errata)
{
	const uint64_t missed = IBS_FETCH_VALID | IBS_FETCH_IC_MISS;
	const uint64_t size_1 = missed | IBS_FETCH_PHYSICAL_VALID | BIT(53);

	cr_expect(decode_fetch(&milan, missed, 0, 0).spurious);
	cr_expect_not(decode_fetch(&vermeer, missed, 0, 0).spurious);
	EXPECT_INVALID(decode_fetch(&milan, missed, 1, 0).ic_miss);
	EXPECT_IS(decode_fetch(&vermeer, missed, 1, 0).ic_miss, 1);
	EXPECT_IS(decode_fetch(&milan, size_1, 1, 0).page_size, 16 * KIB);
	EXPECT_IS(decode_fetch(&vermeer, size_1, 1, 0).page_size, 2 * MIB);
	EXPECT_INVALID(decode_fetch(&zen6, missed, 1, 0).latency);
	EXPECT_INVALID(decode_fetch(&zen6, missed, 1, 0).ic_miss);
	EXPECT_IS(decode_fetch(&zen6, size_1, 1, 0).ic_miss, 1);
}

Test(ibs_caps, names)
{
	const struct ibs_caps no_leaf = caps_of(&(struct part){0x10, 0x02, 0});
	const struct ibs_caps of_milan = caps_of(&milan), of_zen5 = caps_of(&zen5);
	const struct name_list features = ibs_feature_names(&no_leaf);
	const struct name_list errata = ibs_errata_names(&of_milan);

	expect_text(features.text, "fetch,op");
	expect_text(errata.text, "1197,1238,1293,1347");
	expect_part(ibs_feature_names(&of_zen5).text, "dtlb-page-size");
}
