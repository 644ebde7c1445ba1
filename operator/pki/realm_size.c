#include "operator/pki/realm_size.h"

#include "base/yaml.h"

#include <stdlib.h>
#include <yaml.h>

enum {
    ENTRY_BYTES = 320, /* This covers a Secret's name, and the keys around its content. */
    NAME_BYTES = 8,    /* The realm's sources repeat each name, with this much around it. */
    APPLICATION_ROLE_BYTES = 900,
    COLLECTION_VALUES = 3, /* A mapping or list takes about as much memory as this many scalars. */
    TREE_TO_TEXT_MAX = 12, /* Roles that take more memory than this for each byte of text count as larger. */
};

struct counter {
    struct yaml_size size;
    json_t *anchors; /* It has the form {NAME: [VALUES, BYTES]}. */
    int depth;
    /* These are the mappings and lists that have begun and not yet ended. */
    struct {
        char *anchor;
        struct yaml_size before;
    } open[YAML_DEPTH_MAX + 1];
};

static void begin_node(struct counter *counter, const yaml_char_t *anchor, size_t values)
{
    counter->open[counter->depth].anchor = mem_string((const char *)anchor);
    counter->open[counter->depth++].before = counter->size;
    counter->size.values += values;
}

static void end_node(struct counter *counter)
{
    char *anchor = counter->open[--counter->depth].anchor;
    struct yaml_size before = counter->open[counter->depth].before;
    if (anchor != NULL)
        json_object_set_new(counter->anchors, anchor,
                            json_pack("[II]", (json_int_t)(counter->size.values - before.values),
                                      (json_int_t)(counter->size.bytes - before.bytes)));
    free(anchor);
}

static void count_event(struct counter *counter, const yaml_event_t *event)
{
    if (event->type == YAML_ALIAS_EVENT) {
        const json_t *size = json_object_get(counter->anchors, (const char *)event->data.alias.anchor);
        counter->size.values += (size_t)json_integer_value(json_array_get(size, 0));
        counter->size.bytes += (size_t)json_integer_value(json_array_get(size, 1));
    } else if (event->type == YAML_SCALAR_EVENT) {
        begin_node(counter, event->data.scalar.anchor, 1);
        counter->size.bytes += event->data.scalar.length;
        end_node(counter);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        begin_node(counter, event->data.sequence_start.anchor, COLLECTION_VALUES);
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        begin_node(counter, event->data.mapping_start.anchor, COLLECTION_VALUES);
    } else if ((event->type == YAML_SEQUENCE_END_EVENT || event->type == YAML_MAPPING_END_EVENT) &&
               counter->depth > 0) {
        end_node(counter);
    }
}

static size_t count_characters(const char *text, const char *characters)
{
    size_t count = 0;
    for (const char *at = text; (at = strpbrk(at, characters)) != NULL; at++)
        count++;
    return count;
}

struct yaml_size realm_measure_yaml(const char *text, struct yaml_size most)
{
    struct counter counter = {.anchors = json_object()};
    yaml_parser_t parser;
    yaml_event_t event;
    if (!yaml_parser_initialize(&parser))
        abort();
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    for (bool more = true; more && yaml_parser_parse(&parser, &event); yaml_event_delete(&event)) {
        count_event(&counter, &event);
        more = event.type != YAML_STREAM_END_EVENT && counter.depth <= YAML_DEPTH_MAX &&
               counter.size.values <= most.values && counter.size.bytes <= most.bytes;
    }
    /* What libyaml refuses may still be read as JSON, in which one of these comes before each key and value. */
    if (parser.error != YAML_NO_ERROR && text[strspn(text, " \t\r\n")] == '{')
        counter.size.values += count_characters(text, ",:") + COLLECTION_VALUES * count_characters(text, "{[");
    while (counter.depth > 0)
        end_node(&counter);
    yaml_parser_delete(&parser);
    json_decref(counter.anchors);
    return counter.size;
}

size_t realm_count_items(const char *text)
{
    return text_is_empty(text) ? 0 : 1 + count_characters(text, ",\n");
}

static size_t json_bytes(const json_t *value)
{
    return value != NULL ? json_dumpb(value, NULL, 0, JSON_COMPACT) : 0;
}

/* Roles are stored as YAML or as JSON, and every run parses them again. */
static size_t roles_bytes(const json_t *roles)
{
    if (roles == NULL)
        return 0;
    struct arena arena = {0};
    struct buf yaml = {0};
    yaml_write(&yaml, roles);
    const char *json = json_print(&arena, roles);
    size_t bytes = yaml.length > strlen(json) ? yaml.length : strlen(json);
    size_t for_tree = json_tree_bytes(json, strlen(json)) / TREE_TO_TEXT_MAX;
    buf_free(&yaml);
    arena_free(&arena);
    return for_tree > bytes ? for_tree : bytes;
}

size_t realm_entry_bytes(const json_t *entry)
{
    if (entry == NULL)
        return 0;
    json_t *hashes = json_object_get(entry, "hashes");
    json_t *members = json_object_get(entry, "members");
    json_t *roles = json_object_get(entry, "roles");
    size_t bytes = ENTRY_BYTES + json_bytes(hashes) + 2 * json_bytes(members) + roles_bytes(roles);
    const char *name;
    json_t *value;
    json_object_foreach (hashes, name, value)
        bytes += strlen(name) + NAME_BYTES;
    json_object_foreach (roles, name, value)
        bytes += strlen(name) + NAME_BYTES;
    /* Drover adds a definition for such a role, which may repeat its name. */
    json_object_foreach (members, name, value)
        bytes += text_starts(name, "eck_") ? APPLICATION_ROLE_BYTES + 2 * strlen(name) : 0;
    return bytes;
}
