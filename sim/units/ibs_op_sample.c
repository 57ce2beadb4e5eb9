/* What the IBS op registers say about an instruction, with each model's errata. */
#include "sim/units/ibs.h"

#define COMPLETION_TO_RETIRE BITS(15, 0)
#define RETURN BIT(34)
#define TAKEN BIT(35)
#define MISPREDICTED BIT(36)
#define BRANCH BIT(37)
#define RIP_INVALID BIT(38)
#define FUSED BIT(39)

#define REMOTE_NODE BIT(4)
#define HIT_OWNED BIT(5) /* clear: modified */
#define STREAMING_STORE BIT(8)
#define REMOTE_SOCKET BIT(9)

#define LOAD BIT(0)
#define STORE BIT(1)
#define L1_TLB_MISS BIT(2)
#define L2_TLB_MISS BIT(3)
#define L1_TLB_2M BIT(4)
#define L1_TLB_1G BIT(5)
#define PAGE_SIZE_NUMBER BITS(5, 4)
#define L2_TLB_2M BIT(6)
#define L1_MISS BIT(7)
#define MISALIGNED BIT(8)
#define UNCACHED BIT(14)
#define LOCKED BIT(15)
#define NO_NEW_BUFFER BIT(16)
#define LINEAR_VALID BIT(17)
#define PHYSICAL_VALID BIT(18)
#define L2_TLB_1G BIT(19)
#define L2_MISS BIT(20)
#define SOFTWARE_PREFETCH BIT(21)
#define WIDTH BITS(25, 22)
#define OPEN_REQUESTS BITS(31, 26)
#define MISS_LATENCY BITS(47, 32)
#define REFILL_LATENCY BITS(63, 48)
#define LATER_FIELDS (L2_MISS | SOFTWARE_PREFETCH | WIDTH | OPEN_REQUESTS | REFILL_LATENCY)
#define STICKY_718 (L2_TLB_MISS | L2_TLB_2M | L2_TLB_1G)

#define PIPELINE_CYCLES 6 /* from tag to completion, with no load */

static bool has_branch_target(const struct cpu *cpu)
{
	return ibs_caps(cpu) & IBS_BRANCH_TARGET;
}

FAULT(late_rip, .name = "ibs-op-rip", .about = "An op sample has the next instruction's address",
      .profile = "zen4", .applies = has_ibs_op);
FAULT(wrong_linear, .name = "ibs-op-linear",
      .about = "An op sample's linear address is off by a line", .profile = "zen4",
      .applies = has_ibs_op);
FAULT(wrong_physical, .name = "ibs-op-physical",
      .about = "An op sample's physical address is off by a page", .profile = "zen4",
      .applies = has_ibs_op);
FAULT(wrong_page_size, .name = "ibs-op-page-size",
      .about = "Op samples swap the 2M and 1G page sizes", .profile = "zen5",
      .applies = has_ibs_op);
FAULT(wrong_target, .name = "ibs-op-branch-target",
      .about = "A branch's target is given as its own address", .profile = "zen4",
      .applies = has_branch_target);

static uint64_t junk(struct cpu *cpu, uint64_t mask)
{
	return random_bits(cpu) & mask;
}

static uint64_t tlb_bits(const struct access *access, uint32_t caps)
{
	static const uint64_t levels[] = {
	        [TLB_L2_HIT] = L1_TLB_MISS, [TLB_WALK] = L1_TLB_MISS | L2_TLB_MISS};
	static const uint64_t size_flags[][3] = {
	        [TLB_L1_HIT] = {0, L1_TLB_2M, L1_TLB_1G},
	        [TLB_L2_HIT] = {0, L2_TLB_2M, L2_TLB_1G},
	        [TLB_WALK] = {0},
	};
	static const unsigned refill_cycles[] = {[TLB_L2_HIT] = 8, [TLB_WALK] = 40};
	unsigned size = (access->page_shift - 12) / 9;

	if (planted(&wrong_page_size) && size)
		size = 3 - size;
	return levels[access->tlb] | field_put(refill_cycles[access->tlb], REFILL_LATENCY) |
	       (caps & IBS_NUMBERED_PAGE_SIZE ? field_put(size, PAGE_SIZE_NUMBER)
	                                      : size_flags[access->tlb][size]);
}

static uint64_t cache_bits(struct cpu *cpu, const struct instruction *op)
{
	const struct access *access = &op->access;

	if (access->source == SOURCE_IO)
		return UNCACHED | L1_MISS | L2_MISS | junk(cpu, MISS_LATENCY);
	if (access->source == SOURCE_L1)
		return 0;
	return L1_MISS | (access->source > SOURCE_L2 ? L2_MISS : 0) |
	       (by_noise(cpu, 16) ? NO_NEW_BUFFER : 0) | field_put(1, OPEN_REQUESTS) |
	       (op->loads ? field_put(access->latency, MISS_LATENCY) : junk(cpu, MISS_LATENCY));
}

static uint64_t memory_data(struct cpu *cpu, const struct instruction *op, uint32_t caps)
{
	const struct access *access = &op->access;
	uint64_t data = (op->loads ? LOAD : 0) | (op->stores ? STORE : 0) |
	                (op->locked ? LOCKED : 0) |
	                (access->kind == ACCESS_PREFETCH ? SOFTWARE_PREFETCH : 0) |
	                (access->linear % 64 + access->size > 64 ? MISALIGNED : 0) |
	                field_put(bits_for(access->size) + 1, WIDTH) | LINEAR_VALID |
	                PHYSICAL_VALID | tlb_bits(access, caps) | cache_bits(cpu, op);

	if (by_noise(cpu, 32)) {
		data &= ~PHYSICAL_VALID;
		if (caps & IBS_ZEN4)
			data ^= junk(cpu, REFILL_LATENCY);
		if (caps & IBS_NUMBERED_PAGE_SIZE)
			data ^= junk(cpu, L1_TLB_MISS | L2_TLB_MISS | PAGE_SIZE_NUMBER);
	}
	if (lacks_later_data3(cpu))
		data &= ~LATER_FIELDS;
	if (is_amd_model(cpu, 0x15, 0x00, 0x0f) && !(data & L1_MISS))
		data |= junk(cpu, NO_NEW_BUFFER); /* erratum 717 */
	return data;
}

static uint64_t source_data(struct cpu *cpu, const struct access *access, uint32_t caps)
{
	/* Before Zen 4, then since; each for local and remote data. */
	static const uint8_t sources[][2][2] = {
	        [SOURCE_L3] = {{2}, {1}},
	        [SOURCE_PEER] = {{2, 4}, {2, 5}},
	        [SOURCE_DRAM] = {{3, 3}, {3, 3}},
	        [SOURCE_IO] = {{7}, {7}},
	};
	const bool zen4 = caps & IBS_ZEN4, zen3 = cpu->id.family == 0x19 && !zen4;
	const uint64_t remote = REMOTE_NODE | (caps & IBS_STREAMING_STORES ? REMOTE_SOCKET : 0);
	const uint64_t state = access->source == SOURCE_L3 ? HIT_OWNED : 0;

	return sources[access->source][zen4][access->remote] | (access->remote ? remote : 0) |
	       (zen3 ? junk(cpu, HIT_OWNED) : state);
}

static void record_memory(struct cpu *cpu, struct ibs_register *registers,
                          const struct instruction *op, uint32_t caps)
{
	const struct access *access = &op->access;
	uint64_t data = op->loads || op->stores ? memory_data(cpu, op, caps) : 0;
	bool has_source = op->loads && data & L1_MISS;
	const bool tells_streaming = op->stores && caps & IBS_STREAMING_STORES;

	if (is_milan(cpu) && data & (NO_NEW_BUFFER | SOFTWARE_PREFETCH)) { /* erratum 1293 */
		data = (data & ~L2_MISS) ^ junk(cpu, OPEN_REQUESTS);
		has_source = false;
	}
	if (is_amd_model(cpu, 0x15, 0x00, 0x1f))
		data |= registers[OP_DATA3].value & STICKY_718;
	ibs_fill(cpu, &registers[OP_DATA3], true, data);
	ibs_fill(cpu, &registers[OP_DATA2], has_source || tells_streaming,
	         (has_source ? source_data(cpu, access, caps) : 0) |
	                 (tells_streaming && op->streaming ? STREAMING_STORE : 0));
	ibs_fill(cpu, &registers[OP_LINEAR], data & LINEAR_VALID,
	         access->linear + (planted(&wrong_linear) ? 64 : 0));
	ibs_fill(cpu, &registers[OP_PHYSICAL], data & PHYSICAL_VALID,
	         access->physical + (planted(&wrong_physical) ? 4096 : 0));
}

static uint64_t branch_data(struct cpu *cpu, const struct branch *branch)
{
	if (branch->type == NOT_A_BRANCH)
		return junk(cpu, RETURN | TAKEN | MISPREDICTED);
	return BRANCH | (branch->type == BRANCH_RETURN ? RETURN : 0) | (branch->taken ? TAKEN : 0) |
	       (branch->mispredicted ? MISPREDICTED : 0);
}

static uint64_t branch_target(struct cpu *cpu, const struct branch *branch)
{
	const bool erratum_717 = is_amd_model(cpu, 0x15, 0x00, 0x0f) && !random_below(cpu, 16);

	if (!branch->taken)
		return 0;
	return planted(&wrong_target) || erratum_717 ? branch->from : branch->to;
}

void ibs_op_record(struct cpu *cpu, struct ibs_register registers[OP_REGISTERS],
                   const struct instruction *instruction, const struct branch *fused)
{
	const uint32_t caps = ibs_caps(cpu);
	const struct branch *branch = fused ? fused : &instruction->branch;
	const bool rip_valid = !(caps & IBS_RIP_INVALID && by_noise(cpu, 64));
	const unsigned to_complete =
	        PIPELINE_CYCLES + (instruction->loads ? instruction->access.latency : 0);
	const unsigned to_retire = 1 + (machine.options.noisy ? random_below(cpu, 32) : 0);

	ibs_fill(cpu, &registers[OP_RIP], rip_valid,
	         planted(&late_rip) ? instruction->branch.to : instruction->address);
	ibs_fill(cpu, &registers[OP_DATA], true,
	         field_put(to_retire, COMPLETION_TO_RETIRE) |
	                 field_put(to_complete + to_retire, OP_DATA_TAG_TO_RETIRE) |
	                 branch_data(cpu, branch) | (rip_valid ? 0 : RIP_INVALID) |
	                 (fused ? FUSED : 0));
	ibs_fill(cpu, &registers[OP_TARGET], branch->type != NOT_A_BRANCH,
	         branch_target(cpu, branch));
	ibs_fill(cpu, &registers[OP_DATA4], true, 0);
	record_memory(cpu, registers, instruction, caps);
}
