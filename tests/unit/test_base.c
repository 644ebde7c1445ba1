/* base/: scanning, JSON helpers, text, encodings, buffers, arenas and errors. */
#include "base/buf.h"
#include "base/encode.h"
#include "base/json.h"
#include "base/scan.h"
#include "base/text.h"
#include "tests/unit/check.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

static struct arena arena;

static int free_arena(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

static struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

/* "key=value;" for each member, then "broken" if it is. The sanitizer sees a read past the last byte. */
static const char *walk(const char *text, size_t bytes)
{
    char *exact = memcpy(mem_alloc(bytes + (bytes == 0)), text, bytes);
    struct scan scan = scan_open((struct span){exact, bytes});
    struct buf seen = {0};
    struct span key;
    struct span value;
    while (scan_next(&scan, &key, &value))
        buf_printf(&seen, "%s=%s;", (char *)arena_copy(&arena, key.at, key.bytes),
                   (char *)arena_copy(&arena, value.at, value.bytes));
    buf_add_text(&seen, scan.broken ? "broken" : "");
    free(exact);
    return buf_move_to(&seen, &arena);
}

static void scanning_finds_whole_values(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{}", ""},
        {" [\t\r\n] ", ""},
        {"{ \"a\" : 1 , \"b\":null}", "a=1;b=null;"},
        {"[1,[2,[3]],{\"a\":{}},\"x y\"]", "=1;=[2,[3]];={\"a\":{}};=\"x y\";"},
        {"{\"a\":\"}],\\\"\",\"b\\\"\":[\"\\\\\",\"]\"]}", "a=\"}],\\\"\";b\\\"=[\"\\\\\",\"]\"];"},
        {"7", "broken"},
        {"{a:1}", "broken"},
        {"{\"a\" 1}", "broken"},
        {"{\"a\":}", "broken"},
        {"[1,]", "=1;broken"},
        {"[1}", "=1;broken"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(walk(cases[i][0], strlen(cases[i][0])), cases[i][1]);
}

static void text_cut_at_any_byte_scans_as_broken(void **state)
{
    (void)state;
    const char *text = "{ \"a\\\\\" : [1,{\"b\":\"}\\\"\"}], \"c\":{}, \"d\":410 }";
    for (size_t bytes = 0; bytes < strlen(text); bytes++)
        assert_true(text_ends(walk(text, bytes), "broken"));
    assert_false(text_ends(walk(text, strlen(text)), "broken"));
    assert_null(scan_member(span_of("{\"code\":41"), "code").at);
}

/* Long text is scanned in blocks, so each quote, escape and bracket has to be tried at each place in one. */
static void nested_text_is_skipped_wherever_it_starts(void **state)
{
    (void)state;
    const char *inner =
        "{\"a\\\\\":[1,{\"b\":\"}\\\"]\\\\\\\"{[ and more than one block of plain text ]]\"}],\"c\":[[],{}]}";
    for (int indent = 0; indent < 70; indent++) {
        const char *value = arena_printf(&arena, "[%*s%s]", indent, "", inner);
        const char *text = arena_printf(&arena, "[%s,\"%40s\"]", value, "}");
        assert_string_equal(walk(text, strlen(text)), arena_printf(&arena, "=%s;=\"%40s\";", value, "}"));
        for (size_t bytes = 0; bytes < strlen(text); bytes++)
            assert_true(text_ends(walk(text, bytes), "broken"));
    }
}

static void one_odd_byte_anywhere_makes_text_not_plain(void **state)
{
    (void)state;
    for (size_t bytes = 1; bytes < 40; bytes++) {
        char *text = memset(mem_alloc(bytes), '~', bytes);
        assert_true(span_is_plain((struct span){text, bytes}));
        for (size_t at = 0; at < bytes; text[at++] = ' ') {
            for (const char *odd = "\"\\\x1f\x7f\xc3"; *odd != '\0'; odd++) {
                text[at] = *odd;
                assert_false(span_is_plain((struct span){text, bytes}));
            }
        }
        free(text);
    }
}

static void texts_and_numbers_are_joined_without_printf(void **state)
{
    (void)state;
    assert_string_equal(CONCAT(&arena, decimal_format(0).text, "", " ", decimal_format(-10).text), "0 -10");
    assert_string_equal(decimal_format(INT64_MIN).text, "-9223372036854775808");
    assert_string_equal(decimal_format(INT64_MAX).text, "9223372036854775807");
}

static void a_member_is_found_only_at_the_top_level(void **state)
{
    (void)state;
    struct span text = span_of("{\"a\":{\"name\":1},\"names\":2,\"b\":\"name\",\"name\":3}");
    assert_true(span_is(scan_member(text, "name"), "3"));
    assert_true(span_is(scan_member(scan_member(text, "a"), "name"), "1"));
    assert_null(scan_member(scan_member(text, "absent"), "name").at);
    assert_false(span_is((struct span){0}, ""));
}

static void json_readers_fall_back_on_other_types(void **state)
{
    (void)state;
    json_t *root = json_reparse("{\"a\":{\"n\":5000000000,\"s\":\"x\",\"t\":true},\"x.y\":\"dot\","
                                "\"list\":[1,{},{\"k\":\"v\",\"i\":1},{\"k\":\"v\",\"i\":2}]}");
    assert_int_equal(json_int_at(root, "a.n", -1), 5000000000);
    assert_int_equal(json_int_at(root, "a.s", -1), -1);
    assert_string_equal(json_text_at(root, "a.s"), "x");
    assert_null(json_text_at(root, "a.n"));
    assert_true(json_true_at(root, "a.t"));
    assert_false(json_true_at(root, "a.n"));
    assert_null(json_at(root, "a.s.deeper"));
    assert_null(json_at(NULL, "a"));
    assert_null(json_at(root, "x.y"));
    assert_string_equal(json_text_of(root, "x.y"), "dot");
    assert_int_equal(json_int_at(json_find(json_at(root, "list"), "k", "v"), "i", 0), 1);
    assert_null(json_find(json_at(root, "list"), "k", NULL));
    json_decref(root);
}

static void json_writers_make_the_path(void **state)
{
    (void)state;
    json_t *root = json_reparse("{\"a\":{\"kept\":1},\"b\":7}");
    json_put(root, "a.c.d", json_true());
    json_put(root, "never.made", NULL);
    json_put(json_make_path(root, "b.e"), "f", json_string("g"));
    assert_string_equal(json_print(&arena, root),
                        "{\"a\":{\"kept\":1,\"c\":{\"d\":true}},\"b\":{\"e\":{\"f\":\"g\"}}}");
    assert_null(json_print(&arena, NULL));
    assert_null(json_reparse(NULL));
    json_decref(root);
}

static void a_parse_error_never_quotes_the_text(void **state)
{
    (void)state;
    struct error err;
    assert_null(json_parse("[hunter]", 8, &err));
    assert_true(text_starts(err.message, "not JSON"));
    assert_lacks(err.message, "hunter");
    assert_null(json_parse(NULL, 0, &err));
    json_t *value = json_parse("\"a\\u0000b\" and more", 10, &err);
    assert_int_equal(json_string_length(value), 3);
    json_decref(value);
}

static const char *hex(uint64_t hash)
{
    return arena_string(&arena, hash_format(hash).text);
}

static const char *hash_of(const char *text)
{
    json_t *value = json_reparse(text);
    assert_non_null(value);
    uint64_t hash = json_hash(HASH_START, value);
    json_decref(value);
    return hex(hash);
}

/* Running clusters carry these in names, labels and annotations. A changed value would restart every pod. */
static void stored_hashes_never_change(void **state)
{
    (void)state;
    assert_int_equal(hash32(""), 0x811c9dc5); /* these three are FNV-1a's published test values */
    assert_int_equal(hash32("foobar"), 0xbf9cf968);
    assert_string_equal(hex(hash_bytes(HASH_START, "foobar", 6)), "85944171f73967e8");
    assert_int_equal(hash32("\xc3\xa9"), 0x1e9de8c1);
    assert_string_equal(hex(hash_text(HASH_START, "\xc3\xa9")), "5feb231c1dfafbb3");
    assert_string_equal(hex(hash_text(HASH_START, "")), "af63bd4c8601b7df");
    assert_string_equal(hex(hash_text(HASH_START, NULL)), "af64724c8602eb6e");
    assert_string_equal(hex(hash_number(HASH_START, 0x0102030405060708)), "0c6d4496e17859d5");
    static const char *const values[][2] = {
        {"null", "af63e34c8601f871"},
        {"true", "af63e94c860202a3"},
        {"false", "af63db4c8601ead9"},
        {"-7", "de3bfcb024afc0da"},
        {"1.5", "b150ff812b478330"},
        {"\"a\"", "822dc3195cd636bb"},
        {"[]", "09612b07b5ecb5a5"},
        {"{}", "b8b184103b10f3fa"},
        {"{\"a\":[1,\"b\",null],\"c\":{\"d\":0.25,\"e\":true}}", "528ffb9768a36e87"},
        {"{\"c\":{\"e\":true,\"d\":0.25},\"a\":[1,\"b\",null]}", "528ffb9768a36e87"},
    };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        assert_string_equal(hash_of(values[i][0]), values[i][1]);
}

static void values_that_differ_hash_apart(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"[1,2]", "[2,1]"},
        {"[[1],2]", "[[1,2]]"},
        {"[\"a\",\"bc\"]", "[\"ab\",\"c\"]"},
        {"{\"a\":1,\"b\":2}", "{\"a\":2,\"b\":1}"},
        {"{\"a\":null}", "{}"},
        {"1", "\"1\""},
        {"\"a\\u0000b\"", "\"a\\u0000c\""},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_string_not_equal(hash_of(pairs[i][0]), hash_of(pairs[i][1]));
}

static void a_hash_is_sixteen_lower_case_digits(void **state)
{
    (void)state;
    static const char *const bad[] = {
        NULL, "", "ab", "00000000000000ab ", "00000000000000AB", "0x000000000000ab", "-00000000000000a"};
    assert_string_equal(hex(0xab), "00000000000000ab");
    assert_int_equal(hash_parse("fedcba9876543210"), 0xfedcba9876543210);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(hash_parse(bad[i]), 0);
}

static void text_comparisons_accept_null(void **state)
{
    (void)state;
    assert_true(text_equal(NULL, NULL) && text_equal("a", arena_string(&arena, "a")));
    assert_false(text_equal(NULL, "") || text_equal("", NULL) || text_equal("a", "ab"));
    assert_true(text_starts("abc", "ab") && text_ends("abc", "bc") && text_ends("abc", "abc"));
    assert_false(text_starts(NULL, "") || text_ends(NULL, "") || text_starts("a", "ab") || text_ends("c", "bc"));
    assert_true(text_is_empty(NULL) && text_is_empty("") && !text_is_empty(" "));
    assert_string_equal(text_or(NULL, "b"), "b");
    assert_string_equal(text_or("", "b"), "");
}

static void invalid_utf8_is_replaced_byte_by_byte(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"x\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf", "x\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf"},
        {"\x80x\xff", "?x?"},
        {"x\xe2\x82", "x??"},         /* cut short */
        {"\xc0\xaf", "??"},           /* overlong */
        {"\xed\xa0\x80", "???"},      /* a surrogate */
        {"\xf4\x90\x80\x80", "????"}, /* past U+10FFFF */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = arena_string(&arena, cases[i][0]);
        text_make_utf8(text);
        assert_string_equal(text, cases[i][1]);
    }
}

static void names_are_kept_once_and_in_order(void **state)
{
    (void)state;
    static const char *const added[] = {"c", "a", "c", "b"};
    names list = {0};
    assert_string_equal(names_join(&arena, &list, ", "), "");
    for (size_t i = 0; i < COUNT_OF(added); i++)
        names_add(&arena, &list, added[i]);
    assert_string_equal(names_join(&arena, &list, ", "), "c, a, b");
    names_remove(&list, "a");
    names_remove(&list, "absent");
    assert_string_equal(names_join(&arena, &list, ","), "c,b");
    assert_true(names_have(&list, "b") && !names_have(&list, "a"));
}

static void base64_carries_any_bytes(void **state)
{
    (void)state;
    assert_string_equal(base64_encode(&arena, "foob", 4), "Zm9vYg==");
    assert_string_equal(base64_encode(&arena, "\xfb\xff", 2), "+/8=");
    assert_string_equal(base64_decode(&arena, "Zm9v\nYmE=\n", NULL), "fooba");
    unsigned char data[200];
    for (size_t i = 0; i < sizeof(data); i++)
        data[i] = (unsigned char)(i * 37);
    for (size_t length = 0; length <= sizeof(data); length++) {
        size_t bytes = SIZE_MAX;
        const char *back = base64_decode(&arena, base64_encode(&arena, data, length), &bytes);
        assert_int_equal(bytes, length);
        assert_memory_equal(back, data, length);
        assert_int_equal(back[length], '\0');
    }
}

static void other_text_is_not_base64(void **state)
{
    (void)state;
    static const char *const bad[] = {
        NULL, "Z", "Zm9vY", "Zm9*", "Zg==Zg==", "Zm9v-mFy", "-----BEGIN CERTIFICATE-----"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        if (base64_decode(&arena, bad[i], NULL) != NULL)
            fail_msg("decoded: %s", bad[i]);
    }
}

static void times_are_rfc_3339(void **state)
{
    (void)state;
    const int64_t ms = INT64_C(1893553445000);
    assert_string_equal(time_format(ms + 999).text, "2030-01-02T03:04:05Z");
    assert_string_equal(time_format_micro(ms + 7).text, "2030-01-02T03:04:05.007000Z");
    assert_int_equal(time_parse("2030-01-02T03:04:05Z"), ms);
    assert_int_equal(time_parse("2030-01-02T03:04:05.5Z"), ms + 500);
    assert_int_equal(time_parse("2030-01-02T03:04:05.123999999Z"), ms + 123);
    assert_int_equal(time_parse("2030-01-02T08:34:05+05:30"), ms);
    assert_int_equal(time_parse("2030-01-01T19:04:05-08:00"), ms);
    static const char *const bad[] = {
        NULL, "", "2030-01-02", "2030-01-02T03:04:05", "2030-13-02T03:04:05Z", "2030-01-02T03:04:05Zx"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(time_parse(bad[i]), 0);
}

static void a_buffer_is_always_a_string(void **state)
{
    (void)state;
    struct buf buf = {0};
    buf_drop_front(&buf, 0);
    assert_string_equal(buf_text(&buf), "");
    for (size_t i = 1; i <= 2000; i++) {
        buf_printf(&buf, "%zu", i % 10);
        assert_int_equal(strlen(buf_text(&buf)), i);
    }
    buf_drop_front(&buf, 1997);
    buf_add_url_escaped(&buf, "aZ-._~ /&=%\xc3\xa9");
    char *taken = buf_take(&buf);
    char *empty = buf_take(&buf);
    assert_string_equal(taken, "890aZ-._~%20%2F%26%3D%25%C3%A9");
    assert_string_equal(empty, "");
    free(taken);
    free(empty);
}

static void arena_blocks_are_zeroed_aligned_and_apart(void **state)
{
    (void)state;
    static const size_t sizes[] = {1, 7, 100, 1 << 20, 3, 5000, 64};
    unsigned char *blocks[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        arena_string(&arena, "odd.");
        blocks[i] = arena_alloc(&arena, sizes[i]);
        assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
        assert_int_equal(blocks[i][0] | blocks[i][sizes[i] - 1], 0);
        memset(blocks[i], (int)i + 1, sizes[i]);
    }
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_true(blocks[i][0] == i + 1 && blocks[i][sizes[i] - 1] == i + 1);
    arena_free(&arena);
    for (int width = 1; width < 600; width++)
        assert_int_equal(strspn(arena_printf(&arena, "%0*d", width, 0), "0"), width);
    assert_null(arena_string(&arena, NULL));
    assert_null(mem_string(NULL));
}

static void a_list_keeps_its_items_as_it_grows(void **state)
{
    (void)state;
    LIST(int) list = {0};
    for (int i = 0; i < 1000; i++) {
        int *item = LIST_ADD(&arena, list);
        assert_int_equal(*item, 0);
        *item = i;
    }
    int expected = 0;
    EACH (item, list)
        assert_int_equal(*item, expected++);
    assert_int_equal(expected, 1000);
}

static void an_error_gathers_context_and_stays_utf8_when_cut(void **state)
{
    (void)state;
    struct error err;
    assert_int_equal(error_set(&err, "code %d", 7), -1);
    assert_int_equal(error_wrap(&err, "read %s", "x"), -1);
    assert_string_equal(err.message, "read x: code 7");
    error_set(&err, "%0*d%s", (int)sizeof(err.message) - 2, 0, "\xc3\xa9");
    assert_true(text_ends(err.message, "0?"));
}

static void a_tree_past_the_limit_is_not_built(void **state)
{
    (void)state;
    struct buf objects = {0};
    buf_add_text(&objects, "[{}");
    for (int i = 0; i < 5000; i++)
        buf_add_text(&objects, ",{}");
    buf_add_text(&objects, "]");
    char *quoted = mem_printf("\"\\\"%s\"", objects.data);
    struct error err;
    json_limit_trees(1 << 20);
    json_t *refused = json_parse(objects.data, objects.length, &err);
    json_t *string = json_parse(quoted, strlen(quoted), &err);
    json_limit_trees(0);
    assert_null(refused);
    assert_has(err.message, "more than 1 MiB once parsed");
    assert_non_null(string);
    json_decref(string);
    free(quoted);
    buf_free(&objects);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scanning_finds_whole_values),
        cmocka_unit_test(text_cut_at_any_byte_scans_as_broken),
        cmocka_unit_test(nested_text_is_skipped_wherever_it_starts),
        cmocka_unit_test(one_odd_byte_anywhere_makes_text_not_plain),
        cmocka_unit_test(texts_and_numbers_are_joined_without_printf),
        cmocka_unit_test(a_member_is_found_only_at_the_top_level),
        cmocka_unit_test(json_readers_fall_back_on_other_types),
        cmocka_unit_test(json_writers_make_the_path),
        cmocka_unit_test(a_parse_error_never_quotes_the_text),
        cmocka_unit_test(a_tree_past_the_limit_is_not_built),
        cmocka_unit_test(stored_hashes_never_change),
        cmocka_unit_test(values_that_differ_hash_apart),
        cmocka_unit_test(a_hash_is_sixteen_lower_case_digits),
        cmocka_unit_test(text_comparisons_accept_null),
        cmocka_unit_test(invalid_utf8_is_replaced_byte_by_byte),
        cmocka_unit_test(names_are_kept_once_and_in_order),
        cmocka_unit_test(base64_carries_any_bytes),
        cmocka_unit_test(other_text_is_not_base64),
        cmocka_unit_test(times_are_rfc_3339),
        cmocka_unit_test(a_buffer_is_always_a_string),
        cmocka_unit_test(arena_blocks_are_zeroed_aligned_and_apart),
        cmocka_unit_test(a_list_keeps_its_items_as_it_grows),
        cmocka_unit_test(an_error_gathers_context_and_stays_utf8_when_cut),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
