#include "tools/temporary.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

#include "tools/status.h"

static char *folder;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
	return remove(path);
}

void temporary_folder_remove(void)
{
	if (folder)
		nftw(folder, remove_entry, FOPEN_MAX, FTW_DEPTH | FTW_PHYS);
	g_free(folder);
	folder = NULL;
}

const char *temporary_folder(void)
{
	g_autoptr(GError) error = NULL;

	if (folder)
		return folder;
	folder = g_dir_make_tmp("pmuscope-XXXXXX", &error);
	if (!folder)
		die("%s", error->message);
	atexit(temporary_folder_remove);
	return folder;
}
