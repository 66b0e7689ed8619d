/* Regular expressions. libc follows the pointers in a regex_t, so the real one stays here, and the caller's holds only
 * its number. */
#include <regex.h>
#include <string.h>

#include "private/libc/serve.h"

#define PATTERN_COUNT ((size_t)1 << 17)
#define IS_OPEN ((unsigned)1 << 31)

/* A pattern is freed by its last user, so a regfree in another thread cannot take it from under regexec. */
static struct pattern {
    regex_t *compiled;
    unsigned users; /* with IS_OPEN from regcomp to regfree */
    bool reports_matches;
} patterns[PATTERN_COUNT];

static size_t last_number;

/* From 1, or 0 if all are taken. */
static size_t add_pattern(regex_t *compiled, int flags) {
    for (size_t step = 0; step < PATTERN_COUNT; step++) {
        size_t index = __atomic_fetch_add(&last_number, 1, __ATOMIC_RELAXED) % PATTERN_COUNT;
        regex_t *vacant = NULL;
        if (__atomic_compare_exchange_n(&patterns[index].compiled, &vacant, compiled, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED)) {
            patterns[index].reports_matches = !(flags & REG_NOSUB);
            __atomic_store_n(&patterns[index].users, IS_OPEN, __ATOMIC_RELEASE);
            return index + 1;
        }
    }
    return 0;
}

static struct pattern *use_pattern(const regex_t *handle) {
    size_t index = READ_ONCE(handle->allocated) - 1;
    unsigned users = index < PATTERN_COUNT ? __atomic_load_n(&patterns[index].users, __ATOMIC_RELAXED) : 0;
    while (users & IS_OPEN)
        if (__atomic_compare_exchange_n(&patterns[index].users, &users, users + 1, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED))
            return &patterns[index];
    refuse("was given a pattern that is not compiled");
}

static void leave_pattern(struct pattern *pattern) {
    if (__atomic_sub_fetch(&pattern->users, 1, __ATOMIC_ACQ_REL))
        return;
    regex_t *compiled = __atomic_exchange_n(&pattern->compiled, NULL, __ATOMIC_ACQ_REL);
    regfree(compiled);
    free(compiled);
}

int serve_regcomp(regex_t *handle, const char *text, int flags) {
    *handle = (regex_t){0};
    regex_t *compiled = calloc(1, sizeof *compiled);
    int error = compiled ? regcomp(compiled, text, flags) : REG_ESPACE;
    if (error) {
        free(compiled);
        return error;
    }
    handle->re_nsub = compiled->re_nsub;
    size_t number = handle->allocated = add_pattern(compiled, flags);
    if (number)
        return 0;
    regfree(compiled);
    free(compiled);
    return REG_ESPACE;
}

/* As in libc, one that failed to compile or is already freed is no error. */
void serve_regfree(regex_t *handle) {
    if (!handle->allocated)
        return;
    struct pattern *pattern = use_pattern(handle);
    handle->allocated = 0;
    __atomic_and_fetch(&pattern->users, ~IS_OPEN, __ATOMIC_RELAXED);
    leave_pattern(pattern);
}

static char *copy_range(const char *text, regmatch_t range) {
    if (range.rm_so < 0 || range.rm_eo < range.rm_so)
        refuse("was given a range that is not valid");
    char *copy = calloc((size_t)range.rm_eo + 1, 1);
    return copy ? memcpy(copy, readable(text, range.rm_eo), range.rm_eo) : NULL;
}

/* libc goes back over the text, and indexes it by the matches so far, so it gets copies of both. */
int serve_regexec(const regex_t *handle, const char *text, size_t count, regmatch_t *matches, int flags) {
    regmatch_t range = {0};
    if (flags & REG_STARTEND)
        range = *(const volatile regmatch_t *)readable(matches, sizeof range);
    FREED char *copy = flags & REG_STARTEND ? copy_range(text, range) : trusted_copy(readable(text, 1));
    struct pattern *pattern = use_pattern(handle);
    count = pattern->reports_matches ? count : 0;
    size_t groups = smaller(count, pattern->compiled->re_nsub + 1);
    FREED regmatch_t *found = calloc(groups + 1, sizeof *found);
    int error = REG_ESPACE;
    if (copy && found) {
        *found = range;
        error = regexec(pattern->compiled, copy, groups, found, flags);
    }
    leave_pattern(pattern);
    if (error)
        return error;
    writable(matches, product(count, sizeof *matches));
    for (size_t index = 0; index < count; index++)
        matches[index] = index < groups ? found[index] : (regmatch_t){-1, -1};
    return 0;
}

size_t serve_regerror(int error, const regex_t *handle, char *buffer, size_t size) {
    (void)handle;
    return regerror(error, NULL, buffer, size);
}
