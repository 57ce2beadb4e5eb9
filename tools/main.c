#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/help.h"

/* Ends the list at "--", and returns what followed it. */
static char **split_off_passed(char **words)
{
	while (*words && strcmp(*words, "--") != 0)
		words++;
	if (*words)
		*words++ = NULL;
	return words;
}

/* `words` begins with the command's name. */
static enum status dispatch(const struct command *command, char **words)
{
	g_autoptr(GOptionContext) parser = g_option_context_new(NULL);
	g_autoptr(GError) error = NULL;
	gboolean help = false;
	const GOptionEntry help_flag[] = {{"help", 'h', 0, G_OPTION_ARG_NONE, &help}, {0}};
	char **passed = command->passes_arguments ? split_off_passed(words) : NULL;
	int count = (int)g_strv_length(words);

	g_option_context_set_help_enabled(parser, false);
	g_option_context_add_main_entries(parser, help_flag, NULL);
	if (command->flags)
		g_option_context_add_main_entries(parser, command->flags, NULL);
	if (!g_option_context_parse(parser, &count, &words, &error))
		die("%s; see 'pmuscope %s --help'", error->message, command->name);
	if (help) {
		help_print_command(command);
		return STATUS_OK;
	}

	const struct arguments arguments = {
	        .count = (unsigned)count - 1, .words = words + 1, .passed = passed};

	if (arguments.count < command->least || arguments.count > command->most)
		die("%s takes %s; see 'pmuscope %s --help'", command->name, command->usage,
		    command->name);
	return command->run(&arguments);
}

/* After `2>&-`, the next file to be opened would get the messages. Using the stream still fails. */
static void reserve_standard_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0)
			open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **words)
{
	enum status status = STATUS_OK;

	reserve_standard_streams();
	if (count < 2)
		die("no command; see 'pmuscope --help'");
	if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0)
		help_print_overview();
	else if (strcmp(words[1], "--version") == 0)
		puts("pmuscope " VERSION);
	else
		status = dispatch(command_find(words[1]), words + 1);
	flush_output();
	return status;
}
