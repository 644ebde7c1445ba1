/* A group's claim templates, and where its data directory lives. */
#include "crd/names.h"
#include "crd/parts.h"

#include <string.h>

enum { CLAIMS_MAX = 32 };

static const struct shape_rule claim_rules[] = {
    {"metadata", SHAPE_OBJECT},
    {"metadata.labels", SHAPE_TEXT_MAP},
    {"metadata.annotations", SHAPE_TEXT_MAP},
    {"spec", SHAPE_OBJECT},
    {"spec.accessModes", SHAPE_TEXT_LIST},
    {"spec.storageClassName", SHAPE_TEXT},
    {"spec.volumeMode", SHAPE_TEXT},
    {"spec.selector", SHAPE_OBJECT},
    {"spec.resources", SHAPE_OBJECT},
    {"spec.resources.requests", SHAPE_OBJECT},
    {"spec.resources.requests.storage", SHAPE_QUANTITY},
    {"spec.resources.limits", SHAPE_OBJECT},
    {"spec.resources.limits.storage", SHAPE_QUANTITY},
};

static void drop_empty_objects(json_t *object)
{
    const char *key;
    void *next;
    json_t *item;
    json_object_foreach_safe (object, next, key, item) {
        drop_empty_objects(item);
        if (json_is_object(item) && json_object_size(item) == 0)
            json_object_del(object, key);
    }
}

/* What is left of a claim without its size, labels and annotations, and with one spelling for each meaning. */
static json_t *shape_of_claim(const json_t *claim)
{
    size_t index;
    json_t *mode;
    json_t *shape = json_deep_copy(claim);
    json_t *modes = json_object();
    json_array_foreach (json_at(claim, "spec.accessModes"), index, mode)
        json_object_set_new(modes, text_or(json_string_value(mode), ""), json_true());
    json_put(shape, "spec.accessModes", modes);
    /* A chart's version in a label is no reason to move data. */
    json_t *old_class =
        json_object_get(json_at(claim, "metadata.annotations"), "volume.beta.kubernetes.io/storage-class");
    json_object_del(json_object_get(shape, "metadata"), "labels");
    json_object_del(json_object_get(shape, "metadata"), "annotations");
    json_put(shape, "metadata.class", json_incref(old_class));
    json_object_del(json_at(shape, "spec.resources.requests"), "storage");
    json_object_del(json_at(shape, "spec.resources.limits"), "storage");
    if (text_equal(json_text_at(shape, "spec.volumeMode"), "Filesystem"))
        json_object_del(json_at(shape, "spec"), "volumeMode");
    drop_empty_objects(shape);
    return shape;
}

static void check_access_mode(struct reader *reader, struct field mode, const void *context)
{
    (void)context;
    const char *text = json_string_value(mode.value);
    if (!text_equal(text, "ReadWriteOnce") && !text_equal(text, "ReadWriteOncePod") &&
        !text_equal(text, "ReadWriteMany") && !text_equal(text, "ReadOnlyMany"))
        field_error(reader, mode, "must be ReadWriteOnce, ReadWriteOncePod, ReadWriteMany or ReadOnlyMany");
}

/* `shapes` gathers the group's claims by name. */
static void read_claim(struct reader *reader, struct field field, struct group *group, json_t *shapes)
{
    struct arena *arena = &reader->spec->arena;
    struct claim_template claim = {0};
    struct field name = field_at(reader, field, "metadata.name");
    struct field size = field_at(reader, field, "spec.resources.requests.storage");
    field_expect_all(reader, field, claim_rules, COUNT_OF(claim_rules));
    field_each(reader, field, "spec.accessModes[]", check_access_mode, NULL);
    if (size.value == NULL)
        field_error(reader, size, "is required: a claim needs a size, such as 10Gi");
    else if (field_quantity(size.value, &claim.bytes) && claim.bytes == 0)
        field_error(reader, size, "must be more than 0");
    if (!field_expect(reader, name, SHAPE_NAME))
        return;
    claim.name = arena_string(arena, json_string_value(name.value));
    field_check_dns_label(reader, name, claim.name);
    if (json_object_get(shapes, claim.name) != NULL)
        field_error(reader, name, "\"%.63s\" is in this list twice", claim.name);

    json_object_del(field.value, "apiVersion");
    json_object_del(field.value, "kind");
    json_object_del(field.value, "status");
    if (json_array_size(json_at(field.value, "spec.accessModes")) == 0)
        json_put(field.value, "spec.accessModes", json_pack("[s]", "ReadWriteOnce"));
    claim.json = json_print(arena, field.value);
    claim.written_bytes = claim.bytes;
    *LIST_ADD(arena, group->claims) = claim;
    json_object_set_new(shapes, claim.name, shape_of_claim(field.value));
}

static void add_default_claim(struct reader *reader, struct field list, struct group *group, json_t *shapes)
{
    json_t *claim = json_object();
    json_put(claim, "metadata.name", json_string(DATA_VOLUME));
    json_put(claim, "spec.resources.requests.storage", json_string("1Gi"));
    read_claim(reader, (struct field){claim, list.path}, group, shapes);
    json_decref(claim);
}

static bool is_mounted(const json_t *containers, const char *volume)
{
    size_t index;
    json_t *container;
    json_array_foreach (containers, index, container) {
        if (json_find(json_object_get(container, "volumeMounts"), "name", volume) != NULL ||
            json_find(json_object_get(container, "volumeDevices"), "name", volume) != NULL)
            return true;
    }
    return false;
}

/* Without the usual claim, one that nothing mounts is most likely meant for the data and misnamed. */
static void check_claim_use(struct reader *reader, struct field list, const json_t *pod, const json_t *shapes)
{
    for (size_t i = 0; i < json_array_size(list.value); i++) {
        struct field field = field_at(reader, field_item(reader, list, i), "metadata.name");
        const char *name = json_string_value(field.value);
        if (name != NULL && json_object_get(shapes, DATA_VOLUME) == NULL &&
            !is_mounted(json_object_get(pod, "containers"), name) &&
            !is_mounted(json_object_get(pod, "initContainers"), name))
            field_error(reader, field, "no container mounts \"%.63s\"; name it " DATA_VOLUME " to keep the data on it",
                        name);
        if (json_find(json_object_get(pod, "volumes"), "name", name) != NULL)
            field_warn(reader, field, "is the name of a pod volume too; Kubernetes uses the claim");
    }
}

struct mount {
    const char *name, *path, *sub_path; /* The path is clean. */
};

struct layout {
    const char *home;
    LIST(struct mount) mounts; /* They are the engine container's, with the default one for data. */
    const json_t *volumes, *claims;
};

static void add_engine_mounts(struct reader *reader, const json_t *pod, struct layout *layout)
{
    size_t index;
    json_t *mount;
    const json_t *engine = json_find(json_object_get(pod, "containers"), "name", ENGINE_CONTAINER);
    const char *usual_path = arena_printf(&reader->scratch, "%s/data", layout->home);
    bool wants_default =
        json_object_get(layout->claims, DATA_VOLUME) != NULL || json_find(layout->volumes, "name", DATA_VOLUME) != NULL;
    json_array_foreach (json_object_get(engine, "volumeMounts"), index, mount) {
        const char *name = json_text_of(mount, "name");
        const char *path = json_text_of(mount, "mountPath");
        if (name == NULL || path == NULL)
            continue;
        path = path_clean(&reader->scratch, path);
        const char *sub_path = text_or(json_text_of(mount, "subPath"), text_or(json_text_of(mount, "subPathExpr"), ""));
        *LIST_ADD(&reader->scratch, layout->mounts) = (struct mount){name, path, sub_path};
        if (text_equal(name, DATA_VOLUME) || text_equal(path, usual_path))
            wants_default = false;
    }
    if (wants_default)
        *LIST_ADD(&reader->scratch, layout->mounts) = (struct mount){DATA_VOLUME, usual_path, ""};
}

/* The innermost mount that holds a clean path, or one with no name. *inside is the rest of the path. */
static struct mount find_mount(const struct layout *layout, const char *path, const char **inside)
{
    struct mount best = {.sub_path = ""};
    *inside = path;
    EACH (mount, layout->mounts) {
        size_t length = strlen(mount->path);
        if (text_starts(path, mount->path) && (path[length] == '/' || path[length] == '\0') &&
            path + length >= *inside) {
            best = *mount;
            *inside = path + length;
        }
    }
    return best;
}

/* A volume that names no source is an emptyDir. */
static bool outlives_pod(const json_t *volume)
{
    return json_object_size(volume) > 1 && json_object_get(volume, "emptyDir") == NULL &&
           json_object_get(volume, "ephemeral") == NULL;
}

/* The storage behind a data directory and the place within it, or JSON's null if that ends with the pod. If it is on
 * none of the user's volumes, *unmounted becomes its path. */
static json_t *locate(struct reader *reader, const struct layout *layout, const char *directory, const char **unmounted)
{
    const char *inside;
    if (*directory != '/')
        directory = arena_printf(&reader->scratch, "%s/%s", layout->home, directory);
    struct mount mount = find_mount(layout, path_clean(&reader->scratch, directory), &inside);
    const char *name = mount.name;
    const char *within = path_clean(&reader->scratch, arena_printf(&reader->scratch, "%s/%s", mount.sub_path, inside));
    if (name != NULL && json_object_get(layout->claims, name) != NULL)
        return json_pack("{ssss}", "claim", name, "path", within);

    const json_t *volume = json_find(layout->volumes, "name", name);
    if (volume == NULL)
        *unmounted = path_clean(&reader->scratch, directory);
    if (!outlives_pod(volume))
        return json_null();
    json_t *source = json_deep_copy(volume);
    json_object_del(source, "name");
    return json_pack("{soss}", "volume", source, "path", within);
}

/* path.data may be a list, or text with commas. */
static names data_directories(struct reader *reader, struct field setting)
{
    names directories = {0};
    if (json_is_string(setting.value)) {
        char *rest = arena_string(&reader->scratch, json_string_value(setting.value));
        for (const char *part; directories.count <= CLAIMS_MAX && (part = strsep(&rest, ",")) != NULL;)
            names_add(&reader->scratch, &directories, part + strspn(part, " "));
    } else if (field_expect(reader, setting, SHAPE_TEXT_LIST)) {
        for (size_t i = 0; directories.count <= CLAIMS_MAX && i < json_array_size(setting.value); i++)
            names_add(&reader->scratch, &directories, json_string_value(json_array_get(setting.value, i)));
    }
    if (directories.count > CLAIMS_MAX)
        field_error(reader, setting, "may name %d directories at most", CLAIMS_MAX);
    if (directories.count == 0)
        names_add(&reader->scratch, &directories, "data");
    return directories;
}

/* The engine expands, trims or ignores such text. Drover takes it as it is written, because what it makes of a
 * directory is stored in the hash that tells it when to move a group's data. */
static bool is_written_out(const char *directory)
{
    return *directory != '\0' && strstr(directory, "${") == NULL && !text_ends(directory, " ");
}

static json_t *locate_data(struct reader *reader, struct field setting, const json_t *pod, const json_t *claims,
                           struct group *group)
{
    bool opensearch = reader->spec->distribution == DISTRIBUTION_OPENSEARCH;
    struct layout layout = {.home = opensearch ? "/usr/share/opensearch" : "/usr/share/elasticsearch",
                            .volumes = json_object_get(pod, "volumes"),
                            .claims = claims};
    add_engine_mounts(reader, pod, &layout);
    json_t *locations = json_array();
    names directories = data_directories(reader, setting);
    const char *unmounted = NULL;
    bool written_out = true;
    EACH (directory, directories) {
        written_out &= is_written_out(*directory);
        json_t *location = locate(reader, &layout, *directory, &unmounted);
        group->ephemeral |= json_is_null(location);
        EACH (claim, group->claims)
            claim->holds_data |= text_equal(claim->name, json_text_of(location, "claim"));
        json_array_append_new(locations, location);
    }
    bool misplaced = unmounted != NULL && group->count > 0 && roles_keep_state(group->roles);
    if (misplaced && !written_out)
        group->misplaced_data = "has a path.data that is empty, ends in a space or has a placeholder, so Drover cannot "
                                "tell that the data is on a persistent volume. Write the directory out, or remove it";
    else if (misplaced)
        group->misplaced_data = arena_printf(
            &reader->spec->arena,
            "keeps its data on no persistent volume, so each pod's data is lost with the pod. Mount a claim at %.200s "
            "in the container " ENGINE_CONTAINER ", or an emptyDir if the data may be lost",
            unmounted);
    return locations;
}

void storage_read(struct reader *reader, struct field node_set, const json_t *config, struct group *group)
{
    struct field list = field_key(reader, node_set, "volumeClaimTemplates");
    const json_t *pod = json_at(node_set.value, "podTemplate.spec");
    size_t count = json_array_size(list.value);
    if (count > CLAIMS_MAX)
        field_error(reader, list, "may have %d claims at most", CLAIMS_MAX);
    if (count > CLAIMS_MAX || (list.value != NULL && !field_expect(reader, list, SHAPE_OBJECT_LIST)))
        return;

    json_t *shapes = json_object();
    for (size_t i = 0; i < count; i++)
        read_claim(reader, field_item(reader, list, i), group, shapes);
    if (count == 0 && !group->deployment && json_find(json_object_get(pod, "volumes"), "name", DATA_VOLUME) == NULL)
        add_default_claim(reader, list, group, shapes);
    check_claim_use(reader, list, pod, shapes);

    struct field setting = {json_object_get(config, "path.data"), field_at(reader, node_set, "config.path.data").path};
    json_t *locations = locate_data(reader, setting, pod, shapes, group);
    if (group->ephemeral && reader->spec->valid && roles_keep_state(group->roles))
        field_warn(reader, node_set, "%s",
                   text_or(group->misplaced_data,
                           "keeps its data on no persistent volume, so each pod's data is lost with the pod"));

    /* A stored format, like the revision. */
    uint64_t layout = json_hash(hash_text(HASH_START, group->deployment ? "Deployment" : "data"), locations);
    EACH (claim, group->claims)
        layout += hash_text(HASH_START, claim->name);
    uint64_t whole = json_hash(hash_number(HASH_START, layout), shapes);
    group->storage_shape = (whole | UINT64_C(1) << 63) >> 32 << 32 | layout_of(layout ^ layout >> 32) | 1;
    json_decref(locations);
    json_decref(shapes);
}
