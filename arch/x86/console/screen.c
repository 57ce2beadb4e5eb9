#include "arch/x86/console/screen.h"

#include <ascii.h> /* GRUB's copy of GNU Unifont: ascii_bitmaps[], a byte for each line of a glyph */

#include "arch/x86/cpu/instructions.h"
#include "arch/x86/memory/pages.h"

#define GLYPH_WIDTH 8
#define GLYPH_HEIGHT 16
/* Glyphs are enlarged for as long as this many still fit. */
#define LEAST_COLUMNS 100
#define LEAST_ROWS 30

#define VGA_CRTC_INDEX 0x3d4
#define VGA_CURSOR_OFF 0x200a /* Cursor Start Register, and its bit CD */
#define BLANK (GREY << 8 | ' ')

unsigned screen_columns, screen_rows;

static struct framebuffer mode;
static volatile uint8_t *memory;
static unsigned scale;
static uint16_t shown[SCREEN_MAX_ROWS][SCREEN_MAX_COLUMNS]; /* as VGA holds them */

static volatile uint16_t *text_cell(unsigned row, unsigned column)
{
	return (volatile uint16_t *)(memory + (size_t)row * mode.pitch) + column;
}

static uint32_t pixel_of(enum colour colour)
{
	uint32_t pixel = 0;

	for (unsigned i = 0; i < ARRAY_SIZE(mode.channels); i++) {
		const uint32_t level =
		        (colour & BIT(2 - i) ? 0xaa : 0) + (colour & BIT(3) ? 0x55 : 0);

		pixel |= level * (BIT(mode.channels[i].bits) - 1) / UINT8_MAX
		         << mode.channels[i].shift;
	}
	return pixel;
}

static void put_pixel(volatile uint8_t *at, uint32_t pixel)
{
	if (mode.pixel_size == sizeof(pixel)) {
		*(volatile uint32_t *)at = pixel;
		return;
	}
	for (unsigned i = 0; i < mode.pixel_size; i++)
		at[i] = pixel >> (8 * i);
}

static void draw_glyph(size_t row, size_t column, uint16_t cell)
{
	const uint8_t *glyph = ascii_bitmaps + bits(cell, 7, 0) * GLYPH_HEIGHT;
	const uint32_t ink = pixel_of(cell >> 8);
	volatile uint8_t *line = memory + row * GLYPH_HEIGHT * scale * mode.pitch +
	                         column * GLYPH_WIDTH * scale * mode.pixel_size;

	for (size_t y = 0; y < (size_t)GLYPH_HEIGHT * scale; y++, line += mode.pitch)
		for (size_t x = 0; x < (size_t)GLYPH_WIDTH * scale; x++)
			put_pixel(line + x * mode.pixel_size,
			          glyph[y / scale] & 0x80 >> x / scale ? ink : 0);
}

void screen_write_row(unsigned row, enum colour colour, const char *text, size_t length)
{
	for (unsigned column = 0; row < screen_rows && column < screen_columns; column++) {
		const char byte = column < length ? text[column] : ' ';
		const char printable = byte >= ' ' && byte <= '~' ? byte : '?';
		const uint16_t cell = byte == ' ' ? BLANK : colour << 8 | printable;

		if (cell == shown[row][column])
			continue;
		shown[row][column] = cell;
		if (mode.kind == FRAMEBUFFER_TEXT)
			*text_cell(row, column) = cell;
		else
			draw_glyph(row, column, cell);
	}
	/* No write-combined store may still be on its way when a measurement begins. */
	memory_fence();
}

/* GRUB reports the text mode on every BIOS machine, even on one with no video card. */
static void open_text(void)
{
	*text_cell(0, 0) = BLANK;
	memory_fence();
	if (*text_cell(0, 0) != BLANK)
		return;
	outw(VGA_CRTC_INDEX, VGA_CURSOR_OFF);
	screen_columns = min_u64(mode.width, SCREEN_MAX_COLUMNS);
	screen_rows = min_u64(mode.height, SCREEN_MAX_ROWS);
}

static void open_pixels(void)
{
	const unsigned columns = mode.width / GLYPH_WIDTH;
	const unsigned rows = mode.height / GLYPH_HEIGHT;

	scale = max_u64(min_u64(columns / LEAST_COLUMNS, rows / LEAST_ROWS), 1);
	screen_columns = min_u64(columns / scale, SCREEN_MAX_COLUMNS);
	screen_rows = min_u64(rows / scale, SCREEN_MAX_ROWS);
	memset((void *)memory, 0, (size_t)mode.pitch * mode.height);
	for (unsigned row = 0; row < screen_rows; row++)
		for (unsigned column = 0; column < screen_columns; column++)
			shown[row][column] = BLANK;
}

void screen_open(const struct framebuffer *framebuffer)
{
	mode = *framebuffer;
	if (mode.kind != FRAMEBUFFER_NONE)
		memory = map_framebuffer(mode.address, (size_t)mode.pitch * mode.height);
	if (memory && mode.kind == FRAMEBUFFER_TEXT)
		open_text();
	else if (memory)
		open_pixels();
}
