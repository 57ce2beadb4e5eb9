#include "tools/cpu/dump.h"

#include "lib/random.h"
#include "tests/unit/expect.h"

#define REGS " eax=0x80000001 ebx=0x0000000b ecx=0x0000000c edx=0x0000000d\n"
#define LEAVES                                                                           \
	"   0x00000000 0x00:" REGS "   0x00000001 0x00:" REGS "   0x00000004 0x01:" REGS \
	"   0x80000000 0x00:" REGS "   0x80000001 0x00:" REGS
#define TWO_CPUS "CPU 0:\n" LEAVES "CPU 1:\n" LEAVES

static void expect_two_cpus(const char *bytes, size_t size)
{
	struct error error;
	g_autoptr(CpuidDump) dump = dump_parse(bytes, size, &error);

	cr_assert(dump, "%s", error.text);
	assert_eq(dump_cpu_count(dump), 2);

	const struct cpuid_source cpu = dump_cpu(dump, 1);

	expect_eq(cpu.query(cpu.context, 4, 1).edx, 0xd);
	expect_eq(cpu.query(cpu.context, 4, 2).edx, 0);
}

static void expect_refusal(const char *text, const char *cause)
{
	struct error error;

	cr_assert_null(dump_parse(text, strlen(text), &error));
	expect_part(error.text, cause);
}

Test(dump, as_users_save_it)
{
	static const char *const changes[][2] = {
	        {"\n", "\r\n"},
	        {"\n", "\r"},
	        {"\n", " \n\n"},
	        {"\n", "\n[12:00:01.5] "},
	        {" ", "\t"},
	        {"0x", "0X"},
	        {"CPU 0", "\xef\xbb\xbf$ cpuid -r\nCPU 0"},
	        {" 0x00:", ":"},
	        {"CPU 0", "Here is the output on my CPU:\nCPU 0"},
	        {"CPU 1:", "and the other CPU:\nIn 0x0000000a: why is eax=0x07300402?"},
	        {"CPU 1:\n", ""},
	        {"\n", "\n> "},
	};

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		g_autoptr(GString) text = g_string_new(TWO_CPUS);

		g_string_replace(text, changes[i][0], changes[i][1], 0);
		expect_two_cpus(text->str, text->len);
	}
}

Test(dump, utf16)
{
	g_autofree gunichar2 *wide = g_utf8_to_utf16("\ufeff" TWO_CPUS, -1, NULL, NULL, NULL);

	expect_two_cpus((const char *)wide, 2 * sizeof(TWO_CPUS));
}

Test(dump, refusals_name_the_cause)
{
	expect_refusal("", "cpuid -r");
	expect_refusal("CPU 0:\n   vendor_id = \"GenuineIntel\"\n", "cpuid -r");
	expect_refusal(TWO_CPUS "   0x80000002 0x00: eax=0x0000",
	               "line 13: leaf 0x80000002 is cut");
	expect_refusal(TWO_CPUS "CPU 2:\n   0x00000000 0x00:" REGS, "CPU 2 lacks leaf 0x1");
	expect_refusal(
	        LEAVES
	        "0x00000001 0x00: eax=0x00000000 ebx=0x00000000 ecx=0x00000000 edx=0x00000000",
	        "comes twice");
}

Test(dump, a_lost_line_is_named_whichever_cpu_lost_it)
{
	expect_refusal(TWO_CPUS "0x00000007 0x00:" REGS, "CPU 0 lacks leaf 0x7");
	expect_refusal(LEAVES "0x00000023 0x01:" REGS LEAVES, "CPU 1 lacks leaf 0x23, subleaf 1");
	expect_refusal(TWO_CPUS "CPU 2:\n", "CPU 2 has no leaves");
}

Test(dump, limits)
{
	g_autoptr(GString) cpus = g_string_new(NULL);
	g_autoptr(GString) leaves = g_string_new(NULL);

	for (unsigned i = 0; i < 5000; i++) {
		g_string_append(cpus, LEAVES);
		g_string_append_printf(leaves, "0x%08x 0x00:" REGS, i);
	}
	expect_refusal(cpus->str, "limit of 4096 CPUs");
	expect_refusal(leaves->str, "limit of 1024 leaves");
}

Test(dump, damage_gives_a_dump_or_a_reason)
{
	uint64_t seed = 7;

	for (unsigned round = 0; round < 3000; round++) {
		char text[] = TWO_CPUS;
		struct error error = {""};

		text[random_below(&seed, sizeof(text))] = (char)random_next(&seed);

		g_autoptr(CpuidDump) dump =
		        dump_parse(text, random_below(&seed, sizeof(text)), &error);

		cr_assert(dump ? dump_cpu_count(dump) > 0 : error.text[0] != '\0');
	}
}
