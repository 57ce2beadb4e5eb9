#include "tools/code/entries.h"

#include <inttypes.h>

#include "lib/code_module.h"
#include "tools/code/object.h"
#include "tools/code/toolchain.h"
#include "tools/each.h"

#define ENTRIES_LINK "pmuscope_link"
#define SNIPPET_NAME "asm"
#define PREPARE_PREFIX "before_"
#define DEFAULT_COPIES 100
#define MOST_COPIES 100000
#define MANY_CALLS 64 /* in one step of a short function's profile */

#define BEGIN_TABLE "\t.section " ENTRIES_SECTION ", \"aR\"\n" /* R: the linker retains it */
#define BACK_TO_HARNESS "\tjmp *" ENTRIES_LINK "(%rip)\n"

static unsigned copies_asked(const struct code_request *request, unsigned fallback)
{
	return request->unroll ? choose_number("--unroll", request->unroll, 1, MOST_COPIES)
	                       : fallback;
}

static void begin_symbol(GString *out, const char *prefix, const char *name)
{
	g_string_append_printf(out, "\t.text\n\t.balign 64\n\t.type %s%s, @function\n%s%s:\n",
	                       prefix, name, prefix, name);
}

static void end_symbol(GString *out, const char *prefix, const char *name)
{
	g_string_append_printf(out, "\t.size %s%s, . - %s%s\n", prefix, name, prefix, name);
}

static void add_body(GString *out, const char *name, enum code_body body, unsigned copies,
                     const char *text)
{
	g_string_append_printf(out, "\t.balign 64\n.Lbody%u_%s:\n\t.rept %u\n%s\t.endr\n%s", body,
	                       name, copies, text, BACK_TO_HARNESS);
}

/* A struct code_benchmark. */
static void add_row(GString *out, const char *name, bool is_snippet, bool prepares,
                    const unsigned copies[CODE_BODIES])
{
	g_string_append_printf(out,
	                       BEGIN_TABLE "\t.ascii \"%s\"\n"
	                                   "\t.skip %zu\n\t.quad %d, %s%s\n",
	                       name, sizeof((struct code_benchmark){0}.name) - strlen(name),
	                       is_snippet, prepares ? ".Lprepare_" : "0", prepares ? name : "");
	for (enum code_body body = 0; body < CODE_BODIES; body++)
		g_string_append_printf(out, "\t.quad .Lbody%u_%s\n", body, name);
	for (enum code_body body = 0; body < CODE_BODIES; body++)
		g_string_append_printf(out, "\t.quad %u\n", copies[body]);
}

static bool is_defined(const GArray *functions, const char *name)
{
	for_each_element(struct function, function, functions)
		if (function->global && g_str_equal(function->name, name))
			return true;
	return false;
}

/* The empty body still loads the argument, so that the difference is the call alone. */
static void add_function(GString *out, const char *name, unsigned calls, const GArray *functions)
{
	const unsigned copies[CODE_BODIES] = {0, calls, MAX(calls, MANY_CALLS)};
	g_autofree char *before = g_strconcat(PREPARE_PREFIX, name, NULL);
	g_autofree char *load = g_strdup_printf("\tmovabs $0x%" PRIx64 ", %%rdi\n", CODE_SCRATCH);
	g_autofree char *call =
	        g_strdup_printf("%s\tcall " CODE_FUNCTION_PREFIX "%s\n", load, name);
	const bool prepares = is_defined(functions, before);

	begin_symbol(out, "pmuscope_calls_", name);
	if (prepares)
		g_string_append_printf(out, ".Lprepare_%s:\n\tcall %s\n%s", name, before,
		                       BACK_TO_HARNESS);
	add_body(out, name, BODY_NONE, calls, load);
	add_body(out, name, BODY_FEW, copies[BODY_FEW], call);
	add_body(out, name, BODY_MANY, copies[BODY_MANY], call);
	end_symbol(out, "pmuscope_calls_", name);
	add_row(out, name, false, prepares, copies);
}

/* The line marker makes the assembler's messages name the flag. */
static char *users_text(const struct code_request *request, const char *flag, char **lines)
{
	const bool intel = choose("--asm-syntax", request->syntax, ASM_SYNTAXES);
	g_autofree char *text = g_strjoinv("\n", lines);

	return g_strdup_printf("%s# 1 \"%s\"\n%s\n\t.att_syntax\n\t.text\n",
	                       intel ? "\t.intel_syntax noprefix\n" : "", flag, text);
}

/* Copies of its bytes let a snippet have named labels. Copies of its text let it use symbols. */
static char *one_copy(const struct code_request *request)
{
	g_autofree char *text = users_text(request, "--asm", request->snippet);
	g_autofree char *path = toolchain_assemble(text, "--asm");
	struct object object = object_open(path);
	const Elf_Data *bytes = object_movable_text(&object);
	GString *copy = g_string_new(bytes ? "" : text);

	for (size_t i = 0; bytes && i < bytes->d_size; i++)
		g_string_append_printf(copy, "\t.byte %u\n", ((const uint8_t *)bytes->d_buf)[i]);
	object_close(&object);
	return g_string_free(copy, false);
}

static void add_snippet(GString *out, const struct code_request *request)
{
	const unsigned few = copies_asked(request, DEFAULT_COPIES);
	const unsigned copies[CODE_BODIES] = {0, few, 2 * few};
	g_autofree char *copy = one_copy(request);

	if (request->init) {
		g_autofree char *init = users_text(request, "--asm-init", request->init);

		begin_symbol(out, PREPARE_PREFIX, SNIPPET_NAME);
		g_string_append_printf(out, ".Lprepare_" SNIPPET_NAME ":\n%s%s", init,
		                       BACK_TO_HARNESS);
		end_symbol(out, PREPARE_PREFIX, SNIPPET_NAME);
	}
	begin_symbol(out, CODE_FUNCTION_PREFIX, SNIPPET_NAME);
	for (enum code_body body = 0; body < CODE_BODIES; body++)
		add_body(out, SNIPPET_NAME, body, copies[body], copy);
	end_symbol(out, CODE_FUNCTION_PREFIX, SNIPPET_NAME);
	add_row(out, SNIPPET_NAME, true, request->init, copies);
}

static void check_name(const struct code_request *request, const char *function, const char *name)
{
	if (strlen(name) > CODE_MAX_NAME || !g_regex_match_simple("^\\w+$", name, G_REGEX_RAW, 0))
		die("%s: after " CODE_FUNCTION_PREFIX
		    ", a name has 1 to %zu letters, digits or underscores",
		    function, CODE_MAX_NAME);
	if (request->snippet && g_str_equal(name, SNIPPET_NAME))
		die("%s has the name that --asm takes; rename it", function);
}

/* A dot marks a part or a variant that the compiler made of a function. */
static bool is_benchmark(const struct function *function)
{
	return function->global && g_str_has_prefix(function->name, CODE_FUNCTION_PREFIX) &&
	       !strchr(function->name, '.');
}

GString *entries_write(const struct code_request *request, const GArray *functions)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GString *out = g_string_new(NULL);

	g_string_append_printf(out,
	                       "\t.section .rodata\n\t.balign 8\n\t.globl " ENTRIES_LINK
	                       ", " ENTRIES_START "\n" ENTRIES_LINK ": .skip %zu\n" BEGIN_TABLE
	                       "\t.quad " ENTRIES_LINK ", " ENTRIES_START "\n"
	                       "\t.text\n" ENTRIES_START ":\n\tcall pmuscope_start\n%s",
	                       sizeof(struct code_link), BACK_TO_HARNESS);
	for_each_element(struct function, function, functions) {
		if (!is_benchmark(function) || !g_hash_table_add(seen, (void *)function->name))
			continue;
		const char *name = function->name + strlen(CODE_FUNCTION_PREFIX);

		check_name(request, function->name, name);
		add_function(out, name, copies_asked(request, 1), functions);
	}
	if (g_hash_table_size(seen) + !!request->snippet > CODE_MAX_BENCHMARKS)
		die("the code has more than the limit of %d benchmarks", CODE_MAX_BENCHMARKS);
	if (request->snippet)
		add_snippet(out, request);
	else if (!g_hash_table_size(seen))
		die("the code has no benchmark: define a function void " CODE_FUNCTION_PREFIX
		    "NAME(void *scratch), not static, and in C++ extern \"C\"");
	return out;
}
