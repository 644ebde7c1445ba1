#include "base/yaml.h"

#include "base/yaml_scalar.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

static int append(void *out, unsigned char *data, size_t bytes)
{
    buf_add(out, data, bytes);
    return 1;
}

/* Only memory can run out here: jansson's strings are UTF-8, and the events are well formed. */
static void emit(yaml_emitter_t *emitter, int initialized, yaml_event_t *event)
{
    if (!initialized || !yaml_emitter_emit(emitter, event))
        abort();
}

static void emit_scalar(yaml_emitter_t *emitter, const char *text, size_t bytes, yaml_scalar_style_t style)
{
    yaml_event_t event;
    emit(emitter, yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, (int)bytes, 1, 1, style),
         &event);
}

/* Bare only where no reader could take it for a number, date or boolean. libyaml quotes what syntax forbids. */
static yaml_scalar_style_t style_for(const char *text, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        if (text[i] != '\n' && !isprint((unsigned char)text[i]))
            return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    }
    if (memchr(text, '\n', bytes) != NULL)
        return YAML_LITERAL_SCALAR_STYLE;
    if (!isalpha((unsigned char)*text) && *text != '/')
        return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    json_t *resolved = yaml_scalar_resolve(text);
    bool stays_text = json_is_string(resolved);
    json_decref(resolved);
    return stays_text ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
}

static void emit_text(yaml_emitter_t *emitter, const char *text, size_t bytes)
{
    emit_scalar(emitter, text, bytes, style_for(text, bytes));
}

static void emit_plain(yaml_emitter_t *emitter, const char *text)
{
    emit_scalar(emitter, text, strlen(text), YAML_PLAIN_SCALAR_STYLE);
}

static void emit_value(yaml_emitter_t *emitter, const json_t *value)
{
    yaml_event_t event;
    const char *key;
    size_t index;
    json_t *item;
    if (json_is_object(value)) {
        emit(emitter, yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE), &event);
        json_object_foreach ((json_t *)value, key, item) {
            emit_text(emitter, key, strlen(key));
            emit_value(emitter, item);
        }
        emit(emitter, yaml_mapping_end_event_initialize(&event), &event);
    } else if (json_is_array(value)) {
        emit(emitter, yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE), &event);
        json_array_foreach (value, index, item)
            emit_value(emitter, item);
        emit(emitter, yaml_sequence_end_event_initialize(&event), &event);
    } else if (json_is_string(value)) {
        emit_text(emitter, json_string_value(value), json_string_length(value));
    } else if (json_is_number(value)) {
        emit_plain(emitter, yaml_scalar_number(value).text);
    } else if (json_is_boolean(value)) {
        emit_plain(emitter, json_is_true(value) ? "true" : "false");
    } else {
        emit_plain(emitter, "null");
    }
}

void yaml_write(struct buf *out, const json_t *value)
{
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter))
        abort();
    yaml_emitter_set_output(&emitter, append, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    emit(&emitter, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING), &event);
    emit(&emitter, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1), &event);
    emit_value(&emitter, value);
    emit(&emitter, yaml_document_end_event_initialize(&event, 1), &event);
    emit(&emitter, yaml_stream_end_event_initialize(&event), &event);
    yaml_emitter_delete(&emitter);
}
