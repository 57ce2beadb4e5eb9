#include "pmu/ibs/pure/control.h"

#include <inttypes.h>

#define MOST_LOAD_LATENCY 2048
#define MOST_FETCH_LATENCY 1920

const struct event_format ibs_op_formats[] = {
        {.name = "cnt_ctl", .mask = IBS_OP_COUNT_OPS},
        {.name = "l3missonly", .mask = IBS_OP_L3_MISS_ONLY},
        {.name = "ldlat", .mask = IBS_CONFIG1_LOAD_LATENCY, .in_config1 = true},
        {.name = "strmst", .mask = IBS_CONFIG1_STREAMING_STORES, .in_config1 = true},
        {0},
};

const struct event_format ibs_fetch_formats[] = {
        {.name = "rand_en", .mask = IBS_FETCH_RANDOMISE},
        {.name = "l3missonly", .mask = IBS_FETCH_L3_MISS_ONLY},
        {.name = "fetchlat", .mask = IBS_CONFIG1_FETCH_LATENCY, .in_config1 = true},
        {0},
};

static uint64_t op_period_of(uint64_t control)
{
	return (control & IBS_OP_MAX_COUNT) * IBS_PERIOD_STEP | (control & IBS_OP_MAX_COUNT_HIGH);
}

static uint64_t fetch_period_of(uint64_t control)
{
	return (control & IBS_FETCH_MAX_COUNT) * IBS_PERIOD_STEP;
}

uint64_t ibs_op_count(const struct ibs_caps *caps, uint64_t control)
{
	if (control & IBS_OP_VALID)
		return op_period_of(control);
	if (!(caps->features & IBS_CAP_OP_COUNT))
		return 0;
	return caps->features & IBS_CAP_WIDE_COUNT ? FIELD_GET(IBS_OP_COUNT, control)
	                                           : FIELD_GET(IBS_OP_COUNT_NARROW, control);
}

uint64_t ibs_fetch_count(const struct ibs_caps *caps, uint64_t control)
{
	(void)caps;
	return control & IBS_FETCH_VALID ? fetch_period_of(control)
	                                 : FIELD_GET(IBS_FETCH_COUNT, control) * IBS_PERIOD_STEP;
}

static bool check_feature(const struct ibs_caps *caps, bool used, uint64_t feature,
                          const char *what, struct error *error)
{
	return !used || (caps->features & feature) ||
	       refuse(error, "%s needs CPUID Fn8000_001B EAX[%d], which this CPU lacks", what,
	              __builtin_ctzll(feature));
}

static bool check_latency(uint64_t latency, uint64_t most, const char *term, struct error *error)
{
	return !latency || (latency >= IBS_LATENCY_STEP && latency <= most) ||
	       refuse(error, "%s=%" PRIu64 " is outside %d to %" PRIu64, term, latency,
	              IBS_LATENCY_STEP, most);
}

/* Ring 3 runs in the lower half, so a filter on the address serves as one on privilege. */
static bool check_common(const struct ibs_caps *caps, const struct event_attr *attr, uint64_t known,
                         uint64_t known1, struct error *error)
{
	if ((attr->config & ~known) || (attr->config1 & ~known1))
		return refuse(error,
		              "config may set only the bits 0x%" PRIx64
		              ", and config1 only 0x%" PRIx64,
		              known, known1);
	return check_feature(caps, attr->exclude_user || attr->exclude_kernel,
	                     IBS_CAP_ADDRESS_FILTER, "a privilege filter", error);
}

static bool check_op(const struct ibs_caps *caps, const struct event_attr *attr,
                     struct error *error)
{
	const uint64_t latency = attr->config1 & IBS_CONFIG1_LOAD_LATENCY;

	if (latency && attr->ip_only)
		return refuse(error, "ldlat needs the latency, which ip_only leaves unread");
	return check_common(caps, attr,
	                    IBS_OP_MAX_COUNT | IBS_OP_MAX_COUNT_HIGH | IBS_OP_COUNT_OPS |
	                            IBS_OP_L3_MISS_ONLY,
	                    IBS_CONFIG1_LOAD_LATENCY | IBS_CONFIG1_STREAMING_STORES, error) &&
	       check_feature(caps, attr->config & IBS_OP_MAX_COUNT_HIGH, IBS_CAP_WIDE_COUNT,
	                     "a MaxCnt above 20 bits", error) &&
	       check_feature(caps, attr->config & IBS_OP_COUNT_OPS, IBS_CAP_COUNT_OPS, "cnt_ctl",
	                     error) &&
	       check_feature(caps, attr->config & IBS_OP_L3_MISS_ONLY, IBS_CAP_ZEN4, "l3missonly",
	                     error) &&
	       check_feature(caps, latency, IBS_CAP_LOAD_LATENCY, "ldlat", error) &&
	       check_feature(caps, attr->config1 & IBS_CONFIG1_STREAMING_STORES,
	                     IBS_CAP_STREAMING_STORE, "strmst", error) &&
	       check_latency(latency, MOST_LOAD_LATENCY, "ldlat", error);
}

bool ibs_op_request(const struct ibs_caps *caps, const struct event_attr *attr,
                    struct ibs_request *request, struct period *period, struct error *error)
{
	const struct period_limits limits = {IBS_OP_MIN_PERIOD, caps->op_max_period,
	                                     IBS_PERIOD_STEP};
	const uint64_t latency = attr->config1 & IBS_CONFIG1_LOAD_LATENCY;

	if (!check_op(caps, attr, error))
		return false;
	*request = (struct ibs_request){
	        .control =
	                IBS_OP_ENABLE | (attr->config & (IBS_OP_COUNT_OPS | IBS_OP_L3_MISS_ONLY)),
	        .control2 = (attr->exclude_user ? IBS_OP2_DROP_LOW_HALF : 0) |
	                    (attr->exclude_kernel ? IBS_OP2_DROP_HIGH_HALF : 0) |
	                    (attr->config1 & IBS_CONFIG1_STREAMING_STORES
	                             ? IBS_OP2_STREAMING_STORES_ONLY
	                             : 0),
	};
	/*
	 * Without the random bits, a loop's length can divide the period and one op get every
	 * sample.
	 */
	if ((attr->config & IBS_OP_COUNT_OPS) && (caps->features & IBS_CAP_OP_COUNT))
		request->carried = IBS_OP_COUNT_RANDOM;
	if (latency && (caps->quirks & IBS_ERRATUM_1606) && !attr->no_workarounds)
		request->control |= IBS_OP_L3_MISS_ONLY;
	if (latency) {
		request->least_latency = latency + 1;
		request->control |=
		        IBS_OP_LATENCY_FILTER |
		        FIELD_PUT(IBS_OP_LATENCY_THRESHOLD, latency / IBS_LATENCY_STEP - 1);
	}
	return period_init(period, limits, attr->period ?: op_period_of(attr->config) ?: IBS_DEFAULT_PERIOD,
			   "ibs_op", error);
}

bool ibs_fetch_request(const struct ibs_caps *caps, const struct event_attr *attr,
                       struct ibs_request *request, struct period *period, struct error *error)
{
	const struct period_limits limits = {IBS_FETCH_MIN_PERIOD, IBS_FETCH_MAX_PERIOD,
	                                     IBS_PERIOD_STEP};
	const uint64_t modes = IBS_FETCH_RANDOMISE | IBS_FETCH_L3_MISS_ONLY;
	const uint64_t latency = attr->config1 & IBS_CONFIG1_FETCH_LATENCY;

	if (!check_common(caps, attr, IBS_FETCH_MAX_COUNT | modes, IBS_CONFIG1_FETCH_LATENCY,
	                  error) ||
	    !check_feature(caps, attr->config & IBS_FETCH_L3_MISS_ONLY, IBS_CAP_ZEN4, "l3missonly",
	                   error) ||
	    !check_feature(caps, latency, IBS_CAP_FETCH_LATENCY, "fetchlat", error) ||
	    !check_latency(latency, MOST_FETCH_LATENCY, "fetchlat", error))
		return false;
	*request = (struct ibs_request){
	        .control = IBS_FETCH_ENABLE | (attr->config & modes),
	        .control2 = FIELD_PUT(IBS_FETCH2_LATENCY_THRESHOLD, latency / IBS_LATENCY_STEP) |
	                    (attr->exclude_user ? IBS_FETCH2_DROP_LOW_HALF : 0) |
	                    (attr->exclude_kernel ? IBS_FETCH2_DROP_HIGH_HALF : 0),
	        .least_latency = latency,
	};
	return period_init(period, limits, attr->period ?: fetch_period_of(attr->config) ?: IBS_DEFAULT_PERIOD,
			   "ibs_fetch", error);
}
