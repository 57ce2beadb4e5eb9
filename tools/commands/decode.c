#include "tools/cpu/decoder.h"
#include "tools/cpu/load.h"

#define KINDS "ibs-op|ibs-fetch|lbr|pebs"

static GSList *decoders;
static char *cpu, *format;

void decoder_register(const struct decoder *decoder)
{
	decoders = g_slist_prepend(decoders, (void *)decoder);
}

static const struct decoder *find_decoder(const char *name)
{
	for (const GSList *item = decoders; item; item = item->next) {
		const struct decoder *decoder = item->data;

		if (g_ascii_strcasecmp(decoder->name, name) == 0)
			return decoder;
	}
	die("cannot decode '%s': expected " KINDS, name);
}

/* Manuals break long values with underscores, and perf prints them with no 0x. */
static uint64_t parse_hex(const char *name, const char *text)
{
	g_autoptr(GString) digits = g_string_ascii_down(g_string_new(text));
	guint64 value;

	g_string_replace(digits, "_", "", 0);
	if (g_str_has_prefix(digits->str, "0x"))
		g_string_erase(digits, 0, 2);
	if (!g_ascii_string_to_unsigned(digits->str, 16, 0, G_MAXUINT64, &value, NULL))
		die("%s '%s': expected a hexadecimal value of up to 64 bits", name, text);
	return value;
}

static void read_register(const struct decoder *decoder, const char *word,
                          struct decoder_input *input)
{
	g_auto(GStrv) parts = g_strsplit(word, "=", 2);
	g_autofree char *names = g_strjoinv("|", (char **)decoder->registers);

	if (g_strv_length(parts) != 2)
		die("'%s': expected REG=HEX, where REG is %s", word, names);

	const unsigned index = choose("register", parts[0], names);

	if (input->given & BIT(index))
		die("register '%s' is given twice", parts[0]);
	input->given |= BIT(index);
	input->values[index] = parse_hex(parts[0], parts[1]);
}

COMMAND(decode, .usage = KINDS " REG=HEX ...", .least = 2, .most = ANY_NUMBER,
        .summary = "Decode the registers of one sample or branch record",
        .about = "The registers are:\n"
                 "  ibs-op     ctl rip data data2 data3 lin phys target data4\n"
                 "  ibs-fetch  ctl lin phys extd\n"
                 "  lbr        format from to info\n"
                 "  pebs       source latency\n\n"
                 "A field that is not valid, or whose register is not given, is left out of the "
                 "text and is null in JSON.",
        .flags = FLAGS(TEXT_FLAG("cpu", &cpu, "PROFILE|DUMP", "the CPU that made it (required)"),
                       FACTS_FORMAT_FLAG(&format)))
{
	const struct decoder *decoder = find_decoder(arguments->words[0]);
	struct decoder_input input = {.cpu_name = cpu};

	for (char **word = arguments->words + 1; *word; word++)
		read_register(decoder, *word, &input);
	if (!cpu)
		die("decode needs --cpu PROFILE|DUMP; see 'pmuscope list profiles'");

	g_autoptr(CpuidDump) dump = dump_from_profile_or_file(cpu);

	input.cpu = dump_cpu(dump, 0);
	facts_print(decoder->decode(&input), format);
	return STATUS_OK;
}
