#include "tools/events/libpfm.h"

#include <fnmatch.h>
#include <glib.h>
#include <inttypes.h>
#include <perfmon/pfmlib.h>

#include "pmu/counters/pure/registers.h"
#include "tools/status.h"

#define RINGS (SELECT_USER | SELECT_KERNEL)

static const char *const twins[][2] = {
        {"nhm", "nehalemep"},        {"nhm_ex", "nehalemex"}, {"wsm", "westmereep-sp"},
        {"wsm_dp", "westmereep-dp"}, {"snb", "sandybridge"},  {"snb_ep", "jaketown"},
        {"ivb", "ivybridge"},        {"ivb_ep", "ivytown"},   {"hsw", "haswell"},
        {"hsw_ep", "haswellx"},      {"bdw", "broadwell"},    {"bdw_ep", "broadwellx"},
        {"skl", "skylake"},          {"skx", "skylakex"},     {"clx", "cascadelakex"},
        {"icl", "icelake"},          {"icx", "icelakex"},     {"spr", "sapphirerapids"},
        {"slm", "silvermont"},       {"glm", "goldmont"},     {"tmt", "snowridgex"},
};

/*
 * Event 0 with a unit mask of N + 1 stands for Intel's fixed counter N. libpfm4 gives such codes
 * to some other events too, which would then count cycles or slots under their own name.
 */
static const char *const fixed_counter_names[] = {"*::INST*_RETIRED*", "*::*UNHALTED*",
                                                  "*::*UNHALTED*", "*::TOPDOWN*:SLOTS:*"};

static void start_library(void)
{
	g_setenv("LIBPFM_ENCODE_INACTIVE", "1", true); /* else only this CPU's table can be used */

	const int result = pfm_initialize();

	if (result != PFM_SUCCESS)
		die("libpfm4: %s", pfm_strerror(result));
}

bool libpfm_has_table(const char *table)
{
	start_library();
	for (pfm_pmu_t pmu = PFM_PMU_NONE; table && pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = {.size = sizeof(info)};

		if (pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS &&
		    !g_ascii_strcasecmp(info.name, table))
			return true;
	}
	return false;
}

const char *libpfm_twin_of(const char *table)
{
	for (size_t i = 0; i < ARRAY_SIZE(twins); i++)
		if (g_ascii_strcasecmp(table, twins[i][0]) == 0)
			return twins[i][1];
	return table;
}

static bool is_core_event(int index)
{
	pfm_event_info_t event = {.size = sizeof(event)};
	pfm_pmu_info_t pmu = {.size = sizeof(pmu)};

	return pfm_get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS &&
	       pfm_get_pmu_info(event.pmu, &pmu) == PFM_SUCCESS && pmu.type == PFM_PMU_TYPE_CORE;
}

static bool poses_as_fixed_counter(const char *full_name, uint64_t select)
{
	const uint64_t counter = FIELD_GET(SELECT_UMASK, select) - 1;

	return !g_str_has_prefix(full_name, "amd") && !(select & SELECT_EVENT) &&
	       (counter >= ARRAY_SIZE(fixed_counter_names) ||
	        fnmatch(fixed_counter_names[counter], full_name, 0) != 0);
}

bool libpfm_encode(const char *table, const char *name, struct event_code *code,
                   struct error *error)
{
	g_autofree char *asked = table ? g_strconcat(table, "::", name, NULL) : g_strdup(name);
	g_autofree char *full_name = NULL;
	uint64_t codes[4] = {0};
	pfm_pmu_encode_arg_t encoding = {.size = sizeof(encoding),
	                                 .codes = codes,
	                                 .count = ARRAY_SIZE(codes),
	                                 .fstr = &full_name};

	start_library();

	const int result =
	        pfm_get_os_event_encoding(asked, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding);
	const uint64_t rings = codes[0] & RINGS;

	if (result != PFM_SUCCESS)
		return refuse(error, "of '%s' libpfm4 says: %s", asked, pfm_strerror(result));
	if (!is_core_event(encoding.idx))
		return refuse(error,
		              "it is no core event; give it by perf's name, or as PMU/TERMS/");
	if (!rings)
		return refuse(error, "it counts in no ring; add :u or :k");
	if (poses_as_fixed_counter(full_name, codes[0]))
		return refuse(error,
		              "libpfm4's code for it, 0x%" PRIx64 ", would count another event",
		              codes[0] & SELECT_CODE);
	*code = (struct event_code){
	        .config = codes[0] & ~(RINGS | SELECT_INTERRUPT | SELECT_ENABLE),
	        .config1 = codes[1],
	};
	if (rings != RINGS)
		code->rings[0] = rings == SELECT_USER ? 'u' : 'k';
	return true;
}
