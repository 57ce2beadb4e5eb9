/* How much of a variable store a saved log may take, and reading back the records that it holds. */
#include "lib/saved_log.h"

#include "lib/random.h"
#include "lib/record_fields.h"
#include "tests/unit/expect.h"

#define LINUX_MARGIN 5120
#define HEADER_AND_NAME (60 + sizeof(u"pmuscope00") + 2)

Test(saved_log, no_store_is_filled_past_the_margin_or_the_limit)
{
	for (uint64_t seed = 0, round = 0; round < 20000; round++) {
		const struct variable_store store = {.size = 64 * KIB,
		                                     .remaining = random_below(&seed, 64 * KIB),
		                                     .largest_variable =
		                                             random_below(&seed, 8 * KIB)};
		const struct saved_log_room room = saved_log_room(store);

		if (!room.size)
			continue;
		const size_t pieces = (room.size + room.piece_size - 1) / room.piece_size;
		const size_t taken = room.size + pieces * HEADER_AND_NAME;

		assert_that(pieces, <=, SAVED_LOG_MAX_PIECES);
		assert_that(room.piece_size + HEADER_AND_NAME, <=, store.largest_variable);
		assert_that(taken, <=, 16 * KIB);
		assert_that(taken + LINUX_MARGIN, <=, store.remaining);
	}
}

Test(saved_log, a_roomy_store_is_used_and_a_senseless_answer_is_not)
{
	expect_that(saved_log_room((struct variable_store){MIB, MIB / 2, KIB}).size, >=, 14 * KIB);
	expect_eq(saved_log_room((struct variable_store){0, MIB, KIB}).size, 0);
	expect_eq(saved_log_room((struct variable_store){MIB, MIB, 0}).size, 0);
}

Test(record_fields, a_field_is_found_whatever_the_strings_before_it_hold)
{
	static struct record record;
	size_t length;

	record_begin(&record, 1, 9, "result");
	record_text(&record, "reason", "a count=7 \"100%\"");
	record_null(&record, "smi");
	record_number(&record, "count", 42);
	record_renumber(&record, 100000);
	expect_part(record_finish(&record), "@pmu 00000001 100000 result reason=");
	expect_eq(record_is(&record, "result"), true);
	expect_eq(record_is(&record, "res"), false);
	expect_text(record_field(&record, "reason").text, "a count=7 \"100%\"");
	expect_text(record_field(&record, "smi").text, "");
	expect_eq(record_field_number(&record, "count"), 42);

	const char *body = record_body(&record, &length);

	expect_eq(strlen(body), length + strlen(" *01234567"));
}
