/* The spec from which Secrets are made while the resource is invalid. */
#include "crd/read.h"
#include "operator/pki/last_valid.h"
#include "tests/unit/check.h"

#define GROUP "\"nodeSets\":[{\"name\":\"a\",\"count\":1}]"
#define BAD_GROUP "\"nodeSets\":[{\"name\":\"a\",\"count\":-1}]"
#define CERTIFICATE(name) "\"http\":{\"tls\":{\"certificate\":{\"secretName\":" name "}}}"
#define REMOTE "\"remoteClusters\":[{\"name\":\"r\",\"elasticsearchRef\":{\"name\":\"r\",\"namespace\":\"other\"}}]"

static struct spec *read_spec(const char *fields, const struct site *site)
{
    struct arena arena = {0};
    json_t *resource = json_reparse(arena_printf(
        &arena, "{\"metadata\":{\"name\":\"c\",\"namespace\":\"n\"},\"spec\":{\"version\":\"8.19.0\",%s}}", fields));
    struct spec *spec = spec_read_at(resource, site, NULL);
    json_decref(resource);
    arena_free(&arena);
    return spec;
}

/* `valid` is NULL if no valid spec was ever recorded. The result is NULL if nothing can stand in for `invalid`. */
static struct spec *stand_in(const char *valid, const char *invalid, const struct site *site)
{
    const struct journal journal = {.security = true, .started = {.major = 8, .minor = 19}};
    json_t *data = json_object();
    json_t *existing = json_pack("{so}", "c-es-http-certs-internal", data);
    if (valid != NULL) {
        struct spec *earlier = read_spec(valid, &(struct site){0});
        struct secrets_output out = {
            .secrets = json_pack("[{s{ss} sO}]", "metadata", "name", "c-es-http-certs-internal", "data", data)};
        last_valid_record(earlier, &out);
        secrets_free(&out);
        spec_free(earlier);
    }
    struct spec *refused = read_spec(invalid, site);
    assert_false(refused->valid);
    json_t *manifest = last_valid_manifest(refused, existing, &journal);
    struct spec *spec = manifest != NULL ? last_valid_read(manifest, site) : NULL;
    json_decref(manifest);
    json_decref(existing);
    spec_free(refused);
    return spec;
}

static void no_part_of_a_refused_edit_takes_effect(void **state)
{
    (void)state;
    struct spec *spec =
        stand_in(GROUP "," CERTIFICATE("\"before\""), BAD_GROUP "," CERTIFICATE("\"after\""), &(struct site){0});
    assert_true(spec->valid);
    assert_string_equal(spec->references.items[0].name, "before");
    spec_free(spec);
}

static void without_a_record_the_spec_is_used_unless_its_mistake_matters(void **state)
{
    (void)state;
    struct spec *spec = stand_in(NULL, BAD_GROUP "," CERTIFICATE("\"mine\""), &(struct site){0});
    assert_non_null(spec);
    assert_string_equal(spec->references.items[0].name, "mine");
    spec_free(spec);
    assert_null(stand_in(NULL, GROUP "," CERTIFICATE("7"), &(struct site){0}));
}

static void a_reference_that_a_new_flag_forbids_stops_no_renewal(void **state)
{
    (void)state;
    struct spec *spec = stand_in(GROUP "," REMOTE, GROUP "," REMOTE, &(struct site){.same_namespace_links = true});
    assert_true(spec != NULL && spec->valid);
    spec_free(spec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_part_of_a_refused_edit_takes_effect),
        cmocka_unit_test(without_a_record_the_spec_is_used_unless_its_mistake_matters),
        cmocka_unit_test(a_reference_that_a_new_flag_forbids_stops_no_renewal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
