#include "lib/foreign_words.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "lib/bits.h"
#include "lib/spelling.h"

#define MAX_NAME 16
#define SHORT_NAME 4

/* A glob with no '=' stands for the name, whatever its value. */
static const char *const linux_parameters[] = {
        /* Those that have, or come close to, the name of an option. */
        "console=tty", "console=tty[0-9]*", "console=hvc*", "console=xvc*", "console=ttyAMA*",
        "console=ttyUSB*", "console=ttynull", "console=null", "console=", "consoleblank",
        "idle=poll", "idle=halt", "idle=nomwait", "apic=debug", "apic=verbose", "apic=quiet",
        "acpi", "edd", "lapic", "maxcpus", "nosm[apt]*", "panic",
        /* Others that VMMs, cloud images and boot loaders add. */
        "apparmor", "audit", "biosdevname", "clocksource", "crashkernel", "debug", "ds", "dyndbg",
        "early*", "efi", "elevator", "hostname", "hpet", "hugepages*", "init*", "iommu", "ip",
        "isolcpus", "loglevel", "lpj", "mce", "mem", "memmap", "mitigations", "modules", "noacpi",
        "no*apic", "noht", "nohz", "noinitrd", "nokaslr", "nomce", "nomodeset", "nomodule*",
        "nopti", "noreplace-smp", "noresume", "nosoftlockup", "nousb", "nowatchdog", "numa", "oops",
        "pci", "preempt", "pti", "quiet", "rdinit", "reboot", "resume", "rhgb", "ro", "root*",
        "security", "selinux", "single", "splash", "swiotlb", "tsc", "vga", "video", "vsyscall"};

bool is_linux_parameter(const char *word)
{
	char name[2 * MAX_NAME];

	if (strcmp(word, "rw") == 0) /* with a value it is a slip for raw= */
		return true;
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "="), word);
	for (size_t i = 0; i < ARRAY_SIZE(linux_parameters); i++) {
		const char *glob = linux_parameters[i];

		if (fnmatch(glob, strchr(glob, '=') ? word : name, FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

bool has_foreign_form(const char *word)
{
	return strcspn(word, "._/") < strcspn(word, "=");
}

bool is_misspelling(const char *word, const char *name)
{
	const char *start = word + strspn(word, "-");
	char typed[MAX_NAME];

	snprintf(typed, sizeof(typed), "%.*s", (int)strcspn(start, "=:"), start);
	return edit_distance(typed, name) <= (strlen(name) > SHORT_NAME ? 2U : 1U);
}
