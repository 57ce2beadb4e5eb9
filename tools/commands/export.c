#include "tools/perf/export.h"
#include "tools/code/build.h"
#include "tools/command.h"
#include "tools/files.h"
#include "tools/log/file.h"
#include "tools/log/health.h"
#include "tools/soak/soak.h"

#define FORMATS "perf|cyclictest"

enum {
	FORMAT_PERF,
	FORMAT_CYCLICTEST
};

static char *output, *run_number, *format_name, *test_name;
static struct code_request request;

static void check_same_code(const struct code *code, const char *digest, const char *path)
{
	if (!digest)
		die("%s is of a run without --code or --asm", path);
	if (g_ascii_strtoull(digest, NULL, 16) != code->module.header->digest)
		die("this is not the code that ran in %s; give the same sources, in the same "
		    "order, with the same --cflags, --asm and --unroll, to the same compiler",
		    path);
}

/* Builds the code again, and leaves its ELF file beside the output. */
static struct perf_code export_code(const struct run *run, const char *path)
{
	g_autofree char *digest = run_machine_text(run, "code");
	const struct code *code = code_build(&request);

	if (!code && digest)
		say("for 'perf annotate', export with the run's --code or --asm flags");
	if (!code)
		return (struct perf_code){0};
	check_same_code(code, digest, path);
	if (g_str_equal(output, "-"))
		die("with --code or --asm, -o must name a file: an ELF file goes beside it");

	g_autofree char *name = g_strconcat(output, ".elf", NULL);

	code_request_guard(&request, name);
	write_file(name, code->elf->str, code->elf->len);
	say("wrote the code to %s, where perf will look for it", name);
	return (struct perf_code){.path = g_canonicalize_filename(name, NULL),
	                          .start = code->module.header->text_start,
	                          .end = code->module.header->text_end,
	                          .file_offset = code->text_offset};
}

static void export_samples(const struct run *run, const char *path)
{
	const struct table *samples = run_table(run, "samples");

	if (!samples)
		die("%s holds no raw samples; boot with options such as events=cycles "
		    "period=100000 raw=on",
		    path);

	g_autoptr(GString) bytes = perf_export(run, export_code(run, path));

	write_file(output, bytes->str, bytes->len);
	say("wrote %u samples, for 'perf report -i'. %s", samples->rows->len, run_caveat(run));
}

/* Without --test it is the last, since the kernel runs soak.timer after the others. */
static void export_histogram(const struct run *run, const char *path)
{
	g_autoptr(GPtrArray) soaks = soaks_of(run);
	const struct soak *chosen = NULL;

	for_each_pointer(struct soak, soak, soaks)
		if (soak->measurements->len &&
		    (!test_name || !g_ascii_strcasecmp(test_name, soak->name)))
			chosen = soak;
	if (!chosen)
		die("%s holds no figures of %s; boot with options such as tests=soak.timer", path,
		    test_name ?: "a soak");

	g_autoptr(GString) text = soak_cyclictest(chosen);

	write_file(output, text->str, text->len);
	say("wrote the histogram of %s, as 'cyclictest -h' does. %s", chosen->name,
	    run_caveat(run));
}

static unsigned choose_format(const struct run *run)
{
	if (!format_name && (test_name || (run_table(run, "soaks") && !run_table(run, "samples"))))
		return FORMAT_CYCLICTEST;
	return choose("--format", format_name, FORMATS);
}

COMMAND(export, .usage = "LOG -o FILE", .least = 1, .most = 1,
        .summary = "Write a log's samples as perf.data, or a soak's histogram as cyclictest does",
        .about = "For perf.data, the run needs the option raw=on; events= and period= choose what\n"
                 "it samples. With the run's --code or --asm, 'perf annotate' works too.",
        .flags = FLAGS(OUTPUT_FLAG(&output, "where to write it"), RUN_FLAG(&run_number),
                       TEXT_FLAG("format", &format_name, FORMATS,
                                 "default: perf, unless the log has only a soak"),
                       TEXT_FLAG("test", &test_name, "NAME", "which soak (default: the last)"),
                       CODE_FLAGS(&request)))
{
	const char *path = arguments->words[0];

	if (!output)
		die("export needs -o FILE");
	if (same_file(path, output))
		die("-o %s is the log itself", output);
	code_request_guard(&request, output);

	const struct run *run = run_assemble(log_choose_boot(log_read(path), run_number));
	g_autoptr(GPtrArray) problems = run_problems(run);

	for_each_pointer(char, problem, problems)
		say("%s", problem);
	if (choose_format(run) == FORMAT_PERF)
		export_samples(run, path);
	else
		export_histogram(run, path);
	return run_is_complete(run) ? STATUS_OK : STATUS_INCOMPLETE;
}
