/* `drover rotate`: what it deletes, what it refuses, and how long it waits. */
#include "operator/cli/cli.h"
#include "tests/unit/stored_objects.h"
#include "tests/unit/streams.h"

#include <stdlib.h>

#define GENERATED "{'metadata':{'managedFields':[{'manager':'drover','fieldsV1':{'f:data':{}}}]}}"

static const char *const SECRETS[] = {"c-es-elastic-user", "c-es-internal-users", "c-es-http-ca-internal",
                                      "c-es-transport-ca-internal"};

static void set_ready(const char *status, const char *message)
{
    json_put(api_find(KIND_RESOURCE, "default", "c"), "status.conditions",
             json_pack("[{ss ss ss}]", "type", "Ready", "status", status, "message", message));
}

static void put_missing_secrets(void)
{
    for (size_t i = 0; i < COUNT_OF(SECRETS); i++) {
        if (api_find(KIND_SECRET, "default", SECRETS[i]) == NULL)
            api_put(KIND_SECRET, "default", SECRETS[i], GENERATED);
    }
}

static void put_cluster_of_old_operator(const char *fields)
{
    api_put(KIND_RESOURCE, "default", "c",
            arena_printf(&api.arena, "{'spec':{%s'version':'8.17.0','nodeSets':[{'name':'a','count':1}]}}", fields));
    set_ready("True", "All is well");
    put_missing_secrets();
}

static void put_cluster(const char *fields)
{
    put_cluster_of_old_operator(fields);
    api_put(KIND_SECRET, "default", "c-es-passwords-internal", GENERATED);
}

static const char *deleted(void)
{
    names gone = {0};
    for (size_t i = 0; i < COUNT_OF(SECRETS); i++) {
        if (api_find(KIND_SECRET, "default", SECRETS[i]) == NULL)
            names_add(&api.arena, &gone, SECRETS[i]);
    }
    return text_or(names_join(&api.arena, &gone, " "), "");
}

static void each_word_deletes_its_own_secrets(void **state)
{
    (void)state;
    const char *const answers[][3] = {
        {"", "rotate c passwords", "c-es-elastic-user c-es-internal-users"},
        {"", "rotate c http-ca", "c-es-http-ca-internal"},
        {"", "rotate c transport-ca", "c-es-transport-ca-internal"},
        {"'auth':{'disableElasticUser':true},", "rotate c passwords", "c-es-internal-users"},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        put_cluster(answers[i][0]);
        assert_int_equal(run_drover("", answers[i][1]), 0);
        assert_string_equal(deleted(), answers[i][2]);
    }
}

static void expect_refusal(const char *arguments, int status, const char *words)
{
    assert_int_equal(run_drover("", arguments), status);
    assert_has(ERR, words);
    assert_string_equal(deleted(), "");
}

static void a_refusal_says_why_and_deletes_nothing(void **state)
{
    (void)state;
    const char *const answers[][3] = {
        {"'security':{'enabled':false},", "rotate c passwords", "spec.security.enabled is false"},
        {"'http':{'tls':{'selfSignedCertificate':{'disabled':true}}},", "rotate c http-ca", "no TLS"},
        {"'http':{'tls':{'certificate':{'secretName':'mine'}}},", "rotate c http-ca", "your own Secret, mine"},
        {"'transport':{'tls':{'certificate':{'secretName':'mine'}}},", "rotate c transport-ca",
         "your own Secret, mine"},
        {"'hibernate':true,", "rotate c passwords", "hibernated"},
    };
    put_cluster_of_old_operator("");
    expect_refusal("rotate c passwords", EXIT_FAILURE, "Upgrade it first");
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        put_cluster(answers[i][0]);
        expect_refusal(answers[i][1], EXIT_FAILURE, answers[i][2]);
    }
    put_cluster("");
    expect_refusal("rotate c", EXIT_MISUSE, "passwords, http-ca or transport-ca");
    expect_refusal("rotate c passwords --timeout 1m", EXIT_MISUSE, "--timeout needs --wait");
    expect_refusal("rotate c passwords --wait --timeout soon", EXIT_MISUSE, "must be a duration");
    api_put(KIND_SECRET, "default", "c-es-internal-users",
            "{'metadata':{'managedFields':[{'manager':'vault','fieldsV1':{'f:data':{}}}]}}");
    expect_refusal("rotate c passwords", EXIT_FAILURE, "written by vault");
    set_ready("False", "Replacing the CA");
    expect_refusal("rotate c transport-ca", EXIT_FAILURE, "not Ready: Replacing the CA");
}

static int looks;

/* It acts just after the command has read the resource, which is the moment at which a stale Ready could mislead. */
static void play_the_operator(enum kind kind)
{
    static enum kind last;
    if (last == KIND_RESOURCE && kind == KIND_SECRET && ++looks == 2) {
        set_ready("False", "Waiting for c-es-a-0");
        put_missing_secrets();
    } else if (looks == 3) {
        set_ready("True", "All is well");
    }
    last = kind;
}

static void waiting_ends_only_with_new_secrets_and_then_ready(void **state)
{
    (void)state;
    put_cluster("");
    api.before_get = play_the_operator;
    assert_int_equal(run_drover("", "rotate c passwords --wait --timeout 20s"), 0);
    assert_has(OUT, "Waiting for the operator to make the new Secrets\nWaiting for c-es-a-0\nAll is well\n"
                    "Every node of c has the new passwords\n");
    api.before_get = NULL;
    assert_int_equal(run_drover("", "rotate c http-ca --wait --timeout 1s"), EXIT_FAILURE);
    assert_has(ERR, "timed out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_word_deletes_its_own_secrets),
        TEST(a_refusal_says_why_and_deletes_nothing),
        TEST(waiting_ends_only_with_new_secrets_and_then_ready),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
