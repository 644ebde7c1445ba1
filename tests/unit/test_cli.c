/* What all commands share: help, misuse, completion and colour. */
#include "operator/cli/cli.h"
#include "operator/cli/flags.h"
#include "operator/cli/page.h"
#include "tests/unit/check.h"
#include "tests/unit/streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void every_command_has_help_with_an_example(void **state)
{
    (void)state;
    for (const struct cli_command *const *command = cli_commands; *command != NULL; command++) {
        char arguments[64];
        snprintf(arguments, sizeof(arguments), "%s --help", (*command)->name);
        assert_int_equal(run_drover("", arguments), 0);
        assert_has(OUT, "\nExample");
    }
}

/* Returns the flags in the left column of a help text. */
static names flags_in_help(struct arena *arena, const char *help)
{
    names found = {0};
    for (char *rest = arena_string(arena, help); rest != NULL;) {
        char *line = strsep(&rest, "\n");
        if (!text_starts(line, "  -"))
            continue;
        char *gap = strstr(line + 2, "  ");
        if (gap != NULL)
            *gap = '\0';
        for (const char *word; (word = strsep(&line, ", ")) != NULL;) {
            if (word[0] == '-')
                names_add(arena, &found, word);
        }
    }
    return found;
}

static void help_lists_exactly_the_flags_that_a_command_takes(void **state)
{
    (void)state;
    struct arena arena = {0};
    for (const struct cli_command *const *command = cli_commands; *command != NULL; command++) {
        names listed = flags_in_help(&arena, (*command)->help);
        names taken = flags_of_command(&arena, *command);
        assert_string_equal(names_join(&arena, &listed, " "), names_join(&arena, &taken, " "));
    }
    arena_free(&arena);
}

/* The kubeconfig is absent, so that a flag that is wrongly taken reaches no cluster. */
static void misuse_names_the_flag_as_it_was_typed(void **state)
{
    (void)state;
    const char *const answers[][2] = {
        {"a -A", "-A takes no name"},
        {"a --all-namespaces=true", "-A takes no name"},
        {"--watch=often", "--watch must be true or false, not often"},
        {"--name logs", "unknown flag --name\n"},
        {"a --all", "unknown flag --all\n"},
        {"--nonsense=1", "unknown flag --nonsense\n"},
        {"--watch -zA", "unknown flag -z\n"},
        {"a --from old", "unknown flag --from\n"},
        {"--name", "unknown flag --name\n"},
        {"-o=", "-o needs a value"},
        {"--context", "--context needs a value"},
        {"-o", "-o needs a value"},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        char arguments[80];
        snprintf(arguments, sizeof(arguments), "status --kubeconfig absent %s", answers[i][0]);
        assert_int_equal(run_drover("", arguments), EXIT_MISUSE);
        assert_has(ERR, answers[i][1]);
    }
    assert_int_equal(run_drover("", "status --kubeconfig absent a --all-namespaces=false"), EXIT_FAILURE);
}

static void completion_offers_commands_flags_and_files(void **state)
{
    (void)state;
    const char *const answers[][2] = {
        {"__complete re", "replace\nrender\n:4\n"},
        {"__complete -n search plan --f", "--filename\n--from\n--fail-on\n:4\n"},
        {"__complete run --metr", "--metrics-port\n:4\n"},
        {"__complete render -o ", "json\nyaml\n:4\n"},
        {"__complete plan -f ", ":0\n"},
        {"__complete ro", "rotate\n:4\n"},
        {"__complete rotate -n search logs ", "passwords\nhttp-ca\ntransport-ca\n:4\n"},
        {"__complete rotate logs passwords ", ":4\n"},
        {"__complete rotate logs passwords --w", "--wait\n:4\n"},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        assert_int_equal(run_drover("", answers[i][0]), 0);
        assert_string_equal(OUT, answers[i][1]);
    }
}

static void a_servers_words_cannot_steer_the_terminal(void **state)
{
    (void)state;
    struct page page = {.colored = true};
    page_text(&page, INK_RED, "%s", "a\033[2J\xc2\x9b\nb");
    assert_string_equal(buf_text(&page.text), "\033[31ma [2J   b\033[0m");
    page_free(&page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_has_help_with_an_example),
        cmocka_unit_test(help_lists_exactly_the_flags_that_a_command_takes),
        cmocka_unit_test(misuse_names_the_flag_as_it_was_typed),
        cmocka_unit_test(completion_offers_commands_flags_and_files),
        cmocka_unit_test(a_servers_words_cannot_steer_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
