#include "sim/machine/disturbance.h"

#define MOST_MICROSECONDS 4000000

static const char *const names[DISTURB_KINDS] = {"smi",  "nmi",   "throttle",
                                                 "idle", "steal", "stall"};

static bool parse_time(const char *text, uint64_t least, uint64_t *nanoseconds)
{
	guint64 value = 0;
	const bool valid =
	        g_ascii_string_to_unsigned(text, 10, least, MOST_MICROSECONDS, &value, NULL);

	*nanoseconds = 1000 * value;
	return valid;
}

static const char *parse_one(struct disturbance disturbances[DISTURB_KINDS], const char *item)
{
	g_auto(GStrv) parts = g_strsplit(item, ":", 0);
	enum disturbance_kind kind = 0;

	if (g_strv_length(parts) != 3)
		return "expected KIND:LENGTH:PERIOD, such as smi:180:4000";
	while (kind < DISTURB_KINDS && g_ascii_strcasecmp(parts[0], names[kind]))
		kind++;
	if (kind == DISTURB_KINDS)
		return "the kinds are smi, nmi, throttle, idle, steal and stall";
	if (disturbances[kind].period)
		return "each kind can be given once";
	if (!parse_time(parts[1], 0, &disturbances[kind].length) ||
	    !parse_time(parts[2], 1, &disturbances[kind].period))
		return "the length and the period are whole microseconds, up to " G_STRINGIFY(
		        MOST_MICROSECONDS);
	if (disturbances[kind].length >= disturbances[kind].period && kind != DISTURB_IDLE)
		return "the period must be longer than the length";
	return NULL;
}

const char *disturbances_parse(struct disturbance disturbances[DISTURB_KINDS], const char *list)
{
	g_auto(GStrv) items = g_strsplit(list, ",", 0);
	const char *complaint = NULL;

	for (char **item = items; *item && !complaint; item++)
		complaint = parse_one(disturbances, *item);
	return complaint;
}
