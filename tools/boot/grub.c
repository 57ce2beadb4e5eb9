#include "tools/boot/grub.h"

#include <errno.h>
#include <sys/stat.h>

#include "tools/files.h"
#include "tools/temporary.h"

#define KERNEL_NAME "pmuscope.elf"
#define ISO_NAME "pmuscope.iso"
#define MAX_ISO_SIZE (512 * MIB)
/* GRUB's rescue image asks for every partition module, and complains of any that is absent. */
static const char modules[] =
        "--install-modules=normal multiboot2 serial echo terminal test all_video "
        "part_acorn part_amiga part_apple "
        "part_bsd part_dfly part_dvh part_gpt part_msdos part_plan part_sun part_sunpc";
#define NO_EXTRAS "--fonts=", "--locales=", "--themes="

/* The file is padded to one size, so that new options can be written over it inside an image. */
#define CONFIG_SIZE (8 * KIB)
#define CONFIG_FIRST_LINE "# Boots pmuscope. Written by 'pmuscope image'.\n"

#define MENU_WAIT "set timeout=3\n"
#define NO_MENU_WAIT "set timeout=0\n"

/* Under UEFI, "text" is the way to no video mode and no error on a machine with no screen. */
#define CHOOSE_VIDEO                                                                       \
	"\tif [ $grub_platform = efi ]; then insmod efi_gop; set gfxpayload='auto;text'; " \
	"else set gfxpayload=text; fi\n"

/* Single quotes keep GRUB from expanding *, $, { and }. */
static void append_load(GString *script, const struct kernel *kernel, const char *options,
                        const char *more)
{
	g_auto(GStrv) words = g_strsplit(options, " ", 0);

	g_string_append(script, "multiboot2 $prefix/" KERNEL_NAME);
	for (char **word = words; *word; word++)
		if (**word)
			g_string_append_printf(script, " '%s'", *word);
	g_string_append(script, more);
	if (kernel->code)
		g_string_append(script, "\n\tmodule2 $prefix/" CODE_MODULE_NAME);
	g_string_append_c(script, '\n');
}

/* It defines the command `start [OPTION...]`, which leaves the UART alone unless it has to fail. */
static GString *config(const struct kernel *kernel, const char *options)
{
	GString *script = g_string_new(CONFIG_FIRST_LINE "function load {\n\t");

	append_load(script, kernel, options, " $@");
	return g_string_append(
	        script,
	        "}\n"
	        "function start {\n"
	        "\techo 'Starting pmuscope.'\n"
	        "\tif load $@; then\n"
	        "\t" CHOOSE_VIDEO "\t\tboot\n"
	        "\tfi\n"
	        "\tif serial --unit=0 --speed=115200; then terminal_output --append serial; fi\n"
	        "\techo 'GRUB cannot start pmuscope:'\n"
	        "\tload\n"
	        "}\n");
}

/* Someone who chooses an entry is at the screen, so those entries leave the summary there. */
static void append_menu(GString *script, const char *line)
{
	struct options options;
	struct error ignored;

	options_parse(&options, line, &ignored);
	const char *halt = options_has(&options, "end") ? "" : " end=halt";

	g_string_append_printf(
	        script,
	        MENU_WAIT "menuentry 'Run pmuscope' { start; }\n"
	                  "menuentry 'Run, and save the log in UEFI variables' { start%s%s; }\n"
	                  "menuentry 'Safe run, on one CPU' { start%s%s%s; }\n",
	        options.save ? "" : " save=efi", halt, options.smp ? " smp=off" : "",
	        options.cpus == CPUS_LIST ? " cpus=0" : "", halt);
}

static GString *padded_config(const struct kernel *kernel, const char *options)
{
	GString *script = config(kernel, options);

	append_menu(script, options);
	while (script->len < CONFIG_SIZE - 1)
		g_string_append_c(script, '#');
	return g_string_append_c(script, '\n');
}

static void write_into(const char *folder, const char *name, const GString *bytes)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);

	if (g_mkdir_with_parents(folder, 0777) != 0)
		die("cannot make %s: %s", folder, g_strerror(errno));
	write_file(path, bytes->str, bytes->len);
}

static void write_kernel(const char *folder, const struct kernel *kernel)
{
	write_into(folder, KERNEL_NAME, kernel->bytes);
	if (kernel->code)
		write_into(folder, CODE_MODULE_NAME, kernel->code->bytes);
}

static GString *master_iso(const struct kernel *kernel, const GString *script)
{
	const char *work = temporary_folder();
	g_autofree char *tree = g_build_filename(work, "tree", NULL);
	g_autofree char *prefix = g_build_filename(tree, "boot", "grub", NULL);
	g_autofree char *path = g_build_filename(work, ISO_NAME, NULL);

	write_kernel(prefix, kernel);
	write_into(prefix, "grub.cfg", script);
	g_free(output_of((const char *[]){"grub-mkrescue", modules, NO_EXTRAS, "-o", path, tree,
	                                  "-volid", "PMUSCOPE", NULL}));

	GString *iso = read_file(path, MAX_ISO_SIZE);

	temporary_folder_remove();
	return iso;
}

/* The program's own image with another script in it; NULL unless it holds this very kernel. */
static GString *patch_own_iso(const struct kernel *kernel, const GString *script)
{
	g_autofree char *path = find_own_file(ISO_NAME);

	if (!path || kernel->code)
		return NULL;

	g_autoptr(GString) iso = read_file(path, MAX_ISO_SIZE);
	char *old = memmem(iso->str, iso->len, CONFIG_FIRST_LINE, strlen(CONFIG_FIRST_LINE));

	if (!old || (size_t)(iso->str + iso->len - old) < script->len ||
	    !memmem(iso->str, iso->len, kernel->bytes->str, kernel->bytes->len))
		return NULL;
	memcpy(old, script->str, script->len);
	return g_steal_pointer(&iso);
}

GString *grub_iso(const struct kernel *kernel, const char *options)
{
	g_autoptr(GString) script = padded_config(kernel, options);
	GString *iso = patch_own_iso(kernel, script);

	return iso ? iso : master_iso(kernel, script);
}

bool grub_skip_menu(GString *iso)
{
	char *script = memmem(iso->str, iso->len, CONFIG_FIRST_LINE, strlen(CONFIG_FIRST_LINE));
	char *wait = script ? strstr(script, MENU_WAIT) : NULL;

	if (wait)
		memcpy(wait, NO_MENU_WAIT, sizeof(NO_MENU_WAIT) - 1);
	return wait;
}

const char *grub_image_without_menu(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    (uint64_t)status.st_size > MAX_ISO_SIZE)
		return path;
	g_autoptr(GString) iso = read_file(path, MAX_ISO_SIZE);

	return grub_skip_menu(iso) ? memory_file(iso) : path;
}

void grub_write_netboot(const struct kernel *kernel, const char *options, const char *folder)
{
	g_autoptr(GString) script = config(kernel, options);
	g_autofree char *prefix = g_build_filename(folder, "pmuscope", NULL);
	g_autofree char *root = g_strconcat("--net-directory=", folder, NULL);

	g_string_append(script, "start\n");
	write_kernel(prefix, kernel);
	g_free(output_of(
	        (const char *[]){"grub-mknetdir", root, "--subdir=/pmuscope", NO_EXTRAS, NULL}));
	write_into(prefix, "grub.cfg", script);
}

GString *grub_menu_entry(const struct kernel *kernel, const char *options)
{
	GString *script =
	        g_string_new("menuentry 'pmuscope' --id pmuscope {\n\tinsmod multiboot2\n\t");

	append_load(script, kernel, options, "");
	return g_string_append(script, CHOOSE_VIDEO "}\n");
}
