/* The IBS engines as sources for the race sweep. */
#pragma once

#include "tests/rig/sweep.h"

struct sweep_source ibs_op_sweep_source(void);
struct sweep_source ibs_fetch_sweep_source(void);
