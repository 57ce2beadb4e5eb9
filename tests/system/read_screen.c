/*
 * Prints the text in a screenshot, by finding the nearest glyph to each cell.
 * Usage: read_screen SCREENSHOT.ppm SCALE, or for VGA's text mode read_screen SCREENSHOT.ppm
 * VGA-ROM
 */
#include <ascii.h>
#include <glib.h>
#include <stdint.h>
#include <stdio.h>

#define HEIGHT 16
#define VGA_CELL_WIDTH 9
/* The second glyph of VGA's font, a face. */
#define VGA_FACE "\0\0\x7e\x81\xa5\x81\x81\xbd\x99\x81\x81\x7e"

static const uint8_t *font = ascii_bitmaps, *pixels;
static size_t width, scale = 1, cell_width = 8;

static int is_lit(size_t x, size_t y)
{
	const uint8_t *pixel = pixels + 3 * (y * scale * width + x * scale);

	return pixel[0] + pixel[1] + pixel[2] > 0;
}

static int nearest_glyph(size_t column, size_t row)
{
	uint8_t cell[HEIGHT] = {0};
	int best = ' ';
	int least = INT_MAX;

	for (size_t y = 0; y < HEIGHT; y++)
		for (size_t x = 0; x < 8; x++)
			cell[y] |= is_lit(column * cell_width + x, row * HEIGHT + y) << (7 - x);
	for (int glyph = ' '; glyph <= '~' && least; glyph++) {
		int distance = 0;

		for (int y = 0; y < HEIGHT; y++)
			distance += __builtin_popcount(cell[y] ^ font[glyph * HEIGHT + y]);
		if (distance < least) {
			least = distance;
			best = glyph;
		}
	}
	return best;
}

int main(int argc, char **argv)
{
	char *picture, *rom, *rest;
	size_t size, rom_size;

	if (argc != 3 || !g_file_get_contents(argv[1], &picture, &size, NULL) ||
	    !g_str_has_prefix(picture, "P6"))
		return 2;
	width = strtoul(picture + 2, &rest, 10);
	const size_t height = strtoul(rest, NULL, 10);

	if (size < 3 * width * height)
		return 2;
	pixels = (uint8_t *)picture + size - 3 * width * height;
	if (g_file_get_contents(argv[2], &rom, &rom_size, NULL)) {
		font = memmem(rom, rom_size, VGA_FACE, sizeof(VGA_FACE) - 1);
		if (!font)
			return 2;
		font -= HEIGHT;
		cell_width = VGA_CELL_WIDTH;
	} else {
		scale = MAX(strtoul(argv[2], NULL, 10), 1);
	}
	for (size_t row = 0; row < height / scale / HEIGHT; row++) {
		g_autoptr(GString) line = g_string_new(NULL);

		for (size_t column = 0; column < width / scale / cell_width; column++)
			g_string_append_c(line, (char)nearest_glyph(column, row));
		puts(g_strchomp(line->str));
	}
	return 0;
}
