#include "lib/number.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool number_scan(const char **text, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*value = strtoull(*text, &end, strncasecmp(*text, "0x", 2) == 0 ? 16 : 10);
	*text = end;
	return errno == 0;
}

bool number_parse(const char *text, uint64_t *value)
{
	return number_scan(&text, value) && !*text;
}

static uint64_t unit_in_ns(const char *name)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
	        {"ns", 1},
	        {"us", 1000},
	        {"ms", NS_PER_MS},
	        {"s", 1000 * NS_PER_MS},
	        {"m", 60000 * NS_PER_MS},
	        {"h", 3600000 * NS_PER_MS},
	        {"d", 86400000 * NS_PER_MS},
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strcasecmp(name, units[i].name) == 0)
			return units[i].ns;
	return 0;
}

bool time_parse(const char *text, uint64_t *nanoseconds)
{
	uint64_t whole, fraction = 0, denominator = 1;

	if (!number_scan(&text, &whole))
		return false;
	if (*text == '.') {
		for (text++; isdigit((unsigned char)*text) && denominator < BIT(32); text++) {
			fraction = 10 * fraction + (uint64_t)(*text - '0');
			denominator *= 10;
		}
	}
	const uint64_t unit = unit_in_ns(text);

	if (!unit || whole >= UINT64_MAX / unit)
		return false;
	*nanoseconds = whole * unit + scale_u64(fraction, unit, denominator);
	return true;
}

bool size_parse(const char *text, uint64_t *bytes)
{
	static const char prefixes[] = "kmg";

	if (!number_scan(&text, bytes))
		return false;
	const char *prefix = *text ? strchr(prefixes, tolower((unsigned char)*text)) : NULL;
	const unsigned shift = prefix ? 10 * (prefix - prefixes + 1) : 0;

	if (prefix)
		text += tolower((unsigned char)text[1]) == 'i' ? 2 : 1;
	if ((*text && strcasecmp(text, "b") != 0) || *bytes > UINT64_MAX >> shift)
		return false;
	*bytes <<= shift;
	return true;
}
