#include "tools/live/receiver.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/files.h"

#define MOST_BOOTS 3
#define END_SECONDS 20    /* from the last result to `end` */
#define REPLAY_SECONDS 10 /* from the first byte to the last that a console server had kept */
#define GARBLE_SECONDS 2
#define PATIENCE_SECONDS 10
#define LEAST_GARBLED_BYTES 8
#define LONGEST_POLL G_USEC_PER_SEC
#define CLOSED (-1)

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t signalled;

static void on_signal(int number)
{
	signalled = number;
}

/* Unlike SIG_IGN, this is not handed down to a child. */
static void on_write_failure(G_GNUC_UNUSED int number)
{
}

/* Under nohup, SIGHUP stays ignored. */
static void handle_signals(void (*handler)(int))
{
	for (size_t i = 0; i < ARRAY_SIZE(stopping_signals); i++)
		if (signal(stopping_signals[i], handler) == SIG_IGN &&
		    stopping_signals[i] == SIGHUP)
			signal(SIGHUP, SIG_IGN);
}

static void stop_for(struct receiver *receiver, enum stop reason)
{
	if (!receiver->stop)
		receiver->stop = reason;
}

static int64_t time_left(int64_t since, double seconds)
{
	return since + (int64_t)(seconds * G_USEC_PER_SEC) - g_get_monotonic_time();
}

static bool has_begun(const struct boot_log *boot)
{
	return boot->entries->len && g_array_index(boot->entries, struct entry, 0).sequence == 0;
}

static bool may_be_replay(const struct receiver *receiver)
{
	return receiver->joins_late && !has_begun(receiver->log->current) &&
	       time_left(receiver->first_byte_time, REPLAY_SECONDS) > 0;
}

static void on_begin(struct receiver *receiver)
{
	if (++receiver->starts == 1 || receiver->stop)
		return;
	progress_clear(&receiver->progress);
	say("the machine started again before run %u had ended", receiver->log->boots->len - 1);
	if (receiver->starts > MOST_BOOTS)
		stop_for(receiver, STOP_REBOOTING);
}

static void on_entry(void *listener, const struct entry *entry)
{
	struct receiver *receiver = listener;

	receiver->last_record_time = g_get_monotonic_time();
	if (receiver->saved)
		log_file_begin(receiver->saved);
	if (!receiver->quiet)
		progress_show(&receiver->progress, entry);
	if (span_is(entry->type, "begin"))
		on_begin(receiver);
	if (entry_ends_run(entry) && may_be_replay(receiver)) {
		progress_clear(&receiver->progress);
		receiver->progress = (struct progress){0};
		say("that was the end of a run which began before this capture; waiting for the "
		    "next");
	} else if (entry_ends_run(entry)) {
		stop_for(receiver, STOP_LAST_RECORD);
	}
}

void receiver_init(struct receiver *receiver)
{
	*receiver = (struct receiver){
	        .input = CLOSED, .side = CLOSED, .log = log_new(), .side_text = g_string_new(NULL)};
	receiver->log->on_entry = on_entry;
	receiver->log->listener = receiver;
	/* A closed pipe or a limit on file sizes must not end the program in the middle of a run.
	 */
	signal(SIGPIPE, on_write_failure);
	signal(SIGXFSZ, on_write_failure);
}

void receiver_add(struct receiver *receiver, const char *bytes, size_t size)
{
	if (!receiver->log->bytes)
		receiver->first_byte_time = g_get_monotonic_time();
	for (size_t i = 0; i < size && !receiver->log->records; i++)
		if (!g_ascii_isprint(bytes[i]) && !g_ascii_isspace(bytes[i]) && bytes[i] != '\033')
			receiver->garbled_bytes++;
	if (receiver->saved)
		log_file_add(receiver->saved, bytes, size);
	if (!log_feed(receiver->log, bytes, size))
		stop_for(receiver, STOP_REFUSED);
}

static void add_side_text(struct receiver *receiver, const char *bytes, size_t size)
{
	GString *text = g_string_append_len(receiver->side_text, bytes, (gssize)size);
	char *line = text->str;

	for (char *end; (end = memchr(line, '\n', (size_t)(text->str + text->len - line)));
	     line = end + 1) {
		*end = '\0';
		progress_clear(&receiver->progress);
		if (receiver->on_side_line(receiver, line))
			stop_for(receiver, STOP_SIDE);
	}
	g_string_erase(text, 0, line - text->str);
}

/* A terminal whose other end has gone fails with EIO, which counts as closing. */
static void read_from(struct receiver *receiver, int *input,
                      void (*add)(struct receiver *receiver, const char *bytes, size_t size))
{
	char buffer[READ_SIZE];
	const ssize_t size = read(*input, buffer, sizeof(buffer));

	if (size > 0) {
		add(receiver, buffer, (size_t)size);
	} else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
		close(*input);
		*input = CLOSED;
	}
}

static bool is_closed(const struct receiver *receiver)
{
	return receiver->input == CLOSED && receiver->side == CLOSED;
}

/* Waits briefly even so, since a signal can come just before poll(). */
static void pump(struct receiver *receiver, int64_t microseconds)
{
	struct pollfd inputs[] = {{receiver->input, POLLIN}, {receiver->side, POLLIN}};

	if (poll(inputs, ARRAY_SIZE(inputs), (int)(MIN(microseconds, LONGEST_POLL) / 1000) + 1) <=
	    0)
		return;
	if (inputs[0].revents)
		read_from(receiver, &receiver->input, receiver_add);
	if (inputs[1].revents)
		read_from(receiver, &receiver->side, add_side_text);
}

/* Each is said once, and only before the first record. The wait goes on. */
static void give_hints(struct receiver *receiver)
{
	const size_t bytes = receiver->log->bytes;

	if (!receiver->warned_of_garble && receiver->garbled_bytes >= LEAST_GARBLED_BYTES &&
	    receiver->garbled_bytes > bytes / 4 &&
	    time_left(receiver->first_byte_time, GARBLE_SECONDS) <= 0) {
		say("what arrives is not text, so the baud rate is probably wrong: --baud, the BMC "
		    "and "
		    "console= must agree");
		receiver->warned_of_garble = receiver->warned_of_waiting = true;
	}
	if (!receiver->warned_of_waiting &&
	    time_left(receiver->start_time, PATIENCE_SECONDS) <= 0) {
		say("still waiting: %zu bytes so far, and no record. If the machine has booted, "
		    "check "
		    "the port, the baud rate and console=",
		    bytes);
		receiver->warned_of_waiting = true;
	}
}

/* A machine that powers off can take `end` with it, still in the BMC's buffer. */
static uint64_t allowed_silence(const struct receiver *receiver)
{
	return progress_is_done(&receiver->progress) ? min_u64(receiver->silence, END_SECONDS)
	                                             : receiver->silence;
}

enum stop receiver_wait(struct receiver *receiver)
{
	receiver->start_time = receiver->last_record_time = g_get_monotonic_time();
	handle_signals(on_signal);
	while (!receiver->stop) {
		pump(receiver, LONGEST_POLL);
		if (receiver->joins_late && !receiver->log->records)
			give_hints(receiver);
		if (signalled)
			stop_for(receiver, STOP_SIGNAL);
		if (is_closed(receiver))
			stop_for(receiver, STOP_CLOSED);
		if (receiver->timeout &&
		    time_left(receiver->start_time, (double)receiver->timeout) <= 0)
			stop_for(receiver, STOP_TIMEOUT);
		if (receiver->silence &&
		    time_left(receiver->last_record_time, (double)allowed_silence(receiver)) <= 0)
			stop_for(receiver, STOP_SILENCE);
	}
	progress_clear(&receiver->progress);
	return receiver->stop;
}

bool receiver_drain(struct receiver *receiver, double seconds)
{
	const int64_t start = g_get_monotonic_time();

	for (int64_t left; !is_closed(receiver) && (left = time_left(start, seconds)) > 0;)
		pump(receiver, left);
	return is_closed(receiver);
}

const struct boot_log *receiver_finish(struct receiver *receiver)
{
	const GPtrArray *boots = receiver->log->boots;
	const bool accepted = log_finish(receiver->log);

	handle_signals(SIG_DFL);
	progress_clear(&receiver->progress);
	g_string_free(receiver->side_text, true);
	if (receiver->saved && receiver->log->scanner.damaged)
		log_file_begin(receiver->saved);
	if (!accepted)
		die("the log is refused: %s", receiver->log->refusal.text);
	if (receiver->stop == STOP_TIMEOUT && !receiver->quiet)
		say("time is up after %" PRIu64 " s (--timeout)", receiver->timeout);
	if (receiver->stop == STOP_SILENCE && progress_is_done(&receiver->progress))
		say("every test has ended, but the last record did not come");
	else if (receiver->stop == STOP_SILENCE)
		say("no record for %" PRIu64 " s, which counts as a hang (--silence)",
		    receiver->silence);
	if (receiver->stop == STOP_SIGNAL)
		say("stopped by a signal: %s", g_strsignal(signalled));
	if (receiver->stop == STOP_REBOOTING)
		say("the machine keeps resetting; this is the last run that was cut short");
	return boots->pdata[boots->len - (receiver->stop == STOP_REBOOTING ? 2 : 1)];
}
