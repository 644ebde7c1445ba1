/* What all commands share: help, misuse, completion and colour. */
#include "operator/cli/cli.h"
#include "operator/cli/page.h"
#include "tests/unit/check.h"
#include "tests/unit/streams.h"

#include <stdio.h>
#include <stdlib.h>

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
        cmocka_unit_test(misuse_names_the_flag_as_it_was_typed),
        cmocka_unit_test(completion_offers_commands_flags_and_files),
        cmocka_unit_test(a_servers_words_cannot_steer_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
