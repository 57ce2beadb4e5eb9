#include "lib/saved_log.h"

/* Linux leaves 5 KiB, since some firmware does not boot with less. */
#define MARGIN (8 * KIB)
/* An authenticated variable's header is 60 bytes; then the name, and padding. */
#define VARIABLE_OVERHEAD 128
#define LEAST_VARIABLE (SAVED_LOG_MAX_SIZE / SAVED_LOG_MAX_PIECES)

struct saved_log_room saved_log_room(struct variable_store store)
{
	const size_t variable = min_u64(store.largest_variable, SAVED_LOG_MAX_PIECE_SIZE);

	if (store.remaining > store.size || store.remaining <= MARGIN || variable < LEAST_VARIABLE)
		return (struct saved_log_room){0};
	const size_t room = min_u64(store.remaining - MARGIN, SAVED_LOG_MAX_SIZE);
	const size_t overhead = (room + variable - 1) / variable * VARIABLE_OVERHEAD;

	return (struct saved_log_room){.piece_size = variable - VARIABLE_OVERHEAD,
	                               .size = room - min_u64(overhead, room)};
}
