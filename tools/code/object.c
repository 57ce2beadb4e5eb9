#include "tools/code/object.h"

#include "tools/files.h"

#define MAX_OBJECT_SIZE GIB

struct object object_open(const char *path)
{
	struct object object = {.path = path, .bytes = read_file(path, MAX_OBJECT_SIZE)};

	elf_version(EV_CURRENT);
	object.elf = elf_memory(object.bytes->str, object.bytes->len);
	return object;
}

void object_close(struct object *object)
{
	elf_end(object->elf);
	g_string_free(object->bytes, true);
}

const Elf_Data *object_section(Elf *elf, const char *name)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
			return elf_rawdata(section, NULL);
	return NULL;
}

bool object_is_compiled(const struct object *object)
{
	return elf_kind(object->elf) != ELF_K_NONE;
}

static void add_if_function(Elf *elf, const GElf_Sym *symbol, const char *name, GArray *functions)
{
	const bool global = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
	const unsigned type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr home;

	if (!name || !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &home) ||
	    !(home.sh_flags & SHF_EXECINSTR) ||
	    !(type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && global)))
		return;

	const struct function function = {
	        .name = g_intern_string(name),
	        .address = symbol->st_value,
	        .size = symbol->st_size ? symbol->st_size
	                                : home.sh_addr + home.sh_size - symbol->st_value,
	        .global = global,
	};

	g_array_append_val(functions, function);
}

static void add_functions(const char *path, Elf *elf, GArray *functions)
{
	GElf_Ehdr file;
	GElf_Shdr table;
	GElf_Sym symbol;

	if (!gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64 ||
	    gelf_getclass(elf) != ELFCLASS64)
		die("%s is not code for x86-64", path);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &table) || table.sh_type != SHT_SYMTAB)
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
			add_if_function(elf, &symbol,
			                elf_strptr(elf, table.sh_link, symbol.st_name), functions);
	}
}

void object_functions(const struct object *object, GArray *functions)
{
	if (elf_kind(object->elf) != ELF_K_AR) {
		add_functions(object->path, object->elf, functions);
		return;
	}
	for (Elf_Cmd next = ELF_C_READ_MMAP; next != ELF_C_NULL;) {
		Elf *member = elf_begin(-1, next, object->elf);

		if (elf_kind(member) == ELF_K_ELF)
			add_functions(object->path, member, functions);
		next = elf_next(member);
		elf_end(member);
	}
}

const Elf_Data *object_movable_text(const struct object *object)
{
	const Elf_Data *text = NULL;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
		gelf_getshdr(section, &header);
		const bool is_code = header.sh_flags & SHF_EXECINSTR;

		if (header.sh_type == SHT_RELA || (is_code && (text || header.sh_addralign > 1)))
			return NULL;
		if (is_code)
			text = elf_getdata(section, NULL);
	}
	return text;
}
