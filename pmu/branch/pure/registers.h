/* The branch-record MSRs of both vendors. The comments give the manuals' names. */
#pragma once

#include "pmu/counters/pure/registers.h"

/* In MSR_DEBUGCTL, on both. */
#define DEBUGCTL_LBR BIT(0)                /* LBR */
#define DEBUGCTL_FREEZE_LBR_ON_PMI BIT(11) /* FREEZE_LBRS_ON_PMI */

/* Intel's LBR_SELECT and AMD's LbrSelect: a set bit suppresses. */
#define LBR_SELECT_KERNEL BIT(0)        /* CPL_EQ_0 */
#define LBR_SELECT_USER BIT(1)          /* CPL_NEQ_0 */
#define LBR_SELECT_CONDITIONAL BIT(2)   /* JCC */
#define LBR_SELECT_CALL BIT(3)          /* NEAR_REL_CALL */
#define LBR_SELECT_INDIRECT_CALL BIT(4) /* NEAR_IND_CALL */
#define LBR_SELECT_RETURN BIT(5)        /* NEAR_RET */
#define LBR_SELECT_INDIRECT_JUMP BIT(6) /* NEAR_IND_JMP */
#define LBR_SELECT_JUMP BIT(7)          /* NEAR_REL_JMP */
#define LBR_SELECT_FAR BIT(8)           /* FAR_BRANCH */
#define LBR_SELECT_CALL_STACK BIT(9)    /* EN_CALLSTACK: Intel only, and this one enables */

/* Intel's model-specific LBR. */
#define PERF_CAPABILITIES_LBR_FORMAT MASK(5, 0) /* LBR_FMT */
#define MSR_LBR_SELECT 0x1c8                    /* MSR_LBR_SELECT */
#define MSR_LBR_TOS 0x1c9                       /* MSR_LASTBRANCH_TOS */
#define MSR_LBR_CORE_FROM 0x40 /* MSR_LASTBRANCH_0_FROM_IP, on Core 2 and early Atoms */
#define MSR_LBR_CORE_TO 0x60   /* MSR_LASTBRANCH_0_TO_IP, likewise */
#define MSR_LBR_FROM 0x680     /* MSR_LASTBRANCH_0_FROM_IP */
#define MSR_LBR_TO 0x6c0       /* MSR_LASTBRANCH_0_TO_IP */
#define MSR_LBR_INFO 0xdc0     /* MSR_LBR_INFO_0 */

/* In INFO where there is one, else in FROM. AMD's From has the first. */
#define LBR_MISPREDICTED BIT(63) /* MISPRED */
#define LBR_IN_TSX BIT(62)       /* IN_TSX */
#define LBR_TSX_ABORT BIT(61)    /* TSX_ABORT */
#define LBR_QUIRK_BITS (LBR_IN_TSX | LBR_TSX_ABORT)

#define LBR_TO_CYCLES MASK(63, 48)    /* Cycle Count: format 6 */
#define LBR_INFO_CYCLES MASK(15, 0)   /* CYC_CNT */
#define LBR_INFO_TYPE MASK(59, 56)    /* BR_TYPE: architectural */
#define LBR_INFO_CYCLES_VALID BIT(60) /* CYC_CNT_VALID: architectural */

/* Intel's architectural LBR. In LBR_CTL a set bit records. */
#define MSR_ARCH_LBR_CTL 0x14ce        /* IA32_LBR_CTL */
#define ARCH_LBR_ENABLE BIT(0)         /* LBREn */
#define ARCH_LBR_KERNEL BIT(1)         /* OS */
#define ARCH_LBR_USER BIT(2)           /* USR */
#define ARCH_LBR_CALL_STACK BIT(3)     /* CALL_STACK */
#define ARCH_LBR_CONDITIONAL BIT(16)   /* COND */
#define ARCH_LBR_JUMP BIT(17)          /* NEAR_REL_JMP */
#define ARCH_LBR_INDIRECT_JUMP BIT(18) /* NEAR_IND_JMP */
#define ARCH_LBR_CALL BIT(19)          /* NEAR_REL_CALL */
#define ARCH_LBR_INDIRECT_CALL BIT(20) /* NEAR_IND_CALL */
#define ARCH_LBR_RETURN BIT(21)        /* NEAR_RET */
#define ARCH_LBR_OTHER BIT(22)         /* OTHER_BRANCH */
#define MSR_ARCH_LBR_DEPTH 0x14cf      /* IA32_LBR_DEPTH */
#define MSR_ARCH_LBR_INFO 0x1200       /* IA32_LBR_0_INFO */
#define MSR_ARCH_LBR_FROM 0x1500       /* IA32_LBR_0_FROM_IP */
#define MSR_ARCH_LBR_TO 0x1600         /* IA32_LBR_0_TO_IP */

/* The same registers as a state component of XSAVES. */
#define CPUID_XSAVES BIT(3) /* leaf 0xD, subleaf 1, EAX */
#define MSR_XSS 0xda0       /* IA32_XSS */
#define XSAVE_LBR_COMPONENT 15
#define XSAVE_LBR_SIZE(depth) (40 + 24 * (depth))

/* AMD's LbrExtV2 and BRS. From and To alternate. */
#define MSR_AMD_LBR_SELECT 0xc000010e     /* LbrSelect */
#define MSR_AMD_DEBUG_EXTN_CFG 0xc000010f /* DbgExtnCfg */
#define BRS_ENABLE BIT(2)                 /* BRSMEN */
#define BRS_MUST_BE_SET MASK(4, 3)        /* reserved */
#define BRS_VALID BIT(5)                  /* VB */
#define AMD_LBR_ENABLE BIT(6)             /* LBRV2En */
#define BRS_NEXT_INDEX MASK(19, 16)       /* MSROFF */
#define BRS_STALE (UINT64_MAX - 1)        /* what Linux leaves in To */
#define BRS_EVENT 0xc4                    /* retired taken branches: what its counter must count */
#define MSR_AMD_BRANCH_FROM 0xc0010300    /* LastBranchStackFromIp0; BRS's SAMP_BR_FROM */
#define MSR_AMD_BRANCH_TO 0xc0010301      /* LastBranchStackToIp0; BRS's SAMP_BR_TO */
#define AMD_LBR_TO_NOT_A_BRANCH BIT(61)   /* reserved: erratum 1452 */
#define AMD_LBR_TO_PATH MASK(63, 62)      /* Valid and Spec */
