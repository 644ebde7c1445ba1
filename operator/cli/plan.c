/* `drover plan`: says what an edit would cause, and turns that into an exit status. */
#include "operator/cli/plan.h"

#include "operator/cli/manifest.h"

#include <stdlib.h>
#include <string.h>

static int run(int argc, char **argv);

const struct cli_command plan_command = {
    "plan",
    "Show what an edit would do, before you apply it",
    "Usage: drover plan -f NEW [--from OLD] [-o text|json] [--fail-on LIST]\n"
    "\n"
    "Runs the operator's planner forward on an edit, and changes nothing. It shows the steps in\n"
    "order, the pods that restart and the data that moves, the fields that cause this, and any\n"
    "downtime, loss of data or blocker.\n"
    "\n"
    "  -f, --filename FILE    the edited manifest, or - for standard input\n"
    "  --from FILE            compare with this older manifest, offline, and not with the live cluster\n"
    "  -o, --output FORMAT    text (the default) or json\n"
    "  --fail-on LIST         also fail on any of: change, restart, removal, move, destroy\n"
    "  --skip-dry-run         do not ask the API server whether it would take the pods and "
    "Services\n" CLUSTER_FLAGS_HELP "\n"
    "Examples:\n"
    "  drover plan -f logs.yaml -n search\n"
    "  drover plan -f logs.yaml --from deployed.yaml --fail-on restart,move\n"
    "\n"
    "Exit status: 0 it can be done with nothing offline, 1 invalid or failed, 2 misuse, 3 blocked,\n"
    "4 something would be offline, 5 --fail-on matched, 6 data would be destroyed.\n",
    run,
    {FLAG_FILENAME, FLAG_FROM, FLAG_OUTPUT, FLAG_FAIL_ON, FLAG_SKIP_DRY_RUN, CLUSTER_FLAGS},
};

/* The report meets a condition if it has anything at its path. One with no word applies without --fail-on. */
static const struct {
    const char *word, *path;
    int status;
} CONDITIONS[] = {
    {NULL, "dataLoss", EXIT_DESTROYS},         {"destroy", "data.claimsTied", EXIT_DESTROYS},
    {NULL, "downtime", EXIT_DOWNTIME},         {"change", "steps", EXIT_GATED},
    {"restart", "pods.restarted", EXIT_GATED}, {"removal", "pods.removed", EXIT_GATED},
    {"move", "data.drained", EXIT_GATED},
};

static int read_gates(struct flags *flags, names *words)
{
    for (char *rest = flags->fail_on.count > 0 ? names_join(&flags->arena, &flags->fail_on, ",") : NULL;
         rest != NULL;) {
        const char *word = strsep(&rest, ",");
        size_t at = 0;
        while (at < COUNT_OF(CONDITIONS) && !text_equal(word, CONDITIONS[at].word))
            at++;
        if (at == COUNT_OF(CONDITIONS))
            return flags_misuse(flags, "--fail-on: \"%s\" is not change, restart, removal, move or destroy", word);
        names_add(&flags->arena, words, word);
    }
    return GO_ON;
}

static bool has_status(const json_t *report, const names *gates, int status)
{
    if (status == EXIT_INVALID || status == EXIT_BLOCKED)
        return text_equal(json_text_at(report, "outcome"), status == EXIT_INVALID ? "invalid" : "blocked");
    for (size_t i = 0; i < COUNT_OF(CONDITIONS); i++) {
        if (CONDITIONS[i].status == status && (CONDITIONS[i].word == NULL || names_have(gates, CONDITIONS[i].word)) &&
            json_array_size(json_at(report, CONDITIONS[i].path)) > 0)
            return true;
    }
    return false;
}

static int exit_status_of(const json_t *reports, const names *gates)
{
    static const int gravest_first[] = {EXIT_INVALID, EXIT_DESTROYS, EXIT_BLOCKED, EXIT_DOWNTIME, EXIT_GATED};
    for (size_t i = 0; i < COUNT_OF(gravest_first); i++) {
        for (size_t at = 0; at < json_array_size(reports); at++) {
            if (has_status(json_array_get(reports, at), gates, gravest_first[i]))
                return gravest_first[i];
        }
    }
    return EXIT_SUCCESS;
}

static struct spec *find_spec(const struct manifests *manifests, const struct spec *like)
{
    return manifests_find(manifests, like->namespace, like->name);
}

/* Returns the resource that this one is to take over, if the manifests have it. */
static const struct spec *find_source(const struct manifests *manifests, const struct spec *spec)
{
    struct arena arena = {0};
    const struct spec *found = NULL;
    EACH (other, manifests->specs) {
        if (spec->join != NULL &&
            text_equal(spec->join->source, CONCAT(&arena, (*other)->namespace, "/", (*other)->name)))
            found = *other;
    }
    arena_free(&arena);
    return found;
}

static int plan_files(struct flags *flags, json_t *reports)
{
    struct manifests old = {0};
    struct manifests new = {0};
    int status = manifests_read(flags, &flags->files, flags->namespace, &new);
    if (status == GO_ON)
        status = manifests_read(flags, &flags->from, flags->namespace, &old);
    for (int i = 0; status == GO_ON && i < new.specs.count; i++)
        json_array_append_new(reports, plan_against_file(find_spec(&old, new.specs.items[i]),
                                                         json_array_get(new.resources, (size_t)i),
                                                         find_source(&old, new.specs.items[i])));
    for (int i = 0; status == GO_ON && i < old.specs.count; i++) {
        if (find_spec(&new, old.specs.items[i]) == NULL)
            json_array_append_new(reports, plan_against_file(old.specs.items[i], NULL, NULL));
    }
    manifests_free(&old);
    manifests_free(&new);
    return status;
}

static int plan_live(struct flags *flags, json_t *reports)
{
    struct client client;
    struct manifests new = {0};
    struct error err;
    int status = client_open(&client, flags, &err) == 0 ? manifests_read(flags, &flags->files, client.namespace, &new)
                                                        : flags_fail(flags, err.message);
    for (int i = 0; status == GO_ON && i < new.specs.count; i++) {
        json_t *report =
            plan_against_live(&client, json_array_get(new.resources, (size_t)i), !flags->skip_dry_run, &err);
        if (json_array_append_new(reports, report) != 0) {
            status = flags_fail(flags, err.message);
        } else {
            plan_check_consent(&client, &new, new.specs.items[i], report);
            plan_check_prerequisites(&client, &new, new.specs.items[i], !flags->skip_dry_run, report);
        }
    }
    manifests_free(&new);
    client_close(&client);
    return status;
}

static int print_reports(const struct flags *flags, json_t *reports, const names *gates)
{
    struct error err;
    struct page page = page_for_stdout();
    if (text_equal(flags->output, "json")) {
        json_t *whole = json_pack("{sO}", "items", reports);
        page_json(&page, whole, false);
        json_decref(whole);
    }
    for (size_t i = 0; !text_equal(flags->output, "json") && i < json_array_size(reports); i++) {
        if (i > 0)
            page_end_line(&page);
        plan_write_text(&page, json_array_get(reports, i));
    }
    return page_print(&page, &err) == 0 ? exit_status_of(reports, gates) : flags_fail(flags, err.message);
}

static int run(int argc, char **argv)
{
    struct flags flags;
    names gates = {0};
    json_t *reports = json_array();
    int status = manifests_read_flags(&plan_command, argc, argv, &flags);
    if (status == GO_ON)
        status = flags_check_output(&flags, "text");
    if (status == GO_ON)
        status = read_gates(&flags, &gates);
    if (status == GO_ON && names_have(&flags.from, "-") && names_have(&flags.files, "-"))
        status = flags_misuse(&flags, "only one manifest can come from standard input");
    if (status == GO_ON)
        status = flags.from.count > 0 ? plan_files(&flags, reports) : plan_live(&flags, reports);
    /* A gate that was given the wrong file must not pass. */
    if (status == GO_ON && json_array_size(reports) == 0)
        status = flags_fail(&flags, "there is nothing to plan");
    if (status == GO_ON)
        status = print_reports(&flags, reports, &gates);
    json_decref(reports);
    arena_free(&flags.arena);
    return status;
}
