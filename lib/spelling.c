#include "lib/spelling.h"

#include <ctype.h>
#include <string.h>

#include "lib/bits.h"

#define LONGEST 128
#define ROWS 3 /* a swap looks two rows back */

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t edit_distance(const char *typed, const char *name)
{
	const size_t rows = strnlen(typed, LONGEST), columns = strnlen(name, LONGEST);
	uint8_t costs[ROWS][LONGEST + 1] = {{0}};

	for (size_t j = 0; j <= columns; j++)
		costs[0][j] = j;
	for (size_t i = 1; i <= rows; i++) {
		const uint8_t *above = costs[(i - 1) % ROWS], *two_above = costs[(i + 1) % ROWS];
		uint8_t *row = costs[i % ROWS];

		row[0] = i;
		for (size_t j = 1; j <= columns; j++) {
			row[j] = min_u64(min_u64(above[j], row[j - 1]) + 1,
			                 above[j - 1] + !same_letter(typed[i - 1], name[j - 1]));
			if (i > 1 && j > 1 && same_letter(typed[i - 1], name[j - 2]) &&
			    same_letter(typed[i - 2], name[j - 1]))
				row[j] = min_u64(row[j], two_above[j - 2] + 1);
		}
	}
	return costs[rows % ROWS][columns];
}
