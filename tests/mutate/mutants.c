/*
 * Lists every small change that `make mutate` can make to some C files, in an order that the seed
 * chooses. A line has, between tabs: an id, the file, the line number, the kind of change, the
 * offset and the length of the text to replace, that text on one line, and what replaces it.
 *
 * The id and the order depend only on the text of the changed line, so they outlast other edits.
 */
#include <glib.h>
#include <stdio.h>
#include <string.h>

#define ID_DIGITS 8

/* What describes the code, or belongs to a planted fault. */
static const char not_code[] =
        "/\\*(?s:.*?)\\*/|\"(?:[^\"\\\\]|\\\\.)*\"|'(?:[^'\\\\]|\\\\.)'|^#include.*"
        "|\\b(?:FAULT|_Static_assert|__attribute__|g_assert)(\\((?:[^()\"]++|\"[^\"]*\"|(?1))*\\))";

static char *drop(const GMatchInfo *match G_GNUC_UNUSED)
{
	return g_strdup(";");
}

static char *negate(const GMatchInfo *match)
{
	g_autofree char *condition = g_match_info_fetch(match, 0);

	return g_strdup_printf("(!%s)", condition);
}

static char *opposite(const GMatchInfo *match)
{
	static const char *const pairs[][2] = {
	        {"==", "!="}, {"<", ">="},       {">", "<="},
	        {"&&", "||"}, {"true", "false"}, {"!", "!!"},
	};
	g_autofree char *word = g_match_info_fetch(match, 0);

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(pairs); i++)
		if (!strcmp(word, pairs[i / 2][i % 2]))
			return g_strdup(pairs[i / 2][1 - i % 2]);
	g_assert_not_reached();
}

static char *shift_field(const GMatchInfo *match)
{
	g_autofree char *field = g_match_info_fetch(match, 0);

	return g_strdup_printf("(%s %s 1)", field, strstr(field, "(63") ? ">>" : "<<");
}

static char *add_one(const GMatchInfo *match)
{
	g_autofree char *number = g_match_info_fetch(match, 0);
	const guint64 next = g_ascii_strtoull(number, NULL, 0) + 1;

	if (number[1] == 'x')
		return g_strdup_printf("%#" G_GINT64_MODIFIER "x", next);
	return g_strdup_printf("%" G_GUINT64_FORMAT, next);
}

#define FIELD "\\b(?:BITS?|MASK)\\(\\d+(?:, \\d+)?\\)"

/* The patterns count on clang-format's layout. */
static const struct change {
	const char *kind, *pattern;
	char *(*replacement)(const GMatchInfo *match);
} changes[] = {
        {"drop",
         "(?:[;{}):]|else) *\\n+\\t+\\K(?!return|for_each)"
         "[*(+-]*\\w[\\w.>\\[\\]-]*(?:\\(|\\+\\+|--| \\S{0,2}=\\s)[^;{}]*;",
         drop},
        {"flip", "\\bif \\K(\\((?:[^()]++|(?1))*\\))", negate},
        {"flip", "(?<=\\s)(?:[=!<>]=|[<>]|&&|\\|\\|)(?=\\s)|(?<!!)!(?=[\\w(*])", opposite},
        {"shift", FIELD, shift_field},
        {"constant", FIELD "(*SKIP)(*FAIL)|(?<![\\w.])(?:0x[[:xdigit:]]+|\\d+)(?=[UL]*\\b)",
         add_one},
        {"constant", "\\b(?:true|false)\\b", opposite},
};

static GMatchInfo *matches_of(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	GMatchInfo *match;

	g_regex_match(regex, text, 0, &match);
	return match;
}

/* A copy with blanks in the place of all that is not code. */
static char *code_of(const char *text)
{
	g_autoptr(GMatchInfo) match = matches_of(not_code, text);
	char *code = g_strdup(text);

	for (int at, end; g_match_info_matches(match); g_match_info_next(match, NULL))
		for (g_match_info_fetch_pos(match, 0, &at, &end); at < end; at++)
			code[at] = code[at] == '\n' ? '\n' : ' ';
	return code;
}

static char *on_one_line(const char *text, int length)
{
	g_autofree char *copy = g_strndup(text, length);
	g_auto(GStrv) words = g_regex_split_simple("\\s+", copy, 0, 0);

	return g_strjoinv(" ", words);
}

static unsigned line_number(const char *text, int offset)
{
	unsigned number = 1;

	for (int i = 0; i < offset; i++)
		number += text[i] == '\n';
	return number;
}

/* Maps each mutant's rank under the seed to its line of output. */
static GTree *mutants;
static const char *seed;

static void add_mutant(const char *file, const char *text, const struct change *change,
                       const GMatchInfo *match)
{
	int start, end;

	g_match_info_fetch_pos(match, 0, &start, &end);
	const char *newline = memrchr(text, '\n', start), *first = newline ? newline + 1 : text;
	g_autofree char *line = g_strndup(first, strchrnul(text + end, '\n') - first);
	g_autofree char *before = on_one_line(text + start, end - start);
	g_autofree char *replacement = change->replacement(match);
	g_autofree char *after = on_one_line(replacement, strlen(replacement));
	g_autofree char *id =
	        g_strdup_printf("%s %s %td %s", file, line, text + start - first, after);
	char *rank = NULL;

	/* Such a change would only plant a fault that the checks were written for. */
	if (change->replacement != drop && strstr(line, "planted("))
		return;
	do { /* again for each earlier line with the same text */
		char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, id, -1);

		g_free(id);
		g_free(rank);
		id = hash;
		rank = g_compute_hmac_for_string(G_CHECKSUM_SHA1, (const guchar *)seed,
		                                 strlen(seed), id, -1);
	} while (g_tree_lookup(mutants, rank));
	g_tree_insert(mutants, rank,
	              g_strdup_printf("%.*s\t%s\t%u\t%s\t%d\t%d\t%s\t%s", ID_DIGITS, id, file,
	                              line_number(text, start), change->kind, start, end - start,
	                              before, after));
}

static void add_mutants(const char *file, const char *text)
{
	g_autofree char *code = code_of(text);

	for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
		g_autoptr(GMatchInfo) match = matches_of(changes[i].pattern, code);

		for (; g_match_info_matches(match); g_match_info_next(match, NULL))
			add_mutant(file, text, &changes[i], match);
	}
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		fprintf(stderr, "Usage: mutants SEED FILE...\n");
		return 2;
	}
	seed = argv[1];
	mutants = g_tree_new((GCompareFunc)strcmp);
	for (char **file = argv + 2; *file; file++) {
		g_autofree char *text = NULL;
		GError *error = NULL;

		if (!g_file_get_contents(*file, &text, NULL, &error)) {
			fprintf(stderr, "mutants: %s\n", error->message);
			return 2;
		}
		add_mutants(*file, text);
	}
	for (GTreeNode *node = g_tree_node_first(mutants); node; node = g_tree_node_next(node))
		puts(g_tree_node_value(node));
	return 0;
}
