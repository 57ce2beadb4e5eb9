/* The registers of AMD's Instruction-Based Sampling. The comments give the manuals' names. */
#pragma once

#include "lib/bits.h"

#define MSR_IBS_FETCH_CTL 0xc0011030     /* IbsFetchCtl */
#define IBS_FETCH_MAX_COUNT MASK(15, 0)  /* IbsFetchMaxCnt: bits 19:4 of the period */
#define IBS_FETCH_COUNT MASK(31, 16)     /* IbsFetchCnt: bits 19:4 of the count */
#define IBS_FETCH_LATENCY MASK(47, 32)   /* IbsFetchLat */
#define IBS_FETCH_ENABLE BIT(48)         /* IbsFetchEn */
#define IBS_FETCH_VALID BIT(49)          /* IbsFetchVal */
#define IBS_FETCH_COMPLETED BIT(50)      /* IbsFetchComp */
#define IBS_FETCH_IC_MISS BIT(51)        /* IbsIcMiss */
#define IBS_FETCH_PHYSICAL_VALID BIT(52) /* IbsPhyAddrValid */
#define IBS_FETCH_PAGE_SIZE MASK(54, 53) /* IbsL1TlbPgSz */
#define IBS_FETCH_L1_TLB_MISS BIT(55)    /* IbsL1TlbMiss */
#define IBS_FETCH_L2_TLB_MISS BIT(56)    /* IbsL2TlbMiss */
#define IBS_FETCH_RANDOMISE BIT(57)      /* IbsRandEn */
#define IBS_FETCH_L2_MISS BIT(58)        /* IbsFetchL2Miss */
#define IBS_FETCH_L3_MISS_ONLY BIT(59)   /* IbsL3MissOnly */
#define IBS_FETCH_OP_CACHE_MISS BIT(60)  /* IbsFetchOcMiss */
#define IBS_FETCH_L3_MISS BIT(61)        /* IbsFetchL3Miss */

#define MSR_IBS_FETCH_LINEAR 0xc0011031   /* IbsFetchLinAd */
#define MSR_IBS_FETCH_PHYSICAL 0xc0011032 /* IbsFetchPhysAd */

#define MSR_IBS_OP_CTL 0xc0011033             /* IbsOpCtl */
#define IBS_OP_MAX_COUNT MASK(15, 0)          /* IbsOpMaxCnt: bits 19:4 of the period */
#define IBS_OP_L3_MISS_ONLY BIT(16)           /* IbsOpL3MissOnly */
#define IBS_OP_ENABLE BIT(17)                 /* IbsOpEn */
#define IBS_OP_VALID BIT(18)                  /* IbsOpVal */
#define IBS_OP_COUNT_OPS BIT(19)              /* IbsOpCntCtl: dispatched ops, not cycles */
#define IBS_OP_MAX_COUNT_HIGH MASK(26, 20)    /* IbsOpMaxCnt[26:20], not shifted */
#define IBS_OP_COUNT MASK(58, 32)             /* IbsOpCurCnt */
#define IBS_OP_COUNT_NARROW MASK(51, 32)      /* IbsOpCurCnt without OpCntExt */
#define IBS_OP_COUNT_RANDOM MASK(38, 32)      /* IbsOpCurCnt[6:0]: randomised at each roll-over */
#define IBS_OP_LATENCY_THRESHOLD MASK(62, 59) /* IbsOpLatThrsh: in steps, less one */
#define IBS_OP_LATENCY_FILTER BIT(63)         /* IbsOpLatFltEn */

#define MSR_IBS_OP_RIP 0xc0011034 /* IbsOpRip */

#define MSR_IBS_OP_DATA 0xc0011035                /* IbsOpData */
#define IBS_DATA_COMPLETION_TO_RETIRE MASK(15, 0) /* IbsCompToRetCtr */
#define IBS_DATA_TAG_TO_RETIRE MASK(31, 16)       /* IbsTagToRetCtr */
#define IBS_DATA_RESYNC BIT(32)                   /* IbsOpBrnResync */
#define IBS_DATA_RETURN_MISPREDICTED BIT(33)      /* IbsOpMispReturn */
#define IBS_DATA_RETURN BIT(34)                   /* IbsOpReturn */
#define IBS_DATA_TAKEN BIT(35)                    /* IbsOpBrnTaken */
#define IBS_DATA_MISPREDICTED BIT(36)             /* IbsOpBrnMisp */
#define IBS_DATA_BRANCH BIT(37)                   /* IbsOpBrnRet */
#define IBS_DATA_RIP_INVALID BIT(38)              /* IbsRipInvalid */
#define IBS_DATA_FUSED BIT(39)                    /* IbsOpBrnFuse */
#define IBS_DATA_MICROCODE BIT(40)                /* IbsOpMicrocode */

#define MSR_IBS_OP_DATA2 0xc0011036      /* IbsOpData2 */
#define IBS_DATA2_SOURCE MASK(2, 0)      /* DataSrc[2:0] */
#define IBS_DATA2_REMOTE_NODE BIT(4)     /* RmtNode */
#define IBS_DATA2_HIT_OWNED BIT(5)       /* CacheHitSt: clear: the line was modified */
#define IBS_DATA2_SOURCE_HIGH MASK(7, 6) /* DataSrc[4:3] */
#define IBS_DATA2_STREAMING_STORE BIT(8) /* StrmSt */
#define IBS_DATA2_REMOTE_SOCKET BIT(9)   /* RmtSocket */

#define MSR_IBS_OP_DATA3 0xc0011037               /* IbsOpData3 */
#define IBS_DATA3_LOAD BIT(0)                     /* IbsLdOp */
#define IBS_DATA3_STORE BIT(1)                    /* IbsStOp */
#define IBS_DATA3_L1_TLB_MISS BIT(2)              /* IbsDcL1TlbMiss */
#define IBS_DATA3_L2_TLB_MISS BIT(3)              /* IbsDcL2TlbMiss */
#define IBS_DATA3_L1_TLB_HIT_2M BIT(4)            /* IbsDcL1TlbHit2M */
#define IBS_DATA3_L1_TLB_HIT_1G BIT(5)            /* IbsDcL1TlbHit1G */
#define IBS_DATA3_PAGE_SIZE MASK(5, 4)            /* IbsDcPageSize, with IBS_CAP_PAGE_SIZE */
#define IBS_DATA3_L2_TLB_HIT_2M BIT(6)            /* IbsDcL2TlbHit2M */
#define IBS_DATA3_DC_MISS BIT(7)                  /* IbsDcMiss */
#define IBS_DATA3_MISALIGNED BIT(8)               /* IbsDcMisAcc */
#define IBS_DATA3_LOAD_BANK_CONFLICT BIT(9)       /* IbsDcLdBnkCon */
#define IBS_DATA3_STORE_BANK_CONFLICT BIT(10)     /* IbsDcStBnkCon */
#define IBS_DATA3_FORWARDED BIT(11)               /* IbsDcStToLdFwd */
#define IBS_DATA3_FORWARDING_CANCELLED BIT(12)    /* IbsDcStToLdCan */
#define IBS_DATA3_WRITE_COMBINING BIT(13)         /* IbsDcWcMemAcc */
#define IBS_DATA3_UNCACHED BIT(14)                /* IbsDcUcMemAcc */
#define IBS_DATA3_LOCKED BIT(15)                  /* IbsDcLockedOp */
#define IBS_DATA3_JOINED_MISS BIT(16)             /* DcMissNoMabAlloc, once called MabHit */
#define IBS_DATA3_LINEAR_VALID BIT(17)            /* IbsDcLinAddrValid */
#define IBS_DATA3_PHYSICAL_VALID BIT(18)          /* IbsDcPhyAddrValid */
#define IBS_DATA3_L2_TLB_HIT_1G BIT(19)           /* IbsDcL2TlbHit1G */
#define IBS_DATA3_L2_MISS BIT(20)                 /* IbsL2Miss */
#define IBS_DATA3_PREFETCH BIT(21)                /* IbsSwPf */
#define IBS_DATA3_WIDTH MASK(25, 22)              /* IbsOpMemWidth: 0, or log2(bytes) + 1 */
#define IBS_DATA3_OPEN_REQUESTS MASK(31, 26)      /* IbsOpDcMissOpenMemReqs */
#define IBS_DATA3_MISS_LATENCY MASK(47, 32)       /* IbsDcMissLat */
#define IBS_DATA3_TLB_REFILL_LATENCY MASK(63, 48) /* IbsTlbRefillLat */

#define MSR_IBS_OP_LINEAR 0xc0011038   /* IbsDcLinAd */
#define MSR_IBS_OP_PHYSICAL 0xc0011039 /* IbsDcPhysAd */

#define MSR_IBS_CTL 0xc001103a          /* IbsControl */
#define IBS_CTL_LVT_OFFSET MASK(3, 0)   /* LvtOffset */
#define IBS_CTL_LVT_OFFSET_VALID BIT(8) /* LvtOffsetVal */

#define MSR_IBS_OP_TARGET 0xc001103b /* IbsBrTarget */

#define MSR_IBS_FETCH_EXTENDED 0xc001103c        /* IbsFetchCtlExtd */
#define IBS_FETCH_TLB_REFILL_LATENCY MASK(15, 0) /* IbsItlbRefillLat */

#define MSR_IBS_OP_DATA4 0xc001103d  /* IbsOpData4 */
#define IBS_DATA4_LOAD_RESYNC BIT(0) /* IbsOpLdResync */

/*
 * The two second controls order their address filters in opposite ways. No manual has them yet, so
 * their names, like those of StrmSt and RmtSocket, follow AMD's patches for Linux.
 */
#define MSR_IBS_OP_CTL2 0xc001103e           /* IbsOpCtl2 */
#define IBS_OP2_DISABLE BIT(0)               /* DIS */
#define IBS_OP2_DROP_LOW_HALF BIT(1)         /* EXCL_RIP_63_EQ_0 */
#define IBS_OP2_DROP_HIGH_HALF BIT(2)        /* EXCL_RIP_63_EQ_1 */
#define IBS_OP2_STREAMING_STORES_ONLY BIT(3) /* STRM_ST_FILTER */

#define MSR_IBS_FETCH_CTL2 0xc001103f           /* IbsFetchCtl2 */
#define IBS_FETCH2_DISABLE BIT(0)               /* DIS */
#define IBS_FETCH2_LATENCY_THRESHOLD MASK(4, 1) /* FETCH_LAT_FILTER: in steps */
#define IBS_FETCH2_DROP_HIGH_HALF BIT(5)        /* EXCL_RIP_63_EQ_1 */
#define IBS_FETCH2_DROP_LOW_HALF BIT(6)         /* EXCL_RIP_63_EQ_0 */

#define IBS_PERIOD_STEP 16
#define IBS_LATENCY_STEP 128

/* CPUID 0x8000001B EAX. */
#define IBS_CAP_FLAGS_VALID BIT(0)    /* IBSFFV */
#define IBS_CAP_FETCH BIT(1)          /* FetchSam */
#define IBS_CAP_OP BIT(2)             /* OpSam */
#define IBS_CAP_OP_COUNT BIT(3)       /* RdWrOpCnt: the op count can be read and written */
#define IBS_CAP_COUNT_OPS BIT(4)      /* OpCnt */
#define IBS_CAP_BRANCH_TARGET BIT(5)  /* BrnTrgt */
#define IBS_CAP_WIDE_COUNT BIT(6)     /* OpCntExt: 27 bits, not 20 */
#define IBS_CAP_RIP_INVALID BIT(7)    /* RipInvalidChk */
#define IBS_CAP_FUSED_BRANCH BIT(8)   /* OpBrnFuse */
#define IBS_CAP_FETCH_EXTENDED BIT(9) /* IbsFetchCtlExtd */
#define IBS_CAP_DATA4 BIT(10)         /* IbsOpData4 */
#define IBS_CAP_ZEN4 BIT(11)          /* IbsL3MissFiltering; and a 5-bit DataSrc */
#define IBS_CAP_LOAD_LATENCY BIT(12)  /* IbsLoadLatencyFiltering */
#define IBS_CAP_CTL2 BIT(13)
#define IBS_CAP_FETCH_LATENCY BIT(14)
#define IBS_CAP_ADDRESS_FILTER BIT(15)
#define IBS_CAP_STREAMING_STORE BIT(16)
#define IBS_CAP_PAGE_SIZE BIT(19) /* IbsUpdtdDtlbStats, from Zen5 */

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
