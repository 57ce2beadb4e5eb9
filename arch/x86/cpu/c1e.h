/* Intel's C1E promotion, which turns HLT and MWAIT C1 into a state with a slower wake-up. */
#pragma once

#include "lib/bits.h"

#define MSR_POWER_CTL 0x1fc
#define POWER_CTL_C1E_ENABLE BIT(1)

/* Whether it is on for this CPU. False if that is unknown, as on AMD and in a guest. */
bool c1e_promotion(bool *on);
