#include "pmu/counters/pure/intel_cache_events.h"

#define LOADS 0x81d0
#define STORES 0x82d0

const struct cache_events core2_cache = {{
        [CACHE_L1D] = {[CACHE_READ] = {0x0f40, 0x0140}, [CACHE_WRITE] = {0x0f41, 0x0141}},
        [CACHE_L1I][CACHE_READ] = {0x0080, 0x0081},
        [CACHE_LL] = {[CACHE_READ] = {0x4f29, 0x4129}, [CACHE_WRITE] = {0x4f2a, 0x412a}},
        [CACHE_DTLB] = {[CACHE_READ] = {0x0f40, 0x0208}, [CACHE_WRITE] = {0x0f41, 0x0808}},
        [CACHE_ITLB][CACHE_READ] = {0x00c0, 0x1282},
}};

const struct cache_events haswell_cache = {{
        [CACHE_L1D] = {[CACHE_READ] = {LOADS, 0x0151}, [CACHE_WRITE] = {STORES, 0}},
        [CACHE_L1I][CACHE_READ] = {0, 0x0280},
        [CACHE_DTLB] = {[CACHE_READ] = {LOADS, 0x0108}, [CACHE_WRITE] = {STORES, 0x0149}},
        [CACHE_ITLB][CACHE_READ] = {0x6085, 0x0185},
}};

const struct cache_events skylake_cache = {{
        [CACHE_L1D] = {[CACHE_READ] = {LOADS, 0x0151}, [CACHE_WRITE] = {STORES, 0}},
        [CACHE_L1I][CACHE_READ] = {0, 0x0283},
        [CACHE_DTLB] = {[CACHE_READ] = {LOADS, 0x0e08}, [CACHE_WRITE] = {STORES, 0x0e49}},
        [CACHE_ITLB][CACHE_READ] = {0x2085, 0x0e85},
}};

const struct cache_events golden_cove_cache = {{
        [CACHE_L1D] = {[CACHE_READ] = {LOADS, 0xe124}, [CACHE_WRITE] = {STORES, 0}},
        [CACHE_L1I][CACHE_READ] = {0, 0xe424},
        [CACHE_DTLB] = {[CACHE_READ] = {LOADS, 0x0e12}, [CACHE_WRITE] = {STORES, 0x0e13}},
        [CACHE_ITLB][CACHE_READ] = {EVENT_MEANINGLESS, 0x0e11},
}};

const struct cache_events goldmont_cache = {{
        [CACHE_L1D] = {[CACHE_READ] = {LOADS, 0}, [CACHE_WRITE] = {STORES, 0}},
        [CACHE_L1I][CACHE_READ] = {0x0380, 0x0280},
        [CACHE_DTLB] = {[CACHE_READ] = {LOADS, 0}, [CACHE_WRITE] = {STORES, 0}},
        [CACHE_ITLB][CACHE_READ] = {0x00c0, 0x0481},
}};

/* Linux counts ITLB misses with 0x0481, which is not in this core's list of events. */
const struct cache_events gracemont_cache = {{
        [CACHE_L1D] = {[CACHE_READ] = {LOADS, 0}, [CACHE_WRITE] = {STORES, 0}},
        [CACHE_L1I][CACHE_READ] = {0x0380, 0x0280},
        [CACHE_DTLB] = {[CACHE_READ] = {LOADS, 0x0e08}, [CACHE_WRITE] = {STORES, 0x0e49}},
        [CACHE_ITLB][CACHE_READ] = {EVENT_MEANINGLESS, 0x0e85},
}};

const struct cache_events haswell_offcore = {{
        [CACHE_LL][CACHE_READ] = {0x10001, 0x3fb8400001},
        [CACHE_LL][CACHE_WRITE] = {0x10002, 0x3fb8400002},
        [CACHE_NODE][CACHE_READ] = {0x1f80400001, 0x1fb8000001},
        [CACHE_NODE][CACHE_WRITE] = {0x1f80400002, 0x1fb8000002},
}};

const struct cache_events skylake_offcore = {{
        [CACHE_LL][CACHE_READ] = {0x3fc0010001, 0x3ffc020001},
        [CACHE_LL][CACHE_WRITE] = {0x3fc0010002, 0x3ffc020002},
        [CACHE_NODE][CACHE_READ] = {0x1fc4000001, 0x1ff8000001},
        [CACHE_NODE][CACHE_WRITE] = {0x1fc4000002, 0x1ff8000002},
}};

/* The rest follow Intel's corrections of 2026, not Linux 6.12. */
const struct cache_events ice_lake_server_offcore = {{
        [CACHE_LL][CACHE_READ] = {0x10001, 0x3fbfc00001},
        [CACHE_LL][CACHE_WRITE] = {0x3f3ffc0002, 0x3f3fc00002},
        [CACHE_NODE][CACHE_READ] = {0x104000001, 0x730000001},
        [CACHE_NODE][CACHE_WRITE] = {0x104000002, 0x730000002},
}};

const struct cache_events sapphire_rapids_offcore = {{
        [CACHE_LL][CACHE_READ] = {0x10001, 0x3fbfc00001},
        [CACHE_LL][CACHE_WRITE] = {0x3f3ffc0002, 0x3f3fc00002},
        [CACHE_NODE][CACHE_READ] = {0x104000001, 0x730000001},
}};

/* Arctic Wolf's reads and writes each include request bit 3. */
const struct cache_events arctic_wolf_offcore = {{
        [CACHE_LL][CACHE_READ] = {0x4000000000000009, 0xff03f000000009},
        [CACHE_LL][CACHE_WRITE] = {0x400000000000000a, 0xff03f00000000a},
}};
