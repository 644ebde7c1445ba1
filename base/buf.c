#include "base/buf.h"

#include "base/text.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void buf_reserve(struct buf *buf, size_t bytes)
{
    size_t needed = buf->length + bytes + 1;
    if (buf->data != NULL && needed <= buf->capacity)
        return;
    buf->capacity = needed < 128 ? 256 : needed + needed / 2;
    buf->data = mem_resize(buf->data, buf->capacity);
    buf->data[buf->length] = '\0';
}

void buf_add_number(struct buf *buf, int64_t number)
{
    buf_add_text(buf, decimal_format(number).text);
}

void buf_add_texts(struct buf *buf, const char *const *texts)
{
    for (; *texts != NULL; texts++)
        buf_add_text(buf, *texts);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    struct arena scratch = {0};
    va_list args;
    va_start(args, format);
    buf_add_text(buf, arena_vprintf(&scratch, format, args));
    va_end(args);
    arena_free(&scratch);
}

void buf_add_url_escaped(struct buf *buf, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c != '\0'; c++) {
        if (isalnum(*c) || strchr("-._~", *c) != NULL)
            buf_add(buf, c, 1);
        else
            buf_printf(buf, "%%%02X", *c);
    }
}

void buf_drop_front(struct buf *buf, size_t bytes)
{
    assert(bytes <= buf->length);
    if (bytes == 0)
        return;
    buf->length -= bytes;
    memmove(buf->data, buf->data + bytes, buf->length + 1);
}

const char *buf_text(const struct buf *buf)
{
    return buf->data != NULL ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data != NULL ? buf->data : mem_string("");
    *buf = (struct buf){0};
    return text;
}

char *buf_move_to(struct buf *buf, struct arena *arena)
{
    char *text = arena_copy(arena, buf->data, buf->length);
    buf_free(buf);
    return text;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}
