#include "tools/report/page.h"

#include "tools/report/markup.h"

static const char head[] =
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width\">\n"
        "<title>pmuscope report</title>\n<style>\n"
        "body { font: 14px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;\n"
        "  max-width: 940px; margin: 1.5em auto; padding: 0 1em }\n"
        "h1 { margin: 0 } h2 { border-bottom: 2px solid #ccd3dc; margin-bottom: 0 }\n"
        "h3 { margin: 1.3em 0 0 } p, details { margin: .4em 0 } i { color: #5a6675 }\n"
        "a, summary { color: #1f5fa8; cursor: pointer }\n"
        "h1 { font-size: 1.5em } p, td, li { overflow-wrap: break-word } ul { margin: .3em 0 }\n"
        "h2 { font-size: 1.15em; margin-top: 1.1em } code { overflow-wrap: anywhere }\n"
        "body > details { border-top: 1px solid #e6eaef; margin: 0; padding: .35em 0 }\n"
        ".verdict { font-size: 1.15em; font-weight: 600; padding: .5em .7em; color: #fff }\n"
        ".good { background: #1b7a34 } .bad { background: #c62828 }\n"
        "td:last-child { overflow-wrap: anywhere } td.number { overflow-wrap: normal }\n"
        ".shapes td:last-child { font-family: monospace; color: #3b7dc8 }\n"
        ".caveat, .problem { margin: .4em 0; padding: .4em .8em;\n"
        "  border-left: 4px solid #d9a400 }\n"
        ".caveat { background: #fff7dc } .problem { border-color: #c62828; background: #fde8e8 }\n"
        ".grid { overflow-x: auto } table { border-collapse: collapse; font-size: 13px }\n"
        "th, td { padding: 1px 16px 1px 0; text-align: left; vertical-align: top }\n"
        "th { color: #5a6675 } td:first-child { white-space: nowrap }\n"
        "tr + tr:has(> :first-child:not(:empty)) { border-top: 1px solid #e6eaef }\n"
        ".nowrap td { white-space: pre }\n"
        ".number { text-align: right; font-variant-numeric: tabular-nums }\n"
        ".pass { color: #1b7a34 } .skip { color: #5a6675 }\n"
        ".fail { color: #c62828; font-weight: bold }\n"
        "figure { margin: .8em 0 } figcaption { font-weight: 600; font-size: 13px }\n"
        ".plots { overflow-x: auto } .plots svg { width: 100%; min-width: 640px }\n"
        ".map { display: inline-block; margin-right: 1.5em; max-width: 100%; font-size: 12px }\n"
        ".map > svg { max-width: 100% } .unmeasured { fill: #eef1f5 }\n"
        "svg { font-size: 11px; fill: #2b3542 } .x { text-anchor: middle }\n"
        "</style></head><body>\n<h1>pmuscope report</h1>\n";

/* Text is escaped, so a line that ends in '>' ends a tag. A browser closes those left open. */
static size_t length_that_fits(const char *body)
{
	const char *end = g_strrstr_len(body, PAGE_MAX_BYTES, ">\n");

	if (strlen(body) <= PAGE_MAX_BYTES)
		return strlen(body);
	return end ? (size_t)(end - body) + strlen(">\n") : 0;
}

void page_print(FILE *out, enum status status, const char *verdict, const char *body)
{
	const size_t length = length_that_fits(body);

	fputs(head, out);
	markup(out, "<p class=\"verdict %s\">%s</p>\n", status == STATUS_OK ? "good" : "bad",
	       verdict);
	if (body[length])
		fputs("<p class=\"caveat\">This page stops at 5 MB. <code>--show</code> gives one "
		      "family of tests, and JSON holds everything.</p>\n",
		      out);
	fwrite(body, 1, length, out);
	fputs("</body></html>\n", out);
}

bool page_has_room(FILE *body)
{
	return ftell(body) <= PAGE_MAX_BYTES;
}

void page_add_grid(FILE *body, struct grid *grid)
{
	if (grid_has_content(grid) && page_has_room(body))
		grid_print_html(grid, body);
	grid_free(grid);
}
