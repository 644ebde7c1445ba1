/* The cache, as events, lists and the replies to our own writes overtake each other. */
#include "operator/kube/cache.h"
#include "operator/kube/object_read.h"
#include "tests/unit/check.h"

#include <string.h>

static struct arena arena;
static struct cache cache;

static int clean_up(void **state)
{
    (void)state;
    cache_clear(&cache);
    arena_free(&arena);
    return cache_is_empty(&cache) ? 0 : -1;
}

/* From JSON with ' for ". The cache that it is put in owns the result. */
static struct object *object_of(enum kind kind, const char *text)
{
    struct error err;
    struct object *object = object_read(kind, (struct span){double_quoted(&arena, text), strlen(text)}, &err);
    assert_non_null(object);
    return object;
}

static struct object *pod_at(const char *name, const char *uid, int version, const char *address)
{
    const char *text = arena_printf(
        &arena, "{'metadata':{'namespace':'ns','name':'%s','uid':'%s','resourceVersion':'%d'},'status':{'podIP':'%s'}}",
        name, uid, version, address);
    return object_of(KIND_POD, text);
}

static struct object *as_reply(struct object *object)
{
    object->just_written = true;
    return object;
}

static struct object *as_listed(struct object *object)
{
    object->listed = true;
    return object;
}

static struct object *cached(const char *name)
{
    return cache_find(&cache, KIND_POD, name);
}

static const char *cached_names(void)
{
    names list = {0};
    EACH_CACHED (object, &cache, KIND_POD)
        *LIST_ADD(&arena, list) = object->name;
    return names_join(&arena, &list, " ");
}

static void the_cache_is_sorted_by_name_within_a_kind(void **state)
{
    (void)state;
    assert_true(cache_put(&cache, pod_at("b", "u", 1, "x")));
    assert_true(cache_put(&cache, pod_at("d", "u", 2, "x")));
    assert_true(cache_put(&cache, pod_at("a", "u", 3, "x")));
    assert_true(cache_put(&cache, pod_at("b", "u", 4, "y")));
    assert_false(cache_remove(&cache, KIND_POD, "c", 9));
    assert_false(cache_remove(&cache, KIND_CLAIM, "a", 9));
    assert_string_equal(cached_names(), "a b d");
    assert_null(cache_find(&cache, KIND_CLAIM, "a"));
    assert_false(cache_is_empty(&cache));
}

static void events_do_not_undo_a_reply_that_overtook_them(void **state)
{
    (void)state;
    assert_true(cache_put(&cache, as_reply(pod_at("a", "new", 10, "written"))));
    assert_false(cache_put(&cache, pod_at("a", "old", 8, "stale")));
    assert_false(cache_remove(&cache, KIND_POD, "a", 9));
    assert_false(cache_put(&cache, pod_at("a", "new", 10, "written")));
    assert_string_equal(cached("a")->pod.address, "written");
    assert_true(cached("a")->just_written);
    assert_true(cache_remove(&cache, KIND_POD, "a", 10));
    assert_true(cache_is_empty(&cache));
}

static void a_reply_marks_only_the_state_that_it_wrote(void **state)
{
    (void)state;
    cache_put(&cache, pod_at("a", "u", 10, "x"));
    assert_false(cache_put(&cache, as_reply(pod_at("a", "u", 9, "overwritten"))));
    assert_false(cached("a")->just_written);
    assert_false(cache_put(&cache, as_reply(pod_at("a", "u", 10, "x"))));
    assert_true(cached("a")->just_written);

    assert_false(cache_put(&cache, pod_at("a", "u", 11, "x"))); /* nothing that matters, but writes need its version */
    assert_int_equal(as_seen(cached("a")).version, 11);
    assert_true(cached("a")->just_written);
    assert_true(cache_put(&cache, pod_at("a", "u", 12, "y")));
    assert_false(cached("a")->just_written);
}

static void a_deleted_pod_stays_terminating_until_it_is_replaced(void **state)
{
    (void)state;
    cache_put(&cache, pod_at("a", "old", 10, "x"));
    object_set_terminating(cached("a"));
    assert_false(cache_put(&cache, pod_at("a", "old", 11, "x")));
    assert_true(cached("a")->pod.terminating);
    assert_true(cache_put(&cache, pod_at("a", "new", 12, "x")));
    assert_false(cached("a")->pod.terminating);
    assert_true(cache_put(&cache, pod_at("a", "newer", 13, "x")));
}

static void a_list_drops_only_what_it_should_have_shown(void **state)
{
    (void)state;
    cache_put(&cache, pod_at("gone", "u", 20, "x"));
    cache_put(&cache, pod_at("same", "u", 5, "x"));
    cache_put(&cache, as_listed(pod_at("same", "u", 5, "x")));
    cache_put(&cache, as_listed(pod_at("edited", "u", 6, "x")));
    cache_put(&cache, as_reply(pod_at("edited", "u", 19, "y")));
    cache_put(&cache, as_reply(pod_at("later", "u", 21, "x")));
    assert_true(cache_drop_unlisted(&cache, KIND_POD, 20));
    assert_string_equal(cached_names(), "edited later same");
    assert_false(cache_drop_unlisted(&cache, KIND_POD, 20));
}

static bool put_set(int version, int generation, int observed)
{
    const char *text =
        arena_printf(&arena,
                     "{'metadata':{'namespace':'ns','name':'s','uid':'u','resourceVersion':'%d','generation':%d},"
                     "'spec':{'template':{'metadata':{}}},'status':{'observedGeneration':%d,'readyReplicas':%d}}",
                     version, generation, observed, version);
    return cache_put(&cache, object_of(KIND_SET, text));
}

static void every_edit_of_a_set_and_its_settling_are_changes(void **state)
{
    (void)state;
    int version = 0;
    for (int generation = 1; generation <= 8; generation++) {
        assert_true(put_set(++version, generation, generation - 1));
        assert_true(put_set(++version, generation, generation));
        assert_false(put_set(++version, generation, generation));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_cache_is_sorted_by_name_within_a_kind, clean_up),
        cmocka_unit_test_teardown(events_do_not_undo_a_reply_that_overtook_them, clean_up),
        cmocka_unit_test_teardown(a_reply_marks_only_the_state_that_it_wrote, clean_up),
        cmocka_unit_test_teardown(a_deleted_pod_stays_terminating_until_it_is_replaced, clean_up),
        cmocka_unit_test_teardown(a_list_drops_only_what_it_should_have_shown, clean_up),
        cmocka_unit_test_teardown(every_edit_of_a_set_and_its_settling_are_changes, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
