/* A folder for the files that other programs need from this one. */
#pragma once

/* Always the same one, made at the first call. It is removed when the program exits. */
const char *temporary_folder(void);

/* Removes it now, so that nothing is left if the program is killed later. */
void temporary_folder_remove(void);
