/* Reading objects, archives and the linked code. Each function dies on a file that it cannot use.
 */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

struct object {
	const char *path;
	GString *bytes;
	Elf *elf;
};

/* A function, or a global label among instructions. */
struct function {
	const char *name; /* interned */
	uint64_t address;
	uint64_t size; /* if the file gives none, up to the end of its section */
	bool global;
};

struct object object_open(const char *path);
void object_close(struct object *object);

/* NULL if there is none of that name. */
const Elf_Data *object_section(Elf *elf, const char *name);

/* False for a file that is neither ELF nor an archive, such as source text. */
bool object_is_compiled(const struct object *object);

/* Appends a struct function for each that the file, or any member of an archive, defines. */
void object_functions(const struct object *object, GArray *functions);

/* The bytes of an object's .text, if they mean the same wherever they are put; else NULL. */
const Elf_Data *object_movable_text(const struct object *object);
