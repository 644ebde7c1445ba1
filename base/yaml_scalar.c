#include "base/yaml_scalar.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `words` has a space before and after each word. */
static bool is_among(const char *text, const char *words)
{
    char padded[12];
    if (strlen(text) > sizeof(padded) - 3 || strchr(text, ' ') != NULL)
        return false;
    (void)snprintf(padded, sizeof(padded), " %s ", text);
    return strstr(words, padded) != NULL;
}

static json_t *resolve_integer(const char *text)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    int base = text[0] == '0' ? 8 : 10;
    const char *allowed = "0123456789";
    int prefix = text[0] == '0' ? tolower((unsigned char)text[1]) : 0;
    if (prefix == 'x') {
        base = 16;
        allowed = "0123456789abcdefABCDEF";
    } else if (prefix == 'b') {
        base = 2;
    }
    if (prefix == 'x' || prefix == 'b' || prefix == 'o')
        text += 2;
    if (*text == '\0' || text[strspn(text, allowed)] != '\0')
        return NULL;

    char *end;
    errno = 0;
    unsigned long long size = strtoull(text, &end, base);
    if (*end != '\0' || errno != 0 || size > (unsigned long long)INT64_MAX + negative)
        return NULL;
    return json_integer((json_int_t)(negative ? 0 - size : size));
}

static json_t *resolve_real(const char *text)
{
    if (text[strspn(text, "0123456789.eE+-")] != '\0')
        return NULL;
    char *end;
    double real = strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(real))
        return NULL;
    /* kubectl sends JSON, in which 8.0 is written 8. */
    if (fabs(real) < 0x1p63 && real == trunc(real))
        return json_integer((json_int_t)real);
    return json_real(real);
}

static json_t *resolve_number(const char *text)
{
    if (strchr("0123456789+-.", *text) == NULL)
        return NULL;
    char *bare = mem_alloc(strlen(text) + 1);
    for (char *to = bare; *text != '\0'; text++) {
        if (*text != '_')
            *to++ = *text;
    }
    json_t *number = resolve_integer(bare);
    if (number == NULL)
        number = resolve_real(bare);
    free(bare);
    return number;
}

json_t *yaml_scalar_resolve(const char *text)
{
    if (*text == '\0' || is_among(text, " ~ null Null NULL "))
        return json_null();
    if (is_among(text, " y Y yes Yes YES true True TRUE on On ON "))
        return json_true();
    if (is_among(text, " n N no No NO false False FALSE off Off OFF "))
        return json_false();
    if (is_among(text, " .nan .NaN .NAN .inf .Inf .INF +.inf +.Inf +.INF -.inf -.Inf -.INF "))
        return NULL;
    json_t *number = resolve_number(text);
    return number != NULL ? number : json_string_nocheck(text);
}

struct number_text yaml_scalar_number(const json_t *number)
{
    struct number_text out;
    if (json_is_integer(number)) {
        (void)snprintf(out.text, sizeof(out.text), "%" JSON_INTEGER_FORMAT, json_integer_value(number));
        return out;
    }
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(out.text, sizeof(out.text), "%.*g", digits, json_real_value(number));
        if (strtod(out.text, NULL) == json_real_value(number))
            break;
    }
    return out;
}
