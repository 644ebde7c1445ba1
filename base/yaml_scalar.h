/* What an unquoted scalar means: YAML 1.1 as kubectl applies it. */
#ifndef BASE_YAML_SCALAR_H
#define BASE_YAML_SCALAR_H

#include "base/json.h"

/* NULL for infinity and NaN, which JSON lacks. The caller releases the result with json_decref(). */
json_t *yaml_scalar_resolve(const char *text);

struct number_text {
    char text[40];
};
/* The shortest text that resolves to the same number. */
struct number_text yaml_scalar_number(const json_t *number);

#endif
