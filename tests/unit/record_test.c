#include "lib/record.h"
#include "tests/unit/expect.h"

#include <string.h>

static struct record record;

Test(record, the_crc_is_zlibs)
{
	expect_eq(record_crc("123456789", 9), 0xcbf43926);
}

Test(record, each_kind_of_value_is_printable)
{
	static const char expected[] =
	        "@pmu 0000beef 7 row n=18446744073709551615 s=-3 r=0.666 "
	        "z=null h=0xab b=true t=\"a%22%0A%40%25%FF\" l=[1,16] x=[0x10] *";

	record_begin(&record, 0xbeef, 7, "row");
	record_number(&record, "n", UINT64_MAX);
	record_signed(&record, "s", -3);
	record_ratio(&record, "r", 2, 3);
	record_ratio(&record, "z", 2, 0);
	record_hex(&record, "h", 0xab);
	record_bool(&record, "b", true);
	record_text(&record, "t", "a\"\n@%\xff");
	record_numbers(&record, "l", (uint64_t[]){1, 16}, 2);
	record_hexes(&record, "x", (uint64_t[]){16}, 1);
	const char *line = record_finish(&record);

	expect_eq(strncmp(line, expected, strlen(expected)), 0, "%s", line);
	expect_eq(strlen(line), strlen(expected) + 8);
}

Test(record, a_field_that_does_not_fit_is_left_out_whole)
{
	static const uint64_t zeros[RECORD_MAX_LENGTH];

	for (size_t count = RECORD_MAX_LENGTH / 2 - 30; count < RECORD_MAX_LENGTH / 2; count++) {
		record_begin(&record, 1, 2, "row");
		record_numbers(&record, "list", zeros, count);
		const char *line = record_finish(&record);

		assert_that(strlen(line), <=, RECORD_MAX_LENGTH);
		cr_assert(strstr(line, ",0] *") || strstr(line, "row *"), "%zu", count);
		assert_eq(strlen(strchr(line, '*')), 9);
	}
}

Test(record, a_ratio_below_zero_keeps_its_sign_unless_it_rounds_to_zero)
{
	record_begin(&record, 1, 2, "row");
	record_signed_ratio(&record, "a", -1, 2);
	record_signed_ratio(&record, "b", -1, 100000);
	record_signed_ratio(&record, "c", -2501, 100);
	expect_part(record_finish(&record), " a=-0.500 b=0.000 c=-25.010 *");
}
