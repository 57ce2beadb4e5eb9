#include <unistd.h>

#include "lib/catalog.h"
#include "tools/boot/grub.h"
#include "tools/command.h"
#include "tools/cpu/load.h"
#include "tools/each.h"
#include "tools/events/vendor.h"
#include "tools/files.h"
#include "tools/live/boots.h"
#include "tools/live/kvm_probe.h"

#define SILENCE_SECONDS 60
#define PROGRESS_SECONDS 10
#define MOST_BOOTS 1000
#define SIMULATOR_SLOWNESS 5
#define SAMPLES_IN_A_SILENCE 50000
/* The simulator is slow, and its timings mean nothing. */
#define SIMULATOR_SAMPLES "samples=200"
#define SIMULATOR_LIMIT "limit=500ms"

static struct {
	char *accelerator, *firmware, *cpus, *memory, *kernel, *medium, *image;
	char *sim, *fault, *seed, *delay, *stats, *disturb;
	char *log, *timeout, *silence, *boots, *qemu;
	gboolean noisy, guest, lock_x2apic, append;
	struct code_request code;
	struct report_flags report;
} given;

/* NULL if the simulator is not wanted. */
static GStrv simulator_flags(void)
{
	const struct {
		const char *flag, *value;
	} flags[] = {
	        {"--machine", given.sim}, {"--fault", given.fault},     {"--delay", given.delay},
	        {"--stats", given.stats}, {"--disturb", given.disturb},
	};
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	if (!given.sim && !given.fault) {
		if (given.seed || given.delay || given.stats || given.disturb || given.noisy)
			die("--seed, --noisy, --delay, --disturb and --sim-stats need --sim");
		if (given.guest || given.lock_x2apic)
			die("--guest and --lock-x2apic need --sim");
		return NULL;
	}
	if (given.sim)
		simulator_check_profile(given.sim);
	if (given.fault)
		simulator_check_fault(given.fault);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].value)
			g_strv_builder_add_many(words, flags[i].flag, flags[i].value, NULL);
	if (given.noisy)
		g_strv_builder_add(words, "--noisy");
	if (given.guest)
		g_strv_builder_add(words, "--guest");
	if (given.lock_x2apic)
		g_strv_builder_add(words, "--lock-x2apic");
	return g_strv_builder_end(words);
}

static void check_guest(const struct guest *guest, const struct arguments *arguments)
{
	size_t size;

	if (given.cpus)
		choose_number("--cpus", given.cpus, 1, MAX_CPUS);
	if (given.memory)
		choose_number("--memory", given.memory, 1, UINT32_MAX);
	if (guest->simulator && guest->accelerator == ACCEL_KVM)
		die("the simulator runs on TCG, not with --accel kvm");
	if (guest->simulator && given.qemu)
		die("the simulator has a QEMU of its own, so --qemu does not apply");
	if (guest->firmware == FIRMWARE_DIRECT && (given.image || given.medium))
		die("--firmware direct boots no image, so --image and --media do not apply");
	if (given.image && (arguments->count || given.kernel || guest->module))
		die("an image has its kernel, code and options built in; make another with "
		    "'pmuscope "
		    "image'");
	if (given.image)
		close(open_input(given.image, &size));
}

/* Whether tests= selects a measurement: one of the user's benchmarks, or else one of ours. */
static bool selects_measurement(const struct kernel *kernel, const char *globs, bool users)
{
	for_each_element(struct test, test, kernel->tests)
		if (test->kind == TEST_MEASUREMENT && catalog_selects_test(globs, test) &&
		    g_str_has_prefix(test->name, CODE_TEST_PREFIX) == users)
			return true;
	return false;
}

static bool runs_code(const struct kernel *kernel, const struct options *options)
{
	if (!kernel->code)
		return false;
	if (options->workload_name)
		return code_module_find(&kernel->code->module, options->workload_name);
	return !options->tests || selects_measurement(kernel, options->tests, true);
}

/* The user's benchmarks choose their number of runs by how long one takes. */
static bool takes_samples(const struct kernel *kernel, const struct options *options)
{
	if (options->tests && selects_measurement(kernel, options->tests, false))
		return true;
	return !runs_code(kernel, options) && (!options->tests || options->events || options->raw);
}

static char *checked_options(const struct kernel *kernel, char **words, bool simulated,
                             struct options *options)
{
	const struct event_target target = {.cpu = given.sim, .is_host = !simulated};
	g_autofree char *typed = g_strjoinv(" ", words);
	g_autofree char *line = vendor_events_encode(typed, target);

	kernel_check_options(kernel, line, options);

	GString *all = g_string_new(line);

	if (simulated && !options->samples && takes_samples(kernel, options))
		g_string_append(all, " " SIMULATOR_SAMPLES);
	if (simulated && !options_has(options, "limit") && runs_code(kernel, options))
		g_string_append(all, " " SIMULATOR_LIMIT);
	return g_strchug(g_string_free(all, false));
}

static char *temporary_image(const struct kernel *kernel, const char *line)
{
	g_autoptr(GString) iso = grub_iso(kernel, line);

	grub_skip_menu(iso);
	return memory_file(iso);
}

/* A measurement prints nothing while it runs. Soaks and profiles report their progress. */
static uint64_t default_silence(const struct guest *guest, const struct options *options)
{
	const uint64_t duration = options->duration_ns / 1000000000;
	const uint64_t seconds =
	        SILENCE_SECONDS * max_u64(options->samples / SAMPLES_IN_A_SILENCE, 1) +
	        2 * (catalog_selects(options->tests ?: "*", "uncore.bandwidth")
	                     ? duration
	                     : min_u64(duration, PROGRESS_SECONDS));

	return guest->simulator ? seconds * SIMULATOR_SLOWNESS : seconds;
}

/* What the user left open depends on the host. */
static void complete_guest(struct guest *guest, const struct kernel *kernel)
{
	if (!given.accelerator && !guest->simulator)
		guest->accelerator = kvm_probe(given.qemu);
	if (!given.firmware && !given.image && !given.medium &&
	    (guest->simulator || kernel->code || guest->accelerator == ACCEL_KVM))
		guest->firmware = FIRMWARE_DIRECT;
	if (guest->image)
		guest->image = grub_image_without_menu(guest->image);
	else if (guest->firmware != FIRMWARE_DIRECT)
		guest->image = temporary_image(kernel, guest->options);
}

COMMAND(run, .usage = "[OPTION=VALUE...] [-- QEMU-ARG...]", .most = ANY_NUMBER,
        .takes_kernel_options = true, .passes_arguments = true,
        .summary = "Boot the kernel under QEMU or the simulator, and print its report",
        .about = "Arguments after -- go to QEMU, and override the machine that pmuscope chose.",
        .flags = FLAGS(
                TEXT_FLAG("accel", &given.accelerator, ACCELERATORS,
                          "default: KVM, unless it is absent or slower"),
                TEXT_FLAG("firmware", &given.firmware, FIRMWARES,
                          "default: bios; direct with KVM, --sim or code"),
                TEXT_FLAG("cpus", &given.cpus, "N", "default: 2, or the simulator's choice"),
                TEXT_FLAG("memory", &given.memory, "MIB",
                          "default: 512, or the simulator's choice"),
                TEXT_FLAG("media", &given.medium, MEDIA, "how the image is attached (default: cd)"),
                TEXT_FLAG("image", &given.image, "FILE", "boot what 'pmuscope image' wrote"),
                KERNEL_FLAG(&given.kernel), EVENT_TABLES_FLAG, CODE_FLAGS(&given.code),
                TEXT_FLAG("qemu", &given.qemu, "PROGRAM", "default: qemu-system-x86_64"),
                TEXT_FLAG("boots", &given.boots, "N", "boot N times, into one log and one table"),
                TEXT_FLAG("sim", &given.sim, "PROFILE|DUMP", "simulate this machine's PMU"),
                TEXT_FLAG("fault", &given.fault, "NAME", "plant a hardware bug in the simulator"),
                SWITCH_FLAG("noisy", &given.noisy, "add stalls, jitter and SMIs to the simulator"),
                TEXT_FLAG("disturb", &given.disturb, "KIND:LENGTH:PERIOD,...",
                          "plant delays in the simulator; times in microseconds"),
                SWITCH_FLAG("guest", &given.guest, "run the simulated machine under a hypervisor"),
                SWITCH_FLAG("lock-x2apic", &given.lock_x2apic,
                            "simulate firmware that has locked x2APIC mode on"),
                TEXT_FLAG("seed", &given.seed, "N", "the simulator's random seed"),
                TEXT_FLAG("delay", &given.delay, "CYCLES",
                          "the simulator's interrupt delivery delay"),
                TEXT_FLAG("sim-stats", &given.stats, "FILE",
                          "write the NMI handler's cost, as JSON"),
                LOG_FLAG(&given.log, "save the serial log"), APPEND_FLAG(&given.append),
                REPORT_FLAGS(given.report), TIMEOUT_FLAG(&given.timeout),
                TEXT_FLAG("silence", &given.silence, "SECONDS",
                          "this long with no record is a hang (default: 60, more for long runs)")))
{
	const struct request request = request_parse(&given.report);

	if (given.sim)
		given.sim = (char *)dump_lasting_name(given.sim);

	struct kernel *kernel = kernel_load(given.kernel);

	code_request_guard(&given.code, given.log);
	kernel_add_code(kernel, &given.code);

	g_auto(GStrv) simulator = simulator_flags();
	struct options options;
	g_autofree char *line = checked_options(kernel, arguments->words, simulator, &options);
	const struct guest guest = {
	        .qemu = given.qemu,
	        .accelerator = choose("--accel", given.accelerator, ACCELERATORS),
	        .simulator = simulator,
	        .cpus = given.cpus,
	        .memory_mib = given.memory,
	        .firmware = choose("--firmware", given.firmware, FIRMWARES),
	        .kernel = kernel->path,
	        .options = line,
	        .module = kernel->code ? memory_file(kernel->code->bytes) : NULL,
	        .image = given.image,
	        .medium = choose("--media", given.medium, MEDIA),
	        .extra = arguments->passed,
	};
	struct boots boots = {
	        .guest = guest,
	        .count = given.boots ? choose_number("--boots", given.boots, 1, MOST_BOOTS) : 0,
	        .seed = given.seed ? choose_number("--seed", given.seed, 0, UINT64_MAX) : 1,
	        .timeout = choose_seconds("--timeout", given.timeout, 0),
	        .silence = choose_seconds("--silence", given.silence,
	                                  default_silence(&guest, &options)),
	        .powers_off = options.end != END_HALT,
	};

	check_guest(&guest, arguments);
	if (!given.image) {
		kernel_check_globs(kernel, "--require", request.gate.required);
		kernel_check_globs(kernel, "--expect-fail", request.gate.expected_to_fail);
	}
	complete_guest(&boots.guest, kernel);
	if (given.log)
		boots.saved = log_file_open(given.log, given.append);
	if (given.stats)
		refuse_to_overwrite_log(given.stats);
	return boots_run(&boots, &request);
}
