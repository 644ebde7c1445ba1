/* `drover completion`: small scripts that ask the program itself, in the way that kubectl asks its plugins. */
#include "operator/cli/client.h"

#include "crd/names.h"

#include <stdlib.h>

/* The last line of an answer. */
#define OFFER_FILES ":0"
#define OFFER_NO_FILES ":4"

enum { ANSWER_MS = 3000 };

static int run(int argc, char **argv);

const struct cli_command completion_command = {
    "completion",
    "Print a shell's completion script",
    "Usage: drover completion bash|zsh|fish\n"
    "\n"
    "Prints a script that completes commands, flags, namespaces, clusters and pods.\n"
    "\n"
    "  -h, --help             print this text\n"
    "\n"
    "Examples:\n"
    "  source <(drover completion bash)\n"
    "  drover completion fish | source\n",
    run,
    {FLAG_HELP},
};

static const struct {
    const char *shell, *script;
} SCRIPTS[] = {
    {"bash", "_drover() {\n"
             "  mapfile -t COMPREPLY < <(\"$1\" __complete \"${COMP_WORDS[@]:1:COMP_CWORD}\" 2>/dev/null)\n"
             "  [[ ${COMPREPLY[-1]} != " OFFER_FILES " ]] || compopt -o default\n"
             "  unset 'COMPREPLY[-1]'\n"
             "}\n"
             "complete -F _drover drover\n"},
    {"zsh", "#compdef drover\n"
            "_drover() {\n"
            "  local -a lines=(\"${(@f)$($words[1] __complete \"${(@)words[2,CURRENT]}\" 2>/dev/null)}\")\n"
            "  if [[ $lines[-1] == " OFFER_FILES " ]]; then _files; else compadd -- $lines[1,-2]; fi\n"
            "}\n"
            "if [[ $funcstack[1] == _drover ]]; then _drover; else compdef _drover drover; fi\n"},
    {"fish", "function __drover\n"
             "  set -l current (commandline -ct)\n"
             "  set -l lines (drover __complete (commandline -opc)[2..] \"$current\" 2>/dev/null)\n"
             "  test \"$lines[-1]\" = " OFFER_FILES "; and __fish_complete_path \"$current\"\n"
             "  string match -v ':*' -- $lines\n"
             "end\n"
             "complete -c drover -f -a '(__drover)'\n"},
};

static int run(int argc, char **argv)
{
    struct flags flags;
    int status = flags_read(&completion_command, argc, argv, &flags);
    for (size_t i = 0; status == GO_ON && flags.arguments.count == 1 && i < COUNT_OF(SCRIPTS); i++) {
        if (text_equal(flags.arguments.items[0], SCRIPTS[i].shell))
            status = fputs(SCRIPTS[i].script, stdout) >= 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (status == GO_ON)
        status = flags_misuse(&flags, "name one shell");
    arena_free(&flags.arena);
    return status;
}

/* `path` follows the namespace's, unless it is absolute. */
static void add_live_names(struct flags *flags, names *words, const char *group, const char *path)
{
    struct client client;
    struct error ignored;
    json_t *list = NULL;
    if (client_open(&client, flags, &ignored) == 0) {
        struct http_request request =
            kube_get(path != NULL ? arena_printf(&flags->arena, "%s/namespaces/%s/%s", group, client.namespace, path)
                                  : "/api/v1/namespaces");
        request.timeout_ms = ANSWER_MS;
        list = client_call(&client, request, &ignored);
    }
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(list, "items"), index, item)
        *LIST_ADD(&flags->arena, *words) = arena_string(&flags->arena, json_text_at(item, "metadata.name"));
    json_decref(list);
    client_close(&client);
}

static void add_words(struct flags *flags, names *words, const char *const *fixed)
{
    for (; *fixed != NULL; fixed++)
        names_add(&flags->arena, words, *fixed);
}
#define ADD_WORDS(flags, words, ...) add_words(flags, words, (const char *const[]){__VA_ARGS__, NULL})

static names candidates(struct flags *flags, enum flag previous, const char *current)
{
    const struct cli_command *command = flags->command;
    names words = {0};
    if (previous == FLAG_NAMESPACE) {
        add_live_names(flags, &words, NULL, NULL);
    } else if (previous == FLAG_OUTPUT) {
        ADD_WORDS(flags, &words, "json", command == &render_command ? "yaml" : "text");
    } else if (previous == FLAG_FAIL_ON) {
        ADD_WORDS(flags, &words, "change", "restart", "removal", "move");
    } else if (flag_needs_value(previous)) {
        return words;
    } else if (command == NULL) {
        for (const struct cli_command *const *each = cli_commands; *each != NULL; each++)
            names_add(&flags->arena, &words, (*each)->name);
    } else if (current[0] == '-') {
        words = flags_of_command(&flags->arena, command);
    } else if (command == &rotate_command && flags->arguments.count == 1) {
        ADD_WORDS(flags, &words, "passwords", "http-ca", "transport-ca");
    } else if (command == &status_command || command == &backup_command || command == &snapshots_command ||
               (command == &rotate_command && flags->arguments.count == 0)) {
        add_live_names(flags, &words, "/apis/" API_VERSION, "elasticsearches");
    } else if (command == &replace_command) {
        add_live_names(flags, &words, "/api/v1", "pods?labelSelector=" LABEL_BUCKET);
    } else if (command == &completion_command) {
        ADD_WORDS(flags, &words, "bash", "zsh", "fish");
    }
    return words;
}

/* Picks out the command, its arguments and the choice of cluster. flags_read() would refuse an unfinished line. */
static void read_typed(struct flags *flags, int count, char **words)
{
    for (int i = 0; i < count; i++) {
        enum flag flag = flag_find(words[i]);
        const char *value = i + 1 < count ? words[i + 1] : NULL;
        flags->namespace = flag == FLAG_NAMESPACE ? value : flags->namespace;
        flags->context = flag == FLAG_CONTEXT ? value : flags->context;
        flags->kubeconfig = flag == FLAG_KUBECONFIG ? value : flags->kubeconfig;
    }
    int at = flags_before_command(count, words);
    flags->command = at < count ? cli_find_command(words[at]) : NULL;
    for (int i = at + 1; i < count; i++) {
        if (flag_needs_value(flag_find(words[i])))
            i++;
        else if (words[i][0] != '-')
            *LIST_ADD(&flags->arena, flags->arguments) = words[i];
    }
}

int cli_complete(int count, char **words)
{
    const char *current = count > 0 ? words[count - 1] : "";
    enum flag previous = count > 1 ? flag_find(words[count - 2]) : FLAG_NONE;
    if (previous == FLAG_FILENAME || previous == FLAG_FROM || previous == FLAG_KUBECONFIG) {
        puts(OFFER_FILES);
        return EXIT_SUCCESS;
    }
    struct flags flags = {0};
    read_typed(&flags, count - 1, words);
    names found = candidates(&flags, previous, current);
    EACH (word, found) {
        if (text_starts(*word, current))
            puts(*word);
    }
    puts(OFFER_NO_FILES);
    arena_free(&flags.arena);
    return EXIT_SUCCESS;
}
