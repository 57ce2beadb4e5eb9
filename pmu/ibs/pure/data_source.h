/* From an op's decoded fields to the level that served it, and to perf's word for that. */
#pragma once

#include "pmu/ibs/pure/decode.h"

enum ibs_level ibs_op_level(const struct ibs_caps *caps, const struct ibs_op *op);

/* Needs the op's `level` and `tlb`. */
uint64_t ibs_op_data_src(const struct ibs_op *op);
