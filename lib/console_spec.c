#include "lib/console_spec.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "lib/number.h"

#define MAX_IO_ADDRESS 0xffe0
#define MAX_MMIO_ADDRESS (BIT(46) - 4096)

struct console_spec console_spec_com(unsigned index)
{
	static const uint16_t ports[CONSOLE_COM_PORTS] = {0x3f8, 0x2f8, 0x3e8, 0x2e8};

	return (struct console_spec){
	        .kind = CONSOLE_IO,
	        .address = ports[index],
	        .stride = 1,
	        .baud = CONSOLE_DEFAULT_BAUD,
	        .clock = CONSOLE_STANDARD_CLOCK,
	};
}

static bool take(const char **text, const char *word)
{
	if (strncasecmp(*text, word, strlen(word)) != 0)
		return false;
	*text += strlen(word);
	return true;
}

static bool take_number(const char **text, uint64_t least, uint64_t most, uint64_t *value)
{
	return number_scan(text, value) && *value >= least && *value <= most;
}

/* What follows "uart8250,". Given no rate, Linux keeps the one that is set. */
static bool parse_linux_address(struct console_spec *spec, const char **text)
{
	spec->baud = 0;
	if (take(text, "io,") || isdigit((unsigned char)**text))
		return take_number(text, 1, MAX_IO_ADDRESS, &spec->address);
	spec->kind = CONSOLE_MMIO;
	if (take(text, "mmio32,"))
		spec->stride = 4;
	else if (take(text, "mmio16,"))
		spec->stride = 2;
	else if (!take(text, "mmio,"))
		return false;
	return take_number(text, 1, MAX_MMIO_ADDRESS, &spec->address);
}

/* Linux numbers the UARTs that it finds on PCI after the four legacy ones. */
static bool parse_tty_number(struct console_spec *spec, const char **text)
{
	uint64_t index;

	if (!number_scan(text, &index))
		return false;
	if (index < CONSOLE_COM_PORTS)
		*spec = console_spec_com((unsigned)index);
	else
		spec->kind = CONSOLE_PCI;
	return true;
}

static bool parse_place(struct console_spec *spec, const char **text)
{
	uint64_t port;

	*spec = console_spec_com(0);
	if (take(text, "auto")) {
		spec->kind = CONSOLE_AUTO;
		return true;
	}
	if (take(text, "pci")) {
		spec->kind = CONSOLE_PCI;
		return true;
	}
	if (take(text, "ttyS") || take(text, "serial,ttyS"))
		return parse_tty_number(spec, text);
	if (take(text, "uart8250,") || take(text, "uart,"))
		return parse_linux_address(spec, text);
	if (take(text, "io:") || take(text, "serial,"))
		return take_number(text, 1, MAX_IO_ADDRESS, &spec->address);
	if (take(text, "mmio:")) {
		spec->kind = CONSOLE_MMIO;
		return take_number(text, 1, MAX_MMIO_ADDRESS, &spec->address);
	}
	if (!take(text, "com") || !take_number(text, 1, CONSOLE_COM_PORTS, &port))
		return false;
	*spec = console_spec_com((unsigned)port - 1);
	return true;
}

static bool parse_setting(struct console_spec *spec, const char **text)
{
	uint32_t *setting = &spec->baud;
	uint64_t value;

	if (take(text, "keep"))
		return true;
	/* As in Linux, the first bare number is the baud rate and the second is the clock. */
	if (take(text, "stride="))
		setting = &spec->stride;
	else if (!take(text, "baud=") && (take(text, "clock=") || spec->baud_given))
		setting = &spec->clock;
	if (!take_number(text, 0, UINT32_MAX, &value))
		return false;
	*setting = (uint32_t)value;
	if (setting == &spec->baud) {
		spec->baud_given = true;
		if (take(text, "n"))
			take(text, "8");
		spec->flow_control = take(text, "r");
	}
	return true;
}

static bool parse(struct console_spec *spec, const char *text, struct error *error)
{
	const char *rest = text;
	bool valid = parse_place(spec, &rest);

	while (valid && take(&rest, ","))
		valid = parse_setting(spec, &rest);
	if (!valid || *rest)
		return refuse(error,
		              "console=%s: expected auto, pci, com1 to com4, ttyS0, io:ADDRESS or "
		              "mmio:ADDRESS, "
		              "then any of ,stride=N ,baud=N ,clock=HZ; the line is always 8N1",
		              text);
	if (spec->stride != 1 && spec->stride != 2 && spec->stride != 4)
		return refuse(error, "console=%s: the stride must be 1, 2 or 4", text);
	if (spec->baud &&
	    (spec->clock / 16 < spec->baud || spec->clock / 16 / spec->baud > UINT16_MAX))
		return refuse(error,
		              "console=%s: a UART clock of %lu Hz cannot give that baud rate", text,
		              (unsigned long)spec->clock);
	return true;
}

bool console_spec_parse(struct console_spec *spec, const char *text, struct error *error)
{
	struct console_spec parsed;

	if (!parse(&parsed, text, error))
		return false;
	*spec = parsed;
	return true;
}

void console_spec_fit_card(struct console_spec *spec, uint32_t pci_id)
{
	static const struct card {
		uint16_t vendor, first_device, last_device;
		enum console_kind kind;
		uint32_t offset, clock;
	} cards[] = {
	        {0x1c00, 0x3250, 0x3853, CONSOLE_IO, .offset = 0xc0}, /* WCH CH382 and CH384 */
	        {0x1415, 0xc000, 0xcfff, CONSOLE_MMIO, .offset = 0x1000,
	         .clock = 62500000},                                        /* Oxford OXPCIe */
	        {0x13a8, 0x0152, 0x0158, CONSOLE_MMIO, .clock = 14745600},  /* Exar XR17C15x */
	        {0x13a8, 0x0352, 0x0358, CONSOLE_MMIO, .clock = 125000000}, /* Exar XR17V35x */
	};
	const uint64_t device = bits(pci_id, 31, 16);

	for (const struct card *card = cards; card < cards + ARRAY_SIZE(cards); card++) {
		if (card->vendor != bits(pci_id, 15, 0) || card->kind != spec->kind ||
		    device < card->first_device || device > card->last_device)
			continue;
		spec->address += card->offset;
		if (card->clock && spec->clock == CONSOLE_STANDARD_CLOCK)
			spec->clock = card->clock;
	}
}
