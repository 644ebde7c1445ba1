/* Reading a command's output from the API server's WebSocket frames. */
#include "operator/kube/exec.h"
#include "tests/unit/check.h"

static const char *output_of(struct arena *arena, const char *frames, size_t bytes, struct error *err)
{
    return exec_read_output(arena, &(struct http_reply){101, arena_copy(arena, frames, bytes), .body_bytes = bytes},
                            err);
}

static void a_commands_output_counts_only_if_it_is_whole(void **state)
{
    (void)state;
    static const char frames[] = "\x82\x01\x01"
                                 "\x02\x03\x01gr"
                                 "\x89\x00"
                                 "\x80\x7e\x00\x03"
                                 "een"
                                 "\x82\x15\x03{\"status\":\"Success\"}";
    static const char failed[] = "\x82\x04\x02no\n\x82\x15\x03{\"status\":\"Failure\"}";
    struct arena arena = {0};
    struct error err;
    assert_string_equal(output_of(&arena, frames, sizeof(frames) - 1, &err), "green");
    for (size_t bytes = 0; bytes < sizeof(frames) - 1; bytes++)
        assert_null(output_of(&arena, frames, bytes, &err));
    assert_null(output_of(&arena, failed, sizeof(failed) - 1, &err));
    assert_string_equal(err.message, "no");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_commands_output_counts_only_if_it_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
