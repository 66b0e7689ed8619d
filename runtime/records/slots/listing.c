#include "records/slots/listing.h"

#include <string.h>

#include "records/layout.h"

#define SITE_STRINGS 4

static const struct bailey_site_item *items_of(const char *site) {
    for (int skipped = 0; skipped < SITE_STRINGS; skipped++)
        site += strlen(site) + 1;
    return (const struct bailey_site_item *)site;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FOR_EACH_ITEM(site, item) for (const struct bailey_site_item *item = items_of(site); item->kind; item++)

static bool is_of_code(const char *name) {
    return strncmp(name, "fun", 3) == 0 || strncmp(name, "src", 3) == 0;
}

enum listing find_listing(const char **site) {
    const char *whole = *site;
    enum listing listing = UNLISTED;
    FOR_EACH_ITEM(whole, item) {
        const char *target = whole + item->value;
        if (item->kind == BAILEY_ITEM_SLOTS) {
            item++;
        } else if (item->kind == BAILEY_ITEM_NAME && ignore_names(target)) {
            /* A read's names of storage come first. */
            return is_of_code(target) ? LISTED_AS_CODE : LISTED_AS_STORAGE;
        } else if (item->kind == BAILEY_ITEM_PART) {
            enum listing of_part = find_listing(&target);
            if (of_part == UNLISTED) {
                *site = target;
                return UNLISTED;
            }
            listing = of_part > listing ? of_part : listing;
        }
    }
    return listing;
}

static bool has_slot_at(const struct bailey_layout *layout, uint64_t offset) {
    FOR_EACH_RUN(layout, run) {
        if (offset - run->offset < run->count * run->stride && (offset - run->offset) % run->stride == 0)
            return true;
    }
    return false;
}

bool is_member_listed(const char *site, uint64_t offset) {
    FOR_EACH_ITEM(site, item) {
        if (item->kind == BAILEY_ITEM_SLOTS &&
            has_slot_at((const struct bailey_layout *)(site + item->value), offset) &&
            ignore_names(site + item[1].value))
            return true;
    }
    return false;
}

bool is_destination_listed(const char *site) {
    FOR_EACH_ITEM(site, item) {
        if (item->kind == BAILEY_ITEM_DESTINATION && ignore_names(site + item->value))
            return true;
    }
    return false;
}

void for_each_method(const char *site, void (*visit)(uintptr_t vtable, int32_t offset, const char *site),
                     uintptr_t vtable) {
    FOR_EACH_ITEM(site, item) {
        if (item->kind == BAILEY_ITEM_METHOD)
            visit(vtable, item->value, site);
        else if (item->kind == BAILEY_ITEM_PART)
            for_each_method(site + item->value, visit, vtable);
    }
}
