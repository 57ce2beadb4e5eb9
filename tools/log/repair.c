#include "tools/log/repair.h"

#define MOST_LAYERS 2 /* of quoting, such as JSON inside JSON */

/* Each match stands for the character that its named group gives, or else for nothing. */
static const char *const quotings[] = {
        /* JSON, YAML, logfmt, C and Python */
        ("\\\\(?:u(?<hex>[[:xdigit:]]{4})|x(?<hex>[[:xdigit:]]{2})|(?<octal>[0-7]{1,3})|"
         "(?<name>[enrt])|(?<itself>[^\r\n]))?"),
        /* CSV */
        "\"(?<itself>\")",
        /* YAML and SQL */
        "'(?<itself>')",
        /* XML and HTML */
        "&(?:#x(?<hex>[[:xdigit:]]{1,4})|#(?<decimal>[0-9]{1,4})|(?<name>[a-z]{2,4}));|<[^<>]*>",
        /* quoted-printable mail */
        "=(?<hex>[0-9A-F]{2})|=\r?\n",
        /* no-break spaces, from a web page */
        "(?<name>\xc2\xa0)",
        /* rsyslog */
        "#(?<octal>0[0-3][0-7])",
};

static char named_character(const char *name)
{
	static const struct {
		const char *name;
		char character;
	} names[] = {{"e", '\033'},  {"n", '\n'},   {"r", '\r'},      {"t", '\t'},
	             {"quot", '"'},  {"amp", '&'},  {"lt", '<'},      {"gt", '>'},
	             {"apos", '\''}, {"nbsp", ' '}, {"\xc2\xa0", ' '}};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(name, names[i].name) == 0)
			return names[i].character;
	return '\0';
}

static uint64_t character_of(const GMatchInfo *match)
{
	static const struct {
		const char *group;
		unsigned base;
	} codes[] = {{"hex", 16}, {"decimal", 10}, {"octal", 8}};
	g_autofree char *itself = g_match_info_fetch_named(match, "itself");
	g_autofree char *name = g_match_info_fetch_named(match, "name");

	if (itself && *itself)
		return (unsigned char)*itself;
	if (name && *name)
		return (unsigned char)named_character(name);
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		g_autofree char *digits = g_match_info_fetch_named(match, codes[i].group);

		if (digits && *digits)
			return g_ascii_strtoull(digits, NULL, codes[i].base);
	}
	return 0;
}

static gboolean append_character(const GMatchInfo *match, GString *text, G_GNUC_UNUSED void *data)
{
	const uint64_t character = character_of(match);

	if (character && character <= '~')
		g_string_append_c(text, (char)character);
	return false;
}

/* The caller frees it. */
static char *unquote(const char *text, size_t quoting)
{
	static GRegex *patterns[ARRAY_SIZE(quotings)];

	if (!patterns[quoting])
		patterns[quoting] =
		        g_regex_new(quotings[quoting],
		                    G_REGEX_RAW | G_REGEX_DUPNAMES | G_REGEX_OPTIMIZE, 0, NULL);
	return g_regex_replace_eval(patterns[quoting], text, -1, 0, 0, append_character, NULL,
	                            NULL);
}

static bool repair_layers(const char *text, unsigned layers, struct taker *taker)
{
	if (unfold(text, taker))
		return true;
	for (size_t quoting = 0; layers && quoting < ARRAY_SIZE(quotings); quoting++) {
		g_autofree char *unquoted = unquote(text, quoting);

		if (unquoted && strcmp(unquoted, text) != 0 &&
		    repair_layers(unquoted, layers - 1, taker))
			return true;
	}
	return false;
}

bool repair(struct span text, struct taker *taker)
{
	g_autofree char *copy = span_text(text);

	/* Every record has one, before its CRC. */
	return strchr(copy, '*') && repair_layers(copy, MOST_LAYERS, taker);
}
