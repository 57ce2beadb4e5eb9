#include "tools/log/unfold.h"

#include "lib/record.h"

#define ESCAPE '\033'
#define HEADER_BLANKS 4        /* in "@pmu TAG SEQUENCE TYPE " */
#define MOST_TRIMMED_BLANKS 16 /* at one fold; a CPU's brand string has long runs */
#define MOST_DOUBTFUL_FOLDS 6  /* that are tried both ways */
#define MOST_LINES (RECORD_MAX_LENGTH / 8)

/* What a line after the first carries before its part of the record. */
enum margin {
	MARGIN_NONE,
	MARGIN_SAME_WIDTH, /* as many bytes as the first line's prefix: most timestamps */
	MARGIN_SAME_WORDS, /* as many words: line numbers, and timestamps that drop zeros */
	MARGINS,
};

/* Takes what follows ESC, and returns the end of the ECMA-48 sequence. */
static const char *skip_escape(const char *text)
{
	const bool control_sequence = *text == '[';
	const char last_inner = control_sequence ? '?' : '/';

	if (*text == ']') /* a window title */
		return text + strcspn(text, "\a\033");
	text += control_sequence;
	while (*text >= ' ' && *text <= last_inner)
		text++;
	return *text ? text + 1 : text;
}

/* The caller frees it. */
static char *printable_part(const char *text)
{
	GString *kept = g_string_new(NULL);

	while (*text) {
		const char byte = *text++;

		if (g_ascii_isprint(byte))
			g_string_append_c(kept, byte);
		else if (byte == ESCAPE)
			text = skip_escape(text);
	}
	return g_string_free(kept, false);
}

/* A word ends in the character that ends the prefix: a blank, a tab, a colon. */
static const char *skip_same_words(const char *line, struct span prefix)
{
	const char ending[] = {prefix.start[prefix.length - 1], '\0'};

	for (size_t i = 1; i < prefix.length; i++) {
		if (prefix.start[i] != *ending || prefix.start[i - 1] == *ending)
			continue;
		line += strspn(line, ending);
		line += strcspn(line, ending);
	}
	return *line ? line + 1 : line;
}

static const char *skip_margin(const char *line, enum margin margin, struct span prefix)
{
	if (margin == MARGIN_SAME_WIDTH)
		return line + strnlen(line, prefix.length);
	if (margin == MARGIN_SAME_WORDS)
		return skip_same_words(line, prefix);
	return line;
}

/* Each line's printable part, as far as the record can reach. None is empty. */
static GPtrArray *pieces_of(char **lines, enum margin margin, struct span prefix)
{
	GPtrArray *pieces = g_ptr_array_new_with_free_func(g_free);

	for (char **line = lines; *line; line++) {
		g_autofree char *piece =
		        printable_part(line == lines ? *line : skip_margin(*line, margin, prefix));

		if (*piece)
			g_ptr_array_add(pieces, g_steal_pointer(&piece));
	}
	return pieces;
}

static bool offer(struct taker *taker, const GString *guess)
{
	return taker->take(taker, (struct span){guess->str, guess->len});
}

/* A terminal trims the blanks at the end of each line. `column` is where the first piece began. */
static bool offer_padded(const GPtrArray *pieces, size_t column, size_t width, struct taker *taker)
{
	g_autoptr(GString) guess = g_string_new(NULL);

	for (unsigned i = 0; i < pieces->len && guess->len < RECORD_MAX_LENGTH; i++) {
		g_string_append(guess, pieces->pdata[i]);
		for (column += strlen(pieces->pdata[i]); column < width; column++)
			g_string_append_c(guess, ' ');
		column = 0;
	}
	return offer(taker, guess);
}

static bool offer_widths(const GPtrArray *pieces, size_t column, struct taker *taker)
{
	size_t widest = column + strlen(pieces->pdata[0]);

	for (unsigned i = 1; i + 1 < pieces->len; i++)
		widest = max_u64(widest, strlen(pieces->pdata[i]));
	for (size_t width = widest; width <= widest + MOST_TRIMMED_BLANKS; width++)
		if (offer_padded(pieces, column, width, taker))
			return true;
	return false;
}

/* Among the fields, and outside a string, the syntax says where a blank belongs. */
static bool needs_blank(const GString *before, const char *after)
{
	const char *last_word = strrchr(before->str, ' ');
	const size_t key = strspn(after, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.");

	return *after == '*' || (strpbrk(last_word, "=\"") && key && after[key] == '=');
}

/*
 * For wrapping at words, and for lines that were indented or trimmed at both ends. Each bit of
 * `omitted` takes the blank from one doubtful fold. Returns how many folds were doubtful.
 */
static unsigned join_words(const GPtrArray *pieces, uint64_t omitted, GString *guess)
{
	unsigned doubtful = 0, blanks = 0;
	bool in_string = false;

	g_string_truncate(guess, 0);
	for (unsigned i = 0; i < pieces->len && guess->len < RECORD_MAX_LENGTH; i++) {
		const char *piece = g_strstrip(pieces->pdata[i]);
		const size_t joined = guess->len;

		if (i && (in_string || blanks < HEADER_BLANKS)) {
			g_string_append(guess, omitted & 1 ? "" : " ");
			omitted >>= 1;
			doubtful++;
		} else if (i && needs_blank(guess, piece)) {
			g_string_append_c(guess, ' ');
		}
		g_string_append(guess, piece);
		for (const char *each = guess->str + joined; *each; each++) {
			in_string ^= *each == '"';
			blanks += *each == ' ';
		}
	}
	return doubtful;
}

static bool offer_words(const GPtrArray *pieces, struct taker *taker)
{
	g_autoptr(GString) guess = g_string_new(NULL);

	for (uint64_t omitted = 0, ways = 1; omitted < ways; omitted++) {
		const unsigned doubtful = join_words(pieces, omitted, guess);

		if (offer(taker, guess))
			return true;
		ways = max_u64(ways, BIT(MIN(doubtful, MOST_DOUBTFUL_FOLDS)));
	}
	return false;
}

static bool offer_joins(const GPtrArray *pieces, size_t column, struct taker *taker)
{
	if (offer_padded(pieces, 0, 0, taker))
		return true;
	return pieces->len > 1 &&
	       (offer_widths(pieces, column, taker) || offer_words(pieces, taker));
}

bool unfold(const char *text, struct taker *taker)
{
	g_auto(GStrv) lines = g_strsplit(text, strchr(text, '\n') ? "\n" : "\r", MOST_LINES);
	g_autofree char *prefix = span_text(taker->prefix);
	g_autofree char *shown = printable_part(prefix);
	const enum margin margins = taker->prefix.length ? MARGINS : MARGIN_NONE + 1;

	for (enum margin margin = MARGIN_NONE; margin < margins; margin++) {
		g_autoptr(GPtrArray) pieces = pieces_of(lines, margin, taker->prefix);

		if (offer_joins(pieces, margin == MARGIN_NONE ? strlen(shown) : 0, taker))
			return true;
	}
	return false;
}
