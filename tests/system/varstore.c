/*
 * Reads and fills an image of OVMF's variable store.
 *   varstore export IMAGE FOLDER   writes each variable to a file, as efivarfs shows it
 *   varstore fill IMAGE BYTES      reclaims what is deleted, then adds variables until so much is
 * free
 */
#include <glib.h>
#include <stdint.h>

#define STORE_HEADER_SIZE 28
#define START_ID 0x55aa
#define ADDED 0x3f
#define FILLER_SIZE 4096 /* OVMF is slow with many variables */

struct variable {
	uint16_t start_id;
	uint8_t state, reserved;
	uint32_t attributes;
	uint8_t authentication[28];
	uint32_t name_size, data_size;
	uint32_t guid_first;
	uint16_t guid_second, guid_third;
	uint8_t guid_rest[8];
	gunichar2 name[];
};

static size_t size_of(const struct variable *variable)
{
	return (sizeof(*variable) + variable->name_size + variable->data_size + 3) / 4 * 4;
}

static void export(const struct variable *variable, const char *folder)
{
	g_autofree char *name = g_utf16_to_utf8(variable->name, -1, NULL, NULL, NULL);
	g_autoptr(GString) path = g_string_new(NULL);
	g_autoptr(GString) bytes = g_string_new_len((const char *)&variable->attributes, 4);

	g_string_printf(path, "%s/%s-%08x-%04x-%04x-", folder, name, variable->guid_first,
	                variable->guid_second, variable->guid_third);
	for (int i = 0; i < 8; i++)
		g_string_append_printf(path, "%02x%s", variable->guid_rest[i], i == 1 ? "-" : "");
	g_string_append_len(bytes, (const char *)variable->name + variable->name_size,
	                    variable->data_size);
	g_file_set_contents_full(path->str, bytes->str, (gssize)bytes->len,
	                         G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

static void fill(char *at, const char *end, size_t free_bytes)
{
	memset(at, 0xff, end - at);
	for (uint32_t number = 0; at + sizeof(struct variable) + 8 + free_bytes <= end; number++) {
		const size_t size = MIN(FILLER_SIZE, (end - at - free_bytes) / 4 * 4);
		struct variable *filler = (void *)at;

		at += size;
		*filler = (struct variable){START_ID,
		                            ADDED,
		                            .attributes = 7,
		                            .name_size = 4,
		                            .data_size = size - sizeof(*filler) - 4,
		                            .guid_first = number};
		memcpy(filler->name, u"F", 4);
	}
}

int main(int argc, char **argv)
{
	char *image;
	size_t size;

	if (argc != 4 || !g_file_get_contents(argv[2], &image, &size, NULL))
		return 2;
	const gboolean exporting = g_str_equal(argv[1], "export");
	char *store = image + *(uint16_t *)(image + 48); /* after the firmware volume's header */
	const char *end = store + *(uint32_t *)(store + 16);
	char *kept = store + STORE_HEADER_SIZE;

	for (char *at = kept; at < end && *(uint16_t *)at == START_ID;) {
		const struct variable *variable = (void *)at;
		const size_t length = size_of(variable);

		if (variable->state == ADDED && exporting) {
			export(variable, argv[3]);
		} else if (variable->state == ADDED) {
			memmove(kept, at, length);
			kept += length;
		}
		at += length;
	}
	if (exporting)
		return 0;
	fill(kept, end, strtoul(argv[3], NULL, 10));
	return !g_file_set_contents(argv[2], image, (gssize)size, NULL);
}
