#include "tools/code/module.h"

#include "lib/record.h"
#include "tools/code/entries.h"
#include "tools/code/object.h"
#include "tools/each.h"

#define PAGE (4 * KIB)

static void add_segment(struct code *code, struct code_header *header, GString *image,
                        const GElf_Phdr *segment)
{
	const char *bytes = code->elf->str + segment->p_offset;
	const uint64_t end = segment->p_vaddr + segment->p_memsz;

	if (segment->p_vaddr < header->end || end > CODE_IMAGE_LIMIT)
		die("the code and its globals are larger than the limit of 1792 MiB; use "
		    "scratch= or malloc()");
	while (image->len < segment->p_vaddr - CODE_IMAGE)
		g_string_append_c(image, '\0');
	g_string_append_len(image, bytes, (gssize)segment->p_filesz);
	header->end = end;
	if (!(segment->p_flags & PF_W))
		header->writable_start = align_up(end, PAGE);
	if (segment->p_flags & PF_X && !header->text_start) {
		header->text_start = segment->p_vaddr;
		header->text_end = end;
		header->digest = record_crc(bytes, segment->p_filesz);
		code->text_offset = segment->p_offset;
	}
}

static GString *read_image(struct code *code, struct code_header *header, Elf *elf)
{
	GString *image = g_string_new(NULL);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			add_segment(code, header, image, &segment);
		if (segment.p_type == PT_TLS)
			header->thread_local_size = align_up(segment.p_memsz, segment.p_align);
	}
	header->image_size = image->len;
	return image;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return b->global - a->global;
}

/* Of several names for one address, one is kept. No symbol reaches into the next. */
static void read_symbols(const struct object *linked, GArray *symbols, GString *names)
{
	g_autoptr(GArray) functions = g_array_new(false, false, sizeof(struct function));
	struct code_symbol *last = NULL;

	object_functions(linked, functions);
	g_array_sort(functions, compare_functions);
	for_each_element(struct function, function, functions) {
		const struct code_symbol symbol = {function->address, function->size, names->len};

		if (last && last->address == symbol.address)
			continue;
		if (last)
			last->size = MIN(last->size, symbol.address - last->address);
		g_string_append_len(names, function->name, (gssize)strlen(function->name) + 1);
		g_array_append_val(symbols, symbol);
		last = &g_array_index(symbols, struct code_symbol, symbols->len - 1);
	}
}

static void read_entries(const struct object *linked, struct code_header *header, GString *out)
{
	const Elf_Data *section = object_section(linked->elf, ENTRIES_SECTION);
	const struct bytes table = {section->d_buf, section->d_size};
	const size_t skipped = 2 * sizeof(uint64_t);

	header->link = bytes_read(table, 0, sizeof(uint64_t));
	header->start = bytes_read(table, sizeof(uint64_t), sizeof(uint64_t));
	header->benchmark_count = (table.size - skipped) / sizeof(struct code_benchmark);
	g_string_append_len(out, (const char *)table.data + skipped,
	                    (gssize)(table.size - skipped));
}

struct code *module_from_elf(const char *path)
{
	struct object linked = object_open(path);
	struct code *code = g_new0(struct code, 1);
	struct code_header header = {.magic = CODE_MAGIC, .end = CODE_IMAGE};
	g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct code_symbol));
	g_autoptr(GString) names = g_string_new(NULL);
	GString *out = code->bytes = g_string_new(NULL);
	struct error error;

	code->elf = g_string_new_len(linked.bytes->str, (gssize)linked.bytes->len);
	g_autoptr(GString) image = read_image(code, &header, linked.elf);

	read_symbols(&linked, symbols, names);
	header.symbol_count = symbols->len;
	header.names_size = names->len;
	read_entries(&linked, &header, out);
	object_close(&linked);
	g_string_prepend_len(out, (const char *)&header, sizeof(header));
	g_string_append_len(out, symbols->data, symbols->len * (gssize)sizeof(struct code_symbol));
	g_string_append_len(out, names->str, (gssize)names->len);
	g_string_append_len(out, image->str, (gssize)image->len);

	const struct bytes bytes = {(const uint8_t *)out->str, out->len};

	((struct code_header *)out->str)->crc = code_module_crc(bytes);
	code_module_open(&code->module, bytes, &error);
	return code;
}
