/* perf_mem_data_src: the word in which perf says where a memory access was served. */
#pragma once

#include "lib/bits.h"

#define DATA_SRC_OP MASK(4, 0)
#define DATA_SRC_LEVEL MASK(18, 5)
#define DATA_SRC_SNOOP MASK(23, 19)
#define DATA_SRC_LOCK MASK(25, 24)
#define DATA_SRC_TLB MASK(32, 26)
#define DATA_SRC_LEVEL_NUMBER MASK(36, 33)
#define DATA_SRC_REMOTE BIT(37)
#define DATA_SRC_SNOOP_FORWARD BIT(38)
#define DATA_SRC_BLOCKED MASK(42, 40)
#define DATA_SRC_HOPS MASK(45, 43)

/* "Not available", in the op, level, snoop, lock and TLB fields alike. */
#define MEM_UNKNOWN 0x01

#define MEM_OP_LOAD 0x02
#define MEM_OP_STORE 0x04

#define MEM_LEVEL_HIT 0x0002
#define MEM_LEVEL_MISS 0x0004
#define MEM_LEVEL_L1 0x0008
#define MEM_LEVEL_FILL_BUFFER 0x0010
#define MEM_LEVEL_L2 0x0020
#define MEM_LEVEL_L3 0x0040
#define MEM_LEVEL_LOCAL_RAM 0x0080
#define MEM_LEVEL_REMOTE_RAM 0x0100
#define MEM_LEVEL_NEAR_CACHE 0x0400
#define MEM_LEVEL_FAR_CACHE 0x0800
#define MEM_LEVEL_IO 0x1000
#define MEM_LEVEL_UNCACHED 0x2000

#define MEM_SNOOP_NONE 0x02
#define MEM_SNOOP_HIT 0x04
#define MEM_SNOOP_MISS 0x08
#define MEM_SNOOP_HIT_MODIFIED 0x10
#define MEM_LOCKED 0x02

#define MEM_TLB_HIT 0x02
#define MEM_TLB_MISS 0x04
#define MEM_TLB_L1 0x08
#define MEM_TLB_L2 0x10

enum mem_level_number {
	MEM_NUMBER_L1 = 0x1,
	MEM_NUMBER_L2 = 0x2,
	MEM_NUMBER_L3 = 0x3,
	MEM_NUMBER_L4 = 0x4,
	MEM_NUMBER_L2_MISS_BUFFER = 0x5,
	MEM_NUMBER_MEMORY_SIDE_CACHE = 0x6,
	MEM_NUMBER_UNCACHED = 0x8,
	MEM_NUMBER_CXL = 0x9,
	MEM_NUMBER_IO = 0xa,
	MEM_NUMBER_ANY_CACHE = 0xb,
	MEM_NUMBER_FILL_BUFFER = 0xc,
	MEM_NUMBER_RAM = 0xd,
	MEM_NUMBER_PERSISTENT = 0xe,
	MEM_NUMBER_UNKNOWN = 0xf,
};

enum mem_hops {
	MEM_HOPS_SAME_NODE = 1,
	MEM_HOPS_OTHER_NODE = 2,
};
