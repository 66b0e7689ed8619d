#include "base/glob.h"

#include <string.h>

/* How many patterns the braces of one may stand for. */
#define MOST_CHOICES 1024

/* The ] that ends the set at `start`, or NULL. One that comes first is a member. */
static const char *end_of_set(const char *start) {
    return start[1] ? strchr(start + 2, ']') : NULL;
}

static const char *after_item(const char *at) {
    return *at == '[' ? end_of_set(at) + 1 : at + 1 + (*at == '\\');
}

struct range {
    uint8_t first, last;
};

static struct range take_range(const char **at, const char *end) {
    const char *start = *at;
    bool has_two_ends = end - start >= 3 && start[1] == '-';
    *at += has_two_ends ? 3 : 1;
    return (struct range){(uint8_t)start[0], (uint8_t)start[has_two_ends ? 2 : 0]};
}

static bool is_negated(const char *set) {
    return set[1] == '^' || set[1] == '!';
}

static const char *mistake_in_set(const char *set) {
    const char *end = end_of_set(set);
    if (!end)
        return "a [ has no ]";
    for (const char *at = set + 1 + is_negated(set); at < end;) {
        struct range range = take_range(&at, end);
        if (range.first > range.last)
            return "a range in [ ] runs backwards";
    }
    return NULL;
}

static bool set_has(const char *set, uint8_t byte) {
    const char *end = end_of_set(set);
    for (const char *at = set + 1 + is_negated(set); at < end;) {
        struct range range = take_range(&at, end);
        if (range.first <= byte && byte <= range.last)
            return !is_negated(set);
    }
    return is_negated(set);
}

/* For the { at `at`. */
static size_t term_count(const char *at) {
    size_t count = 1;
    for (; *at != '}'; at = after_item(at))
        count += *at == ',';
    return count;
}

/* Saturates just past the limit. */
static size_t choice_count(const char *pattern) {
    size_t count = 1;
    for (const char *at = strchr(pattern, '{') ? pattern : ""; *at; at = after_item(at))
        if (*at == '{')
            count = smaller(count * term_count(at), MOST_CHOICES + 1);
    return count;
}

const char *glob_mistake(const char *pattern) {
    if (!*pattern)
        return "the pattern is empty";
    const char *brace = NULL;
    for (const char *at = pattern; *at; at = after_item(at)) {
        if (*at == '[' && mistake_in_set(at))
            return mistake_in_set(at);
        if (*at == '\\' && !at[1])
            return "a \\ has nothing after it";
        if (*at == '{' && brace)
            return "braces cannot be nested";
        if (*at == '}' && brace && term_count(brace) == 1)
            return "braces need two choices or more";
        if (*at == '{' || *at == '}')
            brace = *at == '{' ? at : NULL;
    }
    if (brace)
        return "a { has no }";
    return choice_count(pattern) > MOST_CHOICES ? "its braces give more than 1024 choices" : NULL;
}

/* Reads a pattern as if each pair of braces were one of its terms. */
struct cursor {
    const char *at;
    size_t choice; /* its digits pick the terms of the braces to come */
    bool is_in_braces;
};

static struct cursor past_braces(struct cursor cursor) {
    for (;; cursor.at++) {
        if (*cursor.at == '{') {
            size_t count = term_count(cursor.at);
            for (size_t skipped = cursor.choice % count; skipped; skipped -= *cursor.at == ',')
                cursor.at = after_item(cursor.at);
            cursor.choice /= count;
            cursor.is_in_braces = true;
        } else if (cursor.is_in_braces && (*cursor.at == ',' || *cursor.at == '}')) {
            while (*cursor.at != '}')
                cursor.at = after_item(cursor.at);
            cursor.is_in_braces = false;
        } else {
            return cursor;
        }
    }
}

static bool item_matches(const char *item, char byte) {
    return *item == '[' ? set_has(item, (uint8_t)byte) : *item == '?' || item[*item == '\\'] == byte;
}

/* After a mismatch, only the latest * needs to take one more byte. */
static bool choice_matches(struct cursor cursor, const char *text) {
    struct cursor after_star = {0};
    const char *after_starred = NULL;
    for (;;) {
        cursor = past_braces(cursor);
        if (*cursor.at == '*') {
            cursor.at++;
            after_star = cursor;
            after_starred = text;
        } else if (!*text) {
            return !*cursor.at;
        } else if (item_matches(cursor.at, *text)) {
            cursor.at = after_item(cursor.at);
            text++;
        } else if (after_starred) {
            cursor = after_star;
            text = ++after_starred;
        } else {
            return false;
        }
    }
}

bool glob_matches(const char *pattern, const char *text) {
    for (size_t choice = choice_count(pattern); choice--;)
        if (choice_matches((struct cursor){pattern, choice, false}, text))
            return true;
    return false;
}
