/* What outlives a resource, and claims that Drover did not make. */
#include "tests/sim/story.h"

static const char *credentials(void)
{
    static const char *const secrets[] = {"elastic-user", "internal-users", "http-ca-internal",
                                          "transport-ca-internal"};
    names data = {0};
    for (size_t i = 0; i < COUNT_OF(secrets); i++) {
        const struct record *secret = store_find(R_SECRET, arena_printf(&sim.arena, CLUSTER "-es-%s", secrets[i]));
        if (secret != NULL)
            *LIST_ADD(&sim.arena, data) = secret->data;
    }
    return names_join(&sim.arena, &data, "");
}

static void delete_while_drover_is_down(void)
{
    process_kill(process_leader());
    user_delete();
    wait_s(60);
    process_start();
}

static void the_same_manifest_brings_the_same_cluster_back(void)
{
    given("m=1,master d=2,data security keep-claims", "12");
    const char *before = credentials();
    delete_while_drover_is_down();
    converge("m=1,master d=2,data security keep-claims");
    expect_true(sim.world.engine.cluster == 1, "the same cluster runs");
    expect_true(*before != '\0' && text_equal(credentials(), before), "the passwords and CAs are the same");
    expect_true(names_have(&sim.events, "ClaimsReused"), "an Event says that old data is used");
}

/* This is also how a cluster is found whose resource owns everything, because it was made under another default. */
static void credentials_are_disowned_whatever_halts_the_cluster(void)
{
    given("m=1,master d=1,data security", "1");
    const char *before = credentials();
    apply("m=1,master d=1,data security 8.17.0 keep-claims");
    wait_s(10);
    expect_status("cannot be downgraded");
    expect("");
    delete_while_drover_is_down();
    expect_true(text_equal(credentials(), before), "the passwords and CAs are still there");
    converge("m=1,master d=1,data security keep-claims");
    expect_true(sim.world.engine.cluster == 1, "the same cluster runs");
}

static void everything_goes_with_the_resource_on_request(void)
{
    given("a=1,master,data security keep-claims", "1");
    converge("a=1,master,data security");
    wait_s(10);
    delete_while_drover_is_down();
    expect_true(store_records[R_SECRET] == NULL && store_records[R_CLAIM] == NULL, "nothing is left");
    converge("a=1,master,data security");
}

static void kept_claims_that_no_group_uses_are_announced(void)
{
    given("a=1,master,data keep-claims", "");
    user_delete();
    wait_s(60);
    sim.world.nodes[node("a-0")].abandoned = sim.world.may_bootstrap = true;
    sim.world.engine = (struct model_engine){.master = NOBODY};
    converge("b=1,master,data keep-claims");
    expect_true(names_have(&sim.events, "ClaimUnused"), "a Warning names the kept claim");
    expect_true(sim.world.nodes[node("a-0")].claim.exists, "it stays");
}

static void a_new_resource_does_not_get_volumes_of_another_class(void)
{
    process_start();
    apply("a=1,master,data,fixed,bad-image keep-claims");
    wait_s(60);
    user_delete();
    wait_s(60);
    sim.world.nodes[node("a-0")].abandoned = true;
    converge("a=1,master,data keep-claims");
    expect("create a 1; create a-* 1");
}

static void the_users_claims_grow_and_go_like_any_others(void)
{
    sim.world.user_makes_claims = true;
    given("m=1,master d=2,data", "11");
    converge("m=1,master d=2,data,size=2");
    expect_did("resize d-0; resize d-1");
    converge("m=1,master d=1,data,size=2");
    expect_did("delete claim of d-1");
}

static void the_users_claim_stays_theirs_until_its_pod_has_joined(void)
{
    given("m=1,master d=1,data", "1");
    sim.world.user_makes_claims = true;
    apply("m=1,master d=1,data e=1,data,bad-setting");
    wait_s(120);
    sim.world.nodes[node("e-0")].abandoned = true;
    converge("m=1,master d=1,data");
    const struct record *claim = store_find(R_CLAIM, "elasticsearch-data-" CLUSTER "-es-e-0");
    expect_true(claim != NULL && !claim->labelled, "the claim is as the user made it");
}

static void kept_claims_of_6_8_come_back_on_7_after_a_later_edit(void)
{
    given("a=3,master,data 6.8.0 keep-claims", "2");
    user_delete();
    wait_s(60);
    sim.forbidden = "/statefulsets/";
    apply("a=3,master,data 6.8.0 keep-claims");
    wait_s(20);
    apply("a=3,master,data 7.17.0 keep-claims");
    wait_s(20);
    sim.forbidden = NULL;
    verdict_converges();
}

const struct story deletion_stories[] = {
    {STORY(kept_claims_of_6_8_come_back_on_7_after_a_later_edit)},
    {STORY(the_same_manifest_brings_the_same_cluster_back)},
    {STORY(credentials_are_disowned_whatever_halts_the_cluster)},
    {STORY(everything_goes_with_the_resource_on_request)},
    {STORY(kept_claims_that_no_group_uses_are_announced)},
    {STORY(a_new_resource_does_not_get_volumes_of_another_class)},
    {STORY(the_users_claims_grow_and_go_like_any_others)},
    {STORY(the_users_claim_stays_theirs_until_its_pod_has_joined)},
    {0},
};
