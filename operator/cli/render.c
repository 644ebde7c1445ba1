#include "operator/render/render.h"

#include "base/yaml.h"
#include "crd/names.h"
#include "operator/cli/manifest.h"
#include "operator/pki/secrets.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int run(int argc, char **argv);

const struct cli_command render_command = {
    "render",
    "Print the objects that a resource would create, offline",
    "Usage: drover render -f FILE [-f FILE]... [-o yaml|json]\n"
    "\n"
    "Prints the objects that Drover would create for each Elasticsearch resource, without a\n"
    "cluster. Passwords, keys and certificates are left empty. Nothing is printed unless every\n"
    "resource is valid.\n"
    "\n"
    "  -o, --output FORMAT    yaml, a document for each object (the default), or json, one List\n" MANIFEST_FLAGS_HELP
    "\n"
    "Example:\n"
    "  drover render -f logs.yaml -o json\n"
    "\n"
    "Exit status: 0 printed, 1 invalid, 2 misuse or a file that cannot be read or written.\n",
    run,
    {FLAG_OUTPUT, MANIFEST_FLAGS},
};

static void add_all(json_t *objects, json_t *more)
{
    json_array_extend(objects, more);
    json_decref(more);
}

static void add_cluster(json_t *objects, const struct spec *spec)
{
    struct arena arena = {0};
    set_names sets = {0};
    names masters = {0};
    EACH (group, spec->groups) {
        const char *set = name_of_set(&arena, spec->name, group->name);
        *LIST_ADD(&arena, sets) = (struct set_name){set, group->name};
        /* A resource that joins a cluster never bootstraps one. */
        for (int i = 0; spec->join == NULL && (group->roles & ROLE_MASTER) != 0 && i < group->count; i++)
            *LIST_ADD(&arena, masters) = name_of_pod(&arena, set, group->first_ordinal + i);
    }
    const struct startup startup = {names_join(&arena, &masters, ","),
                                    version_is_zen1(spec->distribution, spec->version) ? masters.count / 2 + 1 : 0,
                                    .suspended = ""};
    if (spec->disruption == DISRUPTION_USERS)
        json_array_append_new(objects,
                              render_disruption_budget(spec, name_of(&arena, spec->name, SUFFIX_DEFAULT_BUDGET), 0, 0));
    add_all(objects, render_services(spec, &sets));
    add_all(objects, secrets_outline(spec, &sets));
    json_array_append_new(objects, render_startup(spec, &startup));
    EACH (group, spec->groups) {
        const char *set = name_of_set(&arena, spec->name, group->name);
        json_array_append_new(objects, render_config(spec, group, set));
        json_array_append_new(objects, render_set(spec, group, set, group->count));
    }
    arena_free(&arena);
}

static void print_json(json_t *objects)
{
    json_t *list = json_pack("{sssssO}", "apiVersion", "v1", "kind", "List", "items", objects);
    json_dumpf(list, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(list);
}

static void print_yaml(const json_t *objects)
{
    for (size_t i = 0; i < json_array_size(objects); i++) {
        struct buf text = {0};
        yaml_write(&text, json_array_get(objects, i));
        printf("---\n%s", buf_text(&text));
        buf_free(&text);
    }
}

static int print_objects(const struct manifests *manifests, bool as_json)
{
    json_t *objects = json_array();
    EACH (spec, manifests->specs)
        add_cluster(objects, *spec);
    if (as_json)
        print_json(objects);
    else
        print_yaml(objects);
    json_decref(objects);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    fprintf(stderr, "drover render: cannot write the output: %s\n", strerror(errno));
    return EXIT_MISUSE;
}

static int run(int argc, char **argv)
{
    struct flags flags;
    struct manifests manifests = {0};
    int status = manifests_read_flags(&render_command, argc, argv, &flags);
    if (status == GO_ON)
        status = flags_check_output(&flags, "yaml");
    if (status == GO_ON)
        status = manifests_read(&flags, &flags.files, flags.namespace, &manifests);
    if (status == GO_ON)
        status = print_objects(&manifests, text_equal(flags.output, "json"));
    manifests_free(&manifests);
    arena_free(&flags.arena);
    return status;
}
