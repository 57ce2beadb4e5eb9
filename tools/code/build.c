#include "tools/code/build.h"

#include "tools/code/entries.h"
#include "tools/code/module.h"
#include "tools/code/object.h"
#include "tools/code/toolchain.h"
#include "tools/files.h"
#include "tools/temporary.h"

static void check_request(const struct code_request *request)
{
	if (!request->snippet && (request->init || request->syntax))
		die("--asm-init and --asm-syntax need --asm");
	if (!request->files && request->cflags)
		die("--cflags needs --code");
	if (!request->files && !request->snippet && request->unroll)
		die("--unroll needs --code or --asm");
}

/* Gives the path of the file as an object or an archive, and adds the functions in it. */
static char *compiled(const char *given, char **cflags, GArray *functions)
{
	/* The tools would take these for a flag, or for a file of flags. */
	char *path = g_strconcat(*given == '-' || *given == '@' ? "./" : "", given, NULL);
	struct object object = object_open(path);
	GElf_Ehdr header;

	if (!object_is_compiled(&object)) {
		g_autofree char *source = path;

		object_close(&object);
		path = toolchain_compile(source, cflags);
		object = object_open(path);
	}
	if (gelf_getehdr(object.elf, &header) && header.e_type != ET_REL)
		die("%s is already linked; give its source, objects or static library", given);
	object_functions(&object, functions);
	object_close(&object);
	return path;
}

struct code *code_build(const struct code_request *request)
{
	g_autoptr(GArray) functions = g_array_new(false, false, sizeof(struct function));
	g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);

	check_request(request);
	if (!request->files && !request->snippet)
		return NULL;
	for (char **file = request->files; file && *file; file++)
		g_ptr_array_add(inputs, compiled(*file, request->cflags, functions));

	g_autoptr(GString) entries = entries_write(request, functions);

	g_ptr_array_add(inputs,
	                toolchain_assemble(entries->str, request->init ? "--asm-init" : "--asm"));
	g_ptr_array_add(inputs, NULL);

	g_autofree char *elf =
	        toolchain_link((char **)inputs->pdata, ENTRIES_START, request->files);

	struct code *code = module_from_elf(elf);

	temporary_folder_remove();
	return code;
}

void code_request_guard(const struct code_request *request, const char *output)
{
	for (char **file = request->files; output && file && *file; file++)
		if (same_file(*file, output))
			die("%s is a file of --code, and would be overwritten", output);
}
