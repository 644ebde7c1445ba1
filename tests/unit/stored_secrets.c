#include "tests/unit/stored_secrets.h"

#include "base/encode.h"
#include "operator/pki/cert.h"
#include "operator/render/object.h"

struct stored_secrets world;
struct arena *const arena = &world.spec.arena;

void add_set(const char *group)
{
    *LIST_ADD(arena, world.in.sets) = (struct set_name){name_of_set(arena, "c", group), group};
}

int set_up(void **state)
{
    (void)state;
    world.spec = (struct spec){.namespace = "n", .name = "c", .json = "{}", .security = true, .http_tls = true};
    world.events = "";
    world.stored = json_object();
    world.named = json_object();
    world.credentials = json_object();
    world.in = (struct secrets_input){.spec = &world.spec,
                                      .existing = world.stored,
                                      .named = world.named,
                                      .credentials = world.credentials,
                                      .wall_ms = START_MS};
    add_set("a");
    return 0;
}

int tear_down(void **state)
{
    (void)state;
    json_decref(world.stored);
    json_decref(world.named);
    json_decref(world.credentials);
    arena_free(arena);
    return 0;
}

int pass(void)
{
    struct secrets_output out;
    world.in.seed[0]++;
    int result = secrets_make(&world.in, &out, &world.err);
    int changed = 0;
    size_t index;
    json_t *secret;
    json_array_foreach (out.secrets, index, secret) {
        const char *name = json_text_at(secret, "metadata.name");
        bool first_history = text_equal(name, "c-es-" SUFFIX_PASSWORD_HISTORY) && !json_object_get(world.stored, name);
        changed += !first_history && !json_equal(json_object_get(world.stored, name), json_at(secret, "data"));
        json_object_set(world.stored, name, json_at(secret, "data"));
    }
    world.renew_at_ms = out.report.renew_at_ms;
    world.check = out.report.check.id;
    world.warnings = names_join(arena, &out.report.warnings, "; ");
    world.unused = names_join(arena, &out.report.unused, ",");
    world.http_check = out.report.http_check.id;
    world.ca_step = arena_string(arena, out.report.ca_step);
    world.expires_ms = out.report.expires_ms;
    EACH (event, out.report.events)
        world.events =
            arena_printf(arena, "%s%s %s; ", world.events, event->warning ? "Warning" : "Normal", event->reason);
    secrets_free(&out);
    return result == 0 ? changed : -1;
}

void expect_changes(int count)
{
    assert_int_equal(pass(), count);
    assert_int_equal(pass(), 0);
    assert_true(world.renew_at_ms > world.in.wall_ms);
}

char *get(const char *secret, const char *key)
{
    return base64_decode(arena, json_text_of(json_object_get(world.stored, secret), key), NULL);
}

void put(const char *secret, const char *key, const char *text)
{
    render_object_set_encoded(json_make_path(world.stored, secret), key, text);
}

void supply(const char *secret, const char *key, const char *text)
{
    const char *path = arena_printf(arena, "Secret n/%s", secret);
    render_object_set_encoded(json_make_path(world.named, path), key, text);
}

bool trusts(const char *trusted, const char *secret, const char *host)
{
    X509 *leaf = cert_read(get(secret, "tls.crt"));
    EVP_PKEY *key = cert_key_read(get(secret, "tls.key"));
    STACK_OF(X509) *roots = cert_read_all(trusted);
    X509_STORE_CTX *context = X509_STORE_CTX_new();
    X509_STORE_CTX_init(context, NULL, leaf, NULL);
    X509_STORE_CTX_set0_trusted_stack(context, roots);
    X509_STORE_CTX_set_purpose(context, X509_PURPOSE_SSL_SERVER);
    X509_STORE_CTX_set_flags(context, X509_V_FLAG_X509_STRICT);
    X509_STORE_CTX_set_time(context, 0, (time_t)(world.in.wall_ms / 1000));
    X509_VERIFY_PARAM_set1_host(X509_STORE_CTX_get0_param(context), host, 0);
    bool accepted = X509_verify_cert(context) == 1 && X509_check_private_key(leaf, key) == 1;
    X509_STORE_CTX_free(context);
    cert_free_all(roots);
    EVP_PKEY_free(key);
    X509_free(leaf);
    return accepted;
}
