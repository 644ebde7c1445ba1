/* YAML to JSON. Whatever was read must read back the same once it is written. */
#include "base/text.h"
#include "base/yaml.h"
#include "tests/fuzz/fuzz.h"

/* json_equal(), except that 1.0 may come back as 1. */
static bool came_back(json_t *value, json_t *back)
{
    const char *key;
    size_t index;
    json_t *item;
    if (json_is_real(value))
        return json_is_number(back) && json_number_value(back) == json_real_value(value);
    if (!json_is_object(value) && !json_is_array(value))
        return json_equal(value, back);
    bool same = back != NULL && json_typeof(value) == json_typeof(back) &&
                json_object_size(value) == json_object_size(back) && json_array_size(value) == json_array_size(back);
    json_object_foreach (value, key, item)
        same = same && came_back(item, json_object_get(back, key));
    json_array_foreach (value, index, item)
        same = same && came_back(item, json_array_get(back, index));
    return same;
}

static void check_round_trip(json_t *document)
{
    struct error err;
    struct buf text = {0};
    yaml_write(&text, document);
    if (text.length <= YAML_BYTES_MAX) {
        json_t *back = yaml_read(text.data, text.length, &err);
        CHECK(json_array_size(back) == 1);
        CHECK(came_back(document, json_array_get(back, 0)));
        json_decref(back);
    }
    buf_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    struct error err = {0};
    json_t *places;
    json_t *documents = yaml_read_placed((const char *)data, bytes, &places, &err);
    CHECK(documents != NULL || text_starts(err.message, "line "));
    CHECK(json_array_size(places) == json_array_size(documents));
    size_t index;
    json_t *document;
    json_array_foreach (documents, index, document) {
        int line = yaml_line(json_array_get(places, index), "spec.nodeSets[0].config.node.roles");
        CHECK(line >= 1 && (size_t)line <= bytes + 1);
        check_round_trip(document);
    }
    json_decref(documents);
    json_decref(places);
    return 0;
}
