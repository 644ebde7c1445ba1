/* Every YAML block of the manual parses, and `drover validate` accepts it. A block that starts with `spec:` is first
 * merged into the README's cluster. Run from the project's root. */
#include "base/buf.h"
#include "base/yaml.h"
#include "tests/unit/check.h"
#include "tests/unit/streams.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

struct block {
    const char *page, *text;
    int line;
};

static struct arena arena;
static LIST(struct block) blocks;
static json_t *first_cluster;

static void collect_blocks(const char *page)
{
    FILE *file = fopen(page, "r");
    assert_non_null(file);
    char *line = NULL;
    size_t capacity = 0;
    struct buf text = {0};
    int opened_at = 0;
    for (int number = 1; getline(&line, &capacity, file) >= 0; number++) {
        const char *words = line + strspn(line, " ");
        if (text_starts(words, "```yaml") || text_starts(words, "```yml")) {
            opened_at = number;
        } else if (opened_at != 0 && text_starts(words, "```")) {
            *LIST_ADD(&arena, blocks) =
                (struct block){arena_string(&arena, page), buf_move_to(&text, &arena), opened_at};
            opened_at = 0;
        } else if (opened_at != 0) {
            buf_add_text(&text, line);
        }
    }
    free(line);
    fclose(file);
    assert_int_equal(opened_at, 0);
}

static int set_up(void **state)
{
    (void)state;
    glob_t pages;
    assert_int_equal(glob("README.md", 0, NULL, &pages), 0);
    assert_int_equal(glob("C*.md", GLOB_APPEND, NULL, &pages), 0);
    assert_int_equal(glob("docs/*.md", GLOB_APPEND, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++)
        collect_blocks(pages.gl_pathv[i]);
    globfree(&pages);

    struct error err;
    const char *text = blocks.count > 0 ? blocks.items[0].text : "";
    json_t *documents = yaml_read(text, strlen(text), &err);
    first_cluster = json_incref(json_array_get(documents, 0));
    json_decref(documents);
    assert_true(text_equal(json_text_of(first_cluster, "kind"), "Elasticsearch"));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    json_decref(first_cluster);
    arena_free(&arena);
    memset(&blocks, 0, sizeof(blocks));
    return 0;
}

/* Merges as a reader would: mappings by key, and groups by name. */
static json_t *merged(const json_t *fragment)
{
    json_t *resource = json_deep_copy(first_cluster);
    json_t *groups = json_incref(json_at(resource, "spec.nodeSets"));
    json_object_update_recursive(resource, (json_t *)fragment);
    size_t index;
    json_t *group;
    json_array_foreach (json_at(fragment, "spec.nodeSets"), index, group) {
        json_t *existing = json_find(groups, "name", json_text_of(group, "name"));
        if (existing != NULL)
            json_object_update_recursive(existing, group);
        else
            json_array_append(groups, group);
    }
    json_put(resource, "spec.nodeSets", groups);
    return resource;
}

static const char *refusal_of(const char *manifest)
{
    return run_drover(manifest, "validate -f -") == 0 ? NULL : ERR;
}

/* Returns NULL if the block is right. */
static const char *problem_of(const char *text)
{
    struct error err;
    json_t *documents = yaml_read(text, strlen(text), &err);
    const char *problem = json_array_size(documents) == 0 ? "it is empty or is not YAML" : NULL;
    for (size_t i = 0; i < json_array_size(documents) && problem == NULL; i++) {
        const json_t *document = json_array_get(documents, i);
        if (text_equal(json_text_of(document, "kind"), "Elasticsearch")) {
            problem = refusal_of(text);
        } else if (json_object_size(document) == 1 && json_is_object(json_object_get(document, "spec"))) {
            json_t *resource = merged(document);
            problem = refusal_of(json_print(&arena, resource));
            json_decref(resource);
        } else if (json_text_of(document, "apiVersion") == NULL || json_text_of(document, "kind") == NULL) {
            problem = "it must be a whole object, or have only the key `spec`";
        }
    }
    json_decref(documents);
    return problem;
}

static void every_yaml_block_is_valid(void **state)
{
    (void)state;
    int wrong = 0;
    assert_true(blocks.count > 30);
    EACH (block, blocks) {
        const char *problem = problem_of(block->text);
        if (problem != NULL) {
            print_error("%s:%d: %s\n", block->page, block->line, problem);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void each_kind_of_mistake_is_noticed(void **state)
{
    (void)state;
    const char *const mistakes[][2] = {
        {"spec: {hibernate: true", "not YAML"},
        {"hibernate: true", "whole object"},
        {"spec: {hibernat: true}", "spec.hibernat"},
        {"spec: {nodeSets: [{name: default, count: many}]}", "spec.nodeSets[0].count"},
        {"spec: {nodeSets: [{name: other, count: many}]}", "spec.nodeSets[1].count"},
        {"{apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, metadata: {name: a}, spec: {}}",
         "spec.version"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_has(text_or(problem_of(mistakes[i][0]), "no problem"), mistakes[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_yaml_block_is_valid),
        TEST(each_kind_of_mistake_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
