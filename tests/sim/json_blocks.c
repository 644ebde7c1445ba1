/* Recycles the memory that jansson frees. */
#include "base/mem.h"

#include <jansson.h>
#include <stdlib.h>

/* jansson's many small blocks are a quarter of a run's time in malloc(). The sanitizers need to see each one. */
#ifndef __SANITIZE_ADDRESS__
enum { GRAIN = 16, SIZE_CLASSES = 32 };
static void *spare_blocks[SIZE_CLASSES];

static void *take_block(size_t bytes)
{
    size_t class = bytes / GRAIN + 1;
    size_t *block = class < SIZE_CLASSES ? spare_blocks[class] : NULL;
    if (block != NULL)
        spare_blocks[class] = *(void **)block;
    else
        block = mem_resize(NULL, (class + 1) * GRAIN);
    *block = class;
    return (char *)block + GRAIN;
}

static void give_block(void *data)
{
    size_t *block = (size_t *)((char *)data - GRAIN);
    size_t class = *block;
    if (class >= SIZE_CLASSES) {
        free(block);
        return;
    }
    *(void **)block = spare_blocks[class];
    spare_blocks[class] = block;
}

__attribute__((constructor)) static void recycle_blocks(void)
{
    json_set_alloc_funcs(take_block, give_block);
}
#endif
