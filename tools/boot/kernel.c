#include "tools/boot/kernel.h"

#include "pmu/pure/event_spec.h"
#include "tools/code/object.h"
#include "tools/each.h"
#include "tools/files.h"
#include "tools/nearest.h"

#define MAX_KERNEL_SIZE (256 * MIB)

static int compare_tests(const void *left, const void *right)
{
	return catalog_compare(left, right);
}

static void read_catalog(struct kernel *kernel)
{
	elf_version(EV_CURRENT);
	Elf *elf = elf_memory(kernel->bytes->str, kernel->bytes->len);

	if (elf_kind(elf) != ELF_K_ELF)
		die("%s is not an ELF file", kernel->path);

	const Elf_Data *catalog = object_section(elf, CATALOG_SECTION);

	if (catalog && catalog->d_buf)
		g_array_append_vals(kernel->tests, catalog->d_buf,
		                    catalog->d_size / sizeof(struct test));
	elf_end(elf);
}

struct kernel *kernel_load(const char *path)
{
	struct kernel *kernel = g_new0(struct kernel, 1);

	kernel->path = path ? g_canonicalize_filename(path, NULL) : own_file("pmuscope.elf");
	kernel->bytes = read_file(kernel->path, MAX_KERNEL_SIZE);
	kernel->tests = g_array_new(false, false, sizeof(struct test));
	read_catalog(kernel);
	g_array_sort(kernel->tests, compare_tests);
	return kernel;
}

void kernel_add_code(struct kernel *kernel, const struct code_request *request)
{
	const struct code *code = kernel->code = code_build(request);

	if (!code)
		return;
	if (!memmem(kernel->bytes->str, kernel->bytes->len, CODE_MAGIC, strlen(CODE_MAGIC)))
		die("%s is a kernel that cannot load --code or --asm", kernel->path);
	for (size_t i = 0; i < code->module.header->benchmark_count; i++) {
		const struct test test = code_benchmark_test(&code->module.benchmarks[i]);

		g_array_append_val(kernel->tests, test);
	}
}

/* GRUB would put a backslash before a quote or a backslash. */
static void check_characters(const char *line)
{
	for (const char *each = line; *each; each++)
		if (!g_ascii_isprint(*each) || strchr("'\"\\", *each))
			die("kernel options are printable ASCII, with no quote or backslash: %s",
			    g_strescape(line, "\"\\"));
}

/* The first of the globs that matches no test. The caller frees it. */
static char *unmatched_glob(const GArray *tests, const char *globs)
{
	g_auto(GStrv) parts = g_strsplit(globs, ",", 0);

	for (char **part = parts; *part; part++) {
		const char *glob = *part + (**part == '-');
		bool matched = false;

		for_each_element(struct test, test, tests)
			matched |= catalog_selects(glob, test->name);
		if (!matched)
			return g_strdup(glob);
	}
	return NULL;
}

/* A glob is set beside globs of whole families, and a name beside names. */
static char *nearest_tests(const GArray *tests, const char *glob)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	const bool wants_family = strchr(glob, '*') || !strchr(glob, '.');

	for_each_element(struct test, test, tests) {
		g_autofree char *name = g_strndup(test->name, sizeof(test->name));

		if (!wants_family)
			g_strv_builder_add(builder, name);
		for (char *dot; wants_family && (dot = strrchr(name, '.'));) {
			*dot = '\0';

			g_autofree char *family = g_strconcat(name, ".*", NULL);

			g_strv_builder_add(builder, family);
		}
	}

	g_auto(GStrv) names = g_strv_builder_end(builder);

	return nearest_names(glob, (const char *const *)names);
}

void kernel_check_globs(const struct kernel *kernel, const char *what, const char *globs)
{
	g_autofree char *glob =
	        globs && kernel->tests->len ? unmatched_glob(kernel->tests, globs) : NULL;

	if (!glob)
		return;

	const char *nearest = nearest_tests(kernel->tests, glob);

	die("%s: '%s' matches no test%s", what, glob,
	    *nearest ? nearest : "; see 'pmuscope list tests'");
}

static _Noreturn void refuse_option(const char *word)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *typed = g_strndup(word, strcspn(word, "="));
	const struct option_help *option;

	for (size_t i = 0; (option = options_help(i)); i++)
		g_strv_builder_add(builder, option->name);
	die("unknown option '%s'%s", typed,
	    nearest_names(typed, (const char *const *)g_strv_builder_end(builder)));
}

void kernel_check_options(const struct kernel *kernel, const char *line, struct options *options)
{
	static struct event_list events;
	static const struct code_module no_code;
	const GArray *tests = kernel->tests;
	struct error error;

	check_characters(line);
	if (!options_parse(options, line, &error))
		die("%s", error.text);
	kernel_check_globs(kernel, "tests", options->tests);
	if (!code_module_check_workload(kernel->code ? &kernel->code->module : &no_code, options,
	                                &error) ||
	    (tests->len &&
	     !catalog_check_globs((const void *)tests->data, tests->len, options->tests, &error)) ||
	    (options->events && !event_list_parse(&events, options->events, &error)))
		die("%s", error.text);
	/* The kernel lets any VMM's word pass, but here it was the user who typed it. */
	if (options->unfamiliar)
		refuse_option(options->unfamiliar);
}
