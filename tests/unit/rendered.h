/* Renders a small cluster for a test to look at. JSON is written here with ' for ". */
#ifndef TESTS_UNIT_RENDERED_H
#define TESTS_UNIT_RENDERED_H

#include "base/buf.h"
#include "base/encode.h"
#include "crd/names.h"
#include "crd/read.h"
#include "operator/render/render.h"
#include "tests/unit/check.h"

#include <stdio.h>
#include <string.h>

#define HOME "/usr/share/elasticsearch"
#define SCRIPTS "/mnt/elastic-internal/scripts"
#define OPENSEARCH_HOME "/usr/share/opensearch"
#define OPENSEARCH "'distribution':'opensearch'"
#define INSECURE "'security':{'enabled':false}"
#define AWARENESS "cluster.routing.allocation.awareness.attributes"
#define POD(fields) "'podTemplate':{'spec':{" fields "}}"
#define ENGINE(fields) "'podTemplate':{'spec':{'containers':[{'name':'elasticsearch'," fields "}]}}"

static struct {
    struct arena arena;
    struct spec *spec;
    json_t *set, *config, *services, *pod, *engine;
    const char *settings;
} got;

static struct site site = {.unknown = true};

static inline json_t *parse(const char *text)
{
    json_t *value = json_reparse(double_quoted(&got.arena, text));
    assert_non_null(value);
    return value;
}

static inline int release(void **state)
{
    (void)state;
    spec_free(got.spec);
    json_decref(got.set);
    json_decref(got.config);
    json_decref(got.services);
    arena_free(&got.arena);
    memset(&got, 0, sizeof(got));
    return 0;
}

/* Reads cluster "c", given more fields for the spec and for its group "a". */
static inline void read_spec(const char *version, const char *spec_fields, const char *group_fields)
{
    release(NULL);
    json_t *resource = parse(arena_printf(
        &got.arena,
        "{'apiVersion':'" API_VERSION "','kind':'Elasticsearch','metadata':{'name':'c','namespace':'n','uid':'u'},"
        "'spec':{'version':'%s','nodeSets':[{'name':'a','count':3%s%s},{'name':'z','count':1}]%s%s}}",
        version, *group_fields ? "," : "", group_fields, *spec_fields ? "," : "", spec_fields));
    got.spec = spec_read_at(resource, &site, NULL);
    json_decref(resource);
}

static inline void render(const char *version, const char *spec_fields, const char *group_fields)
{
    read_spec(version, spec_fields, group_fields);
    EACH (finding, got.spec->findings) {
        if (finding->severity == SEVERITY_ERROR)
            fail_msg("%s: %s", finding->path, finding->message);
    }
    set_names sets = {0};
    *LIST_ADD(&got.arena, sets) = (struct set_name){"c-es-a", "a"};
    got.set = render_set(got.spec, got.spec->groups.items, "c-es-a", 2);
    got.config = render_config(got.spec, got.spec->groups.items, "c-es-a");
    got.services = render_services(got.spec, &sets);
    got.pod = json_at(got.set, "spec.template.spec");
    got.engine = json_find(json_at(got.pod, "containers"), "name", ENGINE_CONTAINER);
    const char *file = got.spec->distribution == DISTRIBUTION_OPENSEARCH ? "opensearch.yml" : "elasticsearch.yml";
    got.settings = base64_decode(&got.arena, json_text_of(json_at(got.config, "data"), file), NULL);
}

static inline void expect(const json_t *root, const char *path, const char *wanted)
{
    json_t *value = parse(wanted);
    bool equal = json_equal(json_at(root, path), value);
    json_decref(value);
    if (!equal)
        fail_msg("%s is %s, not %s", path, text_or(json_print(&got.arena, json_at(root, path)), "missing"), wanted);
}

static inline json_t *named(const json_t *root, const char *list, const char *name)
{
    return json_find(json_at(root, list), "name", name);
}

static inline json_t *mount_at(const json_t *container, const char *path)
{
    return json_find(json_at(container, "volumeMounts"), "mountPath", path);
}

static inline void expect_setting(const char *key, const char *json)
{
    assert_has(got.settings, arena_printf(&got.arena, "\"%s\": %s\n", key, json));
}

static inline void expect_finding(enum severity severity, const char *words)
{
    EACH (finding, got.spec->findings) {
        if (finding->severity == severity && strstr(finding->message, words) != NULL)
            return;
    }
    fail_msg("no finding says \"%s\"", words);
}

#endif
