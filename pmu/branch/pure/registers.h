/* The branch-record MSRs of both vendors. */
#pragma once

#include "pmu/counters/pure/registers.h"

/* Both vendors. */
#define DEBUGCTL_LBR BIT(0)
#define DEBUGCTL_FREEZE_LBR_ON_PMI BIT(11)

/* Intel's LBR_SELECT and AMD's LbrSelect: a set bit suppresses. */
#define LBR_SELECT_KERNEL BIT(0)
#define LBR_SELECT_USER BIT(1)
#define LBR_SELECT_CONDITIONAL BIT(2)
#define LBR_SELECT_CALL BIT(3)
#define LBR_SELECT_INDIRECT_CALL BIT(4)
#define LBR_SELECT_RETURN BIT(5)
#define LBR_SELECT_INDIRECT_JUMP BIT(6)
#define LBR_SELECT_JUMP BIT(7)
#define LBR_SELECT_FAR BIT(8)
#define LBR_SELECT_CALL_STACK BIT(9) /* Intel only, and this one enables */

/* Intel's model-specific LBR. */
#define PERF_CAPABILITIES_LBR_FORMAT MASK(5, 0)
#define MSR_LBR_SELECT 0x1c8
#define MSR_LBR_TOS 0x1c9
#define MSR_LBR_CORE_FROM 0x40
#define MSR_LBR_CORE_TO 0x60
#define MSR_LBR_FROM 0x680
#define MSR_LBR_TO 0x6c0
#define MSR_LBR_INFO 0xdc0

/* In INFO where there is one, else in FROM. AMD's From has the first. */
#define LBR_MISPREDICTED BIT(63)
#define LBR_IN_TSX BIT(62)
#define LBR_TSX_ABORT BIT(61)
#define LBR_QUIRK_BITS (LBR_IN_TSX | LBR_TSX_ABORT)

#define LBR_TO_CYCLES MASK(63, 48) /* format 6 */
#define LBR_INFO_CYCLES MASK(15, 0)
#define LBR_INFO_TYPE MASK(59, 56)    /* architectural */
#define LBR_INFO_CYCLES_VALID BIT(60) /* architectural */

/* Intel's architectural LBR. In LBR_CTL a set bit records. */
#define MSR_ARCH_LBR_CTL 0x14ce
#define ARCH_LBR_ENABLE BIT(0)
#define ARCH_LBR_KERNEL BIT(1)
#define ARCH_LBR_USER BIT(2)
#define ARCH_LBR_CALL_STACK BIT(3)
#define ARCH_LBR_CONDITIONAL BIT(16)
#define ARCH_LBR_JUMP BIT(17)
#define ARCH_LBR_INDIRECT_JUMP BIT(18)
#define ARCH_LBR_CALL BIT(19)
#define ARCH_LBR_INDIRECT_CALL BIT(20)
#define ARCH_LBR_RETURN BIT(21)
#define ARCH_LBR_OTHER BIT(22)
#define MSR_ARCH_LBR_DEPTH 0x14cf
#define MSR_ARCH_LBR_INFO 0x1200
#define MSR_ARCH_LBR_FROM 0x1500
#define MSR_ARCH_LBR_TO 0x1600

/* AMD's LbrExtV2 and BRS. From and To alternate. */
#define MSR_AMD_LBR_SELECT 0xc000010e
#define MSR_AMD_DEBUG_EXTN_CFG 0xc000010f
#define BRS_ENABLE BIT(2)
#define BRS_MUST_BE_SET MASK(4, 3)
#define BRS_VALID BIT(5)
#define AMD_LBR_ENABLE BIT(6)
#define BRS_NEXT_INDEX MASK(19, 16)
#define BRS_STALE (UINT64_MAX - 1) /* what Linux leaves in To */
#define BRS_EVENT 0xc4             /* retired taken branches: what its counter must count */
#define MSR_AMD_BRANCH_FROM 0xc0010300
#define MSR_AMD_BRANCH_TO 0xc0010301
#define AMD_LBR_TO_NOT_A_BRANCH BIT(61) /* erratum 1452 */
#define AMD_LBR_TO_PATH MASK(63, 62)    /* valid, speculative */
