/* pmuscope-sim: checks the request, then becomes the patched QEMU with the model loaded. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/core/emulator.h"
#include "sim/machine/leaves.h"
#include "sim/machine/profile.h"

#define EXIT_USAGE 2
#define MOST_DELAY 1000000
#define LEAST_MIB 32
#define MOST_MIB 65536
#define DEFAULT_MIB 4096 /* leaves a whole 1 GiB page free; RAM costs nothing until touched */
#define NODE_MIB 2048    /* at least: several times the largest L3 */

static struct {
	char *list, *dump, *machine, *fault, *seed, *delay, *cpus, *memory, *stats, *disturb;
	gboolean build, noisy, guest, lock_x2apic;
} request;

#define OPTION(name, kind, placeholder, about)                                      \
	{                                                                           \
#name, 0, 0, G_OPTION_ARG_##kind, &request.name, about, placeholder \
	}

static const GOptionEntry options[] = {
        OPTION(list, FILENAME, "profiles|faults", "List what is built in"),
        OPTION(dump, FILENAME, "PROFILE", "Print a profile as `cpuid -r` would"),
        OPTION(build, NONE, NULL, "Build the patched QEMU, unless it is in the cache"),
        OPTION(machine, FILENAME, "PROFILE|DUMP", "The machine: a profile, or `cpuid -r` output"),
        OPTION(fault, FILENAME, "NAME", "Plant a hardware bug"),
        OPTION(seed, FILENAME, "N", "Seed for everything random (1)"),
        OPTION(noisy, NONE, NULL, "Add stalls, jitter, SMIs and state left by firmware"),
        OPTION(disturb, FILENAME, "KIND:LENGTH:PERIOD,...",
               "Hold CPU 0 up; the times are in microseconds"),
        OPTION(guest, NONE, NULL, "Run under a hypervisor: costly MSRs and late interrupts"),
        {"lock-x2apic", .arg_data = &request.lock_x2apic,
         .description = "Start as if firmware had locked x2APIC mode on"},
        OPTION(delay, FILENAME, "CYCLES",
               "Time from raising an interrupt to its delivery (" G_STRINGIFY(DEFAULT_DELAY) ")"),
        OPTION(cpus, FILENAME, "N", "How many of the machine's CPUs to boot"),
        OPTION(memory, FILENAME, "MIB", "RAM, shared equally among the sockets"),
        OPTION(stats, FILENAME, "FILE", "Write the cost of the guest's NMI handler, as JSON"),
        {0},
};

G_GNUC_PRINTF(1, 2) G_NORETURN static void refuse(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fprintf(stderr, "pmuscope-sim: %s\n", g_strdup_vprintf(format, arguments));
	va_end(arguments);
	exit(EXIT_USAGE);
}

static uint64_t number(const char *option, const char *text, uint64_t fallback, uint64_t least,
                       uint64_t most)
{
	guint64 value = fallback;

	if (text && !g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL))
		refuse("--%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", option,
		       least, most, text);
	return value;
}

/* The build folder, or PREFIX/lib/pmuscope for a launcher in PREFIX/bin. */
static char *own_file(const char *name)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(self);
	g_autofree char *beside = g_build_filename(folder, name, NULL);

	if (g_file_test(beside, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&beside);
	return g_build_filename(folder, "..", "lib", "pmuscope", name, NULL);
}

static void list(const char *what)
{
	if (!strcmp(what, "profiles")) {
		for (const GList *link = profile_list(); link; link = link->next) {
			const struct profile *profile = link->data;

			printf("%-24s %s\n", profile->name, profile->about);
		}
	} else if (!strcmp(what, "faults")) {
		for (const GList *link = fault_list(); link; link = link->next) {
			const struct fault *fault = link->data;

			printf("%-24s %-15s %s\n", fault->name, fault->profile, fault->about);
		}
	} else {
		refuse("--list takes 'profiles' or 'faults', not '%s'", what);
	}
}

static GPtrArray *describe(const char *name)
{
	const struct profile *profile = profile_find(name);
	GError *error = NULL;
	GPtrArray *description;

	if (profile && !g_file_test(name, G_FILE_TEST_IS_REGULAR))
		return profile_describe(profile);
	if (!g_file_test(name, G_FILE_TEST_EXISTS))
		refuse("'%s' is neither a profile (see 'pmuscope list profiles') nor a file", name);
	description = dump_load(name, &error);
	if (!description)
		refuse("%s", error->message);
	return description;
}

static const struct fault *requested_fault(void)
{
	const struct fault *fault = request.fault ? fault_find(request.fault) : NULL;

	if (request.fault && !fault)
		refuse("unknown fault '%s' (see 'pmuscope list faults')", request.fault);
	return fault;
}

static void check_applies(const struct fault *fault, const char *name)
{
	for_each_cpu(cpu)
		if (!fault->applies || fault->applies(cpu))
			return;
	refuse("fault '%s' does not apply to %s; it does to %s", fault->name, name, fault->profile);
}

static void check_disturbances(const char *name)
{
	const char *complaint = disturbances_parse(machine.options.disturbances, request.disturb);

	if (complaint)
		refuse("--disturb %s: %s", request.disturb, complaint);
	if (machine.options.disturbances[DISTURB_STEAL].period && !is_guest(machine.cpus))
		refuse("--disturb steal needs a guest, such as skylake-guest, and %s is none",
		       name);
}

static uint64_t node_mib(void)
{
	const unsigned least = machine.sockets * LEAST_MIB;

	return number("memory", request.memory, MAX(DEFAULT_MIB, machine.sockets * NODE_MIB), least,
	              MOST_MIB) /
	       machine.sockets;
}

/* Returns a descriptor that QEMU inherits, so that a dump in a pipe is read only once. */
static int share_description(const GPtrArray *description)
{
	const int descriptor = memfd_create("cpuid", 0);
	FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");

	if (file)
		dump_print(description, file);
	if (!file || fflush(file))
		refuse("cannot pass the machine to QEMU: %s", g_strerror(errno));
	return descriptor;
}

static char *plugin_argument(const GPtrArray *description, const char *name)
{
	g_autofree char *library = own_file("pmuscope-sim.so");
	g_autofree char *short_name = g_path_get_basename(name);
	GString *argument = g_string_new(library);

	g_string_replace(argument, ",", ",,", 0);
	g_string_prepend(argument, "file=");
	g_string_append_printf(
	        argument,
	        ",cpuid=/proc/self/fd/%d,name=%s,fault=%s,seed=%" PRIu64 ",noisy=%d,delay=%" PRIu64
	        ",node-mib=%" PRIu64 ",x2apic-locked=%d",
	        share_description(description),
	        g_strcanon(short_name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.", '_'),
	        request.fault ? request.fault : "none",
	        number("seed", request.seed, 1, 0, UINT64_MAX), request.noisy,
	        number("delay", request.delay, DEFAULT_DELAY, 0, MOST_DELAY), node_mib(),
	        request.lock_x2apic);
	if (request.disturb) {
		g_autoptr(GString) list = g_string_new(request.disturb);

		g_string_replace(list, ",", ",,", 0);
		g_string_append_printf(argument, ",disturb=%s", list->str);
	}
	if (request.stats) {
		const int descriptor = creat(request.stats, 0666);

		if (descriptor < 0)
			refuse("%s: %s", request.stats, g_strerror(errno));
		g_string_append_printf(argument, ",stats-fd=%d", descriptor);
	}
	return g_string_free(argument, false);
}

G_GNUC_PRINTF(3, 4)
static void add_option(GPtrArray *command, const char *option, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(command, g_strdup(option));
	g_ptr_array_add(command, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

/* QEMU takes each CPU for a socket; the guest learns the real topology from CPUID alone. */
static void add_cpus_and_memory(GPtrArray *command)
{
	g_autofree char *model = features_for_qemu(machine.cpus[0].cpuid);
	unsigned first = 0;

	add_option(command, "-cpu", "%s,vendor=%s", model,
	           machine.cpus[0].id.vendor == VENDOR_INTEL ? "GenuineIntel" : "AuthenticAMD");
	add_option(command, "-smp", "%u,sockets=%u", machine.cpu_count, machine.cpu_count);
	add_option(command, "-m", "%" PRIu64, node_mib() * machine.sockets);
	for_each_cpu(cpu) {
		if (cpu->index + 1 < machine.cpu_count && cpu[1].socket == cpu->socket)
			continue;
		add_option(command, "-object", "memory-backend-ram,id=node%u,size=%" PRIu64 "M",
		           cpu->socket, node_mib());
		add_option(command, "-numa", "node,memdev=node%u,cpus=%u-%u", cpu->socket, first,
		           cpu->index);
		first = cpu->index + 1;
	}
}

static char *find_qemu(void)
{
	char *qemu = g_build_filename(g_get_user_cache_dir(), "pmuscope", "qemu-" QEMU_KEY,
	                              "qemu-system-x86_64", NULL);

	if (!g_file_test(qemu, G_FILE_TEST_IS_EXECUTABLE))
		refuse("the patched QEMU is not built yet: run `make sim` or `%s --build`",
		       program_invocation_name);
	return qemu;
}

G_NORETURN static void become(char **command)
{
	execv(command[0], command);
	refuse("%s: %s", command[0], g_strerror(errno));
}

G_NORETURN static void run(char **qemu_arguments)
{
	const struct fault *fault = requested_fault();
	const char *name = request.machine || !fault ? request.machine : fault->profile;
	GPtrArray *command = g_ptr_array_new(), *description;
	GError *error = NULL;

	if (!name)
		refuse("give --machine or --fault (see --help)");
	description = describe(name);
	if (!description_subset(description, number("cpus", request.cpus, 0, 1, MAX_CPUS), &error))
		refuse("%s: %s", name, error->message);
	for (unsigned i = 0; request.guest && i < description->len; i++)
		cpuid_edit(description->pdata[i], 1, 0)->ecx |= LEAF1_ECX_HYPERVISOR;
	machine_describe(description);
	if (request.lock_x2apic && !(cpu_leaf(machine.cpus, 1, 0).ecx & LEAF1_ECX_X2APIC))
		refuse("%s has no x2APIC to lock", name);
	if (fault)
		check_applies(fault, name);
	if (request.disturb)
		check_disturbances(name);

	add_option(command, "-accel", "tcg,thread=single");
	add_option(command, "-icount", "shift=0,sleep=off");
	add_option(command, "-rtc", "clock=vm,base=2025-01-01");
	add_option(command, "-L", "/usr/share/qemu");
	add_option(command, "-L", "/usr/share/seabios");
	add_cpus_and_memory(command);
	add_option(command, "-plugin", "%s", plugin_argument(description, name));
	g_ptr_array_insert(command, 0, find_qemu());
	while (*qemu_arguments)
		g_ptr_array_add(command, *qemu_arguments++);
	g_ptr_array_add(command, NULL);
	become((char **)command->pdata);
}

int main(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("-- QEMU-ARGUMENT...");
	GError *error = NULL;

	g_option_context_set_summary(context, "Runs a guest on QEMU with a simulated PMU.");
	g_option_context_add_main_entries(context, options, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error))
		refuse("%s (see --help)", error->message);
	if (request.list)
		list(request.list);
	else if (request.dump)
		dump_print(describe(request.dump), stdout);
	else if (request.build)
		become((char *[]){own_file("build-qemu.sh"), NULL});
	else
		run(argv + 1 + (argc > 1 && !strcmp(argv[1], "--")));
	if (fflush(stdout))
		refuse("cannot write: %s", g_strerror(errno));
	return 0;
}
