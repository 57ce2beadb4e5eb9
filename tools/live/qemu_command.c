#include "tools/files.h"
#include "tools/live/qemu.h"

#define DEFAULT_CPUS "2"
#define DEFAULT_MIB "512"
#define ADD(command, ...) g_strv_builder_add_many(command, __VA_ARGS__, NULL)

static void add_simulator(GStrvBuilder *command, const struct guest *guest)
{
	g_autofree char *launcher = own_file("pmuscope-sim");

	ADD(command, launcher);
	g_strv_builder_addv(command, (const char **)guest->simulator);
	if (guest->cpus)
		ADD(command, "--cpus", guest->cpus);
	if (guest->memory_mib)
		ADD(command, "--memory", guest->memory_mib);
	ADD(command, "--");
}

static void add_plain_qemu(GStrvBuilder *command, const struct guest *guest)
{
	const bool kvm = guest->accelerator == ACCEL_KVM;

	ADD(command, guest->qemu ? guest->qemu : "qemu-system-x86_64");
	ADD(command, "-accel", kvm ? "kvm" : "tcg");
	ADD(command, "-cpu", kvm ? "host" : "max");
	ADD(command, "-smp", guest->cpus ? guest->cpus : DEFAULT_CPUS);
	ADD(command, "-m", guest->memory_mib ? guest->memory_mib : DEFAULT_MIB);
}

/* COM1 goes to the log, unless the user connects the character device "log" elsewhere. */
static void add_console(GStrvBuilder *command, const struct guest *guest)
{
	ADD(command, "-chardev", "stdio,id=log,signal=off");
	for (char **word = guest->extra; word && *word; word++)
		if (g_regex_match_simple("\\bchardev[0-9]?[:=]log(,|$)", *word, 0, 0))
			return;
	ADD(command, "-serial", "chardev:log");
}

static void add_image(GStrvBuilder *command, const struct guest *guest)
{
	g_autoptr(GString) drive = g_string_new(guest->image);

	g_string_replace(drive, ",", ",,", 0);
	g_string_prepend(drive, "if=none,id=image,format=raw,readonly=on,file.filename=");
	ADD(command, "-drive", drive->str);
	if (guest->medium == MEDIUM_USB)
		ADD(command, "-device", "qemu-xhci", "-device",
		    "usb-storage,drive=image,bootindex=0");
	else
		ADD(command, "-device", "ide-cd,drive=image,bootindex=0");
	if (guest->firmware == FIRMWARE_UEFI)
		ADD(command, "-bios", "OVMF.fd");
}

/* qboot starts far sooner than SeaBIOS where each instruction is slow. It sets up no SMIs. */
static void add_kernel(GStrvBuilder *command, const struct guest *guest)
{
	ADD(command, "-kernel", guest->kernel, "-append", guest->options);
	if (guest->module)
		ADD(command, "-initrd", guest->module);
	if (guest->simulator || guest->accelerator == ACCEL_KVM)
		ADD(command, "-bios", "qboot.rom");
}

GStrv qemu_command(const struct guest *guest)
{
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();

	if (guest->simulator)
		add_simulator(command, guest);
	else
		add_plain_qemu(command, guest);
	ADD(command, "-M", "q35", "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot");
	add_console(command, guest);
	if (guest->firmware == FIRMWARE_DIRECT)
		add_kernel(command, guest);
	else
		add_image(command, guest);
	if (guest->extra)
		g_strv_builder_addv(command, (const char **)guest->extra);
	return g_strv_builder_end(command);
}
