#include "operator/cli/client.h"

#include "crd/field.h"

#include <getopt.h>

int client_read_flags(struct client *client, int argc, char **argv, struct error *err)
{
    static const struct option flags[] = {
        {"namespace", required_argument, NULL, 'n'},
        {"kubeconfig", required_argument, NULL, 'k'},
        {"context", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    client->options = credentials_from_environment();
    optind = 0; /* makes getopt start afresh */
    for (int flag; (flag = getopt_long(argc, argv, ":hn:", flags, NULL)) != -1;) {
        if (flag == 'n')
            client->namespace = optarg;
        else if (flag == 'k')
            client->options.kubeconfig = optarg;
        else if (flag == 'c')
            client->options.context = optarg;
        else if (flag == 'h')
            client->wants_help = true;
        else
            return error_set(err, flag == ':' ? "%s needs a value" : "unknown flag \"%s\"", argv[optind - 1]);
    }
    return 0;
}

int client_open(struct client *client, struct error *err)
{
    client->io = loop_new(&(struct loop_options){0}, err);
    client->credentials = client->io != NULL ? credentials_open(client->io, &client->options, err) : NULL;
    if (client->credentials == NULL)
        return -1;
    client->namespace = text_or(client->namespace, credentials_namespace(client->credentials));
    if (!field_is_dns_label(client->namespace))
        return error_set(err, "\"%s\" is not a namespace's name", client->namespace);
    return 0;
}

struct exchange {
    struct io *io;
    json_t *body;
    struct error *err;
};

static void on_reply(void *context, const struct http_reply *reply)
{
    struct exchange *exchange = context;
    if (http_ok(reply))
        exchange->body = json_parse(reply->body, reply->body_bytes, exchange->err);
    else
        kube_read_failure(reply, exchange->err);
    loop_stop(exchange->io);
}

json_t *client_call(struct client *client, struct http_request request, struct error *err)
{
    struct exchange exchange = {client->io, NULL, err};
    struct io_call *call = io_call_api(client->io, &request, 0, on_reply, &exchange);
    if (loop_run(client->io, err) != 0)
        io_call_cancel(call);
    return exchange.body;
}

json_t *client_get(struct client *client, enum kind kind, const char *name, struct error *err)
{
    if (name == NULL || !field_is_dns_name(name)) {
        error_set(err, "\"%s\" is not the name of a %s", text_or(name, ""), kind_name(kind));
        return NULL;
    }
    json_t *object = client_call(client, kube_get(kind_path(&client->arena, kind, client->namespace, name)), err);
    if (object == NULL)
        error_wrap(err, "cannot read %s %s in namespace %s", kind_name(kind), name, client->namespace);
    return object;
}

void client_close(struct client *client)
{
    credentials_free(client->credentials);
    loop_free(client->io);
    arena_free(&client->arena);
}
