#include "operator/pki/bundle.h"

#include "base/buf.h"
#include "operator/pki/limits.h"
#include "operator/pki/saved_text.h"

#include <string.h>

#define BEGIN "-----BEGIN "
#define END "-----END "

/* This is one PEM block of a text. OpenSSL is slow to parse one, so blocks are first told apart by their base64. */
struct block {
    const char *rest, *text;
    const char *id; /* It is the block without white space. */
};

static bool next_block(struct arena *arena, struct block *block)
{
    const char *begin = strstr(text_or(block->rest, ""), BEGIN);
    const char *end = begin != NULL ? strstr(begin, END) : NULL;
    end = end != NULL ? strstr(end + strlen(END), "-----") : NULL;
    if (end == NULL)
        return false;
    block->rest = end + strlen("-----");
    size_t length = (size_t)(block->rest - begin);
    char *text = arena_alloc(arena, length + 2);
    char *id = arena_alloc(arena, length + 1);
    memcpy(text, begin, length);
    text[length] = '\n';
    block->text = text;
    block->id = id;
    for (const char *c = text; *c != '\0'; c++) {
        if (*c > ' ' && *c <= '~')
            *id++ = *c;
    }
    return true;
}

/* Returns true if the block is new to the set. */
static bool note_block(json_t *set, const struct block *block)
{
    bool is_new = json_object_get(set, block->id) == NULL;
    json_object_set_new(set, block->id, json_true());
    return is_new;
}

static json_t *blocks_of(struct arena *arena, const char *text)
{
    json_t *set = json_object();
    for (struct block block = {.rest = text}; next_block(arena, &block);)
        note_block(set, &block);
    return set;
}

static bool belongs_in_bundle(const struct maker *maker, const X509 *cert, const X509 *except)
{
    return maker->in->wall_ms < cert_expires_ms(cert) && (except == NULL || !cert_shares_key(cert, except));
}

bool bundle_has_other(const struct maker *maker, const char *text, const X509 *except)
{
    if (text_is_empty(text))
        return false;
    STACK_OF(X509) *certs = cert_read_all(text);
    bool found = false;
    for (int i = 0; i < sk_X509_num(certs); i++)
        found |= belongs_in_bundle(maker, sk_X509_value(certs, i), except);
    cert_free_all(certs);
    return found;
}

const char *bundle_add(struct maker *maker, const char *bundle, const char *text, const X509 *except, int most)
{
    if (text_is_empty(text) || text_equal(text, bundle))
        return bundle;
    struct arena scratch = {0};
    struct buf added = {0};
    json_t *seen = blocks_of(&scratch, bundle);
    for (struct block block = {.rest = text}; most > 0 && next_block(&scratch, &block);) {
        X509 *cert = note_block(seen, &block) ? cert_read(block.text) : NULL;
        if (cert != NULL && belongs_in_bundle(maker, cert, except)) {
            buf_add_text(&added, cert_text(&scratch, cert));
            maker_wake_at(maker, cert_expires_ms(cert));
            most--;
        }
        X509_free(cert);
    }
    if (added.length > 0)
        bundle = CONCAT(&maker->arena, bundle, buf_text(&added));
    buf_free(&added);
    json_decref(seen);
    arena_free(&scratch);
    return bundle;
}

struct bundle_size {
    size_t stored, added;
};

static struct bundle_size measure(const char *text, const json_t *stored)
{
    struct arena scratch = {0};
    struct bundle_size size = {0};
    for (struct block block = {.rest = text}; next_block(&scratch, &block);)
        *(json_object_get(stored, block.id) != NULL ? &size.stored : &size.added) += strlen(block.text);
    arena_free(&scratch);
    return size;
}

/* `only` is the set of blocks that may be taken, or NULL for all. */
static void append_blocks(struct buf *out, const char *text, const json_t *only)
{
    struct arena scratch = {0};
    for (struct block block = {.rest = text}; next_block(&scratch, &block);) {
        if (only == NULL || json_object_get(only, block.id) != NULL)
            buf_add_text(out, block.text);
    }
    arena_free(&scratch);
}

/* What is trusted already is counted first, so that no source can push out another. A source that only repeats the
 * certificates of others is counted for no more than its own limit. */
const char *bundle_join(struct maker *maker, const bundle_sources *sources, const char *stored, size_t bytes_max)
{
    if (sources->count == 0)
        return "";
    struct arena scratch = {0};
    struct buf joined = {0};
    json_t *known = blocks_of(&scratch, stored);
    size_t bytes = 0;
    size_t file_bytes = strlen(text_or(stored, ""));
    EACH (source, *sources) {
        size_t kept = measure(source->text, known).stored;
        bytes += kept < source->bytes_max ? kept : source->bytes_max;
    }
    EACH (source, *sources) {
        struct bundle_size size = measure(source->text, known);
        bool too_large = size.stored + size.added > source->bytes_max;
        /* There is more room for a few certificates, so that large bundles do not keep out an ordinary cluster. */
        size_t room = size.added <= TRUST_FEW_BYTES ? 2 * bytes_max : bytes_max;
        bool fits = size.added == 0 ||
                    (!too_large && bytes + size.added <= room && file_bytes + size.added <= TRUST_FILE_BYTES_MAX);
        bytes += fits ? size.added : 0;
        file_bytes += fits ? size.added : 0;
        append_blocks(&joined, source->text, fits ? NULL : known);
        if (!fits)
            maker_warn(maker,
                       "%s has CAs that are not trusted, because %s may have %zu KiB of them. Any that were trusted "
                       "before stay",
                       source->name, too_large ? "it" : "all sources together",
                       (too_large ? source->bytes_max : bytes_max) >> 10);
    }
    json_decref(known);
    arena_free(&scratch);
    return buf_move_to(&joined, &maker->arena);
}

const json_t *bundle_limit_secret(struct maker *maker, const char *path, const char *secret, const char *stored,
                                  size_t bytes_max)
{
    static const char *const keys[] = {KEY_TRUSTED, KEY_CERT};
    const json_t *data = maker_named(maker, NULL, secret);
    for (size_t i = 0; i < COUNT_OF(keys) && data != NULL; i++) {
        struct arena scratch = {0};
        const char *text = text_or(saved_text(&scratch, data, keys[i]), "");
        json_t *known = strlen(text) > bytes_max ? blocks_of(&scratch, stored) : NULL;
        if (known != NULL && measure(text, known).added > bytes_max) {
            maker_warn(maker,
                       "spec.%s: Secret %s is not used, because its %s has more than %zu KiB of new certificates", path,
                       secret, keys[i], bytes_max >> 10);
            data = NULL;
        }
        json_decref(known);
        arena_free(&scratch);
    }
    return data;
}
