#include "crd/settings.h"

#include "base/buf.h"
#include "base/yaml_scalar.h"
#include "crd/engine.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

enum { EXPANSION_BYTES_MAX = 1 << 20, EXPANSION_DEPTH_MAX = 16 };

#define PREFIX "ES_SETTING_"
#define WORD "abcdefghijklmnopqrstuvwxyz0123456789_"
#define SPACE " \t\r\n\v\f"
/* This stands for text that Drover cannot see. No valid UTF-8 has the byte. */
#define UNSEEN '\xff'

/* Kubernetes or Drover sets these in each pod. */
static const char *const pod_variables[] = {
    "HOSTNAME", "POD_IP", "POD_NAME", "NODE_NAME", "NAMESPACE", "ZONE", "HEADLESS_SERVICE_NAME",
};

static bool is_dotted(const char *name)
{
    size_t first = strspn(name, WORD);
    return first > 0 && name[first] == '.' && strspn(name + first + 1, WORD) > 0;
}

const char *setting_of_variable(struct arena *arena, const char *variable, bool prefixed)
{
    if (!prefixed || !text_starts(variable, PREFIX))
        return variable != NULL && is_dotted(variable) ? variable : NULL;
    char *name = arena_alloc(arena, strlen(variable));
    char *to = name;
    for (const char *from = variable + strlen(PREFIX); *from != '\0'; from++) {
        if (*from != '_')
            *to++ = (char)tolower((unsigned char)*from);
        else if (from[1] == '_')
            *to++ = *from++;
        else
            *to++ = '.';
    }
    return name;
}

/* Returns the length of the text before the first of `stops` that is outside every placeholder. */
static size_t span_to(const char *text, const char *stops)
{
    size_t length = 0;
    for (size_t open = 0; text[length] != '\0' && (open > 0 || strchr(stops, text[length]) == NULL); length++) {
        if (text[length] == '$' && text[length + 1] == '{')
            open++;
        else if (text[length] == '}' && open > 0)
            open--;
    }
    return length;
}

json_t *setting_split(const char *text)
{
    json_t *items = json_array();
    while (*(text += strspn(text, SPACE ",")) != '\0') {
        size_t length = span_to(text, ",");
        size_t trimmed = length;
        while (strchr(SPACE, text[trimmed - 1]) != NULL)
            trimmed--;
        json_array_append_new(items, json_stringn_nocheck(text, trimmed));
        text += length;
    }
    return items;
}

static const json_t *keep(struct settings *settings, json_t *value)
{
    json_array_append_new(settings->made, value);
    return value;
}

static void add(struct settings *settings, struct setting setting)
{
    *LIST_ADD(&settings->arena, settings->list) = setting;
}

json_t *setting_numbered(const json_t *config, const char *name)
{
    struct buf key = {0};
    json_t *items = json_array();
    do {
        key.length = 0;
        BUF_ADD(&key, name, ".", decimal_format((int64_t)json_array_size(items)).text);
    } while (json_array_append(items, json_object_get(config, buf_text(&key))) == 0);
    buf_free(&key);
    if (json_array_size(items) > 0)
        return items;
    json_decref(items);
    return NULL;
}

static void add_config(struct settings *settings)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)settings->config, key, value) {
        if (!text_ends(key, ".0")) {
            add(settings, (struct setting){key, value, SOURCE_CONFIG, 0, false});
            continue;
        }
        const char *name = arena_copy(&settings->arena, key, strlen(key) - 2);
        json_t *items = setting_numbered(settings->config, name);
        add(settings, (struct setting){name, keep(settings, items), SOURCE_CONFIG, 0, true});
    }
}

const json_t *settings_variable(const struct settings *settings, const char *name, size_t *index)
{
    const json_t *position = json_object_get(settings->variables, name);
    *index = (size_t)json_integer_value(position);
    return position != NULL ? json_array_get(json_object_get(settings->container, "env"), *index) : NULL;
}

static void add_variables(struct settings *settings, bool prefixed)
{
    size_t index;
    json_t *variable;
    const json_t *env = json_object_get(settings->container, "env");
    json_array_foreach (env, index, variable)
        json_object_set_new(settings->variables, text_or(json_text_of(variable, "name"), ""),
                            json_integer((json_int_t)index));
    json_array_foreach (env, index, variable) {
        size_t last;
        const char *own_name = json_text_of(variable, "name");
        const char *name = setting_of_variable(&settings->arena, own_name, prefixed);
        if (name == NULL || settings_variable(settings, own_name, &last) == NULL || last != index)
            continue;
        if (!text_is_empty(json_text_of(variable, "value")))
            add(settings, (struct setting){name, json_object_get(variable, "value"), SOURCE_ENV, index, false});
        else if (json_object_get(variable, "valueFrom") != NULL)
            add(settings, (struct setting){name, NULL, SOURCE_ENV, index, false});
    }
}

/* Adds an argument of the form NAME=VALUE. In a script, the shell may expand the value in ways that Drover cannot
 * follow. */
static void add_argument(struct settings *settings, const char *pair, struct setting setting, bool in_script)
{
    const char *equals = strchr(pair, '=');
    if (equals == NULL || !is_dotted(pair))
        return;
    setting.name = arena_copy(&settings->arena, pair, (size_t)(equals - pair));
    if (!in_script || strpbrk(equals, "$`\\") == NULL)
        setting.written = keep(settings, json_string(equals + 1));
    add(settings, setting);
}

/* Returns the next word of a script without its quotes, or NULL at the end. It overwrites the script. */
static const char *next_word(char **script)
{
    char *from = *script + strspn(*script, SPACE ";");
    char *word = from;
    char *to = word;
    if (*from == '\0')
        return NULL;
    for (char quote = '\0'; *from != '\0' && (quote != '\0' || strchr(SPACE ";", *from) == NULL); from++) {
        if (*from == quote)
            quote = '\0';
        else if (quote == '\0' && (*from == '"' || *from == '\''))
            quote = *from;
        else
            *to++ = *from;
    }
    *script = from + (*from != '\0');
    *to = '\0';
    return word;
}

/* Returns true if the word is a bare -E, whose setting is the next word. */
static bool add_word(struct settings *settings, const char *word, bool follows_flag, struct setting place,
                     bool in_script)
{
    if (follows_flag || text_starts(word, "-E"))
        add_argument(settings, follows_flag ? word : word + 2, place, in_script);
    return text_equal(word, "-E");
}

static void add_script(struct settings *settings, const char *text, struct setting place)
{
    bool follows_flag = false;
    char *script = arena_string(&settings->arena, text);
    for (const char *word; (word = next_word(&script)) != NULL;)
        follows_flag = add_word(settings, word, follows_flag, place, true);
}

static void add_arguments(struct settings *settings, const char *key, enum setting_source source)
{
    size_t index;
    json_t *item;
    bool follows_flag = false;
    json_array_foreach (json_object_get(settings->container, key), index, item) {
        const char *text = text_or(json_string_value(item), "");
        struct setting place = {.source = source, .index = index};
        if (!follows_flag && !text_starts(text, "-E") && strstr(text, "-E") != NULL)
            add_script(settings, text, place);
        follows_flag = add_word(settings, text, follows_flag, place, false);
    }
}

void settings_open(struct settings *settings, enum distribution distribution, struct version version,
                   const json_t *config, const json_t *container)
{
    *settings = (struct settings){.config = config,
                                  .container = container,
                                  .variables = json_object(),
                                  .made = json_array(),
                                  .budget = EXPANSION_BYTES_MAX};
    add_config(settings);
    add_variables(settings, distribution == DISTRIBUTION_ELASTICSEARCH && version_at_least(version, 7, 15));
    add_arguments(settings, "command", SOURCE_COMMAND);
    add_arguments(settings, "args", SOURCE_ARGS);
}

void settings_close(struct settings *settings)
{
    json_decref(settings->variables);
    json_decref(settings->made);
    arena_free(&settings->arena);
}

const struct setting *settings_find(const struct settings *settings, const char *name)
{
    for (int i = settings->list.count; i-- > 0;) {
        if (text_equal(settings->list.items[i].name, name))
            return &settings->list.items[i];
    }
    return NULL;
}

/* Placeholders can refer to each other in a circle, or double the text at each step. What is beyond the limits counts
 * as unseen. */
static bool can_expand(struct settings *settings, struct buf *out, size_t bytes, int depth)
{
    if (depth > EXPANSION_DEPTH_MAX || bytes >= settings->budget) {
        buf_add_char(out, UNSEEN);
        return false;
    }
    settings->budget -= bytes + 1;
    return true;
}

/* Kubernetes replaces $(NAME) with a variable that is defined before the position `before`. */
static void expand_references(struct settings *settings, struct buf *out, const char *text, size_t before, int depth)
{
    if (!can_expand(settings, out, strlen(text), depth))
        return;
    for (const char *start, *end; (start = strstr(text, "$(")) != NULL && (end = strchr(start, ')')) != NULL;
         text = end + 1) {
        size_t index;
        const char *name = arena_copy(&settings->arena, start + 2, (size_t)(end - start - 2));
        const char *value = json_text_of(settings_variable(settings, name, &index), "value");
        buf_add(out, text, (size_t)(start - text));
        if (value != NULL && index < before && (start == text || start[-1] != '$'))
            expand_references(settings, out, value, index, depth + 1);
        else
            buf_add_char(out, UNSEEN);
    }
    buf_add_text(out, text);
}

static void expand_text(struct settings *settings, struct buf *out, const char *text, int depth);

/* Kubernetes expands a container's text before the engine does. */
static void expand_twice(struct settings *settings, struct buf *out, const char *text, size_t before, int depth)
{
    struct buf given = {0};
    expand_references(settings, &given, text, before, depth);
    expand_text(settings, out, buf_text(&given), depth);
    buf_free(&given);
}

static void expand_value(struct settings *settings, struct buf *out, const json_t *value, int depth)
{
    if (json_is_string(value)) {
        expand_text(settings, out, json_string_value(value), depth);
    } else if (json_is_boolean(value)) {
        buf_add_text(out, json_is_true(value) ? "true" : "false");
    } else if (json_is_number(value)) {
        buf_add_text(out, yaml_scalar_number(value).text);
    } else if (can_expand(settings, out, json_array_size(value), depth)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            buf_add_text(out, i > 0 ? "," : "");
            expand_value(settings, out, json_array_get(value, i), depth + 1);
        }
    }
}

static bool may_be_set_unseen(const struct settings *settings, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(pod_variables); i++) {
        if (text_equal(name, pod_variables[i]))
            return true;
    }
    return strpbrk(name, "$\xff") != NULL || json_array_size(json_object_get(settings->container, "envFrom")) > 0;
}

/* The engine looks for a variable, then for another setting, and then takes the default. */
static void expand_placeholder(struct settings *settings, struct buf *out, char *body, int depth)
{
    size_t index;
    char *fallback = body;
    const char *name = strsep(&fallback, ":");
    const json_t *variable = settings_variable(settings, name, &index);
    const json_t *other = json_object_get(settings->config, name);
    /* Versions differ in whether an empty default hides the variable. */
    bool unseen = variable != NULL ? json_object_get(variable, "valueFrom") != NULL || text_equal(fallback, "")
                                   : may_be_set_unseen(settings, name) || (other == NULL && fallback == NULL);
    if (unseen)
        buf_add_char(out, UNSEEN);
    else if (variable != NULL)
        expand_twice(settings, out, text_or(json_text_of(variable, "value"), ""), index, depth + 1);
    else if (other != NULL)
        expand_value(settings, out, other, depth + 1);
    else
        expand_text(settings, out, fallback, depth + 1);
}

static void expand_text(struct settings *settings, struct buf *out, const char *text, int depth)
{
    if (!can_expand(settings, out, strlen(text), depth))
        return;
    for (const char *start; (start = strstr(text, "${")) != NULL;) {
        size_t length = span_to(start + 2, "}");
        if (start[2 + length] == '\0')
            break;
        buf_add(out, text, (size_t)(start - text));
        expand_placeholder(settings, out, arena_copy(&settings->arena, start + 2, length), depth);
        text = start + 3 + length;
    }
    buf_add_text(out, text);
}

static const char *seen_items(struct arena *arena, char *text)
{
    struct buf seen = {0};
    for (const char *item; (item = strsep(&text, ",")) != NULL;) {
        if (strchr(item, UNSEEN) == NULL)
            BUF_ADD(&seen, seen.length > 0 ? "," : "", item);
    }
    return buf_move_to(&seen, arena);
}

struct setting_value settings_value(struct settings *settings, const struct setting *setting)
{
    struct buf out = {0};
    if (setting->written == NULL)
        return (struct setting_value){"", false};
    if (setting->source == SOURCE_CONFIG)
        expand_value(settings, &out, setting->written, 0);
    else
        expand_twice(settings, &out, json_string_value(setting->written),
                     setting->source == SOURCE_ENV ? setting->index : SIZE_MAX, 0);
    char *text = buf_move_to(&out, &settings->arena);
    bool known = strchr(text, UNSEEN) == NULL;
    return (struct setting_value){known ? text : seen_items(&settings->arena, text), known};
}

static const char *text_in_effect(struct arena *arena, struct settings *settings, const char *name, size_t bytes_max)
{
    const struct setting *setting = settings_find(settings, name);
    if (setting == NULL)
        return NULL;
    settings->budget = bytes_max;
    struct setting_value value = settings_value(settings, setting);
    return value.known && *value.text == '\0' ? NULL : arena_string(arena, value.text);
}

void settings_keep(struct settings *settings, struct spec *spec, struct group *group)
{
    static const char *const keys[GROUP_SETTING_COUNT] = {
        [GROUP_CLUSTER_NAME] = "cluster.name",
        [GROUP_PATH_LOGS] = "path.logs",
        [GROUP_PATH_REPO] = "path.repo",
        [GROUP_READINESS_PORT] = "readiness.port",
        [GROUP_TRANSPORT_PORT] = "transport.port",
        [GROUP_TRANSPORT_TCP_PORT] = "transport.tcp.port",
        [GROUP_DEFAULT_PROFILE_PORT] = "transport.profiles.default.port",
        [GROUP_REMOTE_CLUSTER_PORT] = "remote_cluster.port",
        [GROUP_SECURITY_DISABLED] = "plugins.security.disabled",
        [GROUP_RESOURCE_RELOAD] = "resource.reload.enabled",
        [GROUP_CERTIFICATES_HOT_RELOAD] = "plugins.security.ssl.certificates_hot_reload.enabled",
        [GROUP_HTTP_DN_VERIFICATION] = "plugins.security.ssl.http.enforce_cert_reload_dn_verification",
        [GROUP_TRANSPORT_DN_VERIFICATION] = "plugins.security.ssl.transport.enforce_cert_reload_dn_verification",
    };
    /* No port, switch or path of a directory is longer than PATH_MAX. */
    for (enum group_setting i = 0; i < GROUP_SETTING_COUNT; i++)
        group->settings[i] = text_in_effect(&spec->arena, settings, keys[i], PATH_MAX);
    if (spec->file_exclude == NULL)
        spec->file_exclude = text_in_effect(&spec->arena, settings, SETTING_EXCLUDE, EXPANSION_BYTES_MAX);
    if (spec->file_exclude_ids == NULL)
        spec->file_exclude_ids = text_in_effect(&spec->arena, settings, SETTING_EXCLUDE_IDS, EXPANSION_BYTES_MAX);
    if (spec->file_enable == NULL)
        spec->file_enable = text_in_effect(&spec->arena, settings, SETTING_ENABLE, PATH_MAX);
    static const char *const limits[] = {SETTINGS_OF_RECOVERIES};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        spec->file_recoveries[i] =
            text_or(spec->file_recoveries[i], text_in_effect(&spec->arena, settings, limits[i], PATH_MAX));
    if (spec->file_rebalance == NULL)
        spec->file_rebalance = text_in_effect(&spec->arena, settings, SETTING_REBALANCE, PATH_MAX);
}
