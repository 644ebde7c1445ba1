/* Text for a person. What servers and users wrote goes through page_text(), so that it cannot steer a terminal. */
#ifndef OPERATOR_CLI_PAGE_H
#define OPERATOR_CLI_PAGE_H

#include "base/buf.h"
#include "base/json.h"
#include "base/text.h"

enum ink { INK_PLAIN, INK_BOLD, INK_GREEN, INK_YELLOW, INK_RED };

struct cell {
    const char *text;
    enum ink ink;
};

struct page {
    struct arena arena;
    struct buf text;
    bool colored;
    LIST(struct cell) cells; /* of the table that is being made */
};

/* Coloured only for a terminal, and never with NO_COLOR. */
struct page page_for_stdout(void);
void page_text(struct page *page, enum ink ink, const char *format, ...) PRINTF_LIKE(3);
void page_end_line(struct page *page);
/* A line with a label, or none for a NULL text. */
void page_fact(struct page *page, const char *label, enum ink ink, const char *text);
/* An empty cell shows a dash. */
void page_cell(struct page *page, enum ink ink, const char *text);
/* Writes the cells out under these headings, which are separated by tabs. */
void page_table(struct page *page, const char *headings);
void page_json(struct page *page, const json_t *json, bool one_line);
/* The strings of a JSON array, or the first few and a count. */
const char *page_join(struct page *page, const json_t *array, const char *separator);
/* Prints the page, and frees it. Fails if standard output cannot be written. */
int page_print(struct page *page, struct error *err);
/* Prints one line by itself. */
void page_print_line(const char *text);
void page_free(struct page *page);

#endif
