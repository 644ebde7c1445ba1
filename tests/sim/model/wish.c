#include "tests/sim/model/wish.h"

#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const flaw_names[FLAW_COUNT] = {"sound", "bad-image", "bad-setting", "unschedulable"};
static const struct wish defaults = {.version = {8, 19, 0}, .max_surge = NO_LIMIT, .max_unavailable = 1};

static bool read_number(const char *word, const char *prefix, int *out)
{
    if (!text_starts(word, prefix))
        return false;
    *out = (int)strtol(word + strlen(prefix), NULL, 10);
    return true;
}

static bool read_flag(const char *word, const char *name, bool *out)
{
    *out |= text_equal(word, name);
    return text_equal(word, name);
}

static bool read_trait(const char *word, struct wish_group *group)
{
    for (enum flaw flaw = FLAW_NONE; flaw < FLAW_COUNT; flaw++) {
        if (text_equal(word, flaw_names[flaw])) {
            group->flaw = flaw;
            return true;
        }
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
        if (!version_parse(word, &wish.version) && !read_number(word, "maxSurge=", &wish.max_surge) &&
            !read_number(word, "maxUnavailable=", &wish.max_unavailable) &&
            !read_flag(word, "security", &wish.security) && !read_flag(word, "keep-claims", &wish.keep_claims) &&
            !read_group(word, &wish)) {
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
        if (group->flaw != FLAW_NONE)
            buf_printf(&out, ",%s", flaw_names[group->flaw]);
        buf_add_text(&out, " ");
    }
    buf_add_text(&out, version_format(wish->version).text);
    add_number(&out, " maxSurge=", wish->max_surge, defaults.max_surge);
    add_number(&out, " maxUnavailable=", wish->max_unavailable, defaults.max_unavailable);
    buf_printf(&out, "%s%s", wish->security ? " security" : "", wish->keep_claims ? " keep-claims" : "");
    return buf_move_to(&out, arena);
}

static void add_group(struct buf *out, const struct wish_group *group)
{
    buf_printf(out, "{\"name\":\"%s\",\"count\":%d,\"config\":{\"node.roles\":[", group->name, group->count);
    add_roles(out, group->roles, "\"");
    buf_printf(out, "]},\"podTemplate\":{\"metadata\":{\"annotations\":{\"mark\":\"%d\",\"flaw\":\"%d\"}}}}",
               group->mark, group->flaw);
}

const char *wish_json(struct arena *arena, const struct wish *wish)
{
    struct buf out = {0};
    buf_printf(&out, "{\"version\":\"%s\",\"security\":{\"enabled\":%s},", version_format(wish->version).text,
               wish->security ? "true" : "false");
    if (wish->keep_claims)
        buf_add_text(&out, "\"volumeClaimDeletePolicy\":\"DeleteOnScaledownOnly\",");
    buf_printf(&out, "\"updateStrategy\":{\"changeBudget\":{\"maxSurge\":%d,\"maxUnavailable\":%d}},\"nodeSets\":[",
               wish->max_surge == NO_LIMIT ? -1 : wish->max_surge,
               wish->max_unavailable == NO_LIMIT ? -1 : wish->max_unavailable);
    for (int i = 0; i < wish->group_count; i++) {
        buf_add_text(&out, i > 0 ? "," : "");
        add_group(&out, &wish->groups[i]);
    }
    buf_add_text(&out, "]}");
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
