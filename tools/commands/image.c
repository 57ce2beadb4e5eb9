#include "tools/boot/grub.h"
#include "tools/boot/lava.h"
#include "tools/command.h"
#include "tools/events/vendor.h"
#include "tools/files.h"

#define KINDS "iso|netboot|menu|lava"
enum kind {
	KIND_ISO,
	KIND_NETBOOT,
	KIND_MENU,
	KIND_LAVA
};

static char *output, *kind_name, *kernel_path, *cpu;
static struct code_request code;
static struct lava_job job;

/* The entry's two files are the user's to copy. */
static void explain_menu(const struct kernel *kernel)
{
	say("add the entry to the machine's /boot/grub/custom.cfg, and copy %s to its "
	    "/boot/grub/pmuscope.elf",
	    kernel->path);
	if (!kernel->code)
		return;

	g_autofree char *path = g_str_equal(output, "-") ? g_strdup(CODE_MODULE_NAME)
	                                                 : g_strconcat(output, ".code", NULL);

	write_file(path, kernel->code->bytes->str, kernel->code->bytes->len);
	say("also copy %s to its /boot/grub/" CODE_MODULE_NAME, path);
}

COMMAND(image, .usage = "-o FILE [OPTION=VALUE...]", .most = ANY_NUMBER,
        .takes_kernel_options = true,
        .summary = "Write a bootable image, with the kernel's options checked and built in",
        .about = "  iso      boots on BIOS and UEFI, as a CD, virtual media or a USB stick\n"
                 "  netboot  FILE is the root folder of a TFTP server\n"
                 "  menu     an entry for the GRUB that a machine already has\n"
                 "  lava     a job for LAVA, with the image that it boots beside it",
        .flags = FLAGS(OUTPUT_FLAG(&output, "where to write it"),
                       TEXT_FLAG("kind", &kind_name, KINDS, "what to write (default: iso)"),
                       TEXT_FLAG("cpu", &cpu, "PROFILE|DUMP",
                                 "the machine, for vendor event names"),
                       TEXT_FLAG("device-type", &job.device_type, "TYPE",
                                 "LAVA's device type (default: qemu)"),
                       TEXT_FLAG("url", &job.folder_url, "URL",
                                 "the folder from which LAVA fetches the image"),
                       EVENT_TABLES_FLAG, KERNEL_FLAG(&kernel_path), CODE_FLAGS(&code)))
{
	const enum kind kind = choose("--kind", kind_name, KINDS);
	struct kernel *kernel = kernel_load(kernel_path);
	g_autofree char *typed = g_strjoinv(" ", arguments->words);
	g_autofree char *line = vendor_events_encode(typed, (struct event_target){.cpu = cpu});
	struct options options;

	if (!output)
		die("image needs -o FILE");
	if (kind != KIND_LAVA && (job.device_type || job.folder_url))
		die("--device-type and --url need --kind lava");
	code_request_guard(&code, output);
	kernel_add_code(kernel, &code);
	kernel_check_options(kernel, line, &options);
	if (*options.foreign)
		say("these words are no options of pmuscope, and have no effect:%s",
		    options.foreign);
	if (kind == KIND_LAVA) {
		lava_write_job(&job, kernel, line, &options, output);
		return STATUS_OK;
	}
	if (kind == KIND_NETBOOT) {
		grub_write_netboot(kernel, line, output);
		say("have DHCP name pmuscope/x86_64-efi/core.efi for UEFI, or "
		    "pmuscope/i386-pc/core.0 for BIOS");
		return STATUS_OK;
	}

	g_autoptr(GString) bytes =
	        kind == KIND_ISO ? grub_iso(kernel, line) : grub_menu_entry(kernel, line);

	write_file(output, bytes->str, bytes->len);
	if (kind == KIND_MENU)
		explain_menu(kernel);
	return STATUS_OK;
}
