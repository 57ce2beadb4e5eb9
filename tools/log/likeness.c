#include "tools/log/likeness.h"

#include <glib.h>
#include <math.h>

/* Two calibrations of one TSC agree within this. */
#define SAME_RATE 0.005

const char *const identifying_facts[] = {
        "platform", "hypervisor", "cpu",    "vendor",   "family",           "model",
        "stepping", "microcode",  "system", "firmware", "firmware_version", "cpus_online",
        "packages", NULL,
};

static const struct {
	const char *key;
	double tolerance;
} measured_facts[] = {{"tsc_hz", SAME_RATE}, {"timer_cost", 0.5}, {"aperf_mperf", 0.05}};

static bool near(double a, double b, double tolerance)
{
	return fabs(a - b) <= tolerance * fmax(a, b);
}

bool same_tsc_rate(double one, double other)
{
	return near(one, other, SAME_RATE);
}

bool facts_differ(const char *key, const char *one, const char *other)
{
	if (g_strcmp0(one, other) == 0)
		return false;
	for (size_t i = 0; one && other && i < G_N_ELEMENTS(measured_facts); i++)
		if (strcmp(key, measured_facts[i].key) == 0)
			return !near(g_ascii_strtod(one, NULL), g_ascii_strtod(other, NULL),
			             measured_facts[i].tolerance);
	return true;
}
