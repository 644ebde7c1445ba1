/* A group's settings as the engine reads them: from `config`, from the variables of its container, and from its -E
 * arguments. A later one of these overrides an earlier one. */
#ifndef CRD_SETTINGS_H
#define CRD_SETTINGS_H

#include "base/json.h"
#include "crd/spec.h"

enum setting_source { SOURCE_CONFIG, SOURCE_ENV, SOURCE_COMMAND, SOURCE_ARGS };

struct setting {
    const char *name;
    const json_t *written; /* It is NULL for a variable that has valueFrom. */
    enum setting_source source;
    size_t index;  /* It is the position in the container's env, command or args. */
    bool numbered; /* It is a list that was written as NAME.0, NAME.1 and so on. */
};

struct settings {
    struct arena arena;
    LIST(struct setting) list; /* It is ordered by precedence, the lowest first. */
    const json_t *config, *container;
    json_t *variables; /* It maps a name to the position of its last definition in env. */
    json_t *made;      /* It holds the values that are not part of `config` or the container. */
    size_t budget;     /* It is the work that expanding placeholders may still take, in bytes. */
};

struct setting_value {
    const char *text; /* A list is joined by commas. The engine ignores a setting whose text is empty. */
    bool known;       /* If it is false, `text` lacks each item that depends on something that Drover cannot see. */
};

/* `config` has flat keys. It and the container, which may be NULL, are borrowed until settings_close(). */
void settings_open(struct settings *settings, enum distribution distribution, struct version version,
                   const json_t *config, const json_t *container);
void settings_close(struct settings *settings);
/* Returns the setting of this name that is in effect, or NULL. */
const struct setting *settings_find(const struct settings *settings, const char *name);
/* Expands the engine's ${NAME} and ${NAME:default}, and Kubernetes' $(NAME). */
struct setting_value settings_value(struct settings *settings, const struct setting *setting);
/* Returns the last definition of a variable in the container's env, or NULL, and sets *index to its position. */
const json_t *settings_variable(const struct settings *settings, const char *name, size_t *index);

/* Returns the name of the setting that the images make of a variable, or NULL. `prefixed` admits ES_SETTING_*. */
const char *setting_of_variable(struct arena *arena, const char *variable, bool prefixed);
/* Splits text at its commas and trims the items, as the engine does for a list. A placeholder stays whole, and empty
 * items are left out. The caller releases the array with json_decref(). */
json_t *setting_split(const char *text);
/* Returns the list that the engine makes of the flat keys NAME.0, NAME.1 and so on, or NULL. The caller releases it. */
json_t *setting_numbered(const json_t *config, const char *name);

/* Copies the settings that Drover acts on into the group and its spec. */
void settings_keep(struct settings *settings, struct spec *spec, struct group *group);

#endif
