#include "pmu/branch/pure/opcode.h"
#include "pmu/branch/pure/stack.h"
#include "tests/unit/branch_cpus.h"
#include "tests/unit/expect.h"

#include <linux/perf_event.h>

#define HIGH UINT64_C(0xffffffff81010794)

static struct branch_entry decode(struct branch_caps caps, uint64_t from, uint64_t to,
                                  uint64_t info)
{
	return branch_record_decode(&caps, &(struct branch_record){from, to, info});
}

static struct branch_stack decode_snapshot(struct branch_caps caps,
                                           const struct branch_snapshot *snapshot)
{
	struct branch_records records;
	struct branch_stack stack;

	branch_records_from_snapshot(&caps, snapshot, &records);
	branch_stack_decode(&caps, &records, &stack);
	return stack;
}

Test(branch_decode, worked_values_of_the_from_quirk)
{
	static const struct {
		uint64_t captured, written, address;
		bool mispredicted;
	} rows[] = {
	        {0x1fffffff81010794, 0x7fffffff81010794, HIGH, false},
	        {0x9fffffff81010794, 0xffffffff81010794, HIGH, true},
	        {0x1fff800000001000, 0x7fff800000001000, 0xffff800000001000, false},
	        {0x8000000000101234, 0x8000000000101234, 0x101234, true},
	        {0x1fffffff8101349e, 0x7fffffff8101349e, 0xffffffff8101349e, false},
	};
	const struct branch_caps quirky = caps_of(HASWELL), tsx = caps_of(HASWELL_TSX);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct branch_entry entry = decode(quirky, rows[i].captured, 0, 0);

		expect_eq(lbr_from_before_write(&quirky, rows[i].captured), rows[i].written);
		expect_eq(lbr_from_after_read(&quirky, rows[i].written), rows[i].captured);
		expect_eq(lbr_from_before_write(&tsx, rows[i].captured), rows[i].captured);
		expect_eq(lbr_from_after_read(&tsx, rows[i].written), rows[i].written);
		expect_eq(entry.from, rows[i].address);
		expect_eq(entry.mispredicted, rows[i].mispredicted);
		cr_expect(entry.has_mispredict);
		cr_expect(!entry.has_tsx_flags);
		cr_expect(!entry.has_cycles);
	}
}

Test(branch_decode, a_sample_of_a_restored_stack_loses_the_sign_copies)
{
	const struct branch_caps caps = caps_of(HASWELL);
	struct branch_records records;

	branch_records_from_snapshot(
	        &caps, &(struct branch_snapshot){.registers = {0x7fffffff81010794}}, &records);
	assert_eq(records.count, 1);
	expect_eq(records.at[0].from, 0x1fffffff81010794);
}

Test(branch_decode, formats_0_to_3)
{
	struct branch_entry entry = decode(caps_with_format(CORE2, 0), 0x8101200181010794, 0, 0);

	expect_eq(entry.from, 0x81010794);
	expect_eq(entry.to, 0x81012001);
	cr_expect(!entry.has_mispredict);
	for (unsigned format = 1; format <= 2; format++) {
		entry = decode(caps_with_format(CORE2, format), HIGH, 0x1000, 0);
		expect_eq(entry.from, HIGH);
		expect_eq(entry.to, 0x1000);
		cr_expect(!entry.mispredicted);
	}
	entry = decode(caps_of(NEHALEM), 0x7fffffff81010794, HIGH, 0);
	expect_eq(entry.from, HIGH);
	cr_expect(entry.has_mispredict);
	cr_expect(!entry.mispredicted);
	entry = decode(caps_of(NEHALEM), 0x8000000000101234, HIGH, 0);
	expect_eq(entry.from, 0x101234);
	cr_expect(entry.mispredicted);
}

Test(branch_decode, formats_4_to_7)
{
	struct branch_entry entry = decode(caps_of(HASWELL_TSX), 0x5fffffff81010794, 1, 0);

	expect_eq(entry.from, HIGH);
	cr_expect(entry.has_tsx_flags);
	cr_expect(entry.in_tsx);
	cr_expect(!entry.tsx_abort);
	entry = decode(caps_of(SKYLAKE), HIGH, 1, 0xa000000000000123);
	expect_eq(entry.from, HIGH);
	cr_expect(entry.mispredicted);
	cr_expect(!entry.in_tsx);
	cr_expect(entry.tsx_abort);
	cr_expect(entry.has_cycles);
	expect_eq(entry.cycles, 0x123);
	entry = decode(caps_of(GOLDMONT), 0x7fffffff81010794, 0x0042ffff81010794, 0);
	expect_eq(entry.from, HIGH);
	expect_eq(entry.to, HIGH);
	expect_eq(entry.cycles, 0x42);
	entry = decode(caps_with_format(SKYLAKE, 7), HIGH, 1, 0xe00000000000ffff);
	cr_expect(entry.mispredicted);
	cr_expect(!entry.has_tsx_flags);
	cr_expect(!entry.in_tsx);
	expect_eq(entry.cycles, 0xffff);
}

Test(branch_decode, architectural_types_and_cycles)
{
	static const char *const names[] = {"cond", "ind_jmp", "jmp",     "ind_call", "call",
	                                    "ret",  "unknown", "unknown", "far"};
	const struct branch_caps caps = caps_of(GOLDEN_COVE);

	for (uint64_t code = 0; code < ARRAY_SIZE(names); code++)
		expect_text(branch_type_name(decode(caps, HIGH, 1, code << 56).type), names[code]);
	cr_expect(decode(caps, HIGH, 1, BIT(63)).mispredicted);
	cr_expect_not(decode(caps, HIGH, 1, 9).has_cycles);
	expect_eq(decode(caps, HIGH, 1, BIT(60) | 0xff00000009).cycles, 9);
}

Test(branch_decode, lbr_ext_v2_drops_empty_entries_and_non_branches)
{
	const struct branch_snapshot snapshot = {
	        .registers = {
	                0xffffffff81010794, 0x9fffffff81010794, /* mispredicted, not speculative */
	                0x1000, 0xa000000000002000,             /* erratum 1452 */
	                0x1000, 0x2000,                         /* empty */
	                0x00ff800000001000, 0x40ff800000002000, /* wrong path; bit 56 is the sign */
	        }};
	const struct branch_stack stack = decode_snapshot(caps_of(GENOA), &snapshot);

	assert_eq(stack.count, 2);
	assert_eq(stack.non_branches, 1);
	expect_eq(stack.at[0].from, HIGH);
	expect_eq(stack.at[0].to, HIGH);
	cr_expect(stack.at[0].mispredicted);
	expect_eq(stack.at[0].path, BRANCH_PATH_NOT_SPECULATIVE);
	expect_eq(stack.at[1].from, 0x00ff800000001000);
	expect_eq(stack.at[1].to, 0x00ff800000002000);
	expect_eq(stack.at[1].path, BRANCH_PATH_WRONG);
}

Test(branch_decode, brs_is_read_back_from_its_next_index)
{
	struct branch_snapshot snapshot = {.top = 0x38};

	for (unsigned i = 0; i < 32; i++)
		snapshot.registers[i] = 0x100 + i;

	struct branch_stack stack = decode_snapshot(caps_of(ZEN3), &snapshot);

	expect_eq(stack.count, 16);
	expect_eq(stack.at[0].from, 0x11e);
	expect_eq(stack.at[15].to, 0x101);
	snapshot.top = 0x30038;
	stack = decode_snapshot(caps_of(ZEN3), &snapshot);
	expect_eq(stack.count, 3);
	expect_eq(stack.at[0].from, 0x104);
	snapshot.registers[3] = (uint64_t)-2;
	expect_eq(decode_snapshot(caps_of(ZEN3), &snapshot).count, 1);
	snapshot.top = 0x30018;
	expect_eq(decode_snapshot(caps_of(ZEN3), &snapshot).count, 0);
}

Test(branch_decode, a_ring_comes_out_newest_first_from_every_top_and_fill)
{
	const struct branch_caps caps = caps_of(SKYLAKE);

	expect_eq(branch_snapshot_size(&caps), 8 * 97);
	expect_eq(branch_snapshot_size(
	                  &(struct branch_caps){.kind = caps.kind, .depth = 16, .format = 3}),
	          8 * 33);
	for (unsigned start = 0; start < 32; start++) {
		struct branch_snapshot snapshot = {.top = start};

		for (unsigned pushed = 1; pushed <= 70; pushed++) {
			snapshot.top = (snapshot.top + 1) % 32;
			for (unsigned bank = 0; bank < 3; bank++)
				snapshot.registers[32 * bank + snapshot.top] = pushed + 100 * bank;

			const struct branch_stack stack = decode_snapshot(caps, &snapshot);
			bool right = stack.count == min_u64(pushed, 32);

			for (unsigned age = 0; age < stack.count; age++)
				right &= stack.at[age].from == pushed - age &&
				         stack.at[age].to == pushed - age + 100 &&
				         stack.at[age].cycles == pushed - age + 200;
			cr_assert(right, "start %u, %u records", start, pushed);
		}
	}
}

Test(branch_decode, an_xsave_area_gives_its_entries_unless_its_state_is_initial)
{
	const struct branch_caps caps = caps_of(GOLDEN_COVE);
	static struct branch_xsave_area area = {.at = {{1, 2, 3}, {4, 5, 6}, {0}, {7, 8, 9}}};
	struct branch_records records = {.top = 9, .count = 9};

	branch_records_from_xsave(&caps, &area, &records);
	expect_eq(records.count + records.top, 0);
	area.xstate_bv = BIT(15);
	branch_records_from_xsave(&caps, &area, &records);
	assert_eq(records.count, 2);
	assert_bytes(records.at, area.at, 2 * sizeof(area.at[0]));
}

Test(branch_decode, haswell_logs_an_abort_twice)
{
	const struct branch_snapshot snapshot = {.top = 2,
	                                         .registers = {BIT(61) | 0x10, 0x10, 0x20}};
	const struct branch_stack stack = decode_snapshot(caps_of(HASWELL_TSX), &snapshot);

	assert_eq(stack.count, 2);
	expect_eq(stack.at[0].from, 0x20);
	cr_expect(stack.at[1].tsx_abort);
}

Test(branch_decode, perf_flags_match_the_system_header)
{
	const struct branch_entry entry = {.type = BRANCH_INDIRECT_CALL,
	                                   .path = BRANCH_PATH_SPECULATIVE,
	                                   .cycles = 0xbeef,
	                                   .has_mispredict = true,
	                                   .in_tsx = true};
	const uint64_t words[3] = {0, 0, branch_entry_perf_flags(&entry)};
	struct perf_branch_entry perf;

	memcpy(&perf, words, sizeof(perf));
	cr_expect(perf.predicted);
	cr_expect(!perf.mispred);
	cr_expect(perf.in_tx);
	cr_expect(!perf.abort);
	expect_eq(perf.cycles, 0xbeef);
	expect_eq(perf.type, PERF_BR_IND_CALL);
	expect_eq(perf.spec, PERF_BR_SPEC_CORRECT_PATH);
	expect_eq(branch_entry_perf_flags(&(struct branch_entry){0}), 0);
	expect_eq(branch_entry_perf_flags(&(struct branch_entry){
	                  .has_mispredict = true, .mispredicted = true, .tsx_abort = true}),
	          9);
}

Test(branch_decode, perf_types_match_the_system_header)
{
	static const unsigned types[BRANCH_TYPES] = {
	        [BRANCH_CONDITIONAL] = PERF_BR_COND,       [BRANCH_JUMP] = PERF_BR_UNCOND,
	        [BRANCH_INDIRECT_JUMP] = PERF_BR_IND,      [BRANCH_CALL] = PERF_BR_CALL,
	        [BRANCH_INDIRECT_CALL] = PERF_BR_IND_CALL, [BRANCH_RETURN] = PERF_BR_RET};

	for (enum branch_type type = 0; type < BRANCH_TYPES; type++)
		expect_eq(branch_entry_perf_flags(&(struct branch_entry){.type = type}) >> 20,
		          types[type]);
}

static enum branch_type type_of(uint8_t first, uint8_t second, int distance)
{
	return branch_type_from_code((uint8_t[BRANCH_CODE_BYTES]){first, second},
	                             &(struct branch_entry){.from = HIGH, .to = HIGH + distance});
}

Test(branch_decode, every_first_byte)
{
	for (unsigned byte = 1; byte < 256; byte++) {
		const bool prefix = byte >> 4 == 4 ||
		                    strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3", (int)byte);
		const bool short_jump = byte >> 4 == 7 || (byte >= 0xe0 && byte <= 0xe3);

		expect_eq(type_of(byte, 0xc3, 9) == BRANCH_RETURN,
		          prefix || byte == 0xc2 || byte == 0xc3, "%#x", byte);
		expect_eq(type_of(byte, 0x50, 0x52) == BRANCH_CONDITIONAL, short_jump, "%#x", byte);
		expect_eq(type_of(0x0f, byte, 6) == BRANCH_CONDITIONAL, byte >> 4 == 8, "%#x",
		          byte);
		expect_eq(type_of(0xff, byte, 9) == BRANCH_INDIRECT_CALL, (byte & 070) == 020,
		          "%#x", byte);
		expect_eq(type_of(0xff, byte, 9) == BRANCH_INDIRECT_JUMP, (byte & 070) == 040,
		          "%#x", byte);
	}
}

Test(branch_decode, types_from_code)
{
	static const struct {
		uint8_t code[BRANCH_CODE_BYTES];
		int distance;
		enum branch_type type;
		unsigned fused_offset;
	} rows[] = {
	        {{0x75, 0xfe}, 0, BRANCH_CONDITIONAL},
	        {{0x3e, 0x0f, 0x84, 0x00, 0x01}, 0x107, BRANCH_CONDITIONAL},
	        {{0xeb, 0x10}, 0x12, BRANCH_JUMP},
	        {{0xe9, 0xf0, 0xff, 0xff, 0xff}, -11, BRANCH_JUMP},
	        {{0xe8, 0x20}, 0x25, BRANCH_CALL},
	        {{0x41, 0xff, 0xd3}, 99, BRANCH_INDIRECT_CALL},
	        {{0x3e, 0xff, 0xe0}, 99, BRANCH_INDIRECT_JUMP},
	        {{0xf3, 0xc3}, 99, BRANCH_RETURN},
	        {{0x48, 0xcf}, 99, BRANCH_FAR},
	        {{0x0f, 0x05}, 99, BRANCH_FAR},
	        {{0xe8, 0x20}, 0x4000, BRANCH_FAR}, /* an interrupt came before the call */
	        {{0x83, 0xf8, 0x40, 0x75, 0x10}, 0x15, BRANCH_FAR, 3}, /* cmp $0x40,%eax; jne */
	        {{0x83, 0xf8, 0x40, 0x75, 0x10}, 0x4000, BRANCH_FAR},
	        {{0x85, 0xc0, 0x75, 0x10}, 0x14, BRANCH_FAR, 2}, /* test %eax,%eax; jne */
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct branch_entry entry = {.from = HIGH, .to = HIGH + rows[i].distance};

		expect_eq(branch_type_from_code(rows[i].code, &entry), rows[i].type, "row %zu", i);
		expect_eq(branch_fused_offset(rows[i].code, &entry), rows[i].fused_offset,
		          "row %zu", i);
	}
}
