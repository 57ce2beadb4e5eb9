/*
 * A record holds no '@' but its first character, so the input is cut into stretches from one '@'
 * to the next. A stretch yields a record only if the CRC agrees. That makes it safe to try
 * repairs: a wrong guess finds nothing.
 */
#include "tools/log/scanner.h"

#include <zlib.h>

#include "lib/record.h"
#include "tools/log/envelope.h"
#include "tools/log/repair.h"

#define TAG_DIGITS 8
#define CRC_DIGITS 8
#define TRAILER_LENGTH (sizeof(" *") - 1 + CRC_DIGITS)
#define MARKER_LENGTH (sizeof(RECORD_MARKER) - 1)
/* A record, with room for the escapes and line breaks that a terminal adds. */
#define MAX_STRETCH (8 * RECORD_MAX_LENGTH)
#define MAX_ENVELOPE (4 * MIB)

static bool has_marker(struct span text)
{
	return text.length >= MARKER_LENGTH &&
	       memcmp(text.start, RECORD_MARKER, MARKER_LENGTH) == 0;
}

/* The marker alone is no sign of a log: the kernel's image and the manual hold it too. */
static bool begins_like_record(struct span text)
{
	if (!has_marker(text) || text.length < MARKER_LENGTH + TAG_DIGITS)
		return false;
	for (size_t i = 0; i < TAG_DIGITS; i++)
		if (!g_ascii_isxdigit(text.start[MARKER_LENGTH + i]))
			return false;
	return true;
}

static bool crc_is_written(const char *digits, uint32_t crc)
{
	for (int i = CRC_DIGITS - 1; i >= 0; i--, crc >>= 4)
		if (digits[i] != "0123456789abcdef"[crc & 0xf])
			return false;
	return true;
}

/* Hands on the record that begins the text, and returns its length. 0 if there is none. */
static size_t take_record(struct scanner *scanner, struct span text)
{
	const char *end = text.start + min_u64(text.length, RECORD_MAX_LENGTH);
	const char *summed = text.start;
	uint32_t crc = 0;

	if (!has_marker(text))
		return 0;
	for (const char *star = text.start;
	     (star = memchr(star, '*', (size_t)(end - star))) && end - star > CRC_DIGITS; star++) {
		if (star[-1] != ' ')
			continue;
		crc = (uint32_t)crc32_z(crc, (const Bytef *)summed, (size_t)(star - 1 - summed));
		summed = star - 1;
		if (crc_is_written(star + 1, crc)) {
			text.length = (size_t)(summed - text.start);
			scanner->on_record(scanner, text);
			return text.length + TRAILER_LENGTH;
		}
	}
	return 0;
}

struct repairer {
	struct taker taker;
	struct scanner *scanner;
};

static bool take_guess(struct taker *taker, struct span guess)
{
	return take_record(CONTAINER_OF(taker, struct repairer, taker)->scanner, guess);
}

static bool take_repaired(struct scanner *scanner, struct span text)
{
	struct repairer repairer = {{take_guess, {scanner->prefix, scanner->prefix_length}},
	                            scanner};

	text.length = min_u64(text.length, MAX_STRETCH);
	return text.length > MARKER_LENGTH + TRAILER_LENGTH && repair(text, &repairer.taker);
}

/* The timestamp on a wrapped record's further lines may hold an '@', as in "getty@ttyS0". */
static struct span as_far_as_next_marker(struct span stretch, const char *limit)
{
	const char *end = stretch.start + stretch.length;

	if (!has_marker(stretch))
		return stretch;

	const char *next = memmem(end, (size_t)(limit - end), RECORD_MARKER, MARKER_LENGTH - 1);

	return (struct span){stretch.start, (size_t)((next ? next : limit) - stretch.start)};
}

static void note_prefix(struct scanner *scanner, const char *start, const char *end)
{
	const char *newline = memrchr(start, '\n', (size_t)(end - start));

	if (newline) {
		scanner->prefix_length = 0;
		start = newline + 1;
	}

	const size_t size =
	        min_u64((size_t)(end - start), sizeof(scanner->prefix) - scanner->prefix_length);

	memcpy(scanner->prefix + scanner->prefix_length, start, size);
	scanner->prefix_length += size;
}

/* `limit` is the end of the input, since a violation's line may hold an '@'. */
static void take_noise(struct scanner *scanner, const char *start, const char *end,
                       const char *limit)
{
	const size_t prefix = strlen(VIOLATION_PREFIX);

	note_prefix(scanner, start, end);
	while ((start = memmem(start, (size_t)(end - start), VIOLATION_PREFIX, prefix))) {
		const char *text = start += prefix;

		while (start < limit && g_ascii_isprint(*start) && start - text < RECORD_MAX_TEXT)
			start++;
		scanner->on_violation(scanner, (struct span){text, (size_t)(start - text)});
		start = MIN(start, end);
	}
}

/* Returns how much it used: all, unless the last stretch may yet become a record. */
static size_t scan(struct scanner *scanner, struct span input, bool more_to_come)
{
	const char *start = input.start, *limit = start + input.length;

	while (start < limit) {
		const char *next = memchr(start + 1, '@', (size_t)(limit - start - 1));
		const struct span stretch = {start, (size_t)((next ? next : limit) - start)};
		const size_t taken = take_record(scanner, stretch);

		if (!taken && *start == '@') {
			const struct span reach = as_far_as_next_marker(stretch, limit);
			const bool may_grow = more_to_come && start + reach.length == limit &&
			                      reach.length < MAX_STRETCH;
			const bool repaired = take_repaired(scanner, reach);

			if (!repaired && may_grow)
				break;
			if (!repaired && begins_like_record(stretch))
				scanner->damaged++;
		}
		take_noise(scanner, start + taken, start + stretch.length, limit);
		start += stretch.length;
	}
	return (size_t)(start - input.start);
}

/* Serial lines pad with NULs, and ASCII saved as UTF-16 has one beside each character. */
static void append_without_nuls(GString *text, const char *bytes, size_t size)
{
	size_t length = text->len;

	g_string_append_len(text, bytes, (gssize)size);
	if (!memchr(bytes, '\0', size))
		return;
	for (size_t i = 0; i < size; i++) {
		text->str[length] = bytes[i];
		length += bytes[i] != '\0';
	}
	g_string_truncate(text, length);
}

/* Moves `size` bytes of whole lines from those held to the pending text. */
static void open_lines(struct scanner *scanner, size_t size)
{
	const char *line = scanner->held->str, *limit = line + size;

	while (line < limit) {
		const char *newline = memchr(line, '\n', (size_t)(limit - line));
		const struct span whole = {line, (size_t)((newline ? newline + 1 : limit) - line)};

		if (!envelope_open(whole, scanner->pending))
			g_string_append_len(scanner->pending, line, (gssize)whole.length);
		line += whole.length;
	}
	g_string_erase(scanner->held, 0, (gssize)size);
}

/* Holds back an unfinished line, unless it is very long. The first `old` bytes end no line. */
static size_t ready_length(const GString *text, size_t old)
{
	size_t length = text->len;

	while (length > old && text->str[length - 1] != '\n' && text->str[length - 1] != '\r')
		length--;
	if (length == old)
		length = 0;

	const struct span rest = {text->str + length, text->len - length};

	if (rest.length > MAX_ENVELOPE || (rest.length > MAX_STRETCH && !envelope_may_begin(rest)))
		return text->len;
	return length;
}

void scanner_feed(struct scanner *scanner, const char *bytes, size_t size)
{
	if (!scanner->held) {
		scanner->held = g_string_new(NULL);
		scanner->pending = g_string_new(NULL);
	}

	GString *pending = scanner->pending;
	const size_t old = scanner->held->len;

	append_without_nuls(scanner->held, bytes, size);

	const size_t ready = ready_length(scanner->held, old);

	if (!ready)
		return;
	open_lines(scanner, ready);
	g_string_erase(
	        pending, 0,
	        (gssize)scan(scanner, (struct span){pending->str, ready_length(pending, 0)}, true));
}

void scanner_finish(struct scanner *scanner)
{
	if (!scanner->held)
		return;
	open_lines(scanner, scanner->held->len);
	scan(scanner, (struct span){scanner->pending->str, scanner->pending->len}, false);
	g_string_free(g_steal_pointer(&scanner->held), true);
	g_string_free(g_steal_pointer(&scanner->pending), true);
}
