/* cmocka, after the headers that it needs, and what the tests add to it. */
#ifndef TESTS_UNIT_CHECK_H
#define TESTS_UNIT_CHECK_H

#include "base/mem.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* A test that runs between the program's set_up() and tear_down(). */
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

#define assert_has(text, part) assert_part(text, part, true)
#define assert_lacks(text, part) assert_part(text, part, false)
#define assert_part(text, part, wanted)                                                                                \
    do {                                                                                                               \
        const char *text_ = (text), *part_ = (part);                                                                   \
        if ((strstr(text_, part_) != NULL) != (wanted))                                                                \
            fail_msg("\"%s\" is %s: %s", part_, (wanted) ? "not in" : "in", text_);                                    \
    } while (0)

/* A copy with " for each ', so that JSON can be written without backslashes. */
static inline char *double_quoted(struct arena *arena, const char *text)
{
    char *copy = arena_string(arena, text);
    for (char *quote = copy; (quote = strchr(quote, '\'')) != NULL;)
        *quote = '"';
    return copy;
}

#endif
