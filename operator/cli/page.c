#include "operator/cli/page.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { JOINED_MAX = 12, GUTTER = 3 };

struct page page_for_stdout(void)
{
    return (struct page){.colored = isatty(STDOUT_FILENO) == 1 && text_is_empty(getenv("NO_COLOR")) &&
                                    !text_equal(getenv("TERM"), "dumb")};
}

void page_text(struct page *page, enum ink ink, const char *format, ...)
{
    static const char *const codes[] = {"", "\033[1m", "\033[32m", "\033[33m", "\033[31m"};
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(&page->arena, format, args);
    va_end(args);
    text_blank_controls(text);
    bool colored = page->colored && ink != INK_PLAIN;
    buf_printf(&page->text, "%s%s%s", colored ? codes[ink] : "", text, colored ? "\033[0m" : "");
}

void page_end_line(struct page *page)
{
    buf_add_text(&page->text, "\n");
}

void page_fact(struct page *page, const char *label, enum ink ink, const char *text)
{
    if (text == NULL)
        return;
    page_text(page, INK_BOLD, "%-11s", label);
    page_text(page, ink, "%s", text);
    page_end_line(page);
}

void page_cell(struct page *page, enum ink ink, const char *text)
{
    *LIST_ADD(&page->arena, page->cells) = (struct cell){text_is_empty(text) ? "-" : text, ink};
}

static void write_row(struct page *page, const struct cell *cells, const int *widths, int columns)
{
    for (int i = 0; i < columns; i++) {
        page_text(page, cells[i].ink, "%s", cells[i].text);
        if (i + 1 < columns)
            page_text(page, INK_PLAIN, "%*s", widths[i] + GUTTER - (int)strlen(cells[i].text), "");
    }
    page_end_line(page);
}

void page_table(struct page *page, const char *headings)
{
    LIST(struct cell) head = {0};
    for (char *rest = arena_string(&page->arena, headings); rest != NULL;)
        *LIST_ADD(&page->arena, head) = (struct cell){strsep(&rest, "\t"), INK_BOLD};
    int *widths = ARENA_ARRAY(&page->arena, int, head.count);
    for (int column = 0; column < head.count; column++) {
        widths[column] = (int)strlen(head.items[column].text);
        for (int i = column; i < page->cells.count; i += head.count) {
            int width = (int)strlen(page->cells.items[i].text);
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    write_row(page, head.items, widths, head.count);
    for (int i = 0; i + head.count <= page->cells.count; i += head.count)
        write_row(page, page->cells.items + i, widths, head.count);
    page->cells.count = 0;
}

void page_json(struct page *page, const json_t *json, bool one_line)
{
    char *text = json_dumps(json, one_line ? JSON_COMPACT : JSON_INDENT(2));
    buf_printf(&page->text, "%s\n", text_or(text, "null"));
    free(text);
}

const char *page_join(struct page *page, const json_t *array, const char *separator)
{
    names shown = {0};
    size_t count = json_array_size(array);
    for (size_t i = 0; i < count && i < JOINED_MAX; i++)
        *LIST_ADD(&page->arena, shown) = text_or(json_string_value(json_array_get(array, i)), "");
    const char *joined = names_join(&page->arena, &shown, separator);
    return count > JOINED_MAX ? arena_printf(&page->arena, "%s and %zu more", joined, count - JOINED_MAX) : joined;
}

int page_print(struct page *page, struct error *err)
{
    fputs(buf_text(&page->text), stdout);
    int result =
        fflush(stdout) == 0 && !ferror(stdout) ? 0 : error_set(err, "cannot write the output: %s", strerror(errno));
    page_free(page);
    return result;
}

void page_free(struct page *page)
{
    buf_free(&page->text);
    arena_free(&page->arena);
    *page = (struct page){0};
}

void page_print_line(const char *text)
{
    struct error ignored;
    struct page page = page_for_stdout();
    page_text(&page, INK_PLAIN, "%s", text);
    page_end_line(&page);
    page_print(&page, &ignored);
}
