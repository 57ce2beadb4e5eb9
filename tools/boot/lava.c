#include "tools/boot/lava.h"

#include <inttypes.h>

#include "tools/boot/grub.h"
#include "tools/files.h"

#define TEST_MINUTES 30 /* which allows for a large server's firmware */
#define OTHER_MINUTES 30
#define NS_PER_MINUTE UINT64_C(60000000000)

/*
 * LAVA takes one pattern, with each group once, so look-aheads pick the groups out of four types of
 * record. A measurement passes, and its value is the median.
 */
#define RECORD "@pmu \\w{8} \\d+ "
#define PATTERN                                                                           \
	RECORD "(?=(?:result [^\\n]*? "                                                   \
	       "verdict=\")?(?P<result>pass|fail|skip|measure|error|panic)\\b)"           \
	       "(?=(?:(?:result|measure)[^\\n]*? name=\")?(?P<test_case_id>[^\" ]+(?:\" " \
	       "case=\"[^\"]+)?))"                                                        \
	       "(?=(?:measure[^\\n]*? unit=\")?(?P<units>(?<=\")\\w+|))"                  \
	       "(?:measure[^\\n]*? p50=(?P<measurement>\\d+))?[^\\n]* \\*\\w{8}"

static const char monitor[] = "    monitors:\n"
                              "    - name: pmuscope\n"
                              "      start: '@pmu \\w{8} 0 begin '\n"
                              "      end: '" RECORD "end [^\\n]* \\*\\w{8}'\n"
                              "      pattern: '" PATTERN "'\n"
                              "      fixupdict: {measure: pass, error: fail, panic: fail}\n";

/* As a single-quoted YAML scalar, and a line end. */
static void add_scalar(GString *yaml, const char *before, const char *text)
{
	g_autoptr(GString) quoted = g_string_new(text);

	for (const char *each = text; *each; each++)
		if (!g_ascii_isprint(*each))
			die("a LAVA job takes printable ASCII, not: %s", g_strescape(text, NULL));
	g_string_replace(quoted, "'", "''", 0);
	g_string_append_printf(yaml, "%s'%s'\n", before, quoted->str);
}

static void add_qemu_boot(GString *yaml, const char *url)
{
	g_string_append(yaml,
	                "context:\n  arch: amd64\nactions:\n"
	                "- deploy:\n    timeout: {minutes: 5}\n    to: tmpfs\n    images:\n"
	                "      image:\n"
	                "        image_arg: '-drive format=raw,file={image} -smp 2 -no-reboot'\n");
	add_scalar(yaml, "        url: ", url);
	g_string_append(yaml,
	                "- boot:\n    timeout: {minutes: 5}\n    method: qemu\n    media: tmpfs\n");
}

static void add_grub_boot(GString *yaml, const char *url, const char *line)
{
	g_autoptr(GString) words = g_string_new(line);

	g_string_replace(words, " ", "' '", 0);

	g_autofree char *load =
	        g_strdup_printf("multiboot2 (tftp,{SERVER_IP})/{KERNEL} '%s'", words->str);

	g_string_append(
	        yaml,
	        "actions:\n- deploy:\n    timeout: {minutes: 5}\n    to: tftp\n    kernel:\n");
	add_scalar(yaml, "      url: ", url);
	g_string_append(
	        yaml,
	        "- boot:\n    timeout: {minutes: 20}\n    method: grub\n"
	        "    expect_shell: false\n"
	        "    parameters: {kernel-start-message: ''}\n"
	        "    commands:\n    - net_bootp\n    - insmod tftp\n    - insmod multiboot2\n");
	add_scalar(yaml, "    - ", load);
	g_string_append(yaml, "    - boot\n");
}

/* job.yaml has job.iso beside it. The caller frees the path. */
static char *path_beside(const char *path, const char *suffix)
{
	g_autofree char *stem = g_strdup(strcmp(path, "-") == 0 ? "pmuscope-job" : path);

	if (g_str_has_suffix(stem, ".yaml") || g_str_has_suffix(stem, ".yml"))
		*strrchr(stem, '.') = '\0';
	return g_strconcat(stem, suffix, NULL);
}

/* The caller frees it. */
static char *url_of(const struct lava_job *job, const char *image)
{
	g_autofree char *absolute = g_canonicalize_filename(image, NULL);
	g_autofree char *own = g_filename_to_uri(absolute, NULL, NULL);

	if (!job->folder_url)
		return g_steal_pointer(&own);
	if (!g_uri_is_valid(job->folder_url, G_URI_FLAGS_NONE, NULL))
		die("--url '%s': expected the URL of a folder, such as http://files.lab/pmuscope",
		    job->folder_url);
	return g_build_path("/", job->folder_url, strrchr(own, '/'), NULL);
}

void lava_write_job(const struct lava_job *job, const struct kernel *kernel, const char *line,
                    const struct options *options, const char *path)
{
	const bool on_qemu = !job->device_type || strcmp(job->device_type, "qemu") == 0;
	/* Each of the soaks, or each core type in turn, takes the whole duration. */
	const uint64_t minutes = TEST_MINUTES + 3 * options->duration_ns / NS_PER_MINUTE;
	g_autofree char *image = path_beside(path, on_qemu ? ".iso" : ".elf");
	g_autofree char *url = url_of(job, image);
	g_autoptr(GString) yaml = g_string_new("# Written by 'pmuscope image --kind lava'.\n");

	if (!on_qemu && kernel->code)
		die("only a LAVA job for qemu can carry --code or --asm");
	add_scalar(yaml, "device_type: ", on_qemu ? "qemu" : job->device_type);
	g_string_append_printf(yaml,
	                       "job_name: pmuscope\npriority: medium\nvisibility: public\n"
	                       "timeouts:\n  job: {minutes: %" PRIu64 "}\n  action: {minutes: 5}\n"
	                       "  connection: {minutes: %" PRIu64 "}\nmetadata:\n",
	                       minutes + OTHER_MINUTES, minutes);
	add_scalar(yaml, "  options: ", line);
	if (on_qemu)
		add_qemu_boot(yaml, url);
	else
		add_grub_boot(yaml, url, line);
	g_string_append_printf(yaml, "- test:\n    timeout: {minutes: %" PRIu64 "}\n%s", minutes,
	                       monitor);

	g_autoptr(GString) iso = on_qemu ? grub_iso(kernel, line) : NULL;
	const GString *bytes = on_qemu ? iso : kernel->bytes;

	refuse_to_overwrite_log(path);
	write_file(image, bytes->str, bytes->len);
	write_file(path, yaml->str, yaml->len);
	say("wrote %s too, which the job fetches as %s", image, url);
}
