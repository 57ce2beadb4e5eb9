/* Rows of text on the screen that the boot loader left: VGA's text mode, or a framebuffer. */
#pragma once

#include "lib/boot_info.h"

#define SCREEN_MAX_COLUMNS 160
#define SCREEN_MAX_ROWS 64

/* As VGA numbers them: bit 0 is blue, 1 green, 2 red and 3 bright. */
enum colour {
	GREY = 0x7,
	GREEN = 0xa,
	RED = 0xc,
	YELLOW = 0xe,
	WHITE = 0xf,
};

extern unsigned screen_columns, screen_rows; /* both 0 if there is no screen */

void screen_open(const struct framebuffer *framebuffer);

/* Replaces the row by as much of the text as fits. Only the characters that change are drawn. */
void screen_write_row(unsigned row, enum colour colour, const char *text, size_t length);
