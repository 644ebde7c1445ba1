/* For the files behind spec_read(): values that know their paths, and findings about them. */
#ifndef CRD_FIELD_H
#define CRD_FIELD_H

#include "base/json.h"
#include "crd/spec.h"

enum { FINDINGS_MAX = 100 };

struct reader {
    struct spec *spec;
    struct arena scratch; /* paths, and all else that ends with the reading */
};

struct field {
    json_t *value; /* NULL when absent */
    const char *path;
};

/* field_at() follows a dotted path; field_key() takes one key, which may have dots. */
struct field field_at(struct reader *reader, struct field parent, const char *path);
struct field field_key(struct reader *reader, struct field parent, const char *key);
struct field field_item(struct reader *reader, struct field list, size_t index);

/* A field gets one error at most, the first. Messages never quote free-form values, which may be secret. */
void field_error(struct reader *reader, struct field field, const char *format, ...) PRINTF_LIKE(3);
void field_warn(struct reader *reader, struct field field, const char *format, ...) PRINTF_LIKE(3);

void field_warn_if_set(struct reader *reader, struct field field, const char *message);
/* Refuses a field that is set, unless the engine is Elasticsearch of this version or later. */
void field_needs_elasticsearch(struct reader *reader, struct field field, int major, int minor);

/* Returns true if it holds anything but false, zero, and empty text, lists and objects. */
bool field_is_set(const json_t *value);
/* Lower-case letters, digits and inner dashes, 63 at most. */
bool field_is_dns_label(const char *text);
/* Refuses the field unless the text read from it is one. */
void field_check_dns_label(struct reader *reader, struct field field, const char *text);
/* Labels joined by dots, 253 characters at most. */
bool field_is_dns_name(const char *text);
bool field_is_label_key(const char *text);

enum shape {
    SHAPE_OBJECT,
    SHAPE_LIST,
    SHAPE_TEXT,
    SHAPE_BOOLEAN,
    SHAPE_INTEGER, /* of 32 bits */
    SHAPE_COUNT,   /* and not negative */
    SHAPE_PORT,    /* required */
    SHAPE_QUANTITY,
    SHAPE_NAME,     /* required text that is not empty */
    SHAPE_TEXT_MAP, /* labels, for one */
    SHAPE_TEXT_LIST,
    SHAPE_OBJECT_LIST,
    SHAPE_NAMED_LIST, /* objects that each have a name */
    SHAPE_KEYED_LIST, /* and no two the same */
};

/* In a path, `[]` stands for each item and `*` for each key. Parents need rules of their own. */
struct shape_rule {
    const char *path;
    enum shape shape;
};

/* Reports a value of another shape. True if the value is there and has this one. */
bool field_expect(struct reader *reader, struct field field, enum shape shape);
void field_expect_all(struct reader *reader, struct field root, const struct shape_rule *rules, size_t count);
/* Calls `visit` for each match of a path whose parent exists, even if the last key is absent. */
typedef void field_visitor(struct reader *reader, struct field field, const void *context);
void field_each(struct reader *reader, struct field root, const char *path, field_visitor *visit, const void *context);

/* A quantity given as text or as a number. */
bool field_quantity(const json_t *value, int64_t *out);

#endif
