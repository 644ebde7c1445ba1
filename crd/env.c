#include "crd/env.h"

#include "base/buf.h"

#include <stdlib.h>
#include <string.h>

#define EARLIER_PREFIX "DROVER_EARLIER_"

/* Values that repeat each other could grow without end, so only this many times their own size is copied. */
enum { COPIES_MAX = 4 };

/* Returns the name in the first $(NAME), or NULL. "$$" is an escaped dollar sign. */
static const char *next_reference(const char *text, size_t *length)
{
    for (; (text = strchr(text, '$')) != NULL && text[1] != '\0'; text += 2) {
        if (text[1] != '(')
            continue;
        *length = strcspn(text + 2, ")");
        return text[2 + *length] == ')' ? text + 2 : NULL;
    }
    return NULL;
}

static const char *name_of_variable(const json_t *variable)
{
    return text_or(json_text_of(variable, "name"), "");
}

static const char *value_of(const json_t *variable)
{
    return text_or(json_text_of(variable, "value"), "");
}

/* Maps each name to the index of its last variable. The caller releases the result with json_decref(). */
static json_t *last_indices(const json_t *env)
{
    json_t *last = json_object();
    for (size_t i = 0; i < json_array_size(env); i++)
        json_object_set_new(last, name_of_variable(json_array_get(env, i)), json_integer((json_int_t)i));
    return last;
}

struct merging {
    json_t *env;
    json_t *hidden; /* It maps a name to the index of the variable in effect, if a later one has that name too. */
    bool *kept;
    size_t allowance;
};

/* Writes what stands for a hidden variable: its value if that is plain text, or else a reference by a new name. */
static void add_hidden(struct merging *merging, size_t index, struct buf *text)
{
    json_t *variable = json_array_get(merging->env, index);
    size_t bytes = json_string_length(json_object_get(variable, "value"));
    if (bytes <= merging->allowance && !merging->kept[index] && json_object_get(variable, "valueFrom") == NULL &&
        strchr(value_of(variable), '$') == NULL) {
        merging->allowance -= bytes;
        buf_add_text(text, value_of(variable));
        return;
    }
    merging->kept[index] = true;
    json_object_set_new(variable, "name", json_sprintf(EARLIER_PREFIX "%zu", index));
    BUF_ADD(text, "$(", name_of_variable(variable), ")");
}

static void replace_hidden_references(struct merging *merging, json_t *variable)
{
    struct buf text = {0};
    const char *copied = value_of(variable);
    size_t length = 0;
    for (const char *name = copied; (name = next_reference(name, &length)) != NULL; name += length + 1) {
        const json_t *index = json_object_getn(merging->hidden, name, length);
        if (index == NULL)
            continue;
        buf_add(&text, copied, (size_t)(name - strlen("$(") - copied));
        add_hidden(merging, (size_t)json_integer_value(index), &text);
        copied = name + length + 1;
    }
    if (copied != value_of(variable)) {
        buf_add_text(&text, copied);
        json_object_set_new(variable, "value", json_string(buf_text(&text)));
    }
    buf_free(&text);
}

static void merge_repeats(json_t *env, const json_t *last)
{
    size_t index;
    json_t *variable;
    json_t *all = json_copy(env);
    struct merging merging = {all, json_object(), mem_alloc(json_array_size(all) * sizeof(bool)), 0};
    json_array_foreach (all, index, variable)
        merging.allowance += COPIES_MAX * strlen(value_of(variable));
    json_array_foreach (all, index, variable) {
        const char *name = name_of_variable(variable);
        replace_hidden_references(&merging, variable);
        merging.kept[index] = (size_t)json_integer_value(json_object_get(last, name)) == index;
        if (merging.kept[index])
            json_object_del(merging.hidden, name);
        else
            json_object_set_new(merging.hidden, name, json_integer((json_int_t)index));
    }
    json_array_clear(env);
    json_array_foreach (all, index, variable) {
        if (merging.kept[index])
            json_array_append(env, variable);
    }
    free(merging.kept);
    json_decref(merging.hidden);
    json_decref(all);
}

void env_merge_repeats(json_t *env)
{
    json_t *last = last_indices(env);
    if (json_object_size(last) < json_array_size(env))
        merge_repeats(env, last);
    json_decref(last);
}

/* A variable's rank is the length of the longest chain of references that starts at it. Returns false if one refers to
 * a later one, because that reference stays text only as long as the order does. */
static bool rank(const json_t *env, const json_t *indices, struct json_sort_key *ranked)
{
    size_t index;
    json_t *variable;
    json_array_foreach (env, index, variable) {
        int depth = 0;
        size_t length = 0;
        for (const char *name = value_of(variable); (name = next_reference(name, &length)) != NULL; name += length) {
            const json_t *found = json_object_getn(indices, name, length);
            size_t other = found != NULL ? (size_t)json_integer_value(found) : index;
            if (other > index)
                return false;
            if (other < index && ranked[other].rank >= depth)
                depth = ranked[other].rank + 1;
        }
        ranked[index] = (struct json_sort_key){.rank = depth, .name = name_of_variable(variable), .item = variable};
    }
    return true;
}

void env_sort(json_t *env)
{
    size_t count = json_array_size(env);
    if (count < 2)
        return;
    json_t *indices = last_indices(env);
    struct json_sort_key *ranked = mem_alloc(count * sizeof(*ranked));
    if (json_object_size(indices) == count && rank(env, indices, ranked))
        json_sort(env, ranked);
    free(ranked);
    json_decref(indices);
}
