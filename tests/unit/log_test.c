#include <inttypes.h>

#include "lib/random.h"
#include "lib/record.h"
#include "tests/unit/expect.h"
#include "tools/report/report.h"

#define ROWS 40
#define TRIALS 300

static void send(GString *log, struct record *record)
{
	g_string_append_printf(log, "%s\r\n", record_finish(record));
}

static uint64_t value_of_row(uint32_t sequence)
{
	return UINT64_MAX - sequence * UINT64_C(1000003);
}

/* `begin`, rows whose values follow from their sequence numbers, and `end`. */
static GString *clean_log(uint32_t tag)
{
	GString *log = g_string_new(NULL);
	struct record record;

	record_begin(&record, tag, 0, "begin");
	record_number(&record, "format", RECORD_FORMAT);
	send(log, &record);
	for (uint32_t sequence = 1; sequence <= ROWS; sequence++) {
		record_begin(&record, tag, sequence, "row");
		record_text(&record, "table", "t");
		record_text(&record, "text", "a \"b\" @pmu 100% *0badc0de \\");
		record_number(&record, "value", value_of_row(sequence));
		send(log, &record);
	}
	record_begin(&record, tag, ROWS + 1, "end");
	send(log, &record);
	return log;
}

/* Feeds it in pieces of random sizes, as a serial port would. */
static struct log *read_log(const GString *bytes, uint64_t seed)
{
	struct log *log = log_new();
	const size_t most = 1 + random_below(&seed, 300);

	for (size_t done = 0, size; done < bytes->len; done += size) {
		size = min_u64(1 + random_below(&seed, most), bytes->len - done);
		log_feed(log, bytes->str + done, size);
	}
	log_finish(log);
	return log;
}

static char *json_of(const GString *bytes, uint64_t seed)
{
	struct log *log = read_log(bytes, seed);
	struct run *run = run_assemble(log->boots->pdata[log->boots->len - 1]);
	char *json;
	size_t size;
	FILE *out = open_memstream(&json, &size);

	report_write(&(struct report){out, run}, REPORT_JSON);
	fclose(out);
	run_free(run);
	log_free(log);
	return json;
}

static void expect_as_clean(const GString *bytes, uint64_t seed)
{
	g_autoptr(GString) clean = clean_log(7);
	g_autofree char *wanted = json_of(clean, 0), *got = json_of(bytes, seed);

	assert_text(got, wanted, "seed %" PRIu64, seed);
}

Test(log, json_keeps_all_64_bits_and_decodes_strings)
{
	g_autoptr(GString) log = clean_log(7);
	g_autofree char *json = json_of(log, 1);

	expect_part(json, "\"complete\":true");
	expect_part(json, "\"value\":18446744073708551612}");
	expect_part(json, "\"a \\\"b\\\" @pmu 100% *0badc0de \\\\\"");
}

Test(log, terminal_noise_inside_records_changes_nothing)
{
	static const char *const noise[] = {"\r\n",      "\r",     "\033[0m",        "\033[24;01H",
	                                    "\033[?25l", "\033(B", "\033]0;title\a", "\x11",
	                                    "\xff",      "" /* a NUL */};

	for (uint64_t trial = 0; trial < TRIALS; trial++) {
		g_autoptr(GString) log = clean_log(7);
		uint64_t seed = trial;

		for (size_t at = log->len; at > 50;) {
			const char *text = noise[random_below(&seed, ARRAY_SIZE(noise))];

			at -= 1 + random_below(&seed, 50);
			g_string_insert_len(log, (gssize)at, text, (gssize)MAX(strlen(text), 1));
		}
		expect_as_clean(log, trial);
	}
}

Test(log, wrapped_lines_may_each_have_a_timestamp)
{
	g_autoptr(GString) clean = clean_log(7), log = g_string_new(NULL);

	for (size_t i = 0, column = 0; i < clean->len; i++) {
		if (!column)
			g_string_append_printf(log, "[%8zu] ", i);
		g_string_append_c(log, clean->str[i]);
		column = clean->str[i] == '\n' ? 0 : (column + 1) % 40;
		if (!column && clean->str[i] != '\n')
			g_string_append_c(log, '\n');
	}
	for (uint64_t seed = 0; seed < TRIALS / 10; seed++)
		expect_as_clean(log, seed);
}

Test(log, repeated_lines_and_broken_beginnings_change_nothing)
{
	g_autoptr(GString) clean = clean_log(7);
	g_auto(GStrv) lines = g_strsplit(clean->str, "\n", 0);

	for (uint64_t trial = 0; trial < TRIALS; trial++) {
		g_autoptr(GString) log = g_string_new(NULL);
		uint64_t seed = trial;

		for (size_t i = 0; i <= ROWS + 1; i++) {
			const char *earlier = lines[i ? 1 + random_below(&seed, i) : 0];

			g_string_append_printf(log, "%.*s%s\n", (int)random_below(&seed, 20),
			                       lines[i], lines[i]);
			if (random_below(&seed, 3) == 0)
				g_string_append_printf(log, "%s\n", earlier);
		}
		expect_as_clean(log, trial);
	}
}

static void damage(GString *log, uint64_t *seed)
{
	const size_t at = random_below(seed, log->len);

	if (random_below(seed, 2))
		log->str[at] = (char)random_next(seed);
	else
		g_string_erase(log, (gssize)at,
		               (gssize)min_u64(random_below(seed, 300), log->len - at));
}

Test(log, damage_loses_records_but_never_changes_a_number)
{
	g_autoptr(GString) clean = clean_log(7);
	g_auto(GStrv) lines = g_strsplit(clean->str, "\r\n", 0);

	for (uint64_t trial = 0; trial < TRIALS; trial++) {
		g_autoptr(GString) bytes = clean_log(7);
		uint64_t seed = trial, seen = 0, named = 0;

		for (uint64_t times = 1 + random_below(&seed, 5); times; times--)
			damage(bytes, &seed);

		struct log *log = read_log(bytes, trial);
		struct run *run = run_assemble(log->boots->pdata[0]);

		for_each_element(struct entry, entry, run->boot->entries) {
			seen |= BIT(entry->sequence);
			if (span_is(entry->type, "row"))
				assert_eq(entry_number(entry, "value", 0),
				          value_of_row(entry->sequence));
		}
		for_each_element(struct gap, gap, run->gaps)
			named |= MASK(gap->last, gap->first);
		for (size_t i = 0; i <= ROWS + 1; i++)
			if (memmem(bytes->str, bytes->len, lines[i], strlen(lines[i])))
				cr_assert(seen & BIT(i), "trial %" PRIu64 " lost intact record %zu",
				          trial, i);
		assert_eq(named, ~seen & MASK(63 - __builtin_clzll(seen), 0));
		assert_eq(run_status(run),
		          seen == MASK(ROWS + 1, 0) ? STATUS_OK : STATUS_INCOMPLETE);
		run_free(run);
		log_free(log);
	}
}

Test(log, runs_stay_apart_even_with_one_tag)
{
	g_autoptr(GString) bytes = clean_log(7), same = clean_log(7), other = clean_log(8);

	g_string_append_len(bytes, same->str, (gssize)same->len / 2);
	g_string_append(g_string_append(bytes, same->str), other->str);

	struct log *log = read_log(bytes, 1);

	assert_eq(log->boots->len, 4);
	for (unsigned i = 0; i < 4; i++) {
		const struct boot_log *boot = log->boots->pdata[i];

		expect_eq(boot->entries->len == ROWS + 2, i != 1);
	}
	log_free(log);
}

Test(log, a_record_that_is_malformed_despite_its_crc_is_refused)
{
	static const char *const bad[] = {"a",       "a=",       "a=01",   "a=1.",
	                                  "a=0x",    "a=\"open", "a=[1,]", "a=[,1]",
	                                  "a=[1 2]", "a=nul",    "a=1b=2", "a=\"\\\""};
	struct entry entry;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		g_autofree char *text = g_strconcat("@pmu 00000007 1 row ", bad[i], NULL);

		cr_expect_not(entry_parse(&entry, text), "%s", bad[i]);
	}
	cr_assert(entry_parse(&entry,
	                      "@pmu 00000007 1 row a=-1.50 b=[] c=18446744073709551616 d=0xfF"));
	expect_eq(entry_number(&entry, "a", 9), 9);
	expect_eq(entry_number(&entry, "c", 9), 9);
	expect_eq(entry_number(&entry, "d", 9), 255);
}
