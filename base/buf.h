/* A growing byte buffer, always followed by a zero byte. A zeroed struct is empty. Callers bound what they add. */
#ifndef BASE_BUF_H
#define BASE_BUF_H

#include "base/mem.h"

#include <stdint.h>

struct buf {
    char *data;
    size_t length, capacity;
};

/* Makes room for that many more bytes. */
void buf_reserve(struct buf *buf, size_t bytes);

/* These three are inline because most of what they add is a few bytes that the compiler knows. */
static inline void buf_add(struct buf *buf, const void *data, size_t bytes)
{
    if (buf->data == NULL || buf->length + bytes >= buf->capacity)
        buf_reserve(buf, bytes);
    char *end = buf->data + buf->length;
    buf->length += bytes;
    end[bytes] = '\0';
    if (bytes > 0)
        memcpy(end, data, bytes);
}

static inline void buf_add_char(struct buf *buf, char c)
{
    buf_add(buf, &c, 1);
}

static inline void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_add_number(struct buf *buf, int64_t number);
/* Adds each text, at a fraction of the cost of buf_printf(). `texts` ends with NULL, so none of them may be NULL. */
void buf_add_texts(struct buf *buf, const char *const *texts);
#define BUF_ADD(buf, ...) buf_add_texts(buf, (const char *const[]){__VA_ARGS__, NULL})
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
/* Percent-encodes everything but RFC 3986's unreserved characters. */
void buf_add_url_escaped(struct buf *buf, const char *text);
void buf_drop_front(struct buf *buf, size_t bytes);

/* Never NULL. Borrowed until the buffer next changes. */
const char *buf_text(const struct buf *buf);
/* These two leave the buffer empty. The caller releases buf_take()'s result with free(). */
char *buf_take(struct buf *buf);
char *buf_move_to(struct buf *buf, struct arena *arena);
void buf_free(struct buf *buf);

#endif
