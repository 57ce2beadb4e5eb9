/*
 * The form of a log in UEFI variables, which the kernel writes and the host program reads.
 *
 * The variables pmuscope00, pmuscope01 and so on hold the pieces of one gzip stream. Its first line
 * is SAVED_LOG_HEADING and the run's tag. Each later line is the body of the next record, or is
 * empty if that record was dropped. The stream's own CRC stands for those of the records.
 */
#pragma once

#include "lib/bits.h"

#define SAVED_LOG_HEADING "pmuscope saved log 1 "
#define SAVED_LOG_NAME "pmuscope%02u"
#define SAVED_LOG_MAX_PIECES 32
#define SAVED_LOG_MAX_PIECE_SIZE (4 * KIB)
#define SAVED_LOG_MAX_SIZE (16 * KIB) /* of the store, with the variables' names and headers */

#define SAVED_LOG_GUID "7a0c5e1b-93d4-4f68-b2a7-6d1e08c4f359"
#define SAVED_LOG_GUID_BYTES "\x1b\x5e\x0c\x7a\xd4\x93\x68\x4f\xb2\xa7\x6d\x1e\x08\xc4\xf3\x59"

/* What QueryVariableInfo says of the non-volatile store, in its order. */
struct variable_store {
	uint64_t size, remaining, largest_variable;
};

struct saved_log_room {
	size_t piece_size;
	size_t size; /* of the longest stream that may be written; 0 if none may */
};

/* The last log's room is not counted on, since firmware reclaims it only at a later boot. */
struct saved_log_room saved_log_room(struct variable_store store);
