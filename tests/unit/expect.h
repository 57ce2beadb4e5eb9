/*
 * Criterion's comparisons print only their source text. These print what was expected and what
 * came. Each may end with a printf format and its arguments, to name the case.
 */
#pragma once

#include <criterion/criterion.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define expect_that(got, op, wanted, ...) COMPARE_(expect, got, op, wanted, __VA_ARGS__)
#define assert_that(got, op, wanted, ...) COMPARE_(assert, got, op, wanted, __VA_ARGS__)
#define expect_eq(got, wanted, ...) expect_that(got, ==, wanted, __VA_ARGS__)
#define assert_eq(got, wanted, ...) assert_that(got, ==, wanted, __VA_ARGS__)

#define expect_text(got, wanted, ...) TEXT_(expect, same_text_, "", got, wanted, __VA_ARGS__)
#define assert_text(got, wanted, ...) TEXT_(assert, same_text_, "", got, wanted, __VA_ARGS__)
#define expect_part(got, part, ...) TEXT_(expect, has_part_, "text with ", got, part, __VA_ARGS__)

#define expect_near(got, wanted, tolerance)                   \
	do {                                                  \
		expect_that(got, >=, (wanted) - (tolerance)); \
		expect_that(got, <=, (wanted) + (tolerance)); \
	} while (0)

#define assert_bytes(got, wanted, size)                                        \
	cr_assert(!memcmp(got, wanted, size), "%s: expected %s, got %s", #got, \
	          hex_(wanted, got, size).text, hex_(got, wanted, size).text)

#define COMPARE_(test, got, op, wanted, ...)                                             \
	do {                                                                             \
		const __typeof__(1 ? (got) : (wanted)) got_ = (got), wanted_ = (wanted); \
		cr_##test(got_ op wanted_, "%s: expected %s %s, got %s%s", #got, #op,    \
		          SHOW_(wanted_), SHOW_(got_), words_(" " __VA_ARGS__).text);    \
	} while (0)

#define TEXT_(test, judge, kind, got, wanted, ...)                                             \
	do {                                                                                   \
		const char *got_ = (got), *wanted_ = (wanted);                                 \
		cr_##test(judge(got_, wanted_), "%s: expected " kind "'%s', got '%s'%s", #got, \
		          wanted_, or_null_(got_), words_(" " __VA_ARGS__).text);              \
	} while (0)

#define SHOW_(value)                                                                        \
	_Generic((value), double                                                            \
	         : words_("%g", _Generic((value), double                                    \
	                                 : (value), default : 0.0)),                        \
	           default                                                                  \
	         : words_("%lld (%#llx)", (long long)(value), (unsigned long long)(value))) \
	        .text

struct words_ {
	char text[256];
};

__attribute__((format(printf, 1, 2))) static inline struct words_ words_(const char *format, ...)
{
	struct words_ words;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(words.text, sizeof(words.text), format, arguments);
	va_end(arguments);
	return words;
}

/* Some of the bytes, from the first that differs from the other's. */
static inline struct words_ hex_(const void *bytes, const void *other, size_t size)
{
	size_t at = 0;
	unsigned long long some = 0;

	while (at < size && !memcmp(bytes, other, at + 1))
		at++;
	memcpy(&some, (const char *)bytes + at,
	       size - at < sizeof(some) ? size - at : sizeof(some));
	return words_("%#llx at byte %zu", some, at);
}

static inline const char *or_null_(const char *text)
{
	return text ?: "(null)";
}

static inline bool same_text_(const char *got, const char *wanted)
{
	return got && strcmp(got, wanted) == 0;
}

static inline bool has_part_(const char *got, const char *part)
{
	return got && strstr(got, part);
}
