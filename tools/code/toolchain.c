#include "tools/code/toolchain.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/code_module.h"
#include "tools/files.h"
#include "tools/temporary.h"

#define ADD(command, ...) g_strv_builder_add_many(command, __VA_ARGS__, NULL)

static char *toolchain_path(const char *name)
{
	static unsigned count;

	return g_strdup_printf("%s/%u-%s", temporary_folder(), ++count, name);
}

/* A tool's standard output must not get into the report. */
static void run_tool(GStrvBuilder *words, const char *failure, const char *what)
{
	g_auto(GStrv) command = g_strv_builder_end(words);
	g_autoptr(GError) error = NULL;
	g_autofree char *output = NULL;
	int status;

	if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
	                  NULL, NULL, &output, NULL, &status, &error))
		die("cannot run %s: %s; install gcc and binutils", command[0], error->message);
	fputs(output, stderr);
	if (!g_spawn_check_wait_status(status, NULL))
		die("%s %s", what, failure);
}

static void add_words(GStrvBuilder *command, const char *text, const char *what)
{
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) words = NULL;

	if (!text[strspn(text, " \t\n")])
		return;
	if (!g_shell_parse_argv(text, NULL, &words, &error))
		die("%s: %s", what, error->message);
	g_strv_builder_addv(command, (const char **)words);
}

static GStrvBuilder *compiler(void)
{
	GStrvBuilder *command = g_strv_builder_new();
	const char *chosen = g_getenv("CC");

	add_words(command, chosen && *chosen ? chosen : "gcc", "$CC");
	return command;
}

char *toolchain_compile(const char *source, char **cflags)
{
	g_autoptr(GStrvBuilder) command = compiler();
	g_autofree char *headers = own_file("code/include");
	g_autofree char *base = g_path_get_basename(source);
	g_autofree char *name = g_strconcat(base, ".o", NULL);
	char *object = toolchain_path(name);

	ADD(command, "-O2", "-g", "-fno-pie", "-fno-stack-protector", "-fcf-protection=none",
	    "-U_FORTIFY_SOURCE");
	/* With a section each, what no benchmark calls is dropped: a main() with printf(), say. */
	ADD(command, "-ffunction-sections", "-fdata-sections");
	for (char **flags = cflags; flags && *flags; flags++)
		add_words(command, *flags, "--cflags");
	ADD(command, "-fno-lto", "-nostdinc", "-iwithprefix", "include", "-idirafter", headers);
	ADD(command, "-c", source, "-o", object);
	run_tool(command, "does not compile", source);
	if (access(object, F_OK) != 0)
		die("%s is no object or archive, and the compiler does not know its suffix; name "
		    "it .c, .s or .S",
		    source);
	return object;
}

char *toolchain_assemble(const char *text, const char *what)
{
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();
	g_autofree char *source = toolchain_path("harness.s");
	char *object = toolchain_path("harness.o");

	write_file(source, text, strlen(text));
	ADD(command, "as", "--64", source, "-o", object);
	run_tool(command, "does not assemble", what);
	return object;
}

static char *libgcc(void)
{
	g_autoptr(GStrvBuilder) words = compiler();

	ADD(words, "-print-libgcc-file-name");
	g_auto(GStrv) command = g_strv_builder_end(words);

	return g_strchomp(output_of((const char **)command));
}

char *toolchain_link(char **inputs, const char *entry, bool needs_libgcc)
{
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();
	g_autofree char *base = g_strdup_printf("-Ttext-segment=0x%" PRIx64, CODE_IMAGE);
	g_autofree char *runtime = own_file("code/runtime.o"), *library = own_file("code/libc.a");
	g_autofree char *helpers = needs_libgcc ? libgcc() : NULL;
	char *elf = toolchain_path("code.elf");

	ADD(command, "ld", "-m", "elf_x86_64", "-static", base, "-e", entry, "-o", elf);
	ADD(command, "--gc-sections", "--build-id", "-z", "max-page-size=4096", "-z",
	    "separate-code", "-z", "noexecstack", "--start-group");
	g_strv_builder_addv(command, (const char **)inputs);
	ADD(command, runtime, library, helpers);
	ADD(command, "--end-group");
	run_tool(command,
	         "does not link. It has no OS under it: newlib's string, maths, qsort and malloc "
	         "functions are there, and anything else needs a --code file",
	         "the code");
	return elf;
}
