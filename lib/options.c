#include "lib/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lib/catalog.h"
#include "lib/foreign_words.h"
#include "lib/number.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FIELD(member) offsetof(struct options, member)
#define NS_PER_SECOND (1000 * NS_PER_MS)
#define NS_PER_HOUR (3600 * NS_PER_SECOND)
#define BLANKS " \t\r\n"

const char *const target_state_names[] = {"spin", "hlt", "mwait", NULL};
const char *const load_names[] = {"none", "cpu", "memory", "ipi", "all", NULL};
const char *const workload_names[] = {"mixed", "spin", "branches", "chase", "stream", NULL};

struct option;
typedef bool parse_fn(const struct option *option, struct options *options, const char *value,
                      struct error *error);

struct option {
	struct option_help help;
	parse_fn *parse;
	size_t field;
	/* Globs of tests. If none of them runs, a warning says that the option has no effect. */
	const char *read_by;
	bool adds_up; /* a second one does not override the first */
	uint64_t least, most;
	const char *const *words;
	const char *range;  /* of a time, in words */
	uint64_t bare_unit; /* of a time with no unit, in ns; 0 refuses one */
};

static void *field_of(const struct option *option, struct options *options)
{
	return (char *)options + option->field;
}

static bool refuse_value(const struct option *option, const char *value, struct error *error)
{
	return refuse(error, "%s=%s: expected %s", option->help.name, value, option->help.values);
}

static bool spells(const char *word, const char *text, size_t length)
{
	return strlen(word) == length && strncasecmp(word, text, length) == 0;
}

static int word_index(const char *const *words, const char *text, size_t length)
{
	for (int i = 0; words[i]; i++)
		if (spells(words[i], text, length))
			return i;
	return -1;
}

static bool parse_text(const struct option *option, struct options *options, const char *value,
                       struct error *error)
{
	const char **text = field_of(option, options);

	if (!*value)
		return refuse_value(option, value, error);
	/* A shell turns events={a,b} into two words, and the first must not be lost unseen. */
	if (*text)
		return refuse(error, "%s= is given twice; give one list, and quote any braces",
		              option->help.name);
	*text = value;
	return true;
}

static bool parse_number(const struct option *option, struct options *options, const char *value,
                         struct error *error)
{
	uint64_t number;

	if (!number_parse(value, &number) || number < option->least || number > option->most)
		return refuse(error, "%s=%s: expected a number from %" PRIu64 " to %" PRIu64,
		              option->help.name, value, option->least, option->most);
	*(uint64_t *)field_of(option, options) = number;
	return true;
}

static bool parse_time(const struct option *option, struct options *options, const char *value,
                       struct error *error)
{
	uint64_t ns = 0;

	if (number_parse(value, &ns))
		ns = min_u64(ns, UINT32_MAX) * option->bare_unit;
	else if (!time_parse(value, &ns))
		ns = 0;
	if (ns < option->least || ns > option->most)
		return refuse(error, "%s=%s: expected a time from %s, in ns, us, ms, s, m or h",
		              option->help.name, value, option->range);
	*(uint64_t *)field_of(option, options) = ns;
	return true;
}

static bool parse_size(const struct option *option, struct options *options, const char *value,
                       struct error *error)
{
	uint64_t *size = field_of(option, options);

	if (!size_parse(value, size) || !*size || *size > 512 * GIB)
		return refuse(error, "%s=%s: expected a size such as 4096, 64K or 2M, up to 512G",
		              option->help.name, value);
	return true;
}

/* Whether the user's code has the name is known only later: see code_module_check_workload(). */
static bool parse_workload(const struct option *option, struct options *options, const char *value,
                           struct error *error)
{
	const int index = word_index(option->words, value, strlen(value));

	options->workload_name = value;
	options->workload = index < 0 ? WORKLOAD_OTHER : index;
	return *value || refuse_value(option, value, error);
}

static bool parse_msrs(const struct option *option, struct options *options, const char *value,
                       struct error *error)
{
	return msr_changes_parse(field_of(option, options), value, error);
}

static bool parse_word(const struct option *option, struct options *options, const char *value,
                       struct error *error)
{
	const int index = word_index(option->words, value, strlen(value));

	if (index < 0)
		return refuse_value(option, value, error);
	*(unsigned *)field_of(option, options) = (unsigned)index;
	return true;
}

static bool parse_word_set(const struct option *option, struct options *options, const char *value,
                           struct error *error)
{
	unsigned set = 0;

	for (const char *rest = value; rest;) {
		const size_t length = strcspn(rest, ",");
		const int index = word_index(option->words, rest, length);

		if (index < 0)
			return refuse_value(option, value, error);
		set |= BIT(index);
		rest = rest[length] ? rest + length + 1 : NULL;
	}
	*(unsigned *)field_of(option, options) = set;
	return true;
}

static bool parse_cpus(const struct option *option, struct options *options, const char *value,
                       struct error *error)
{
	if (!cpuset_parse(&options->cpu_list, value))
		return parse_word(option, options, value, error);
	options->cpus = CPUS_LIST;
	return true;
}

static bool parse_console(const struct option *option, struct options *options, const char *value,
                          struct error *error)
{
	return console_spec_parse(field_of(option, options), value, error);
}

static const struct option table[] = {
        {.help = {"tests", "GLOB,...", "the tests to run (default: all); -GLOB leaves some out"},
         .parse = parse_text,
         .field = FIELD(tests)},
        {.help = {"samples", "N", "samples in each measurement, up to 1000000"},
         .parse = parse_number,
         .field = FIELD(samples),
         .least = 1,
         .most = OPTIONS_MAX_SAMPLES},
        {.help = {"cpus", "per-type|all|LIST",
                  "the CPUs that run tests; a list is like 0-3,8, up to 4095"},
         .parse = parse_cpus,
         .field = FIELD(cpus),
         .words = WORDS("per-type", "all")},
        {.help = {"pairs", "few|all", "the CPU pairs that nmi.cross measures"},
         .parse = parse_word,
         .field = FIELD(pairs),
         .read_by = "nmi.cross",
         .words = WORDS("few", "all")},
        {.help = {"targets", "spin|hlt|mwait,...",
                  "how the target of nmi.cross waits (default: each)"},
         .parse = parse_word_set,
         .field = FIELD(targets),
         .read_by = "nmi.cross",
         .words = target_state_names},
        {.help = {"mwait", "HINT", "the MWAIT hint of a waiting target (default: 0, which is C1)"},
         .parse = parse_number,
         .field = FIELD(mwait_hint),
         .read_by = "nmi.cross,soak.*",
         .most = 0xff},
        {.help = {"events", "EVENT,...", "events to count or sample, in perf's spelling"},
         .parse = parse_text,
         .field = FIELD(events)},
        {.help = {"period", "N", "sample the events once every N, instead of counting them"},
         .parse = parse_number,
         .field = FIELD(period),
         .read_by = "pmc.events,code.*",
         .least = 1,
         .most = INT64_MAX},
        {.help = {"workload", "mixed|spin|branches|chase|stream|NAME",
                  "the code that the events observe; NAME is bench_NAME of --code"},
         .parse = parse_workload,
         .read_by = "pmc.events",
         .words = workload_names},
        {.help = {"branches",
                  "any|any_call|any_ret|ind_call|ind_jmp|call|cond|stack|u|k|no_flags|no_cycles,.."
                  ".",
                  "attach a branch stack to each counter sample"},
         .parse = parse_word_set,
         .field = FIELD(branches),
         .read_by = "pmc.events,code.*",
         .words = WORDS("any", "any_call", "any_ret", "ind_call", "ind_jmp", "call", "cond",
                        "stack", "u", "k", "no_flags", "no_cycles")},
        {.help = {"scratch", "SIZE", "the scratch memory of --code and --asm (default: 1M)"},
         .parse = parse_size,
         .field = FIELD(scratch),
         .read_by = "code.*,pmc.events"},
        {.help = {"heap", "SIZE", "their malloc()'s memory (default: a quarter of all, up to 1G)"},
         .parse = parse_size,
         .field = FIELD(heap),
         .read_by = "code.*,pmc.events"},
        {.help = {"ring", "0|3", "the privilege level that they run at"},
         .parse = parse_word,
         .field = FIELD(in_ring_3),
         .read_by = "code.*,pmc.events",
         .words = WORDS("0", "3")},
        {.help = {"warmup", "N", "their runs that are thrown away first (default: up to 16)"},
         .parse = parse_number,
         .field = FIELD(warm_up),
         .read_by = "code.*",
         .most = OPTIONS_MAX_SAMPLES},
        {.help = {"caches", "warm|cold", "cold empties the caches and TLBs before each run"},
         .parse = parse_word,
         .field = FIELD(cold),
         .read_by = "code.*,pmc.events",
         .words = WORDS("warm", "cold")},
        {.help = {"limit", "TIME", "a longer call fails as an endless loop (default: 5s)"},
         .parse = parse_time,
         .field = FIELD(limit_ns),
         .read_by = "code.*,pmc.events",
         .least = NS_PER_MS,
         .most = 30 * NS_PER_SECOND,
         .range = "1ms to 30s"},
        {.help = {"duration", "TIME",
                  "how long a soak or the workload runs: 500ms, 12h, up to 168h"},
         .parse = parse_time,
         .field = FIELD(duration_ns),
         .read_by = "pmc.events,pmc.topdown,code.*,uncore.bandwidth,soak.*",
         .least = 1000,
         .most = 168 * NS_PER_HOUR,
         .range = "1us to 168h (7 days)",
         .bare_unit = NS_PER_MS},
        {.help = {"threshold", "TIME", "a soak's values above this are outliers (default: 10us)"},
         .parse = parse_time,
         .field = FIELD(threshold_ns),
         .read_by = "soak.*",
         .least = 1,
         .most = NS_PER_HOUR,
         .range = "1ns to 1h"},
        {.help = {"interval", "TIME", "the mean time between a soak's interrupts (default: 100us)"},
         .parse = parse_time,
         .field = FIELD(interval_ns),
         .read_by = "soak.timer,soak.nmi",
         .least = 10000,
         .most = NS_PER_SECOND,
         .range = "10us to 1s"},
        {.help = {"load", "none|cpu|memory|ipi|all", "what the other CPUs do in a soak"},
         .parse = parse_word,
         .field = FIELD(load),
         .read_by = "soak.*",
         .words = load_names},
        {.help = {"idle", "spin|hlt|mwait", "how a CPU waits in a soak (default: hlt)"},
         .parse = parse_word,
         .field = FIELD(idle),
         .read_by = "soak.timer,soak.nmi",
         .words = target_state_names},
        {.help = {"c1e", "off|on", "switch C1E for the run"},
         .parse = parse_word,
         .field = FIELD(tunings[TUNING_C1E]),
         .words = WORDS("off", "on")},
        {.help = {"turbo", "off|on", "switch turbo for the run"},
         .parse = parse_word,
         .field = FIELD(tunings[TUNING_TURBO]),
         .words = WORDS("off", "on")},
        {.help = {"prefetch", "off|on", "switch the hardware prefetchers for the run"},
         .parse = parse_word,
         .field = FIELD(tunings[TUNING_PREFETCH]),
         .words = WORDS("off", "on")},
        {.help = {"msr", "ADDRESS:VALUE[/MASK],...", "write these MSRs on every CPU, for the run"},
         .parse = parse_msrs,
         .field = FIELD(msr_changes),
         .adds_up = true},
        {.help = {"raw", "off|on", "print every sample of the events"},
         .parse = parse_word,
         .field = FIELD(raw),
         .words = WORDS("off", "on")},
        {.help = {"console", "auto|pci|comN|io:ADDRESS|mmio:ADDRESS",
                  "the UART; add ,stride=N ,baud=N or ,clock=HZ"},
         .parse = parse_console,
         .field = FIELD(console)},
        {.help = {"pace", "N", "send at most N bytes a second, for a slow BMC"},
         .parse = parse_number,
         .field = FIELD(pace),
         .least = 100,
         .most = 10000000},
        {.help = {"apic", "auto|xapic|x2apic",
                  "the APIC mode, unless firmware has turned x2APIC on"},
         .parse = parse_word,
         .field = FIELD(apic),
         .words = WORDS("auto", "xapic", "x2apic")},
        {.help = {"smp", "off|on", "off starts no CPU but the first, to get round a hang"},
         .parse = parse_word,
         .field = FIELD(smp),
         .words = WORDS("off", "on")},
        {.help = {"save", "off|efi",
                  "also leave the log in UEFI variables; see the manual's lab.md"},
         .parse = parse_word,
         .field = FIELD(save),
         .words = WORDS("off", "efi")},
        {.help = {"end", "poweroff|reboot|halt", "what the machine does afterwards"},
         .parse = parse_word,
         .field = FIELD(end),
         .words = WORDS("poweroff", "reboot", "halt")},
};

_Static_assert(ARRAY_SIZE(table) <= 64, "options.given has a bit for each");

static const struct option *find_option(const char *name, size_t length)
{
	for (const struct option *option = table; option < table + ARRAY_SIZE(table); option++)
		if (spells(option->help.name, name, length))
			return option;
	return NULL;
}

static uint64_t bit_of(const struct option *option)
{
	return BIT(option - table);
}

static void set_aside(struct options *options, const char *word)
{
	const size_t used = strlen(options->foreign);

	snprintf(options->foreign + used, sizeof(options->foreign) - used, " %s", word);
}

/* Linux's early console is where a VMM listens, so it serves where there is no console=. */
static bool take_early_console(struct options *options, const char *word)
{
	const size_t length = strcspn(word, "=");
	struct error ignored;

	return word[length] &&
	       (spells("earlycon", word, length) || spells("earlyprintk", word, length)) &&
	       !(options->given & bit_of(find_option("console", strlen("console")))) &&
	       console_spec_parse(&options->console, word + length + 1, &ignored);
}

static bool parse_unknown(struct options *options, const char *word, struct error *error)
{
	const int length = (int)strcspn(word, "=");

	for (const struct option *option = table; option < table + ARRAY_SIZE(table); option++)
		if (is_misspelling(word, option->help.name))
			return refuse(error, "unknown option '%.*s'; did you mean %s=?", length,
			              word, option->help.name);
	if (!word[length] && catalog_has_area(word + (*word == '-')))
		return refuse(error, "unknown option '%s'; tests go in one list, tests=A,B", word);
	if (!options->unfamiliar && !has_foreign_form(word))
		options->unfamiliar = word;
	set_aside(options, word);
	return true;
}

static bool parse_one(struct options *options, const char *word, struct error *error)
{
	const size_t length = strcspn(word, "=");
	const struct option *option = find_option(word, length);

	if (take_early_console(options, word))
		return true;
	if (is_linux_parameter(word)) {
		set_aside(options, word);
		return true;
	}
	if (!option)
		return parse_unknown(options, word, error);
	if (!word[length])
		return refuse(error, "%s needs a value: %s=%s", word, word, option->help.values);
	if (!option->adds_up)
		options->overridden |= options->given & bit_of(option);
	options->given |= bit_of(option);
	return option->parse(option, options, word + length + 1, error);
}

/* Ends the word at *rest and steps over it. As in Linux, double quotes keep blanks in a word. */
static char *next_word(char **rest)
{
	char *word = *rest + strspn(*rest, BLANKS);
	char *end = word + strcspn(word, BLANKS "\"");

	while (*end == '"') {
		end = strchr(end + 1, '"') ?: end;
		end += 1 + strcspn(end + 1, BLANKS "\"");
	}
	*rest = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

static bool check_length(const char *line, struct error *error)
{
	const char *events = strstr(line, "events=");
	const size_t events_length = events ? strcspn(events, BLANKS) : 0;

	if (events_length > OPTIONS_MAX_EVENTS_LENGTH)
		return refuse(error,
		              "events= is longer than %d characters, with vendors' names as codes",
		              OPTIONS_MAX_EVENTS_LENGTH);
	return strlen(line) - events_length <= OPTIONS_MAX_LENGTH ||
	       refuse(error, "the options are longer than %d characters", OPTIONS_MAX_LENGTH);
}

bool options_parse(struct options *options, const char *line, struct error *error)
{
	struct error later;
	bool valid = check_length(line, error);
	bool for_init = false;
	char *rest = options->words;

	*options = (struct options){.targets = BIT(TARGET_STATES) - 1,
	                            .threshold_ns = 10000,
	                            .interval_ns = 100000,
	                            .idle = TARGET_HLT,
	                            .smp = 1,
	                            .scratch = MIB,
	                            .limit_ns = 5 * NS_PER_SECOND,
	                            .tunings = {SWITCH_AS_FOUND, SWITCH_AS_FOUND, SWITCH_AS_FOUND}};
	console_spec_parse(&options->console, "auto", error);
	snprintf(options->words, sizeof(options->words), "%s", line);
	for (const char *word = next_word(&rest); *word; word = next_word(&rest)) {
		/* What follows "--" is for Linux's init. */
		for_init |= strcmp(word, "--") == 0;
		if (for_init && !find_option(word, strcspn(word, "=")))
			set_aside(options, word);
		else if (!parse_one(options, word, valid ? error : &later))
			valid = false;
	}
	if (valid && !options->events && (options->period || options->branches))
		return refuse(error, "%s= needs events=", options->period ? "period" : "branches");
	return valid;
}

bool options_has(const struct options *options, const char *name)
{
	return options->given & bit_of(find_option(name, strlen(name)));
}

const struct option_help *options_help(size_t index)
{
	return index < ARRAY_SIZE(table) ? &table[index].help : NULL;
}

const char *options_read_by(size_t index)
{
	return table[index].read_by;
}
