/* Lets a script drive the model with no operator, so that its answers can be compared with a real cluster's.
 * Each line is a command, and is answered by one line: an HTTP status and a body.
 *
 *   apply SPEC                    has Drover create that cluster, and then stops Drover
 *   index COPIES                  creates an index of one shard, named index-N
 *   api METHOD PATH [TYPE BODY]   asks the API server
 *   engine POD METHOD PATH [BODY] asks a pod's engine
 *   evict POD                     deletes a pod
 *   wait SECONDS                  lets time pass */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool answered;

static void print_reply(void *context, const struct http_reply *reply)
{
    (void)context;
    printf("%d %s\n", reply->status, reply->body);
    answered = true;
}

static bool is_answered(void)
{
    return answered;
}

static int node_named(const char *name)
{
    int node = name != NULL ? catalog_find_node(name) : NOBODY;
    if (node == NOBODY) {
        fprintf(stderr, "there is no pod %s\n", text_or(name, ""));
        exit(2);
    }
    return node;
}

static void ask(struct io *client, char *rest, bool engine)
{
    struct io_peer peer = {.address = engine ? mirror_address(node_named(strsep(&rest, " "))) : NULL};
    struct http_request request = {.method = strsep(&rest, " ")};
    request.path = text_or(strsep(&rest, " "), "/");
    request.content_type = engine ? NULL : strsep(&rest, " ");
    request.body = rest;
    answered = false;
    if (engine)
        io_call_engine(client, &peer, &request, print_reply, NULL);
    else
        io_call_api(client, &request, 0, print_reply, NULL);
    sim_run(SECONDS(60), is_answered);
}

static void obey(struct io *client, const char *command, char *rest)
{
    if (text_equal(command, "api") || text_equal(command, "engine")) {
        ask(client, rest, text_equal(command, "engine"));
        return;
    }
    if (text_equal(command, "apply")) {
        struct io *drover = process_start();
        struct desired_spec desired = desired_parse(rest);
        user_apply(&desired);
        sim_run(SECONDS(600), user_sees_ready);
        process_kill(drover);
    } else if (text_equal(command, "index")) {
        user_create_index((int)strtol(rest, NULL, 10));
    } else if (text_equal(command, "evict")) {
        nature_apply((struct move){.kind = &fault_evict, .subject = node_named(rest)});
    } else {
        sim_run(SECONDS(strtol(rest, NULL, 10)), NULL);
    }
    puts("200 {}");
}

int serve_commands(void)
{
    char *line = NULL;
    size_t capacity = 0;
    sim_begin(1, false);
    catalog.lawless = true;
    struct io client = {.options.identity = "script"};
    while (getline(&line, &capacity, stdin) > 0) {
        char *rest = arena_copy(&sim.arena, line, strcspn(line, "\n"));
        const char *command = strsep(&rest, " ");
        if (rest != NULL)
            obey(&client, command, rest);
        fflush(stdout);
    }
    free(line);
    sim_end();
    return 0;
}
