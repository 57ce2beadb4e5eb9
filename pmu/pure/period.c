#include "pmu/pure/period.h"

#include <inttypes.h>

static void begin(struct period *period, struct period_limits limits, uint64_t length)
{
	*period = (struct period){
	        .length = align_down(length, limits.step),
	        .spare = (int64_t)(align_down(length, limits.step) - limits.min),
	        .limits = limits,
	};
}

bool period_init(struct period *period, struct period_limits limits, uint64_t length,
                 const char *pmu, struct error *error)
{
	if (length < limits.min)
		return refuse(error,
		              "period %" PRIu64 " is below the minimum of %s, %" PRIu64
		              " (0x%" PRIx64 ")",
		              length, pmu, limits.min, limits.min);
	if (length > INT64_MAX)
		return refuse(error, "period %" PRIu64 " is above the maximum, 2^63 - 1", length);
	begin(period, limits, length);
	return true;
}

void period_init_counting(struct period *period, struct period_limits limits)
{
	begin(period, limits, INT64_MAX);
}
