/* How many of the Secrets that a resource names are fetched, watched and held. The test plays the watches. */
#include "budget/tasks/tenants.h"
#include "operator/kube/object_read.h"
#include "operator/pki/limits.h"
#include "operator/reconcile/state/references.h"
#include "tests/unit/check.h"

#include <stdlib.h>

enum { SECRETS = 200, LARGE = 900000, SMALL = 30 };

static struct {
    struct named_watch *list;
    size_t held_bytes, sizes[SECRETS];
    int running, lists, most_at_once, version, changes;
} world;

void watch_start(struct watch *watch)
{
    watch->expired = true;
    world.running++;
}

void watch_stop(struct watch *watch)
{
    *watch = (struct watch){0};
    world.running--;
}

static void count_change(void *context)
{
    (void)context;
    world.changes++;
}

static const struct named_watch_owner owner = {.site = &(struct site){0}, .namespace = "n", .on_change = count_change};

static void show(struct named_watch *named, bool listed)
{
    struct arena arena = {0};
    struct error err;
    size_t length = world.sizes[strtol(named->name, NULL, 10)] / 3 * 4;
    char *value = memset(arena_alloc(&arena, length + 1), 'A', length);
    const char *text = arena_printf(&arena,
                                    "{\"metadata\":{\"namespace\":\"n\",\"name\":\"%s\",\"uid\":\"u\","
                                    "\"resourceVersion\":\"%d\"},\"data\":{\"k\":\"%s\"}}",
                                    named->name, ++world.version, value);
    struct object *object = object_read(KIND_SECRET, (struct span){text, strlen(text)}, &err);
    object->listed = listed;
    named->watch.handlers->on_object(&named->watch, object, false);
    assert_true(world.held_bytes <= NAMED_BYTES_MAX);
    arena_free(&arena);
}

static void settle(void)
{
    for (int round = 0; !references_read_within_limit(world.list); round++) {
        assert_true(round < SECRETS);
        int at_once = 0;
        for (struct named_watch *named = world.list; named != NULL; named = named->next) {
            if (!named->watch.expired)
                continue;
            named->watch.expired = false;
            named->watch.handlers->on_list_start(&named->watch);
            show(named, true);
            named->watch.handlers->on_list_end(&named->watch);
            at_once++;
        }
        world.lists += at_once;
        world.most_at_once = at_once > world.most_at_once ? at_once : world.most_at_once;
    }
}

static void name_all(size_t bytes)
{
    struct named_watch *none = NULL;
    for (int i = 0; i < SECRETS; i++) {
        world.sizes[i] = bytes;
        named_watch_keep(&owner, &world.held_bytes, &none, &world.list, KIND_SECRET, "n", decimal_format(i).text);
    }
    settle();
}

static void resize(int index, size_t bytes)
{
    struct named_watch *named = named_watch_find(world.list, KIND_SECRET, "n", decimal_format(index).text);
    world.sizes[index] = bytes;
    if (named->running)
        show(named, false);
}

static void expect_read(int count)
{
    int index = 0;
    for (const struct named_watch *named = world.list; named != NULL; named = named->next, index++) {
        assert_int_equal(named->object != NULL, index < count);
        assert_int_equal(named->unread, index >= count);
    }
    assert_int_equal(world.running, count < SECRETS ? count + 1 : count);
}

static int set_up(void **state)
{
    (void)state;
    memset(&world, 0, sizeof(world));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    named_watch_stop_all(&world.list);
    return world.running != 0 || world.held_bytes != 0;
}

static void small_secrets_are_all_read_a_few_at_a_time(void **state)
{
    (void)state;
    name_all(SMALL);
    expect_read(SECRETS);
    assert_int_equal(world.lists, SECRETS);
    assert_int_equal(world.most_at_once, 4);
}

static void what_is_past_the_limit_is_neither_held_nor_fetched(void **state)
{
    (void)state;
    name_all(LARGE);
    expect_read(3);
    assert_int_equal(world.lists, 4);
    resize(3, LARGE + 3);
    settle();
    expect_read(3);
    assert_int_equal(world.lists, 4);
}

static void the_order_decides_whichever_secret_grows_first(void **state)
{
    (void)state;
    name_all(SMALL);
    for (int i = 20; i >= 10; i--)
        resize(i, LARGE);
    settle();
    expect_read(13);
    for (int i = 20; i >= 10; i--)
        resize(i, SMALL);
    settle();
    expect_read(SECRETS);
}

static void a_secret_that_cannot_be_parsed_counts_as_past_the_limit(void **state)
{
    (void)state;
    name_all(SMALL);
    const struct watch *second = &world.list->next->watch;
    second->on_unreadable(second, &(struct object){0}, false);
    settle();
    expect_read(1);
    resize(1, SMALL);
    settle();
    expect_read(SECRETS);
}

static void another_clusters_secret_crowds_out_nothing(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct spec spec = {.valid = true};
    struct resource_state resource = {.namespace = "n", .spec = &spec, .watch_owner = owner};
    const size_t sizes[] = {NAMED_BYTES_MAX + 3, LARGE, LARGE, LARGE, LARGE, LARGE};
    for (int i = 0; i < 6; i++) {
        world.sizes[i] = sizes[i];
        *LIST_ADD(&arena, spec.references) =
            (struct reference){"n", arena_printf(&arena, "%d", i), .host = i < 3 ? "b" : NULL};
    }
    references_watch(&arena, &resource, NULL);
    world.list = resource.references;
    settle();
    for (const struct named_watch *named = world.list; named != NULL; named = named->next)
        assert_int_equal(named->object != NULL, named != world.list);
    resize(0, SMALL);
    settle();
    assert_non_null(world.list->object);

    *LIST_ADD(&arena, spec.references) = (struct reference){"n", "6", .config_map = true};
    references_watch(&arena, &resource, NULL);
    assert_int_equal(resource.references->kind, KIND_CONFIGMAP);
    world.list = NULL;
    references_stop(&resource);
    assert_int_equal(resource.named_bytes, 0);
    arena_free(&arena);
}

static void show_resource(struct named_watch *named, const char *annotations, const char *image)
{
    struct arena arena = {0};
    struct error err;
    const char *text = double_quoted(
        &arena,
        arena_printf(
            &arena,
            "{'metadata':{'namespace':'far','name':'x','uid':'u','resourceVersion':'1','annotations':{%s}},"
            "'spec':{'image':'%s','remoteClusters':[{'name':'r','elasticsearchRef':{'name':'c','namespace':'n'}}],"
            "'monitoring':{'logs':{'elasticsearchRefs':[{'name':'c','namespace':'n'}]}}}}",
            annotations, image));
    named->watch.handlers->on_object(&named->watch, object_read(KIND_RESOURCE, (struct span){text, strlen(text)}, &err),
                                     false);
    arena_free(&arena);
}

static void of_another_resource_only_links_and_consent_are_held(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct named_watch *none = NULL;
    struct named_watch *named =
        named_watch_keep(&owner, &world.held_bytes, &none, &world.list, KIND_RESOURCE, "far", "x");
    named_watch_start(named);
    show_resource(named, "", "one");
    show_resource(named, "'other':'annotation'", "two");
    assert_int_equal(world.changes, 1);
    assert_null(named->object);
    assert_false(tenants_allow(named->spec, "n"));
    assert_true(
        tenants_want_credential(&arena, named->spec, &(struct spec){.namespace = "n"}, "c-es-transport-for.far.x"));
    assert_true(tenants_want_credential(&arena, named->spec, &(struct spec){.namespace = "n"}, "c-es-http-for.far.x"));
    show_resource(named, "'drover.operator/allow-refs-from':'n'", "two");
    assert_true(tenants_allow(named->spec, "n"));
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(small_secrets_are_all_read_a_few_at_a_time),
        TEST(what_is_past_the_limit_is_neither_held_nor_fetched),
        TEST(the_order_decides_whichever_secret_grows_first),
        TEST(a_secret_that_cannot_be_parsed_counts_as_past_the_limit),
        TEST(another_clusters_secret_crowds_out_nothing),
        TEST(of_another_resource_only_links_and_consent_are_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
