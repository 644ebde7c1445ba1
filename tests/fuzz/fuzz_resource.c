/* A manifest: the schema check, spec_read(), and the objects of a valid spec. */
#include "base/yaml.h"
#include "crd/names.h"
#include "crd/read.h"
#include "crd/schema.h"
#include "operator/render/render.h"
#include "tests/fuzz/fuzz.h"

/* Takes the object over. */
static void check_object(const struct spec *spec, json_t *object)
{
    CHECK(json_text_at(object, "kind") != NULL);
    CHECK(text_starts(json_text_at(object, "metadata.name"), spec->name));
    CHECK(text_equal(json_text_at(object, "metadata.namespace"), spec->namespace));
    CHECK(text_equal(json_text_of(json_at(object, "metadata.labels"), LABEL_CLUSTER), spec->name));
    json_decref(object);
}

static void check_statefulset(const struct spec *spec, const struct group *group, const char *name)
{
    json_t *set = render_set(spec, group, name, group->count);
    CHECK(json_int_at(set, "spec.replicas", -1) == group->count);
    CHECK(json_find(json_at(set, "spec.template.spec.containers"), "name", ENGINE_CONTAINER) != NULL);
    const char *key;
    json_t *value;
    json_object_foreach (json_at(set, "spec.selector.matchLabels"), key, value)
        CHECK(json_equal(value, json_object_get(json_at(set, "spec.template.metadata.labels"), key)));
    check_object(spec, set);
}

static void check_rendering(const struct spec *spec)
{
    struct arena arena = {0};
    set_names sets = {0};
    EACH (group, spec->groups) {
        const char *set = name_of_set(&arena, spec->name, group->name);
        CHECK(group->count >= 0 && strlen(set) <= SET_NAME_MAX);
        *LIST_ADD(&arena, sets) = (struct set_name){set, group->name};
        check_statefulset(spec, group, set);
        check_object(spec, render_config(spec, group, set));
        json_decref(render_trial_pod(spec, group, set));
    }
    check_object(spec, render_startup(spec, &(struct startup){"", .suspended = ""}));
    check_object(spec,
                 render_disruption_budget(spec, spec->name, spec->disruption == DISRUPTION_USERS ? 0 : CLASS_DATA, 1));
    json_t *services = render_services(spec, &sets);
    CHECK(json_array_size(services) > 0);
    for (size_t i = 0; i < json_array_size(services); i++)
        check_object(spec, json_incref(json_array_get(services, i)));
    json_decref(services);
    arena_free(&arena);
}

static void check_resource(const json_t *resource, const json_t *place)
{
    static json_t *crd;
    if (crd == NULL)
        crd = schema_load();
    struct spec *spec = spec_read(resource);
    bool refused = false;
    EACH (finding, spec->findings)
        refused |= finding->severity == SEVERITY_ERROR;
    CHECK(spec->valid == !refused);
    /* The operator renders without the schema check. */
    if (spec->valid)
        check_rendering(spec);
    schema_check(crd, resource, spec);
    EACH (finding, spec->findings)
        CHECK(!text_is_empty(finding->message) && yaml_line(place, finding->path) >= 1);
    spec_free(spec);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    struct error err;
    json_t *places;
    json_t *documents = yaml_read_placed((const char *)data, bytes, &places, &err);
    if (json_array_size(documents) > 0)
        check_resource(json_array_get(documents, 0), json_array_get(places, 0));
    json_decref(documents);
    json_decref(places);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t bytes_max, unsigned seed)
{
    return mutate_document(data, bytes, bytes_max, seed);
}
