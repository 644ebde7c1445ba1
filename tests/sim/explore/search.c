/* Breadth first, so that a failure comes with its shortest trace. States are remembered by a 64-bit hash. */
#include "tests/sim/explore/explore.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct visit {
    uint32_t parent;
    uint16_t choice; /* which of the parent's successors it is */
    bool finishes;   /* some way leads from it to a proper end */
};

struct edge {
    uint32_t from, to;
};

struct successor {
    struct state state;
    struct move move; /* if `words` is NULL */
    const char *words, *violation;
};

enum { SUCCESSORS_MAX = 128, LIVES_MAX = 6, STATES_MAX = 5000000 };

#define GROW(array, count)                                                                                             \
    ((array) = ((count) & ((count)-1)) == 0 ? mem_resize(array, sizeof(*(array)) * 2 * ((size_t)(count) + 1)) : (array))

static struct search {
    const struct search_case *plot;
    struct state start;
    int second_edit;
    uint64_t *hashes; /* open addressing, beside each one's index */
    uint32_t *indices;
    size_t slots;
    struct visit *visits;
    uint32_t count;
    struct edge *edges;
    size_t edge_count;
} search;

static struct successor successors[SUCCESSORS_MAX];
static int successor_count;

static uint64_t hash_state(const struct state *state)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < sizeof(*state); at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)state + at, sizeof(word));
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return hash | 1;
}

static size_t slot_of(uint64_t hash)
{
    size_t slot = (hash >> 8) & (search.slots - 1);
    while (search.hashes[slot] != 0 && search.hashes[slot] != hash)
        slot = (slot + 1) & (search.slots - 1);
    return slot;
}

static void make_room(void)
{
    struct search old = search;
    search.slots = old.slots > 0 ? 4 * old.slots : 1024;
    search.hashes = mem_alloc(sizeof(uint64_t) * search.slots);
    search.indices = mem_alloc(sizeof(uint32_t) * search.slots);
    for (size_t i = 0; i < old.slots; i++) {
        if (old.hashes[i] == 0)
            continue;
        size_t slot = slot_of(old.hashes[i]);
        search.hashes[slot] = old.hashes[i];
        search.indices[slot] = old.indices[i];
    }
    free(old.hashes);
    free(old.indices);
}

static uint32_t visit(const struct state *state, uint32_t parent, int choice)
{
    if (2 * (size_t)search.count >= search.slots)
        make_room();
    uint64_t hash = hash_state(state);
    size_t slot = slot_of(hash);
    if (search.hashes[slot] == 0) {
        search.hashes[slot] = hash;
        search.indices[slot] = search.count;
        GROW(search.visits, search.count);
        search.visits[search.count++] = (struct visit){parent, (uint16_t)choice, false};
    }
    return search.indices[slot];
}

static struct successor *branch(const struct state *state, const char *words)
{
    struct successor *next = &successors[successor_count++];
    memcpy(&next->state, state, sizeof(*state));
    next->words = words;
    next->violation = NULL;
    return next;
}

static void note_violation(struct successor *next)
{
    next->violation = catalog.violation;
    catalog.violation = NULL;
}

static struct state *branch_by_move(const struct state *state, struct move move)
{
    struct successor *next = branch(state, NULL);
    next->move = move;
    move.kind->apply(&next->state.world, &move);
    next->state.overtaken |= move.kind->harms && state->plan != 0;
    note_violation(next);
    return &next->state;
}

/* Deciding changes nothing outside Drover, so it is one transition with the plan's first step. */
static const char *branch_by_drover(const struct state *state, bool long_after)
{
    const char *last_word = NULL;
    struct successor *next = branch(state, "says Ready");
    if (state->plan == 0)
        drover_decide(&next->state, long_after, &last_word);
    if (next->state.plan != 0)
        next->words = drover_step(&next->state);
    note_violation(next);
    successor_count -= next->violation == NULL && hash_state(&next->state) == hash_state(state);
    return last_word;
}

static void branch_by_outside(const struct state *state)
{
    const struct move_kind *faults[] = {&fault_evict, &fault_host_down};
    EACH_NODE (node) {
        for (size_t i = 0; i < COUNT_OF(faults) && state->faults_left > 0; i++) {
            if (fault_can_strike(&state->world, faults[i], node))
                branch_by_move(state, (struct move){.kind = faults[i], .subject = node})->faults_left--;
        }
    }
    if (state->edits_left > 0) {
        struct state *next = &branch(state, "sees the user's second edit")->state;
        world_apply(&next->world, search.second_edit);
        next->edits_left = 0;
        next->overtaken |= state->plan != 0;
    }
    if (state->plan != 0)
        drover_forget(&branch(state, "crashes")->state);
}

/* Fills `successors`. Returns whether the state is an end, and then sets *fault unless it is a proper one. */
static bool expand(const struct state *state, const char **fault)
{
    static struct moves moves;
    successor_count = 0;
    moves_list(&state->world, &moves);
    for (int i = 0; i < moves.count; i++)
        branch_by_move(state, moves.items[i]);
    const char *last_word = branch_by_drover(state, false);
    if (successor_count == 0)
        last_word = branch_by_drover(state, true);
    EACH_NODE (node) {
        if (fault_can_strike(&state->world, &fault_heal, node))
            branch_by_move(state, (struct move){.kind = &fault_heal, .subject = node});
    }
    bool ends = successor_count == 0;
    bool excused = search.plot->may_block && last_word != NULL && blocker_is_true(&state->world, last_word);
    if (ends && last_word != NULL && !excused)
        *fault = arena_printf(&catalog.arena, "Progress: nothing more happens, and the status says '%s'", last_word);
    branch_by_outside(state);
    return ends;
}

static void print_successor(const struct successor *next)
{
    if (next->words != NULL)
        printf("    Drover: %s\n", next->words);
    else
        printf("    %s\n", move_describe(&catalog.arena, &next->move));
}

static void print_trace(uint32_t index, struct state *state)
{
    const char *fault = NULL;
    int length = 0;
    for (uint32_t at = index; at != 0; at = search.visits[at].parent)
        length++;
    uint16_t *choices = ARENA_ARRAY(&catalog.arena, uint16_t, length);
    for (int at = length; at > 0; index = search.visits[index].parent)
        choices[--at] = search.visits[index].choice;
    memcpy(state, &search.start, sizeof(*state));
    for (int at = 0; at < length; at++) {
        expand(state, &fault);
        print_successor(&successors[choices[at]]);
        memcpy(state, &successors[choices[at]].state, sizeof(*state));
    }
}

static bool fail(uint32_t index, const struct successor *last, const char *fault)
{
    struct successor kept;
    struct state state;
    if (last != NULL)
        kept = *last;
    printf("%s: %s. The shortest way there:\n", search.plot->name, fault);
    print_trace(index, &state);
    if (last != NULL)
        print_successor(&kept);
    return false;
}

/* A state from which no end can be reached is on a loop that Drover never leaves. */
static bool check_for_livelock(void)
{
    for (bool spread = true; spread;) {
        spread = false;
        for (size_t i = search.edge_count; i-- > 0;) {
            struct visit *from = &search.visits[search.edges[i].from];
            spread |= !from->finishes && search.visits[search.edges[i].to].finishes;
            from->finishes |= search.visits[search.edges[i].to].finishes;
        }
    }
    for (uint32_t index = 0; index < search.count; index++) {
        if (!search.visits[index].finishes)
            return fail(index, NULL, "Progress: from here on it never ends");
    }
    return true;
}

/* Visits the successors of one level's states. Returns the next level, or NULL after a failure. */
static struct state *search_level(const struct state *level, uint32_t first, uint32_t end)
{
    struct state *next = mem_alloc(sizeof(*next));
    for (uint32_t index = first; index < end; index++) {
        const char *fault = NULL;
        const struct state *state = &level[index - first];
        bool ends = expand(state, &fault);
        search.visits[index].finishes = ends;
        for (int i = 0; i < successor_count && fault == NULL; i++) {
            if (successors[i].violation != NULL) {
                free(next);
                fail(index, &successors[i], successors[i].violation);
                return NULL;
            }
            uint32_t known = search.count;
            uint32_t to = visit(&successors[i].state, index, i);
            if (to == known) {
                GROW(next, to - end);
                memcpy(&next[to - end], &successors[i].state, sizeof(*next));
            }
            /* Progress must not depend on a fault or an edit. */
            if (successors[i].state.faults_left == state->faults_left &&
                successors[i].state.edits_left == state->edits_left) {
                GROW(search.edges, search.edge_count);
                search.edges[search.edge_count++] = (struct edge){index, to};
            }
        }
        fault = search.count > STATES_MAX ? "Progress: the states never end" : fault;
        EACH_NODE (node)
            fault = state->world.nodes[node].pod.life > LIVES_MAX ? "Progress: a pod is replaced over and over" : fault;
        if (fault != NULL) {
            free(next);
            fail(index, NULL, fault);
            return NULL;
        }
    }
    return next;
}

static bool search_all(void)
{
    struct state *level = mem_alloc(sizeof(*level));
    memcpy(level, &search.start, sizeof(*level));
    visit(level, 0, 0);
    for (uint32_t first = 0, end = 1; level != NULL && first < end; first = end, end = search.count) {
        struct state *next = search_level(level, first, end);
        free(level);
        level = next;
    }
    bool sound = level != NULL;
    free(level);
    return sound && check_for_livelock();
}

/* Follows one way to the end. */
static void settle(struct state *state)
{
    const char *fault = NULL;
    for (int steps = 0; steps < 1000 && !expand(state, &fault); steps++)
        memcpy(state, &successors[0].state, sizeof(*state));
}

static int node_named(const char *name)
{
    return catalog_find_node(arena_printf(&catalog.arena, CLUSTER "-es-%s", name));
}

static int read_desired(const struct world *world, const char *text)
{
    struct desired_spec desired = desired_parse(text);
    if (desired.replace.pod[0] != '\0') {
        int node = node_named(desired.replace.pod);
        desired.replace.life = world->nodes[node].claim.life;
        snprintf(desired.replace.uid, sizeof(desired.replace.uid), "%s", claim_uid(node, desired.replace.life));
    }
    return catalog_spec(&desired);
}

static void apply(struct world *world, const char *text)
{
    world_apply(world, read_desired(world, text));
}

static void prepare(const struct search_case *plot, struct state *state)
{
    world_init(&state->world);
    apply(&state->world, plot->specs[0]);
    const char *const *edits = plot->specs + 1;
    if (!plot->from_nothing) {
        settle(state);
        for (const char *digit = plot->copies; *digit != '\0'; digit++)
            engine_create_shard(&state->world, *digit - '0');
        memcpy(state->world.users_settings, plot->users, sizeof(plot->users));
        settle(state);
        memcpy(state->world.engine.settings, plot->users, sizeof(plot->users));
        if (plot->lost != NULL)
            fault_disk_lost.apply(&state->world, &(struct move){.subject = node_named(plot->lost)});
        apply(&state->world, *edits++);
    }
    if (*edits != NULL) {
        search.second_edit = read_desired(&state->world, *edits);
        state->edits_left = 1;
    }
    state->faults_left = (uint8_t)plot->faults;
}

int main(int argc, char **argv)
{
    unsigned long states = 0;
    int cases = 0;
    int failures = 0;
    bool stop_early = argc > 1 && text_equal(argv[1], "--first-failure");
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (const struct search_case *plot = search_cases; plot < search_cases + search_case_count; plot++) {
        if (stop_early ? failures > 0 : argc > 1 && !text_starts(plot->name, argv[1]))
            continue;
        catalog_reset();
        drover_reset();
        memset(&search, 0, sizeof(search));
        search.plot = plot;
        prepare(plot, &search.start);
        bool sound = search_all();
        printf("%-4s %-28s %10u states\n", sound ? "ok" : "FAIL", plot->name, search.count);
        states += search.count;
        cases++;
        failures += !sound;
        free(search.hashes);
        free(search.indices);
        free(search.visits);
        free(search.edges);
    }
    printf("%d cases, %lu states, %d violations\n", cases, states, failures);
    return failures > 0 || cases == 0;
}
