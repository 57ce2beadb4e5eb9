#include "tools/cpu/dump.h"

#include "lib/cpuset.h"
#include "tools/each.h"

#define REGISTER_DIGITS 8
#define HYBRID_LEAF 0x1a

struct leaf {
	uint32_t number, subleaf;
	struct cpuid_regs regs;
};

struct cpuid_dump {
	GPtrArray *cpus; /* each a GArray of struct leaf */
	bool awaits_cpu; /* the next CPU's heading has come, but none of its leaves */
};

static const struct leaf *find_leaf(const GArray *cpu, uint32_t number, uint32_t subleaf)
{
	for (unsigned i = 0; i < cpu->len; i++) {
		const struct leaf *leaf = &g_array_index(cpu, struct leaf, i);

		if (leaf->number == number && leaf->subleaf == subleaf)
			return leaf;
	}
	return NULL;
}

static struct cpuid_regs query(const void *cpu, uint32_t number, uint32_t subleaf)
{
	const struct leaf *leaf = find_leaf(cpu, number, subleaf);

	return leaf ? leaf->regs : (struct cpuid_regs){0};
}

/* Steps over blanks, `prefix` and from `least` to eight hex digits. */
static bool scan_hex(const char **text, const char *prefix, size_t least, uint32_t *value)
{
	const char *at = *text + strspn(*text, " \t");

	if (!g_str_has_prefix(at, prefix))
		return false;
	at += strlen(prefix);

	const size_t digits = strspn(at, "0123456789abcdef");

	if (digits < least || digits > REGISTER_DIGITS)
		return false;
	*value = (uint32_t)g_ascii_strtoull(at, NULL, 16);
	*text = at + digits;
	return true;
}

/* "0x00000004 0x01:", or "0x00000004:" from old versions of the program. */
static bool scan_leaf_number(const char **text, struct leaf *leaf)
{
	if (!scan_hex(text, "0x", REGISTER_DIGITS, &leaf->number))
		return false;
	if (!scan_hex(text, "0x", 1, &leaf->subleaf))
		leaf->subleaf = 0;
	return *(*text)++ == ':';
}

static bool scan_registers(const char *text, struct cpuid_regs *regs)
{
	return scan_hex(&text, "eax=0x", REGISTER_DIGITS, &regs->eax) &&
	       scan_hex(&text, "ebx=0x", REGISTER_DIGITS, &regs->ebx) &&
	       scan_hex(&text, "ecx=0x", REGISTER_DIGITS, &regs->ecx) &&
	       scan_hex(&text, "edx=0x", REGISTER_DIGITS, &regs->edx);
}

/* Or like as much of them as there is. */
static bool begins_like_registers(const char *text)
{
	text += strspn(text, " \t");
	return g_str_has_prefix(text, "eax=") || g_str_has_prefix("eax=", text);
}

/* Whether the line ends in "cpu 12:", with that number. */
static bool is_heading_of(const char *line, unsigned cpu)
{
	const char *word = g_strrstr(line, "cpu");
	char *rest;

	return word && g_ascii_strtoull(word + strlen("cpu"), &rest, 10) == cpu &&
	       strcmp(rest, ":") == 0;
}

static bool add_cpu(struct cpuid_dump *dump, struct error *error)
{
	if (dump->cpus->len == MAX_CPUS)
		return refuse(error, "more than the limit of %d CPUs", MAX_CPUS);
	dump->awaits_cpu = false;
	g_ptr_array_add(dump->cpus, g_array_new(false, false, sizeof(struct leaf)));
	return true;
}

static GArray *last_cpu(const struct cpuid_dump *dump)
{
	return dump->cpus->pdata[dump->cpus->len - 1];
}

/* Leaf 0 starts a CPU, unless its line only came twice. Prose can look like a heading. */
static bool add_leaf(struct cpuid_dump *dump, const struct leaf *leaf, struct error *error)
{
	const bool starts_cpu = !dump->cpus->len || (leaf->number == 0 && last_cpu(dump)->len > 1);

	if (starts_cpu && !add_cpu(dump, error))
		return false;

	GArray *cpu = last_cpu(dump);
	const struct leaf *earlier = find_leaf(cpu, leaf->number, leaf->subleaf);

	if (earlier && memcmp(earlier, leaf, sizeof(*leaf)) != 0)
		return refuse(error,
		              "leaf 0x%x comes twice, with no leaf 0 between; a line is lost",
		              leaf->number);
	if (earlier)
		return true;
	if (cpu->len == DUMP_MAX_LEAVES)
		return refuse(error, "more than the limit of %d leaves for a CPU", DUMP_MAX_LEAVES);
	g_array_append_vals(cpu, leaf, 1);
	return true;
}

/* `line` is in lower case, with no blanks at its end. */
static bool parse_line(struct cpuid_dump *dump, const char *line, struct error *error)
{
	const char *registers = strstr(line, "eax=0x");
	struct cpuid_regs ignored;

	if (dump->cpus->len && is_heading_of(line, dump->cpus->len))
		dump->awaits_cpu = true;
	for (const char *at = strstr(line, "0x"); at; at = strstr(at + 1, "0x")) {
		const char *rest = at;
		struct leaf leaf;

		if (!scan_leaf_number(&rest, &leaf))
			continue;
		if (scan_registers(rest, &leaf.regs))
			return add_leaf(dump, &leaf, error);
		if (begins_like_registers(rest))
			return refuse(error, "leaf 0x%x is cut short or damaged", leaf.number);
	}
	if (registers && scan_registers(registers, &ignored))
		return refuse(error, "registers with no leaf number");
	return true;
}

/* In lower case, with CRLF as CR. Dropping NUL bytes makes ASCII of UTF-16. */
static char *plain_text(const char *bytes, size_t size)
{
	char *text = g_malloc(size + 1), *end = text;

	for (size_t i = 0; i < size; i++)
		if (bytes[i] && !(bytes[i] == '\n' && end > text && end[-1] == '\r'))
			*end++ = g_ascii_tolower(bytes[i]);
	*end = '\0';
	return text;
}

static bool parse_lines(struct cpuid_dump *dump, char *text, struct error *error)
{
	struct error cause;

	for (size_t number = 1; text; number++)
		if (!parse_line(dump, g_strchomp(strsep(&text, "\r\n")), &cause))
			return refuse(error, "line %zu: %s", number, cause.text);
	return true;
}

/* A file that was cut between two lines shows as a CPU without its last range of leaves. */
static bool check_whole(const struct cpuid_dump *dump, struct error *error)
{
	static const uint32_t needed[] = {0, 1, 0x80000000, 0x80000001};

	if (!dump->cpus->len)
		return refuse(error, "no raw CPUID leaves; make the dump with 'cpuid -r'");
	for (unsigned cpu = 0; cpu < dump->cpus->len; cpu++)
		for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
			if (!find_leaf(dump->cpus->pdata[cpu], needed[i], 0))
				return refuse(error,
				              "CPU %u lacks leaf 0x%x; the dump is cut short", cpu,
				              needed[i]);
	if (dump->awaits_cpu)
		return refuse(error, "CPU %u has no leaves; the dump is cut short",
		              dump->cpus->len);
	return true;
}

/* Cores of one machine differ in their caches and TLBs, and hybrid ones in other subleaves too. */
static bool is_common(const struct leaf *leaf, const GArray *cpu, const GArray *other)
{
	const bool same_type = query(cpu, HYBRID_LEAF, 0).eax == query(other, HYBRID_LEAF, 0).eax;

	if (leaf->subleaf == 0)
		return leaf->number != 0x2 && leaf->number != 0x18;
	return same_type && (leaf->number == 0x7 || leaf->number == 0xb || leaf->number == 0x23);
}

static bool check_has_all(const struct cpuid_dump *dump, unsigned index, unsigned other,
                          struct error *error)
{
	const GArray *cpu = dump->cpus->pdata[index], *model = dump->cpus->pdata[other];

	for_each_element(struct leaf, leaf, model)
		if (!find_leaf(cpu, leaf->number, leaf->subleaf) && is_common(leaf, cpu, model))
			return refuse(error,
			              "CPU %u lacks leaf 0x%x, subleaf %u, which CPU %u has; a "
			              "line is lost",
			              index, leaf->number, leaf->subleaf, other);
	return true;
}

/* A lost line would read as zeros, and make a CPU look like a kind of its own. */
static bool check_alike(const struct cpuid_dump *dump, struct error *error)
{
	for (unsigned cpu = 1; cpu < dump->cpus->len; cpu++)
		if (!check_has_all(dump, cpu, cpu - 1, error) ||
		    !check_has_all(dump, cpu - 1, cpu, error))
			return false;
	return true;
}

uint32_t dump_absent_leaf(const struct cpuid_dump *dump)
{
	const GArray *cpu = dump->cpus->pdata[0];
	const struct cpuid_source source = dump_cpu(dump, 0);
	const bool intel = cpu_model_from_cpuid(&source).vendor == VENDOR_INTEL;
	const struct cpuid_regs features = query(cpu, 0x7, 0);
	const struct {
		uint32_t number;
		bool applies;
	} leaves[] = {
	        {0x7, intel},
	        {0xa, intel},
	        {HYBRID_LEAF, intel && (features.edx & BIT(15))},      /* Hybrid */
	        {0x1c, intel && (features.edx & BIT(19))},             /* Architectural LBRs */
	        {0x23, intel && (query(cpu, 0x7, 1).eax & BIT(8))},    /* ArchPerfmonExt */
	        {0x8000001b, query(cpu, 0x80000001, 0).ecx & BIT(10)}, /* IBS */
	        {0x8000001e, query(cpu, 0x80000001, 0).ecx & BIT(22)}, /* TopologyExtensions */
	        {0x80000022, query(cpu, 0x8000001b, 0).eax & BIT(11)}, /* Zen 4 and later */
	};

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++) {
		const uint32_t number = leaves[i].number;

		if (leaves[i].applies && number <= query(cpu, number & BIT(31), 0).eax &&
		    !find_leaf(cpu, number, 0))
			return number;
	}
	return 0;
}

struct cpuid_dump *dump_parse(const char *bytes, size_t size, struct error *error)
{
	char *text = plain_text(bytes, size);
	struct cpuid_dump *dump = g_new0(struct cpuid_dump, 1);

	dump->cpus = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	if (!parse_lines(dump, text, error) || !check_whole(dump, error) ||
	    !check_alike(dump, error))
		g_clear_pointer(&dump, dump_free);
	g_free(text);
	return dump;
}

void dump_free(struct cpuid_dump *dump)
{
	g_ptr_array_unref(dump->cpus);
	g_free(dump);
}

unsigned dump_cpu_count(const struct cpuid_dump *dump)
{
	return dump->cpus->len;
}

struct cpuid_source dump_cpu(const struct cpuid_dump *dump, unsigned index)
{
	return (struct cpuid_source){.query = query, .context = dump->cpus->pdata[index]};
}
