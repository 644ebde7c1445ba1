/* Stories about the reconciler itself: how it schedules passes, what it remembers, and what it tells the planner. */
#include "tests/sim/story.h"

#include "operator/reconcile/cluster.h"

/* With no pod to ask, the check of the new CA ends at once and asks for a pass while one is deciding. */
static void a_pass_that_asks_for_another_ends_first(void)
{
    given("m=1,master d=2,data security", "2");
    apply("m=1,master d=2,data security hibernate");
    wait_s(120);
    for (int i = 0; i < 3; i++) {
        store_remove(store_find(R_SECRET, CLUSTER "-es-transport-ca-internal"));
        wait_s(10);
        expect_true(store_find(R_SECRET, CLUSTER "-es-transport-ca-internal") != NULL, "the CA is made again");
    }
    converge("m=1,master d=2,data security");
}

const struct story reconciler_stories[] = {
    {STORY(a_pass_that_asks_for_another_ends_first)},
    {0},
};
