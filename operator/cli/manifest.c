#include "operator/cli/manifest.h"

#include "base/yaml.h"
#include "crd/field.h"
#include "crd/kubernetes_fields.h"
#include "crd/names.h"
#include "crd/read.h"
#include "crd/schema.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct reading {
    bool as_new; /* the command does not know which groups run already */
    bool is_old; /* The files say what runs now, so an edit must be able to correct a misspelt key in them. */
    struct manifests *out;
    json_t *crd;
    const char *namespace;
    bool namespace_is_asked; /* by a flag */
    int resources;           /* valid or not */
    bool invalid;

    const char *file;
    const json_t *place; /* of the current document */
    bool has_resource;   /* The current document has an Elasticsearch resource. */
    int repeats;         /* It counts the duplicate keys that were reported. */
};

/* `prefix` is the path of the object that the finding is about: "", or "items[0]." within a List. */
static int line_of(const struct reading *reading, const char *prefix, const struct finding *finding)
{
    char *path = mem_printf("%s%s", prefix, finding->path);
    int line = yaml_line(reading->place, path);
    free(path);
    return line;
}

static void report(struct reading *reading, const char *prefix, struct finding finding)
{
    reading->invalid |= finding.severity == SEVERITY_ERROR;
    fprintf(stderr, "%s:%d: %s: %s%s%s%s\n", reading->file, line_of(reading, prefix, &finding),
            finding.severity == SEVERITY_ERROR ? "error" : "warning", prefix, finding.path,
            *prefix != '\0' || *finding.path != '\0' ? ": " : "", finding.message);
}

static void refuse(struct reading *reading, const char *prefix, const char *path, const char *message)
{
    report(reading, prefix, (struct finding){SEVERITY_ERROR, path, message});
}

struct placed_finding {
    int line;
    const struct finding *finding;
};

static int by_line(const void *left, const void *right)
{
    const struct placed_finding *a = left;
    const struct placed_finding *b = right;
    return a->line != b->line ? a->line - b->line : (int)(a->finding - b->finding);
}

static void report_findings(struct reading *reading, const char *prefix, const struct spec *spec)
{
    size_t count = 0;
    struct placed_finding *sorted = ARENA_ARRAY(&reading->out->arena, struct placed_finding, spec->findings.count + 1);
    EACH (finding, spec->findings)
        sorted[count++] = (struct placed_finding){line_of(reading, prefix, finding), finding};
    qsort(sorted, count, sizeof(*sorted), by_line);
    for (size_t i = 0; i < count; i++)
        report(reading, prefix, *sorted[i].finding);
}

static json_t *position_of(const struct manifests *manifests, const char *namespace, const char *name)
{
    return json_object_get(json_object_get(manifests->positions, namespace), name);
}

static void keep(struct reading *reading, const char *prefix, struct spec *spec, json_t *resource)
{
    struct manifests *out = reading->out;
    const json_t *earlier = position_of(out, spec->namespace, spec->name);
    if (earlier != NULL) {
        size_t index = (size_t)json_integer_value(earlier);
        report(reading, prefix,
               (struct finding){SEVERITY_WARNING, "metadata.name", "replaces an earlier resource of this name"});
        spec_free(out->specs.items[index]);
        out->specs.items[index] = spec;
        json_array_set(out->resources, index, resource);
        return;
    }
    json_object_set_new(json_make_path(out->positions, spec->namespace), spec->name, json_integer(out->specs.count));
    *LIST_ADD(&out->arena, out->specs) = spec;
    json_array_append(out->resources, resource);
}

static void place_in_namespace(struct reading *reading, const char *prefix, json_t *resource)
{
    json_t *metadata = json_object_get(resource, "metadata");
    const json_t *own = json_object_get(metadata, "namespace");
    if (own == NULL || json_is_null(own) || text_equal(json_string_value(own), ""))
        json_object_set_new(metadata, "namespace", json_string(reading->namespace));
    else if (reading->namespace_is_asked && !text_equal(json_string_value(own), reading->namespace))
        refuse(reading, prefix, "metadata.namespace", "is not the one that -n names");
}

static void read_resource(struct reading *reading, const char *prefix, json_t *resource)
{
    const char *api_version = text_or(json_text_of(resource, "apiVersion"), "");
    const char *version = text_starts(api_version, API_GROUP "/") ? api_version + strlen(API_GROUP "/") : NULL;
    reading->resources++;
    reading->has_resource = true;
    if (json_find(json_at(reading->crd, "spec.versions"), "name", version) == NULL)
        refuse(reading, prefix, "apiVersion", "must be " API_VERSION ", or its v1beta1 or v1alpha1");
    if (!text_equal(json_text_of(resource, "kind"), "Elasticsearch"))
        refuse(reading, prefix, "kind", "must be Elasticsearch");

    place_in_namespace(reading, prefix, resource);
    struct spec *spec = spec_read(resource);
    if (reading->as_new)
        spec_take_as_new(spec);
    schema_check(reading->crd, resource, spec);
    if (!reading->is_old)
        kubernetes_fields_check(resource, spec);
    report_findings(reading, prefix, spec);
    if (spec->valid)
        keep(reading, prefix, spec, resource);
    else
        spec_free(spec);
}

/* Near misses count, so that a typo in the first two lines does not pass as a document of another kind. */
static bool is_meant_for_us(const char *api_version, const char *kind)
{
    if (text_starts(api_version, API_GROUP))
        return true;
    return kind != NULL && strcasecmp(kind, "Elasticsearch") == 0 &&
           (api_version == NULL || strchr(api_version, '/') == NULL || strstr(api_version, "elastic") != NULL);
}

static void read_object(struct reading *reading, const char *prefix, json_t *object)
{
    const char *kind = json_text_of(object, "kind");
    const json_t *items = json_object_get(object, "items");
    if (!json_is_object(object)) {
        refuse(reading, prefix, "", "this is not a Kubernetes object, with apiVersion and kind");
    } else if (text_equal(kind, "List") || (text_ends(kind, "List") && json_is_array(items))) {
        if (items != NULL && !json_is_array(items) && !json_is_null(items))
            refuse(reading, prefix, "items", "must be a list");
        for (size_t i = 0; i < json_array_size(items); i++)
            read_object(reading, arena_printf(&reading->out->arena, "%sitems[%zu].", prefix, i),
                        json_array_get(items, i));
    } else if (is_meant_for_us(json_text_of(object, "apiVersion"), kind)) {
        read_resource(reading, prefix, object);
    } else if (text_is_empty(kind)) {
        refuse(reading, prefix, "kind", "is required");
    } else {
        json_array_append(reading->out->others, object);
    }
}

/* Documents of other kinds are not Drover's to judge, unless one has swallowed the manifest before it. */
static void refuse_repeat(void *context, const char *path, int line, int earlier_line)
{
    struct reading *reading = context;
    bool joined = text_equal(path, "apiVersion") || text_equal(path, "kind") || text_equal(path, "metadata");
    if ((!reading->has_resource && !text_equal(path, "kind")) || reading->repeats++ >= FINDINGS_MAX)
        return;
    char *shown = mem_printf("%.300s", path);
    text_make_utf8(shown);
    text_blank_controls(shown);
    reading->invalid = true;
    fprintf(stderr, "%s:%d: error: %s: is set on line %d too, and that value would be lost%s\n", reading->file, line,
            shown, earlier_line, joined ? "; is a line with --- missing between two manifests?" : "");
    free(shown);
}

static void read_text(struct reading *reading, const struct buf *text)
{
    struct error err;
    json_t *places;
    json_t *documents = yaml_read_placed(buf_text(text), text->length, &places, &err);
    if (documents == NULL) {
        char *rest = err.message;
        long line = text_starts(rest, "line ") ? strtol(rest + strlen("line "), &rest, 10) : 1;
        fprintf(stderr, "%s:%ld: error: %s\n", reading->file, line, rest + strspn(rest, ": "));
        reading->invalid = true;
    }
    for (size_t i = 0; i < json_array_size(documents); i++) {
        reading->place = json_array_get(places, i);
        reading->has_resource = false;
        read_object(reading, "", json_array_get(documents, i));
        yaml_each_repeat(reading->place, refuse_repeat, reading);
    }
    json_decref(documents);
    json_decref(places);
}

/* Stops just beyond the size that the parser takes, so that endless input is refused too. Returns an errno, or 0. */
static int load_file(const char *path, struct buf *text)
{
    char chunk[16384];
    FILE *file = text_equal(path, "-") ? stdin : fopen(path, "rb");
    if (file == NULL)
        return errno;
    while (text->length <= YAML_BYTES_MAX && !feof(file) && !ferror(file))
        buf_add(text, chunk, fread(chunk, 1, sizeof(chunk), file));
    int failure = ferror(file) ? errno : 0;
    if (file != stdin)
        fclose(file);
    return failure;
}

int manifests_read(const struct flags *flags, const names *files, const char *namespace, struct manifests *out)
{
    const char *command = flags->command->name;
    *out = (struct manifests){.resources = json_array(), .positions = json_object(), .others = json_array()};
    struct reading reading = {.out = out,
                              .crd = schema_load(),
                              .namespace = text_or(namespace, "default"),
                              .as_new = flags->command != &plan_command,
                              .is_old = files == &flags->from,
                              .namespace_is_asked = flags->namespace != NULL};
    bool unreadable = false;
    EACH (path, *files) {
        struct buf text = {0};
        int failure = load_file(*path, &text);
        reading.file = text_equal(*path, "-") ? "<stdin>" : *path;
        if (failure != 0)
            fprintf(stderr, "drover %s: cannot read %s: %s\n", command, reading.file, strerror(failure));
        else
            read_text(&reading, &text);
        unreadable |= failure != 0;
        buf_free(&text);
    }
    json_decref(reading.crd);
    if (unreadable)
        return EXIT_MISUSE;
    if (reading.resources == 0 && !reading.invalid)
        fprintf(stderr, "drover %s: warning: found no Elasticsearch resource\n", command);
    return reading.invalid ? EXIT_INVALID : GO_ON;
}

int manifests_read_flags(const struct cli_command *command, int argc, char **argv, struct flags *flags)
{
    int status = flags_read(command, argc, argv, flags);
    if (status == GO_ON && flags->arguments.count > 0)
        return flags_misuse(flags, "each file needs -f before it: %s", flags->arguments.items[0]);
    return status == GO_ON && flags->files.count == 0 ? flags_misuse(flags, "name a file with -f") : status;
}

void manifests_free(struct manifests *manifests)
{
    EACH (spec, manifests->specs)
        spec_free(*spec);
    json_decref(manifests->resources);
    json_decref(manifests->positions);
    json_decref(manifests->others);
    arena_free(&manifests->arena);
    *manifests = (struct manifests){0};
}

struct spec *manifests_find(const struct manifests *manifests, const char *namespace, const char *name)
{
    const json_t *position = position_of(manifests, namespace, name);
    return position != NULL ? manifests->specs.items[json_integer_value(position)] : NULL;
}
