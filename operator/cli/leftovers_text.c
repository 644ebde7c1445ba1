/* The JSON of leftovers.c, as text. */
#include "operator/cli/leftovers.h"

#include "crd/quantity.h"

static bool is_unread(const json_t *entry, const char *kind)
{
    size_t index;
    json_t *item;
    json_array_foreach (json_at(entry, "unread"), index, item) {
        if (text_equal(json_string_value(item), kind))
            return true;
    }
    return false;
}

static bool may_have_claims(const json_t *entry)
{
    return json_array_size(json_at(entry, "claims")) > 0 || is_unread(entry, "claims");
}

/* With `only_picked_up`, of the claims that a plan has marked so. */
static const char *describe_claims(struct page *page, const json_t *entry, bool only_picked_up)
{
    int count = 0;
    int64_t total = 0;
    size_t index;
    json_t *claim;
    json_array_foreach (json_at(entry, "claims"), index, claim) {
        if (only_picked_up && !json_true_at(claim, "pickedUp"))
            continue;
        count++;
        if (__builtin_add_overflow(total, json_int_at(claim, "bytes", 0), &total))
            total = INT64_MAX;
    }
    if (count == 0)
        return is_unread(entry, "claims") ? "any claims (you may not list them)" : "no claim";
    return arena_printf(&page->arena, "%d %s of %s%s", count, count == 1 ? "claim" : "claims",
                        quantity_format(&page->arena, total), count == 1 ? "" : " in all");
}

static const char *describe_secrets(struct page *page, const json_t *entry)
{
    size_t count = json_array_size(json_at(entry, "secrets"));
    if (is_unread(entry, "secrets"))
        return "any Secrets with its passwords and CAs (you may not list them)";
    if (count == 0)
        return "no Secret";
    return arena_printf(&page->arena, "%zu %s with its passwords and CAs", count, count == 1 ? "Secret" : "Secrets");
}

static void write_removal(struct page *page, const json_t *entry, const char *introduction)
{
    const char *command = json_text_of(entry, "removeCommand");
    if (command == NULL) {
        page_fact(page, "In use by", INK_YELLOW, page_join(page, json_at(entry, "usedBy"), ", "));
        return;
    }
    page_fact(page, "", INK_PLAIN, introduction);
    page_fact(page, "", INK_PLAIN, command);
}

void leftovers_write(struct page *page, const json_t *entries)
{
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry) {
        if (index > 0)
            page_end_line(page);
        page_text(page, INK_BOLD, "%s/%s", json_text_of(entry, "namespace"), json_text_of(entry, "name"));
        page_text(page, INK_PLAIN, " was deleted. %s",
                  may_have_claims(entry) ? "The same manifest brings it back"
                                         : "Its volumes are gone, so only spec.restore can bring its data back");
        page_end_line(page);
        page_fact(page, "Left", INK_YELLOW,
                  arena_printf(&page->arena, "%s, and %s", describe_claims(page, entry, false),
                               describe_secrets(page, entry)));
        write_removal(page, entry, "To delete them for good:");
    }
}

void leftovers_write_pickup(struct page *page, const json_t *entry)
{
    page_fact(page, "Old data", INK_YELLOW,
              arena_printf(&page->arena, "It picks up what a deleted cluster of this name left: %s, and %s",
                           describe_claims(page, entry, true), describe_secrets(page, entry)));
    if (may_have_claims(entry))
        write_removal(page, entry, "To start empty instead, use another name, or first delete all that was left:");
}
