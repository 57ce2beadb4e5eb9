#include "kernel/expect.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "kernel/test.h"

struct phrase {
	char text[64];
};

/* Addresses and register values read better in hex. */
static struct phrase number_text(uint64_t value, bool hex)
{
	struct phrase number;

	snprintf(number.text, sizeof(number.text), hex || value >> 40 ? "0x%" PRIx64 : "%" PRIu64,
	         value);
	return number;
}

static struct phrase expected_text(struct expected expected)
{
	const struct phrase least = number_text(expected.least, expected.hex);
	const struct phrase most = number_text(expected.most, expected.hex);
	struct phrase range;

	if (expected.least == expected.most)
		return least;
	if (expected.most == UINT64_MAX)
		snprintf(range.text, sizeof(range.text), "at least %.24s", least.text);
	else
		snprintf(range.text, sizeof(range.text), "%.24s to %.24s", least.text, most.text);
	return range;
}

__attribute__((format(printf, 4, 0))) static void report_mismatch(bool fails, uint64_t seen,
                                                                  struct expected expected,
                                                                  const char *format,
                                                                  va_list arguments)
{
	char subject[256];

	vsnprintf(subject, sizeof(subject), format, arguments);
	if (fails)
		test_fail("%s is %s, expected %s", subject, number_text(seen, expected.hex).text,
		          expected_text(expected).text);
	else
		test_observe("%s is %s, where %s is usual", subject,
		             number_text(seen, expected.hex).text, expected_text(expected).text);
}

bool expect_that(uint64_t seen, struct expected expected, const char *format, ...)
{
	va_list arguments;

	if (is_as_expected(seen, expected))
		return test_held();
	va_start(arguments, format);
	report_mismatch(true, seen, expected, format, arguments);
	va_end(arguments);
	return false;
}

bool expect_if(bool documented, uint64_t seen, struct expected expected, const char *format, ...)
{
	va_list arguments;

	if (is_as_expected(seen, expected))
		return documented ? test_held() : true;
	va_start(arguments, format);
	report_mismatch(documented, seen, expected, format, arguments);
	va_end(arguments);
	return false;
}

bool expect_range(const char *what, uint64_t actual, uint64_t least, uint64_t most)
{
	return expect_that(actual, between(least, most), "%s", what);
}

bool expect_near(const char *what, uint64_t actual, uint64_t expected, uint64_t tolerance)
{
	return expect_that(actual, within(tolerance, expected), "%s", what);
}
