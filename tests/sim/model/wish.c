#include "tests/sim/model/wish.h"

#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const flaw_names[FLAW_COUNT] = {"sound", "bad-image", "bad-setting", "unschedulable", "refused"};
static const char *const class_names[STORAGE_CLASSES] = {"standard", "fixed",    "offline",
                                                         "standrad", "emptydir", "deployment"};
static const struct wish defaults = {.version = {8, 19, 0}, .max_surge = NO_LIMIT, .max_unavailable = 1};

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
    {"opensearch", offsetof(struct wish, opensearch)},
    {"security", offsetof(struct wish, security)},
    {"keep-claims", offsetof(struct wish, keep_claims)},
    {"partition", offsetof(struct wish, partition)},
    {"zones", offsetof(struct wish, zones)},
    {"hibernate", offsetof(struct wish, hibernate)},
    {"lost-timeout", offsetof(struct wish, lost_timeout)},
    {"paused", offsetof(struct wish, paused)},
    {"waives-all", offsetof(struct wish, waives_all)},
};

static bool read_option(const char *word, struct wish *wish)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (text_equal(word, flags[i].name)) {
            *((bool *)wish + flags[i].offset) = true;
            return true;
        }
    }
    if (text_starts(word, "suspend="))
        return snprintf(wish->suspended, sizeof(wish->suspended), "%s", word + strlen("suspend=")) > 0;
    if (text_starts(word, "replace="))
        return snprintf(wish->replace.pod, sizeof(wish->replace.pod), "%s", word + strlen("replace=")) > 0;
    return version_parse(word, &wish->version) || read_number(word, "rebootstrap=", &wish->rebootstrap) ||
           read_number(word, "maxSurge=", &wish->max_surge) ||
           read_number(word, "maxUnavailable=", &wish->max_unavailable) ||
           read_number(word, "drains=", &wish->max_drains) || read_number(word, "trigger=", &wish->trigger);
}

static bool read_trait(const char *word, struct wish_group *group)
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
    int size = 0;
    if (read_number(word, "size=", &size)) {
        group->storage.extra = (uint8_t)(size - 1);
        return true;
    }
    group->roles |= role_parse(word);
    return role_parse(word) != 0 || read_number(word, "mark=", &group->mark) ||
           read_number(word, "start=", &group->first);
}

static bool read_group(char *word, struct wish *wish)
{
    struct wish_group *group = &wish->groups[wish->group_count++];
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

struct wish wish_parse(const char *text)
{
    struct wish wish = defaults;
    char *copy = mem_string(text);
    for (char *rest = copy; rest != NULL;) {
        char *word = strsep(&rest, " ");
        if (!read_option(word, &wish) && !read_group(word, &wish)) {
            fprintf(stderr, "cannot read '%s'\n", text);
            abort();
        }
    }
    free(copy);
    return wish;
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

const char *wish_describe(struct arena *arena, const struct wish *wish)
{
    struct buf out = {0};
    for (const struct wish_group *group = wish->groups; group < wish->groups + wish->group_count; group++) {
        buf_printf(&out, "%s=%d%s", group->name, group->count, group->roles != 0 ? "," : "");
        add_roles(&out, group->roles, "");
        add_number(&out, ",mark=", group->mark, 0);
        add_number(&out, ",start=", group->first, 0);
        add_number(&out, ",size=", group->storage.extra + 1, 1);
        if (group->storage.class != CLASS_STANDARD)
            buf_printf(&out, ",%s", class_names[group->storage.class]);
        if (group->flaw != FLAW_NONE)
            buf_printf(&out, ",%s", flaw_names[group->flaw]);
        buf_add_text(&out, " ");
    }
    buf_add_text(&out, version_format(wish->version).text);
    add_number(&out, " maxSurge=", wish->max_surge, defaults.max_surge);
    add_number(&out, " maxUnavailable=", wish->max_unavailable, defaults.max_unavailable);
    add_number(&out, " drains=", wish->max_drains, 0);
    add_number(&out, " trigger=", wish->trigger, 0);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (*((const bool *)wish + flags[i].offset))
            buf_printf(&out, " %s", flags[i].name);
    }
    add_number(&out, " rebootstrap=", wish->rebootstrap, 0);
    if (wish->replace.pod[0] != '\0')
        buf_printf(&out, " replace=%s", wish->replace.pod);
    if (wish->suspended[0] != '\0')
        buf_printf(&out, " suspend=%s", wish->suspended);
    return buf_move_to(&out, arena);
}

static const char *truth(bool holds)
{
    return holds ? "true" : "false";
}

static void add_storage(struct buf *out, const struct wish_group *group)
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

static void add_group(struct buf *out, const struct wish *wish, const struct wish_group *group)
{
    buf_printf(out, "{\"name\":\"%s\",\"count\":%d,%s", group->name, group->count,
               wish->zones ? "\"zoneAwareness\":{}," : "");
    add_storage(out, group);
    buf_add_text(out, "\"config\":{");
    if (wish->opensearch || version_at_least(wish->version, 7, 9)) {
        buf_add_text(out, "\"node.roles\":[");
        add_roles(out, group->roles, "\"");
        buf_add_text(out, "]");
    } else {
        buf_printf(out, "\"node.master\":%s,\"node.data\":%s,\"node.ingest\":false,\"node.ml\":false",
                   truth((group->roles & ROLE_MASTER) != 0), truth((group->roles & ROLE_DATA) != 0));
    }
    buf_printf(out, "},\"podTemplate\":{\"metadata\":{\"annotations\":{\"mark\":\"%d\",\"flaw\":\"%d\"}}%s}}",
               group->mark, group->flaw,
               group->storage.class == CLASS_EMPTY_DIR
                   ? ",\"spec\":{\"volumes\":[{\"name\":\"elasticsearch-data\",\"emptyDir\":{}}]}"
                   : "");
}

const char *wish_json(struct arena *arena, const struct wish *wish)
{
    struct buf out = {0};
    buf_printf(&out, "{\"version\":\"%s\",\"security\":{\"enabled\":%s},", version_format(wish->version).text,
               truth(wish->security));
#ifdef SMALL_WORLD /* The search has no evictions that ask. */
    buf_add_text(&out, "\"podDisruptionBudget\":{},");
#endif
    if (wish->opensearch)
        buf_add_text(&out, "\"distribution\":\"opensearch\",");
    if (wish->hibernate)
        buf_add_text(&out, "\"hibernate\":true,");
    if (wish->lost_timeout)
        buf_add_text(&out, "\"recovery\":{\"lostNodeTimeout\":\"30s\"},");
    if (!wish->keep_claims)
        buf_add_text(&out, "\"volumeClaimDeletePolicy\":\"DeleteOnScaledownAndClusterDeletion\",");
    buf_printf(&out, "\"updateStrategy\":{\"type\":\"%s\",", wish->partition ? "Partition" : "OnDelete");
    if (wish->max_drains > 0)
        buf_printf(&out, "\"maxConcurrentDrains\":%d,", wish->max_drains);
    buf_printf(&out, "\"changeBudget\":{\"maxSurge\":%d,\"maxUnavailable\":%d}},\"nodeSets\":[",
               wish->max_surge == NO_LIMIT ? -1 : wish->max_surge,
               wish->max_unavailable == NO_LIMIT ? -1 : wish->max_unavailable);
    for (int i = 0; i < wish->group_count; i++) {
        buf_add_text(&out, i > 0 ? "," : "");
        add_group(&out, wish, &wish->groups[i]);
    }
    buf_add_text(&out, "]}");
    return buf_move_to(&out, arena);
}

const char *wish_annotations(struct arena *arena, const struct wish *wish)
{
    struct buf out = {0};
    buf_printf(&out, "{\"eck.k8s.elastic.co/restart-trigger\":\"%.0d\"", wish->trigger);
    if (wish->paused)
        buf_add_text(&out, ",\"eck.k8s.elastic.co/pause-orchestration\":\"true\"");
    if (wish->suspended[0] != '\0')
        buf_printf(&out, ",\"eck.k8s.elastic.co/suspend\":\"" CLUSTER "-es-%s\"", wish->suspended);
    if (wish->waives_all)
        buf_add_text(&out, ",\"eck.k8s.elastic.co/disable-upgrade-predicates\":\"*\"");
    if (wish->replace.pod[0] != '\0')
        buf_printf(&out, ",\"drover.operator/replace\":\"" CLUSTER "-es-%s=%s\"", wish->replace.pod, wish->replace.uid);
    if (wish->rebootstrap != 0)
        buf_printf(&out, ",\"drover.operator/rebootstrap\":\"cluster-%d\"", wish->rebootstrap);
    buf_add_text(&out, "}");
    return buf_move_to(&out, arena);
}

const struct wish_group *wish_group(const struct wish *wish, const char *name)
{
    for (int i = 0; i < wish->group_count; i++) {
        if (text_equal(wish->groups[i].name, name))
            return &wish->groups[i];
    }
    return NULL;
}

int wish_count(const struct wish *wish, unsigned roles)
{
    int count = 0;
    for (int i = 0; i < wish->group_count; i++)
        count += roles == 0 || (wish->groups[i].roles & roles) != 0 ? wish->groups[i].count : 0;
    return count;
}
