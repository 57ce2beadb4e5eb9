#include <errno.h>
#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include "lib/console_spec.h"
#include "tools/command.h"
#include "tools/files.h"
#include "tools/live/child.h"
#include "tools/report/request.h"

/* A large server can spend a quarter of an hour in its firmware. */
#define SILENCE_SECONDS 1800
#define LINGER_SECONDS 0.2
/* At the end of its input, ipmitool frees the BMC's only serial session. */
#define SIGN_OFF_SECONDS 2
#define SOURCES "DEVICE | - | -- COMMAND..."

static char *log_path, *baud, *timeout, *silence;
static gboolean append;
static struct report_flags wanted;

/* Raw 8N1, with no flow control and no need of a carrier. What came earlier is stale. */
static void set_up_port(int port, const char *device)
{
	const speed_t speed =
	        baud ? choose_number("--baud", baud, 50, UINT32_MAX) : CONSOLE_DEFAULT_BAUD;
	struct termios settings = {.c_cflag = CS8 | CREAD | CLOCAL, .c_cc[VMIN] = 1};

	if (cfsetspeed(&settings, speed) != 0)
		die("--baud %u is not a standard rate", speed);
	if (tcsetattr(port, TCSANOW, &settings) != 0 || tcflush(port, TCIFLUSH) != 0)
		die("cannot set up %s: %s", device, g_strerror(errno));
}

static int open_device(const char *device)
{
	if (strcmp(device, "-") == 0)
		return STDIN_FILENO;

	const int port = open(device, O_RDONLY | O_NOCTTY | O_NONBLOCK);

	if (port < 0)
		die("cannot open %s: %s", device, g_strerror(errno));
	if (g_file_test(device, G_FILE_TEST_IS_DIR))
		die("%s is a folder, not a serial device", device);
	if (isatty(port))
		set_up_port(port, device);
	return port;
}

static bool pass_on(G_GNUC_UNUSED struct receiver *receiver, const char *line)
{
	fprintf(stderr, "%s\n", line);
	return false;
}

static void start_command(struct child *child, char **command, struct receiver *receiver)
{
	g_autoptr(GError) error = NULL;

	if (!child_start(child, command, receiver, &error))
		die("%s", error->message);
	receiver->on_side_line = pass_on;
}

COMMAND(capture, .usage = SOURCES, .most = 1, .passes_arguments = true,
        .summary = "Follow a machine's serial port to the end of a run, and print the report",
        .about = "It reads a serial device, standard input, or the output of a command, which it\n"
                 "ends afterwards. Start it before the machine boots. The log is written as it\n"
                 "arrives, so Ctrl-C loses nothing. For serial-over-LAN:\n\n"
                 "  pmuscope capture --log run.log -- ipmitool -I lanplus -H BMC -E sol activate",
        .flags = FLAGS(LOG_FLAG(&log_path, "save the log"), APPEND_FLAG(&append),
                       TEXT_FLAG("baud", &baud, "RATE", "the port's rate (default: 115200)"),
                       REPORT_FLAGS(wanted), TIMEOUT_FLAG(&timeout),
                       TEXT_FLAG("silence", &silence, "SECONDS",
                                 "give up after this long with no record (default: 1800)")))
{
	const struct request request = request_parse(&wanted);
	const char *device = arguments->words[0];
	char **command = arguments->passed;
	struct receiver receiver;
	struct child child = {0};

	if (!device == !*command)
		die("capture takes " SOURCES "; see 'pmuscope capture --help'");
	receiver_init(&receiver);
	receiver.timeout = choose_seconds("--timeout", timeout, 0);
	receiver.silence = choose_seconds("--silence", silence, SILENCE_SECONDS);
	if (device && log_path && same_file(device, log_path))
		die("--log %s is the input itself", log_path);
	receiver.joins_late = true;
	if (log_path)
		receiver.saved = log_file_open(log_path, append);
	if (device)
		receiver.input = open_device(device);
	else
		start_command(&child, command, &receiver);
	say("waiting for records%s", log_path ? "" : "; with no --log, only the report is kept");
	if (receiver_wait(&receiver) == STOP_SIGNAL)
		receiver_drain(&receiver, LINGER_SECONDS); /* for what was on its way */
	if (!device)
		child_end(&child, &receiver, SIGN_OFF_SECONDS);

	const struct boot_log *last = receiver_finish(&receiver);
	const bool saved = !log_path || log_file_close(receiver.saved);

	if (!receiver.log->records && receiver.log->bytes)
		say("%zu bytes came, but no record: check the baud rate and console=",
		    receiver.log->bytes);
	if (!receiver.log->records && !receiver.log->scanner.damaged &&
	    receiver.stop == STOP_CLOSED)
		die("the input ended with no record");

	const enum status status = report_boot(&request, last, log_path);

	return saved ? status : STATUS_USAGE;
}
