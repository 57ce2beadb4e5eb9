/* What a parsed event means to one PMU. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "pmu/pure/event_spec.h"

#define UNCORE_PREFIX "uncore_"

bool event_spec_names(const struct event_spec *spec, const char *pmu_name)
{
	const size_t length = strlen(spec->pmu);
	const size_t prefix = strlen(UNCORE_PREFIX);

	if (!strncmp(pmu_name, UNCORE_PREFIX, prefix) &&
	    strncasecmp(spec->pmu, UNCORE_PREFIX, prefix) != 0)
		pmu_name += prefix;
	if (strncasecmp(spec->pmu, pmu_name, length) != 0)
		return false;
	const char *suffix = pmu_name + length;

	return !*suffix || (*suffix == '_' && (isdigit((unsigned char)suffix[1]) ||
	                                       strcasecmp(spec->pmu, "cpu") == 0));
}

static bool apply_term(const struct event_term *term, const struct event_format *format,
                       struct event_attr *attr, struct error *error)
{
	uint64_t *config = format->in_config1 ? &attr->config1 : &attr->config;
	uint64_t rest = term->value;

	for_each_bit(bit, format->mask) {
		*config = (*config & ~BIT(bit)) | (rest & 1) << bit;
		rest >>= 1;
	}
	return !rest || refuse(error, "%s=%" PRIu64 " does not fit in its %d bits", term->name,
	                       term->value, __builtin_popcountll(format->mask));
}

static bool refuse_term(const char *name, const struct event_format *formats, struct error *error)
{
	char known[160] = "";

	for (size_t used = 0; formats && formats->name && used < sizeof(known); formats++)
		used += (size_t)snprintf(known + used, sizeof(known) - used, "%s, ", formats->name);
	return refuse(error, "unknown term '%s'; this PMU takes %sconfig and period", name, known);
}

bool event_spec_resolve(const struct event_spec *spec, uint32_t pmu_id,
                        const struct event_format *formats, struct event_attr *attr,
                        struct error *error)
{
	*attr = spec->attr;
	if (attr->type != EVENT_TYPE_RAW) {
		attr->config |= (uint64_t)pmu_id << 32;
		return !spec->term_count ||
		       refuse(error, "a generic event takes no term such as '%s'",
		              spec->terms[0].name);
	}
	attr->type = pmu_id;
	for (const struct event_term *term = spec->terms; term < spec->terms + spec->term_count;
	     term++) {
		const struct event_format *format = formats;

		while (format && format->name && strcasecmp(format->name, term->name) != 0)
			format++;
		if (!format || !format->name)
			return refuse_term(term->name, formats, error);
		if (!apply_term(term, format, attr, error))
			return false;
	}
	return true;
}
