#include "tools/live/boots.h"

#include <inttypes.h>

#include "tools/fleet/fleet.h"

/* Boots with one seed would be the same to the tick, and show no noise. */
static GStrv command_of(const struct boots *boots, uint64_t index)
{
	g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
	g_autofree char *seed = g_strdup_printf("--seed=%" PRIu64, boots->seed + index);
	struct guest guest = boots->guest;

	if (!guest.simulator)
		return qemu_command(&guest);
	g_strv_builder_addv(flags, (const char **)guest.simulator);
	g_strv_builder_add(flags, seed);

	g_auto(GStrv) simulator = g_strv_builder_end(flags);

	guest.simulator = simulator;
	return qemu_command(&guest);
}

/* NULL if QEMU refused to start, and has said why. The caller frees the receiver's log. */
static const struct boot_log *boot(const struct boots *boots, uint64_t index, uint64_t timeout,
                                   struct receiver *receiver)
{
	g_auto(GStrv) command = command_of(boots, index);

	receiver_init(receiver);
	receiver->timeout = timeout;
	receiver->silence = boots->silence;
	receiver->saved = boots->saved;

	const struct qemu_ending ending = qemu_run(command, receiver, boots->powers_off);
	const struct boot_log *last = receiver_finish(receiver);

	if (ending.failed && !receiver->log->records)
		return NULL;
	if (ending.kvm_error)
		say("KVM stopped the guest with an internal error; try --accel tcg");
	else if (receiver->stop == STOP_CLOSED)
		say("QEMU ended before the run did%s",
		    ending.failed ? "" : ": the guest reset or powered off");
	return last;
}

static bool close_log(const struct boots *boots)
{
	return !boots->saved || log_file_close(boots->saved);
}

static enum status run_once(const struct boots *boots, const struct request *request)
{
	const char *name = boots->saved ? boots->saved->path : NULL;
	struct receiver receiver;
	const struct boot_log *last = boot(boots, 0, boots->timeout, &receiver);
	const bool saved = close_log(boots);
	const enum status status = last ? report_boot(request, last, name) : STATUS_USAGE;

	log_free(receiver.log);
	return saved ? status : STATUS_USAGE;
}

static bool refused_options(const struct boot_log *boot)
{
	for_each_element(struct entry, entry, boot->entries)
		if (span_is(entry->type, "error"))
			return true;
	return false;
}

/* False if another boot would be pointless. */
static bool add_boot(struct fleet *fleet, const struct boots *boots, uint64_t index,
                     uint64_t timeout)
{
	g_autofree char *name = g_strdup_printf("boot %" PRIu64, index + 1);
	struct receiver receiver;

	say("%s of %" PRIu64, name, boots->count);

	const struct boot_log *last = boot(boots, index, timeout, &receiver);
	const bool goes_on = last && !refused_options(last) && receiver.stop != STOP_SIGNAL &&
	                     receiver.stop != STOP_TIMEOUT;

	if (last)
		fleet_add(fleet, name, last);
	else
		fleet_add_unread(fleet, name, STATUS_USAGE, "QEMU did not start");
	log_free(receiver.log);
	return goes_on;
}

static enum status run_several(const struct boots *boots, const struct request *request)
{
	const int64_t start = g_get_monotonic_time();
	struct fleet *fleet = fleet_begin(request);

	for (uint64_t index = 0; index < boots->count; index++) {
		const uint64_t spent = (uint64_t)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
		const uint64_t left = boots->timeout > spent ? boots->timeout - spent : 1;

		if (!add_boot(fleet, boots, index, boots->timeout ? left : 0))
			break;
	}

	const bool saved = close_log(boots);
	const enum status status = fleet_end(fleet);

	return saved ? status : STATUS_USAGE;
}

enum status boots_run(const struct boots *boots, const struct request *request)
{
	return boots->count ? run_several(boots, request) : run_once(boots, request);
}
