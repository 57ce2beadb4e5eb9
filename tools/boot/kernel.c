#include "tools/boot/kernel.h"

#include "pmu/pure/event_spec.h"
#include "tools/code/object.h"
#include "tools/files.h"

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

void kernel_check_options(const struct kernel *kernel, const char *line, struct options *options)
{
	static struct event_list events;
	static const struct code_module no_code;
	const GArray *tests = kernel->tests;
	struct error error;

	check_characters(line);
	if (!options_parse(options, line, &error) ||
	    !code_module_check_workload(kernel->code ? &kernel->code->module : &no_code, options,
	                                &error) ||
	    (tests->len &&
	     !catalog_check_globs((const void *)tests->data, tests->len, options->tests, &error)) ||
	    (options->events && !event_list_parse(&events, options->events, &error)))
		die("%s", error.text);
	/* The kernel lets any VMM's word pass, but here it was the user who typed it. */
	if (options->unfamiliar)
		die("unknown option '%.*s'", (int)strcspn(options->unfamiliar, "="),
		    options->unfamiliar);
}
