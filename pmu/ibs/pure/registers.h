/* The registers of AMD's Instruction-Based Sampling, and their fields. */
#pragma once

#include "lib/bits.h"

#define MSR_IBS_FETCH_CTL 0xc0011030
#define IBS_FETCH_MAX_COUNT MASK(15, 0) /* bits 19:4 of the period */
#define IBS_FETCH_COUNT MASK(31, 16)    /* bits 19:4 of the count */
#define IBS_FETCH_LATENCY MASK(47, 32)
#define IBS_FETCH_ENABLE BIT(48)
#define IBS_FETCH_VALID BIT(49)
#define IBS_FETCH_COMPLETED BIT(50)
#define IBS_FETCH_IC_MISS BIT(51)
#define IBS_FETCH_PHYSICAL_VALID BIT(52)
#define IBS_FETCH_PAGE_SIZE MASK(54, 53)
#define IBS_FETCH_L1_TLB_MISS BIT(55)
#define IBS_FETCH_L2_TLB_MISS BIT(56)
#define IBS_FETCH_RANDOMISE BIT(57)
#define IBS_FETCH_L2_MISS BIT(58)
#define IBS_FETCH_L3_MISS_ONLY BIT(59)
#define IBS_FETCH_OP_CACHE_MISS BIT(60)
#define IBS_FETCH_L3_MISS BIT(61)

#define MSR_IBS_FETCH_LINEAR 0xc0011031
#define MSR_IBS_FETCH_PHYSICAL 0xc0011032

#define MSR_IBS_OP_CTL 0xc0011033
#define IBS_OP_MAX_COUNT MASK(15, 0) /* bits 19:4 of the period */
#define IBS_OP_L3_MISS_ONLY BIT(16)
#define IBS_OP_ENABLE BIT(17)
#define IBS_OP_VALID BIT(18)
#define IBS_OP_COUNT_OPS BIT(19)           /* dispatched ops, not cycles */
#define IBS_OP_MAX_COUNT_HIGH MASK(26, 20) /* bits 26:20 of the period, in place */
#define IBS_OP_COUNT MASK(58, 32)
#define IBS_OP_COUNT_NARROW MASK(51, 32)
#define IBS_OP_COUNT_RANDOM MASK(38, 32)      /* randomised at each roll-over */
#define IBS_OP_LATENCY_THRESHOLD MASK(62, 59) /* in steps, less one */
#define IBS_OP_LATENCY_FILTER BIT(63)

#define MSR_IBS_OP_RIP 0xc0011034

#define MSR_IBS_OP_DATA 0xc0011035
#define IBS_DATA_COMPLETION_TO_RETIRE MASK(15, 0)
#define IBS_DATA_TAG_TO_RETIRE MASK(31, 16)
#define IBS_DATA_RESYNC BIT(32)
#define IBS_DATA_RETURN_MISPREDICTED BIT(33)
#define IBS_DATA_RETURN BIT(34)
#define IBS_DATA_TAKEN BIT(35)
#define IBS_DATA_MISPREDICTED BIT(36)
#define IBS_DATA_BRANCH BIT(37)
#define IBS_DATA_RIP_INVALID BIT(38)
#define IBS_DATA_FUSED BIT(39)
#define IBS_DATA_MICROCODE BIT(40)

#define MSR_IBS_OP_DATA2 0xc0011036
#define IBS_DATA2_SOURCE MASK(2, 0)
#define IBS_DATA2_REMOTE_NODE BIT(4)
#define IBS_DATA2_HIT_OWNED BIT(5)       /* clear: the line was modified */
#define IBS_DATA2_SOURCE_HIGH MASK(7, 6) /* bits 4:3 of the source */
#define IBS_DATA2_STREAMING_STORE BIT(8)
#define IBS_DATA2_REMOTE_SOCKET BIT(9)

#define MSR_IBS_OP_DATA3 0xc0011037
#define IBS_DATA3_LOAD BIT(0)
#define IBS_DATA3_STORE BIT(1)
#define IBS_DATA3_L1_TLB_MISS BIT(2)
#define IBS_DATA3_L2_TLB_MISS BIT(3)
#define IBS_DATA3_L1_TLB_HIT_2M BIT(4)
#define IBS_DATA3_L1_TLB_HIT_1G BIT(5)
#define IBS_DATA3_PAGE_SIZE MASK(5, 4) /* with IBS_CAP_PAGE_SIZE, in place of the hit flags */
#define IBS_DATA3_L2_TLB_HIT_2M BIT(6)
#define IBS_DATA3_DC_MISS BIT(7)
#define IBS_DATA3_MISALIGNED BIT(8)
#define IBS_DATA3_LOAD_BANK_CONFLICT BIT(9)
#define IBS_DATA3_STORE_BANK_CONFLICT BIT(10)
#define IBS_DATA3_FORWARDED BIT(11)
#define IBS_DATA3_FORWARDING_CANCELLED BIT(12)
#define IBS_DATA3_WRITE_COMBINING BIT(13)
#define IBS_DATA3_UNCACHED BIT(14)
#define IBS_DATA3_LOCKED BIT(15)
#define IBS_DATA3_JOINED_MISS BIT(16) /* DcMissNoMabAlloc, once called MabHit */
#define IBS_DATA3_LINEAR_VALID BIT(17)
#define IBS_DATA3_PHYSICAL_VALID BIT(18)
#define IBS_DATA3_L2_TLB_HIT_1G BIT(19)
#define IBS_DATA3_L2_MISS BIT(20)
#define IBS_DATA3_PREFETCH BIT(21)
#define IBS_DATA3_WIDTH MASK(25, 22) /* 0 for none, else log2(bytes) + 1 */
#define IBS_DATA3_OPEN_REQUESTS MASK(31, 26)
#define IBS_DATA3_MISS_LATENCY MASK(47, 32)
#define IBS_DATA3_TLB_REFILL_LATENCY MASK(63, 48)

#define MSR_IBS_OP_LINEAR 0xc0011038
#define MSR_IBS_OP_PHYSICAL 0xc0011039

#define MSR_IBS_CTL 0xc001103a
#define IBS_CTL_LVT_OFFSET MASK(3, 0)
#define IBS_CTL_LVT_OFFSET_VALID BIT(8)

#define MSR_IBS_OP_TARGET 0xc001103b

#define MSR_IBS_FETCH_EXTENDED 0xc001103c
#define IBS_FETCH_TLB_REFILL_LATENCY MASK(15, 0)

#define MSR_IBS_OP_DATA4 0xc001103d
#define IBS_DATA4_LOAD_RESYNC BIT(0)

/* The two second controls order their address filters in opposite ways. */
#define MSR_IBS_OP_CTL2 0xc001103e
#define IBS_OP2_DISABLE BIT(0)
#define IBS_OP2_DROP_LOW_HALF BIT(1)
#define IBS_OP2_DROP_HIGH_HALF BIT(2)
#define IBS_OP2_STREAMING_STORES_ONLY BIT(3)

#define MSR_IBS_FETCH_CTL2 0xc001103f
#define IBS_FETCH2_DISABLE BIT(0)
#define IBS_FETCH2_LATENCY_THRESHOLD MASK(4, 1) /* in steps */
#define IBS_FETCH2_DROP_HIGH_HALF BIT(5)
#define IBS_FETCH2_DROP_LOW_HALF BIT(6)

#define IBS_PERIOD_STEP 16
#define IBS_LATENCY_STEP 128

/* CPUID 0x8000001B EAX. */
#define IBS_CAP_FLAGS_VALID BIT(0)
#define IBS_CAP_FETCH BIT(1)
#define IBS_CAP_OP BIT(2)
#define IBS_CAP_OP_COUNT BIT(3) /* the op count can be read and written */
#define IBS_CAP_COUNT_OPS BIT(4)
#define IBS_CAP_BRANCH_TARGET BIT(5)
#define IBS_CAP_WIDE_COUNT BIT(6) /* 27 bits, not 20 */
#define IBS_CAP_RIP_INVALID BIT(7)
#define IBS_CAP_FUSED_BRANCH BIT(8)
#define IBS_CAP_FETCH_EXTENDED BIT(9)
#define IBS_CAP_DATA4 BIT(10)
#define IBS_CAP_ZEN4 BIT(11) /* L3-miss filters and the 5-bit data source */
#define IBS_CAP_LOAD_LATENCY BIT(12)
#define IBS_CAP_CTL2 BIT(13)
#define IBS_CAP_FETCH_LATENCY BIT(14)
#define IBS_CAP_ADDRESS_FILTER BIT(15)
#define IBS_CAP_STREAMING_STORE BIT(16)
#define IBS_CAP_PAGE_SIZE BIT(19) /* Zen5's form of the DTLB and page-size bits */

/* A sample's registers, in the order of perf's raw IBS data. */
enum ibs_op_register {
	IBS_OP_REG_CTL,
	IBS_OP_REG_RIP,
	IBS_OP_REG_DATA,
	IBS_OP_REG_DATA2,
	IBS_OP_REG_DATA3,
	IBS_OP_REG_LINEAR,
	IBS_OP_REG_PHYSICAL,
	IBS_OP_REG_TARGET,
	IBS_OP_REG_DATA4,
	IBS_OP_REGISTERS,
};

enum ibs_fetch_register {
	IBS_FETCH_REG_CTL,
	IBS_FETCH_REG_LINEAR,
	IBS_FETCH_REG_PHYSICAL,
	IBS_FETCH_REG_EXTENDED,
	IBS_FETCH_REGISTERS,
};

static inline bool ibs_op_is_missed_load(uint64_t data3)
{
	return (data3 & IBS_DATA3_LOAD) && (data3 & IBS_DATA3_DC_MISS);
}

/* 0 for any other op. */
static inline uint64_t ibs_op_miss_latency(uint64_t data3)
{
	return ibs_op_is_missed_load(data3) ? FIELD_GET(IBS_DATA3_MISS_LATENCY, data3) : 0;
}

/* OpData2 describes loads that missed. Where it has the streaming-store flag, stores too. */
static inline bool ibs_op_fills_data2(uint32_t features, uint64_t data3)
{
	return ibs_op_is_missed_load(data3) ||
	       ((features & IBS_CAP_STREAMING_STORE) && (data3 & IBS_DATA3_STORE));
}
