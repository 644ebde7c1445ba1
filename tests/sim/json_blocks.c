/* Gives jansson its memory from pages that are used again as soon as they are empty, and so stay in the CPU's cache. */
#include "base/mem.h"

#include <jansson.h>
#include <stdlib.h>

/* jansson's many small blocks are a quarter of a run's time in malloc(). The sanitizers need to see each one. */
#ifndef __SANITIZE_ADDRESS__
enum { PAGE_WORDS = 2048, BLOCK_WORDS_MAX = 256 };

/* The word before each block points to its page, or is NULL for a large block, which comes from malloc(). */
struct page {
    struct page *next_spare;
    size_t used_words, live_blocks;
    struct page *words[PAGE_WORDS];
};

static struct page first_page;
static struct page *current = &first_page;
static struct page *spare_pages;

static void turn_page(void)
{
    current = spare_pages != NULL ? spare_pages : mem_alloc(sizeof(*current));
    spare_pages = current->next_spare;
}

static void *take_block(size_t bytes)
{
    size_t words = 1 + (bytes + sizeof(void *) - 1) / sizeof(void *);
    if (words > BLOCK_WORDS_MAX)
        return (struct page **)mem_alloc(words * sizeof(void *)) + 1;
    if (current->used_words + words > PAGE_WORDS)
        turn_page();
    struct page **block = &current->words[current->used_words];
    current->used_words += words;
    current->live_blocks++;
    *block = current;
    return block + 1;
}

static void give_block(void *data)
{
    struct page **block = (struct page **)data - 1;
    struct page *page = *block;
    if (page == NULL) {
        free(block);
        return;
    }
    if (--page->live_blocks > 0)
        return;
    page->used_words = 0;
    if (page != current) {
        page->next_spare = spare_pages;
        spare_pages = page;
    }
}

__attribute__((constructor)) static void use_pages(void)
{
    json_set_alloc_funcs(take_block, give_block);
}
#endif
