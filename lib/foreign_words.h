/*
 * Telling a mistyped option from a word that a VMM or a boot loader adds to every command line,
 * since it expects to be booting Linux.
 */
#pragma once

#include <stdbool.h>

/* Whether the word, as "name" or "name=value", is one of Linux's well-known parameters. */
bool is_linux_parameter(const char *word);

/* Whether it has the form of a module's parameter, a variable or a path, as no option has. */
bool has_foreign_form(const char *word);

/* Whether the word's name is a slip or two of the fingers away from this one. */
bool is_misspelling(const char *word, const char *name);
