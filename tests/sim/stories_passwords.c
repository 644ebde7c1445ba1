/* Changes of passwords, on engines that check them. */
#include "tests/sim/logins.h"
#include "tests/sim/story.h"

#include <string.h>

#define ELASTICSEARCH "a=3,master,data security keep-claims"
#define OPENSEARCH "a=3,master,data opensearch 2.19.1 security keep-claims"

static const char *old_password;

static const char *elastics_password(void)
{
    return logins_secret("elastic-user", "elastic");
}

static struct record *secret(const char *suffix)
{
    return store_find(R_SECRET, arena_printf(&sim.arena, CLUSTER "-es-%s", suffix));
}

static void given_logins(const char *text)
{
    given(text, "2");
    logins_check_from_now();
    old_password = elastics_password();
}

static bool passwords_are_back(void)
{
    return secret("elastic-user") != NULL && secret("internal-users") != NULL;
}

static void delete_passwords(void)
{
    store_remove(secret("elastic-user"));
    store_remove(secret("internal-users"));
}

static void expect_new_passwords_when_ready(void)
{
    expect_true(sim_run(SECONDS(600), user_sees_ready), "the cluster becomes Ready");
    static const char *const pods[] = {"a-0", "a-1", "a-2"};
    static const char *const users[] = {"elastic-internal", "elastic-internal-probe"};
    for (size_t i = 0; i < COUNT_OF(pods); i++) {
        expect_true(logins_accepted(node(pods[i]), "elastic", elastics_password()), "the new password works");
        expect_true(!logins_accepted(node(pods[i]), "elastic", old_password), "the old password is refused");
        for (size_t user = 0; user < COUNT_OF(users); user++)
            expect_true(logins_accepted(node(pods[i]), users[user], logins_secret("internal-users", users[user])),
                        "the internal users' new passwords work");
    }
}

static void rotate(void)
{
    delete_passwords();
    expect_true(sim_run(SECONDS(60), passwords_are_back), "the Secrets are made again");
    expect_true(!user_sees_ready(), "Ready is false before anyone can see the new passwords");
}

static void expect_reachable(void)
{
    expect_true(strstr(store_records[R_ELASTICSEARCH]->status, "\"health\":\"green\"") != NULL,
                "Drover can still read the engine");
}

static void new_passwords_are_awaited_on_the_last_node(void)
{
    given_logins(ELASTICSEARCH);
    sim_logins.late_node = NOBODY;
    sim_logins.late_realm = secret("xpack-file-realm")->data;
    rotate();
    wait_s(60);
    process_crash(process_leader());
    wait_s(120);
    expect_reachable();
    sim_logins.late_node = node("a-1");
    wait_s(60);
    expect_status("a-1 to accept the new passwords");
    sim_logins.late_realm = NULL;
    expect_new_passwords_when_ready();
    expect_true(names_have(&sim.events, "NewPassword") && names_have(&sim.events, "PasswordsChanged"),
                "Events tell of the start and the end");
    wait_s(30);
    int64_t writes = sim.counts.writes;
    process_crash(process_leader());
    wait_s(60);
    expect_true(sim.counts.writes == writes, "the next process finds nothing to write");
    expect("");
}

static void opensearch_takes_new_passwords_wherever_drover_crashes(void)
{
    given_logins(OPENSEARCH);
    for (int writes = 1; writes <= 24 && catalog.violation == NULL; writes++) {
        logins_check_from_now();
        old_password = elastics_password();
        process_leader()->crash_after_writes = writes;
        rotate();
        expect_new_passwords_when_ready();
        wait_s(30);
    }
    expect("");
}

static void opensearch_takes_passwords_that_were_deleted_while_drover_was_down(void)
{
    given_logins(OPENSEARCH);
    process_kill(process_leader());
    delete_passwords();
    process_start();
    sim_run(SECONDS(60), passwords_are_back);
    expect_new_passwords_when_ready();
}

static void opensearch_takes_new_passwords_after_the_history_is_deleted_too(void)
{
    given_logins(OPENSEARCH);
    store_remove(secret("passwords-internal"));
    store_remove(secret("xpack-file-realm"));
    rotate();
    expect_new_passwords_when_ready();
}

static void a_security_index_that_refuses_writes_halts_no_pod(void)
{
    given_logins(OPENSEARCH);
    const char *probes = logins_secret("internal-users", "elastic-internal-probe");
    sim_logins.index_is_down = true;
    rotate();
    apply("a=3,master,data b=1,data opensearch 2.19.1 security keep-claims");
    wait_s(300);
    expect_did("create b 1");
    expect_status("the index is read-only");
    expect_reachable();
    expect_true(text_equal(logins_secret("internal-users", "elastic-internal-probe"), probes),
                "the pods keep the probe's password that the engine knows");
    sim_logins.index_is_down = false;
    expect_new_passwords_when_ready();
}

static void a_resource_that_returns_finishes_its_change_of_passwords(void)
{
    given_logins(OPENSEARCH);
    sim_logins.index_is_down = true;
    rotate();
    wait_s(30);
    process_kill(process_leader());
    user_delete();
    wait_s(60);
    sim_logins.index_is_down = false;
    process_start();
    apply(OPENSEARCH);
    expect_new_passwords_when_ready();
}

static void opensearch_takes_new_passwords_while_the_resource_is_invalid(void)
{
    given_logins(OPENSEARCH);
    apply("a=3,data opensearch 2.19.1 security keep-claims");
    wait_s(30);
    rotate();
    wait_s(120);
    expect_status("spec.nodeSets");
    expect_true(!logins_accepted(node("a-0"), "elastic", old_password), "the old password is refused");
    apply(OPENSEARCH);
    expect_new_passwords_when_ready();
}

static void opensearch_lets_drover_back_in_through_the_password_of_elastic(void)
{
    given_logins(OPENSEARCH);
    char *index = arena_string(&sim.arena, sim_logins.index);
    strstr(index, logins_secret("xpack-file-realm", "elastic-internal.hash"))[10] ^= 1;
    sim_logins.index = sim_logins.cached = index;
    wait_s(120);
    expect_true(logins_accepted(node("a-0"), "elastic-internal", logins_secret("internal-users", "elastic-internal")),
                "Drover's password works again");
    expect_reachable();
}

const struct story password_stories[] = {
    {STORY(opensearch_lets_drover_back_in_through_the_password_of_elastic)},
    {STORY(opensearch_takes_new_passwords_while_the_resource_is_invalid)},
    {STORY(new_passwords_are_awaited_on_the_last_node)},
    {STORY(opensearch_takes_new_passwords_wherever_drover_crashes)},
    {STORY(opensearch_takes_passwords_that_were_deleted_while_drover_was_down)},
    {STORY(opensearch_takes_new_passwords_after_the_history_is_deleted_too)},
    {STORY(a_security_index_that_refuses_writes_halts_no_pod)},
    {STORY(a_resource_that_returns_finishes_its_change_of_passwords)},
    {0},
};
