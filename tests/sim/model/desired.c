#include "tests/sim/model/desired.h"

#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const flaw_names[FLAW_COUNT] = {"sound", "bad-image", "bad-setting", "unschedulable", "refused"};
static const char *const class_names[STORAGE_CLASSES] = {"standard", "fixed",    "offline",
                                                         "standrad", "emptydir", "deployment"};
static const struct desired_spec defaults = {.version = {8, 19, 0}, .max_surge = NO_LIMIT, .max_unavailable = 1};

static bool read_number(const char *word, const char *prefix, int *out)
{
    if (!text_starts(word, prefix))
        return false;
    *out = (int)strtol(word + strlen(prefix), NULL, 10);
    return true;
}

static const struct {
    const char *name;
    size_t offset;
} flags[] = {
    {"opensearch", offsetof(struct desired_spec, opensearch)},
    {"security", offsetof(struct desired_spec, security)},
    {"keep-claims", offsetof(struct desired_spec, keep_claims)},
    {"partition", offsetof(struct desired_spec, partition)},
    {"zones", offsetof(struct desired_spec, zones)},
    {"hibernate", offsetof(struct desired_spec, hibernate)},
    {"lost-timeout", offsetof(struct desired_spec, lost_timeout)},
    {"backup", offsetof(struct desired_spec, backs_up)},
    {"scheduled", offsetof(struct desired_spec, scheduled)},
    {"no-upgrade-snapshot", offsetof(struct desired_spec, skips_upgrade_snapshot)},
    {"restore", offsetof(struct desired_spec, restores)},
    {"impatient", offsetof(struct desired_spec, impatient)},
    {"paused", offsetof(struct desired_spec, paused)},
    {"waives-all", offsetof(struct desired_spec, waives_all)},
};

static bool read_option(const char *word, struct desired_spec *desired)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (text_equal(word, flags[i].name)) {
            *((bool *)desired + flags[i].offset) = true;
            return true;
        }
    }
    if (text_starts(word, "suspend="))
        return snprintf(desired->suspended, sizeof(desired->suspended), "%s", word + strlen("suspend=")) > 0;
    if (text_starts(word, "replace="))
        return snprintf(desired->replace.pod, sizeof(desired->replace.pod), "%s", word + strlen("replace=")) > 0;
    return version_parse(word, &desired->version) || read_number(word, "rebootstrap=", &desired->rebootstrap) ||
           read_number(word, "maxSurge=", &desired->max_surge) ||
           read_number(word, "maxUnavailable=", &desired->max_unavailable) ||
           read_number(word, "keep=", &desired->keep) || read_number(word, "label=", &desired->backup_label) ||
           read_number(word, "drains=", &desired->max_drains) || read_number(word, "trigger=", &desired->trigger);
}

static bool read_trait(const char *word, struct desired_group *group)
{
    for (enum flaw flaw = FLAW_NONE; flaw < FLAW_COUNT; flaw++) {
        if (text_equal(word, flaw_names[flaw])) {
            group->flaw = flaw;
            return true;
        }
    }
    for (int class = 0; class < STORAGE_CLASSES; class ++) {
        if (text_equal(word, class_names[class])) {
            group->storage.class = (uint8_t) class;
            return true;
        }
    }
    if (text_equal(word, "hides-data")) {
        group->hides_data_role = true;
        return true;
    }
    group->had_size_max |= text_equal(word, "had-size-max");
    int size = 0;
    if (read_number(word, "size=", &size)) {
        group->storage.extra = (uint8_t)(size - 1);
        return true;
    }
    group->roles |= role_parse(word);
    return role_parse(word) != 0 || text_equal(word, "had-size-max") || read_number(word, "mark=", &group->mark) ||
           read_number(word, "start=", &group->first) || read_number(word, "min=", &group->scale_min) ||
           read_number(word, "max=", &group->scale_max) || read_number(word, "size-max=", &group->size_max);
}

static bool read_group(char *word, struct desired_spec *desired)
{
    struct desired_group *group = &desired->groups[desired->group_count++];
    snprintf(group->name, sizeof(group->name), "%s", strsep(&word, "="));
    if (word == NULL)
        return false;
    read_number(strsep(&word, ","), "", &group->count);
    while (word != NULL) {
        if (!read_trait(strsep(&word, ","), group))
            return false;
    }
    return true;
}

struct desired_spec desired_parse(const char *text)
{
    struct desired_spec desired = defaults;
    char *copy = mem_string(text);
    for (char *rest = copy; rest != NULL;) {
        char *word = strsep(&rest, " ");
        if (!read_option(word, &desired) && !read_group(word, &desired)) {
            fprintf(stderr, "cannot read '%s'\n", text);
            abort();
        }
    }
    free(copy);
    return desired;
}

static void add_roles(struct buf *out, unsigned roles, const char *quote)
{
    const char *separator = "";
    for (unsigned role = 1; role < 1U << ROLE_COUNT; role <<= 1) {
        if ((roles & role) == 0)
            continue;
        buf_printf(out, "%s%s%s%s", separator, quote, role_name(role), quote);
        separator = ",";
    }
}

static void add_number(struct buf *out, const char *prefix, int number, int usual)
{
    if (number != usual)
        buf_printf(out, "%s%d", prefix, number);
}

const char *desired_describe(struct arena *arena, const struct desired_spec *desired)
{
    struct buf out = {0};
    for (const struct desired_group *group = desired->groups; group < desired->groups + desired->group_count; group++) {
        buf_printf(&out, "%s=%d%s", group->name, group->count, group->roles != 0 ? "," : "");
        add_roles(&out, group->roles, "");
        add_number(&out, ",mark=", group->mark, 0);
        add_number(&out, ",start=", group->first, 0);
        add_number(&out, ",min=", group->scale_min, 0);
        add_number(&out, ",max=", group->scale_max, 0);
        add_number(&out, ",size-max=", group->size_max, 0);
        add_number(&out, ",size=", group->storage.extra + 1, 1);
        if (group->storage.class != CLASS_STANDARD)
            buf_printf(&out, ",%s", class_names[group->storage.class]);
        if (group->flaw != FLAW_NONE)
            buf_printf(&out, ",%s", flaw_names[group->flaw]);
        buf_add_text(&out, group->hides_data_role ? ",hides-data " : " ");
    }
    buf_add_text(&out, version_format(desired->version).text);
    add_number(&out, " maxSurge=", desired->max_surge, defaults.max_surge);
    add_number(&out, " maxUnavailable=", desired->max_unavailable, defaults.max_unavailable);
    add_number(&out, " drains=", desired->max_drains, 0);
    add_number(&out, " trigger=", desired->trigger, 0);
    add_number(&out, " keep=", desired->keep, 0);
    add_number(&out, " label=", desired->backup_label, 0);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (*((const bool *)desired + flags[i].offset))
            buf_printf(&out, " %s", flags[i].name);
    }
    add_number(&out, " rebootstrap=", desired->rebootstrap, 0);
    if (desired->replace.pod[0] != '\0')
        buf_printf(&out, " replace=%s", desired->replace.pod);
    if (desired->suspended[0] != '\0')
        buf_printf(&out, " suspend=%s", desired->suspended);
    return buf_move_to(&out, arena);
}

static const char *truth(bool holds)
{
    return holds ? "true" : "false";
}

static void add_storage(struct buf *out, const struct desired_group *group)
{
    if (group->first != 0)
        buf_printf(out, "\"ordinals\":{\"start\":%d},", group->first);
    if (group->storage.class == CLASS_DEPLOYMENT)
        buf_add_text(out, "\"workload\":\"Deployment\",");
    else if (group->storage.class != CLASS_EMPTY_DIR)
        buf_printf(out,
                   "\"volumeClaimTemplates\":[{\"metadata\":{\"name\":\"elasticsearch-data\"},\"spec\":{"
                   "\"storageClassName\":\"%s\",\"resources\":{\"requests\":{\"storage\":\"%dGi\"}}}}],",
                   class_names[group->storage.class], group->storage.extra + 1);
}

const char *storage_class_name(struct storage storage)
{
    return class_names[storage.class];
}

struct storage storage_parse(const char *json)
{
    const char *size = strstr(json, "\"storage\":\"");
    struct storage storage = {CLASS_EMPTY_DIR, 0};
    for (int class = 0; size != NULL && class < CLASS_EMPTY_DIR; class ++) {
        if (strstr(json, class_names[class]) != NULL)
            storage.class = (uint8_t) class;
    }
    storage.extra = size != NULL ? (uint8_t)(strtol(size + strlen("\"storage\":\""), NULL, 10) - 1) : 0;
    return storage;
}

static void add_scale(struct buf *out, const struct desired_group *group)
{
    if (group->scale_max == 0 && group->size_max == 0)
        return;
    buf_add_text(out, "\"scale\":{");
    if (group->scale_max > 0)
        buf_printf(out, "\"min\":%d,\"max\":%d%s", group->scale_min, group->scale_max, group->size_max > 0 ? "," : "");
    if (group->size_max > 0)
        buf_printf(out, "\"storage\":{\"max\":\"%dGi\"}", group->size_max);
    buf_add_text(out, "},");
}

static void add_group(struct buf *out, const struct desired_spec *desired, const struct desired_group *group)
{
    buf_printf(out, "{\"name\":\"%s\",\"count\":%d,%s", group->name, group->count,
               desired->zones ? "\"zoneAwareness\":{}," : "");
    add_storage(out, group);
    add_scale(out, group);
    buf_add_text(out, "\"config\":{");
    if (desired->opensearch || version_at_least(desired->version, 7, 9)) {
        buf_add_text(out, "\"node.roles\":[");
        add_roles(out, group->roles, "\"");
        buf_add_text(out, "]");
    } else {
        buf_printf(out, "\"node.master\":%s,\"node.data\":%s,\"node.ingest\":false,\"node.ml\":false",
                   truth((group->roles & ROLE_MASTER) != 0), truth((group->roles & ROLE_DATA) != 0));
    }
    buf_printf(out, "},\"podTemplate\":{\"metadata\":{\"annotations\":{\"mark\":\"%d\",\"flaw\":\"%d\"%s}}%s}}",
               group->mark, group->flaw, group->hides_data_role ? ",\"hides\":\"data\"" : "",
               group->storage.class == CLASS_EMPTY_DIR
                   ? ",\"spec\":{\"volumes\":[{\"name\":\"elasticsearch-data\",\"emptyDir\":{}}]}"
                   : "");
}

static void add_backup(struct buf *out, const struct desired_spec *desired)
{
    static const char repository[] = "\"repository\":{\"type\":\"s3\",\"settings\":{\"bucket\":\"b\"}}";
    if (desired->restores)
        buf_printf(out, "\"restore\":{%s},", repository);
    if (!desired->backs_up)
        return;
    buf_printf(out, "\"backup\":{%s,\"schedule\":\"%s\",", repository, desired->scheduled ? "* * * * *" : "0 3 * * *");
    if (desired->keep > 0)
        buf_printf(out, "\"retention\":{\"keep\":%d},", desired->keep);
    buf_printf(out, "\"beforeUpgrade\":%s},", truth(!desired->skips_upgrade_snapshot));
}

const char *desired_json(struct arena *arena, const struct desired_spec *desired)
{
    struct buf out = {0};
    buf_printf(&out, "{\"version\":\"%s\",\"security\":{\"enabled\":%s},", version_format(desired->version).text,
               truth(desired->security));
#ifdef SMALL_WORLD /* The search has no evictions that ask. */
    buf_add_text(&out, "\"podDisruptionBudget\":{},");
#endif
    if (desired->opensearch)
        buf_add_text(&out, "\"distribution\":\"opensearch\",");
    if (desired->hibernate)
        buf_add_text(&out, "\"hibernate\":true,");
    add_backup(&out, desired);
    if (desired->lost_timeout)
        buf_add_text(&out, "\"recovery\":{\"lostNodeTimeout\":\"30s\"},");
    if (!desired->keep_claims)
        buf_add_text(&out, "\"volumeClaimDeletePolicy\":\"DeleteOnScaledownAndClusterDeletion\",");
    buf_printf(&out, "\"updateStrategy\":{\"type\":\"%s\",", desired->partition ? "Partition" : "OnDelete");
    if (desired->impatient)
        buf_add_text(&out, "\"maxSnapshotWait\":\"2m\",");
    if (desired->max_drains > 0)
        buf_printf(&out, "\"maxConcurrentDrains\":%d,", desired->max_drains);
    buf_printf(&out, "\"changeBudget\":{\"maxSurge\":%d,\"maxUnavailable\":%d}},\"nodeSets\":[",
               desired->max_surge == NO_LIMIT ? -1 : desired->max_surge,
               desired->max_unavailable == NO_LIMIT ? -1 : desired->max_unavailable);
    for (int i = 0; i < desired->group_count; i++) {
        buf_add_text(&out, i > 0 ? "," : "");
        add_group(&out, desired, &desired->groups[i]);
    }
    buf_add_text(&out, "]}");
    return buf_move_to(&out, arena);
}

const char *desired_annotations(struct arena *arena, const struct desired_spec *desired)
{
    struct buf out = {0};
    buf_printf(&out, "{\"eck.k8s.elastic.co/restart-trigger\":\"%.0d\"", desired->trigger);
    if (desired->paused)
        buf_add_text(&out, ",\"eck.k8s.elastic.co/pause-orchestration\":\"true\"");
    if (desired->suspended[0] != '\0')
        buf_printf(&out, ",\"eck.k8s.elastic.co/suspend\":\"" CLUSTER "-es-%s\"", desired->suspended);
    if (desired->waives_all)
        buf_add_text(&out, ",\"eck.k8s.elastic.co/disable-upgrade-predicates\":\"*\"");
    if (desired->replace.pod[0] != '\0')
        buf_printf(&out, ",\"drover.operator/replace\":\"" CLUSTER "-es-%s=%s\"", desired->replace.pod,
                   desired->replace.uid);
    if (desired->backup_label != 0)
        buf_printf(&out, ",\"drover.operator/backup\":\"label%d\"", desired->backup_label);
    if (desired->rebootstrap != 0)
        buf_printf(&out, ",\"drover.operator/rebootstrap\":\"cluster-%d\"", desired->rebootstrap);
    buf_add_text(&out, "}");
    return buf_move_to(&out, arena);
}

const struct desired_group *desired_group(const struct desired_spec *desired, const char *name)
{
    for (int i = 0; i < desired->group_count; i++) {
        if (text_equal(desired->groups[i].name, name))
            return &desired->groups[i];
    }
    return NULL;
}

int desired_count(const struct desired_spec *desired, unsigned roles)
{
    int count = 0;
    for (int i = 0; i < desired->group_count; i++)
        count += roles == 0 || (desired->groups[i].roles & roles) != 0 ? desired->groups[i].count : 0;
    return count;
}
