/* Planted bugs in which some bits of an IBS register are stuck at 0. */
#include "sim/units/ibs.h"

static bool has_wide_data3(const struct cpu *cpu)
{
	return has_ibs_op(cpu) && !lacks_later_data3(cpu);
}

static bool counts_ops(const struct cpu *cpu)
{
	return ibs_caps(cpu) & IBS_COUNTS_OPS;
}

static bool has_zen4_fetch(const struct cpu *cpu)
{
	return has_ibs_fetch(cpu) && ibs_caps(cpu) & IBS_ZEN4;
}

static bool has_control2(const struct cpu *cpu)
{
	return ibs_caps(cpu) & IBS_CONTROL2;
}

FAULT(count_mode, .name = "ibs-op-cntctl", .profile = "zen4", .applies = counts_ops,
      .about = "CntCtl is stuck at 0, so the op engine always counts cycles");
FAULT(start_count, .name = "ibs-op-start-count", .profile = "zen4", .applies = counts_ops,
      .about = "A write to CurCnt is ignored: the count starts at 0");
FAULT(taken, .name = "ibs-op-taken", .profile = "zen4", .applies = has_ibs_op,
      .about = "No branch is marked as taken");
FAULT(source, .name = "ibs-op-data-source", .profile = "zen4-2s", .applies = has_ibs_op,
      .about = "OpData2 reads 0");
FAULT(tlb, .name = "ibs-op-tlb", .profile = "zen4", .applies = has_ibs_op,
      .about = "A page walk is given as a hit in the L2 TLB");
FAULT(locked, .name = "ibs-op-locked", .profile = "zen4", .applies = has_ibs_op,
      .about = "No op is marked as locked");
FAULT(prefetch, .name = "ibs-op-prefetch", .profile = "zen4", .applies = has_wide_data3,
      .about = "No op is marked as a software prefetch");
FAULT(width, .name = "ibs-op-width", .profile = "zen4", .applies = has_wide_data3,
      .about = "The low bit of an access's width is stuck at 0");
FAULT(latency, .name = "ibs-op-miss-latency", .profile = "zen4", .applies = has_ibs_op,
      .about = "The miss latency keeps only its low 5 bits");
FAULT(fetch_misses, .name = "ibs-fetch-misses", .profile = "zen4", .applies = has_ibs_fetch,
      .about = "No fetch is marked as missing the L1 cache or the L2 TLB");
FAULT(fetch_size, .name = "ibs-fetch-page-size", .profile = "zen4", .applies = has_ibs_fetch,
      .about = "Every fetch is said to be from a 4K page");
FAULT(randomise, .name = "ibs-fetch-rand-en", .profile = "zen4", .applies = has_ibs_fetch,
      .about = "RandEn is stuck at 0");
FAULT(fetch_l3, .name = "ibs-fetch-l3-filter", .profile = "zen4", .applies = has_zen4_fetch,
      .about = "The fetch engine's L3MissOnly is stuck at 0");
FAULT(control2, .name = "ibs-ctl2", .profile = "zen6", .applies = has_control2,
      .about = "Both CTL2 registers ignore writes");

static const struct {
	const struct fault *fault;
	uint32_t msr;
	uint64_t bits;
} stuck[] = {
        {&count_mode, 0xc0011033, BIT(19)},
        {&start_count, 0xc0011033, BITS(58, 32)},
        {&taken, 0xc0011035, BIT(35)},
        {&source, 0xc0011036, BITS(63, 0)},
        {&tlb, 0xc0011037, BIT(3)},
        {&locked, 0xc0011037, BIT(15)},
        {&prefetch, 0xc0011037, BIT(21)},
        {&width, 0xc0011037, BIT(22)},
        {&latency, 0xc0011037, BITS(47, 37)},
        {&fetch_misses, 0xc0011030, BIT(51) | BIT(56)},
        {&fetch_size, 0xc0011030, BITS(54, 53)},
        {&randomise, 0xc0011030, BIT(57)},
        {&fetch_l3, 0xc0011030, BIT(59)},
        {&control2, 0xc001103e, BITS(63, 0)},
        {&control2, 0xc001103f, BITS(63, 0)},
};

uint64_t ibs_stored(uint32_t msr, uint64_t value)
{
	for (size_t i = 0; machine.options.fault && i < G_N_ELEMENTS(stuck); i++)
		if (planted(stuck[i].fault) && stuck[i].msr == msr)
			value &= ~stuck[i].bits;
	return value;
}
