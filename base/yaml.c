#include "base/yaml.h"

#include "base/encode.h"
#include "base/text.h"
#include "base/yaml_scalar.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

/* A place says where a value was written: [LINE] for a scalar, else [LINE, CHILDREN], where CHILDREN has the value's
 * own keys or indexes and holds their places. A mapping's entry is on the line of its key. A mapping that has a key
 * twice, with different values, has a third item: an object with the line of each such key's earlier entry. */
enum { PLACE_LINE, PLACE_CHILDREN, PLACE_REPEATS };

/* An anchor is [VALUE, PLACE]. */
enum { ANCHOR_VALUE, ANCHOR_PLACE };

struct node {
    json_t *value, *place;
};

struct loader {
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    const char *text;
    size_t bytes;
    json_t *anchors;
    size_t nodes, text_bytes; /* so far, with aliases expanded */
    struct error *err;
};

static int load_node(struct loader *loader, int depth, struct node *out);

static void node_free(struct node *node)
{
    json_decref(node->value);
    json_decref(node->place);
    *node = (struct node){0};
}

static int current_line(const struct loader *loader)
{
    return (int)loader->event.start_mark.line + 1;
}

static int refuse(struct loader *loader, const char *why)
{
    return error_set(loader->err, "line %d: %s", current_line(loader), why);
}

static int line_at(const char *text, size_t offset)
{
    int line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

/* libyaml's words do not name what an editor or a web page has put on this line or the one before, unseen. */
static const char *likely_cause(const char *text, size_t line)
{
    const char *start = text;
    const char *before = text;
    for (; line > 0 && strchr(start, '\n') != NULL; line--) {
        before = start;
        start = strchr(start, '\n') + 1;
    }
    if (text_starts(start, "```"))
        return "this is a Markdown code fence: remove it";
    if (start[strspn(start, " ")] == '\t')
        return "it is indented with a tab, and YAML needs spaces";
    if (memmem(before, (size_t)(start - before) + strcspn(start, "\n"), "\xc2\xa0", 2) != NULL)
        return "this line or the one before has a non-breaking space (U+00A0) where YAML needs a plain one";
    return NULL;
}

static int advance(struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;
    yaml_event_delete(&loader->event);
    if (yaml_parser_parse(&loader->parser, &loader->event))
        return 0;
    const char *problem = text_or(parser->problem, "cannot be read");
    if (parser->error == YAML_READER_ERROR)
        return error_set(loader->err, "line %d: %s", line_at(loader->text, parser->problem_offset), problem);
    char *text = mem_printf("%.*s", (int)loader->bytes, loader->text);
    const char *cause = likely_cause(text, parser->problem_mark.line);
    free(text);
    problem = text_or(cause, problem);
    if (parser->context == NULL || cause != NULL)
        return error_set(loader->err, "line %zu: %s", parser->problem_mark.line + 1, problem);
    return error_set(loader->err, "line %zu: %s (%s that starts on line %zu)", parser->problem_mark.line + 1, problem,
                     parser->context, parser->context_mark.line + 1);
}

static int count_node(struct loader *loader, int depth, size_t text_bytes)
{
    loader->nodes++;
    loader->text_bytes += text_bytes;
    if (depth > YAML_DEPTH_MAX)
        return error_set(loader->err, "line %d: nested more than %d deep", current_line(loader), YAML_DEPTH_MAX);
    if (loader->nodes > YAML_NODES_MAX)
        return error_set(loader->err, "line %d: more than %d keys and values, with aliases expanded",
                         current_line(loader), YAML_NODES_MAX);
    if (loader->text_bytes > YAML_BYTES_MAX)
        return error_set(loader->err, "line %d: more than %d MiB of text, with aliases expanded", current_line(loader),
                         YAML_BYTES_MAX >> 20);
    return 0;
}

static int count_tree(struct loader *loader, int depth, json_t *value)
{
    const char *key;
    size_t index;
    json_t *item;
    if (count_node(loader, depth, json_string_length(value)) != 0)
        return -1;
    json_array_foreach (value, index, item) {
        if (count_tree(loader, depth + 1, item) != 0)
            return -1;
    }
    json_object_foreach (value, key, item) {
        if (count_node(loader, depth + 1, strlen(key)) != 0 || count_tree(loader, depth + 1, item) != 0)
            return -1;
    }
    return 0;
}

/* An anchor is known only once its value is complete, so no alias can make a cycle. */
static int load_alias(struct loader *loader, int depth, struct node *out)
{
    json_t *anchor = json_object_get(loader->anchors, (const char *)loader->event.data.alias.anchor);
    if (anchor == NULL)
        return refuse(loader, "this alias names no anchor that ends before it; quote text that starts with *");
    if (count_tree(loader, depth, json_array_get(anchor, ANCHOR_VALUE)) != 0)
        return -1;
    out->value = json_deep_copy(json_array_get(anchor, ANCHOR_VALUE));
    out->place = json_copy(json_array_get(anchor, ANCHOR_PLACE));
    return 0;
}

static json_t *decode_binary(const char *text)
{
    struct arena arena = {0};
    char *bare = arena_alloc(&arena, strlen(text) + 1);
    for (char *to = bare; *text != '\0'; text++) {
        if (*text != '\n' && *text != ' ')
            *to++ = *text;
    }
    size_t bytes = 0;
    const char *data = base64_decode(&arena, bare, &bytes);
    json_t *value = data != NULL ? json_stringn(data, bytes) : NULL;
    arena_free(&arena);
    return value;
}

static bool fits_tag(const json_t *value, const char *tag)
{
    if (text_equal(tag, YAML_NULL_TAG))
        return json_is_null(value);
    if (text_equal(tag, YAML_BOOL_TAG))
        return json_is_boolean(value);
    return text_equal(tag, YAML_INT_TAG) ? json_is_integer(value) : json_is_number(value);
}

static int load_scalar(struct loader *loader, struct node *out)
{
    const char *text = (const char *)loader->event.data.scalar.value;
    const char *tag = (const char *)loader->event.data.scalar.tag;
    out->place = json_pack("[i]", current_line(loader));
    if (text_equal(tag, "tag:yaml.org,2002:binary")) {
        out->value = decode_binary(text);
        return out->value != NULL ? 0 : refuse(loader, "!!binary needs the base64 of UTF-8 text");
    }
    bool typed = text_equal(tag, YAML_NULL_TAG) || text_equal(tag, YAML_BOOL_TAG) || text_equal(tag, YAML_INT_TAG) ||
                 text_equal(tag, YAML_FLOAT_TAG);
    if (!typed && (tag != NULL || loader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE)) {
        out->value = json_stringn(text, loader->event.data.scalar.length);
        return out->value != NULL ? 0 : refuse(loader, "this text is not UTF-8");
    }
    out->value = yaml_scalar_resolve(text);
    if (out->value == NULL)
        return refuse(loader, "Kubernetes has no infinity or NaN; quote it if it is text");
    return !typed || fits_tag(out->value, tag) ? 0 : refuse(loader, "this value is not of its tag's type");
}

static int load_sequence(struct loader *loader, int depth, struct node *out)
{
    json_t *children = json_array();
    out->value = json_array();
    out->place = json_pack("[io]", current_line(loader), children);
    while (advance(loader) == 0) {
        struct node item;
        if (loader->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        if (load_node(loader, depth + 1, &item) != 0)
            return -1;
        json_array_append_new(out->value, item.value);
        json_array_append_new(children, item.place);
    }
    return -1;
}

static bool merge_mapping(struct node *into, json_t *value, const json_t *place)
{
    return json_object_update(into->value, value) == 0 &&
           json_object_update(json_array_get(into->place, PLACE_CHILDREN), json_array_get(place, PLACE_CHILDREN)) == 0;
}

/* A merge overrides the keys written before it. In a list of mappings, the first wins. */
static bool merge(struct node *into, const struct node *from)
{
    if (!json_is_array(from->value))
        return merge_mapping(into, from->value, from->place);
    const json_t *places = json_array_get(from->place, PLACE_CHILDREN);
    for (size_t i = json_array_size(from->value); i > 0; i--) {
        if (!merge_mapping(into, json_array_get(from->value, i - 1), json_array_get(places, i - 1)))
            return false;
    }
    return true;
}

/* `written` has the line of each key that the mapping itself has had so far. Overriding a merged key is no mistake. */
static void note_key(struct node *into, json_t *written, const char *name, const struct node *entry)
{
    json_t *earlier = json_object_get(written, name);
    if (earlier != NULL && !json_equal(json_object_get(into->value, name), entry->value)) {
        if (json_array_size(into->place) == PLACE_REPEATS)
            json_array_append_new(into->place, json_object());
        json_object_set(json_array_get(into->place, PLACE_REPEATS), name, earlier);
    }
    json_object_set(written, name, json_array_get(entry->place, PLACE_LINE));
}

static bool set_entry(struct node *into, json_t *written, const json_t *key, const struct node *entry)
{
    struct number_text number;
    const char *name = json_string_value(key);
    if (json_is_boolean(key)) {
        name = json_is_true(key) ? "true" : "false";
    } else if (json_is_number(key)) {
        number = yaml_scalar_number(key);
        name = number.text;
    } else if (name == NULL || strlen(name) != json_string_length(key)) {
        return false;
    }
    note_key(into, written, name, entry);
    json_object_set(into->value, name, entry->value);
    json_object_set(json_array_get(into->place, PLACE_CHILDREN), name, entry->place);
    return true;
}

static int load_entry(struct loader *loader, int depth, struct node *into, json_t *written)
{
    struct node key = {0};
    struct node entry = {0};
    int line = current_line(loader);
    bool merges = loader->event.type == YAML_SCALAR_EVENT && loader->event.data.scalar.plain_implicit &&
                  text_equal((const char *)loader->event.data.scalar.value, "<<");
    int result = 0;
    if (load_node(loader, depth, &key) != 0 || advance(loader) != 0 || load_node(loader, depth, &entry) != 0) {
        result = -1;
    } else if (merges) {
        if (!merge(into, &entry))
            result = error_set(loader->err, "line %d: << needs a mapping or a list of mappings", line);
    } else {
        json_array_set_new(entry.place, PLACE_LINE, json_integer(line));
        if (!set_entry(into, written, key.value, &entry))
            result = error_set(loader->err, "line %d: a key must be text%s", line,
                               json_is_object(key.value) ? "; is this a {{ template }} that was not filled in?" : "");
    }
    node_free(&key);
    node_free(&entry);
    return result;
}

static int load_mapping(struct loader *loader, int depth, struct node *out)
{
    out->value = json_object();
    out->place = json_pack("[i{}]", current_line(loader));
    json_t *written = json_object();
    int result = advance(loader);
    while (result == 0 && loader->event.type != YAML_MAPPING_END_EVENT)
        result = load_entry(loader, depth + 1, out, written) == 0 ? advance(loader) : -1;
    json_decref(written);
    return result;
}

static const char *anchor_of(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return (const char *)event->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT:
        return (const char *)event->data.sequence_start.anchor;
    case YAML_MAPPING_START_EVENT:
        return (const char *)event->data.mapping_start.anchor;
    default:
        return NULL;
    }
}

static int load_content(struct loader *loader, int depth, struct node *out)
{
    yaml_event_type_t type = loader->event.type;
    if (type == YAML_ALIAS_EVENT)
        return load_alias(loader, depth, out);
    if (count_node(loader, depth, type == YAML_SCALAR_EVENT ? loader->event.data.scalar.length : 0) != 0)
        return -1;
    if (type == YAML_SCALAR_EVENT)
        return load_scalar(loader, out);
    return type == YAML_SEQUENCE_START_EVENT ? load_sequence(loader, depth, out) : load_mapping(loader, depth, out);
}

/* Reads the node that starts with the current event, and stops on its last. */
static int load_node(struct loader *loader, int depth, struct node *out)
{
    *out = (struct node){0};
    char *anchor = mem_string(anchor_of(&loader->event));
    int result = load_content(loader, depth, out);
    if (result != 0)
        node_free(out);
    else if (anchor != NULL)
        json_object_set_new(loader->anchors, anchor, json_pack("[OO]", out->value, out->place));
    free(anchor);
    return result;
}

static int load_stream(struct loader *loader, json_t *documents, json_t *places)
{
    while (advance(loader) == 0) {
        struct node root;
        if (loader->event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (loader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        /* Clearing a table takes as long as its largest size, which would be paid again for each document. */
        json_decref(loader->anchors);
        loader->anchors = json_object();
        if (advance(loader) != 0 || load_node(loader, 1, &root) != 0)
            return -1;
        if (!json_is_null(root.value)) {
            json_array_append(documents, root.value);
            json_array_append(places, root.place);
        }
        node_free(&root);
    }
    return -1;
}

static size_t skip_space(const char *text, size_t bytes, size_t at)
{
    while (at < bytes && text[at] != '\0' && strchr(" \t\r\n", text[at]) != NULL)
        at++;
    return at;
}

/* libyaml refuses some JSON that kubectl takes: surrogate pairs, very long keys, and one object after another.
 * Only each document's first line is known then. Sets no error, so that libyaml's stands. */
static int load_json_stream(struct loader *loader, size_t bytes, json_t *documents, json_t *places)
{
    const char *text = loader->text;
    struct error ignored;
    struct loader counter = {.err = &ignored};
    int line = 1;
    size_t counted = 0;
    size_t at = skip_space(text, bytes, 0);
    json_array_clear(documents);
    json_array_clear(places);
    while (at < bytes && text[at] == '{') {
        json_error_t where;
        json_t *value = json_loadb(text + at, bytes - at, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &where);
        if (json_array_append_new(documents, value) != 0 || count_tree(&counter, 1, value) != 0)
            return -1;
        line += line_at(text + counted, at - counted) - 1;
        counted = at;
        json_array_append_new(places, json_pack("[i]", line));
        at = skip_space(text, bytes, at + (size_t)where.position);
    }
    return at == bytes ? 0 : -1;
}

json_t *yaml_read_placed(const char *text, size_t bytes, json_t **places, struct error *err)
{
    static const char mark[] = "\xef\xbb\xbf";
    *places = NULL;
    if (bytes > YAML_BYTES_MAX) {
        error_set(err, "larger than %d MiB", YAML_BYTES_MAX >> 20);
        return NULL;
    }
    if (bytes >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0) {
        text += strlen(mark);
        bytes -= strlen(mark);
    }
    struct loader loader = {.text = text_or(text, ""), .bytes = bytes, .anchors = json_object(), .err = err};
    if (!yaml_parser_initialize(&loader.parser))
        abort();
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)loader.text, bytes);

    json_t *documents = json_array();
    json_t *found = json_array();
    int result = load_stream(&loader, documents, found);
    if (result != 0 && loader.parser.error != YAML_NO_ERROR)
        result = load_json_stream(&loader, bytes, documents, found);
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);
    json_decref(loader.anchors);
    if (result != 0) {
        json_decref(documents);
        json_decref(found);
        return NULL;
    }
    *places = found;
    return documents;
}

json_t *yaml_read(const char *text, size_t bytes, struct error *err)
{
    json_t *places;
    json_t *documents = yaml_read_placed(text, bytes, &places, err);
    json_decref(places);
    return documents;
}

struct match {
    int line;
    size_t left; /* bytes of the path that were not found */
};

static struct match find_place(const json_t *place, const char *path)
{
    path += *path == '.';
    const json_t *children = json_array_get(place, PLACE_CHILDREN);
    struct match best = {(int)json_integer_value(json_array_get(place, PLACE_LINE)), strlen(path)};
    if (json_is_array(children) && *path == '[') {
        char *end;
        const json_t *child = json_array_get(children, strtoul(path + 1, &end, 10));
        return child != NULL && *end == ']' ? find_place(child, end + 1) : best;
    }
    size_t length = strlen(path);
    for (size_t end = 1; json_is_object(children) && end <= length; end++) {
        const json_t *child = strchr(".[", path[end]) != NULL ? json_object_getn(children, path, end) : NULL;
        struct match match = child != NULL ? find_place(child, path + end) : best;
        if (match.left < best.left)
            best = match;
    }
    return best;
}

struct repeat_search {
    struct buf path;
    yaml_repeat_visitor *visit;
    void *context;
};

static void find_repeats(struct repeat_search *search, const json_t *place)
{
    const char *key;
    size_t index;
    json_t *child;
    size_t length = search->path.length;
    json_t *children = json_array_get(place, PLACE_CHILDREN);
    json_array_foreach (children, index, child) {
        search->path.length = length;
        BUF_ADD(&search->path, "[", decimal_format((int64_t)index).text, "]");
        find_repeats(search, child);
    }
    json_object_foreach (children, key, child) {
        const json_t *earlier = json_object_get(json_array_get(place, PLACE_REPEATS), key);
        search->path.length = length;
        BUF_ADD(&search->path, length > 0 ? "." : "", key);
        if (earlier != NULL)
            search->visit(search->context, buf_text(&search->path),
                          (int)json_integer_value(json_array_get(child, PLACE_LINE)), (int)json_integer_value(earlier));
        find_repeats(search, child);
    }
}

void yaml_each_repeat(const json_t *place, yaml_repeat_visitor *visit, void *context)
{
    struct repeat_search search = {.visit = visit, .context = context};
    find_repeats(&search, place);
    buf_free(&search.path);
}

int yaml_line(const json_t *place, const char *path)
{
    return find_place(place, path).line;
}
