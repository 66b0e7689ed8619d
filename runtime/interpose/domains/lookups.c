/* The databases of users, groups, services and protocols. The runtime reads them for a domain, into a block that
 * nothing else uses, and the domain copies the entry from there with its own rights. A static program would be linked
 * with all of NSS for these, and warned of it. */
#ifndef BAILEY_STATIC

#include <string.h>

#include "domain/statics.h"
#include "interpose/domains/in_domain.h"

/* Enough to load a module of NSS. */
#define STACK_FOR_LOOKUPS ((size_t)64 << 10)
#define ENTRY_BYTES ((size_t)64 << 10)
#define NAME_BYTES 256

static const char *copy_name(char *room, const char *name) {
    if (!name)
        return NULL;
    isolation_check((uintptr_t)name, 1, BAILEY_GUARD_READ, NULL);
    size_t length = strnlen(name, NAME_BYTES - 1);
    if (!name[length])
        memcpy(room, name, length);
    return room;
}

#define NAME(name) copy_name((char[NAME_BYTES]){0}, name)

/* An entry's text, and the caller's buffer for it. */
struct move {
    char *from, *to;
    size_t size;
};

/* A module may point to constants of its own. */
static void *moved(void *pointer, struct move move) {
    size_t offset = (uintptr_t)pointer - (uintptr_t)move.from;
    return offset < move.size ? move.to + offset : pointer;
}

static char **moved_list(char **list, struct move move) {
    for (char **each = list; moved((void *)list, move) != (void *)list && *each; each++)
        *each = moved(*each, move);
    return (char **)moved((void *)list, move);
}

static void move_passwd(struct passwd *entry, struct move move) {
    char **texts[] = {&entry->pw_name, &entry->pw_passwd, &entry->pw_gecos, &entry->pw_dir, &entry->pw_shell};
    for (size_t index = 0; index < sizeof texts / sizeof *texts; index++)
        *texts[index] = moved(*texts[index], move);
}

static void move_group(struct group *entry, struct move move) {
    entry->gr_name = moved(entry->gr_name, move);
    entry->gr_passwd = moved(entry->gr_passwd, move);
    entry->gr_mem = moved_list(entry->gr_mem, move);
}

static void move_servent(struct servent *entry, struct move move) {
    entry->s_name = moved(entry->s_name, move);
    entry->s_proto = moved(entry->s_proto, move);
    entry->s_aliases = moved_list(entry->s_aliases, move);
}

static void move_protoent(struct protoent *entry, struct move move) {
    entry->p_name = moved(entry->p_name, move);
    entry->p_aliases = moved_list(entry->p_aliases, move);
}

#define SPREAD(...) __VA_ARGS__

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* Defines both forms of a function. `copying` replaces each of the `keys` that is a name with a copy. The plain form
 * gets a new block for its text each time, since the domain could have damaged its pointer to the old one. */
#define LOOKUP(name, kind, keys, copying, ...)                                                                         \
    static int look_up_##name(__VA_ARGS__, struct kind *entry, char *text, size_t size, struct kind **result);         \
    FOR_ANY_DOMAIN(int, name##_r, look_up_##name(SPREAD keys, entry, text, size, result),                              \
                   (SPREAD keys, entry, text, size, result), __VA_ARGS__, struct kind *entry, char *text, size_t size, \
                   struct kind **result)                                                                               \
    static int look_up_##name(__VA_ARGS__, struct kind *entry, char *text, size_t size, struct kind **result) {        \
        copying;                                                                                                       \
        put_result(result, &(void *){NULL}, WORD_BYTES);                                                               \
        char *block = size < BAILEY_DOMAIN_MAX_HEAP ? malloc(size + WORD_BYTES) : NULL;                                \
        if (!block)                                                                                                    \
            return errno = ENOMEM;                                                                                     \
        /* The lists in it must end up aligned. */                                                                     \
        struct move move = {block + ((uintptr_t)text % WORD_BYTES), text, size};                                       \
        struct kind own, *found = NULL;                                                                                \
        int error = OUTSIDE(STACK_FOR_LOOKUPS, NEXT(name##_r)(SPREAD keys, &own, move.from, size, &found));            \
        end_lookup();                                                                                                  \
        if (found) {                                                                                                   \
            move_##kind(&own, move);                                                                                   \
            put_result(text, move.from, size);                                                                         \
            put_result(entry, &own, sizeof own);                                                                       \
            put_result(result, &entry, WORD_BYTES);                                                                    \
        }                                                                                                              \
        free(block);                                                                                                   \
        return error;                                                                                                  \
    }                                                                                                                  \
    static struct kind *keep_##name(__VA_ARGS__) {                                                                     \
        struct kind *found = NULL;                                                                                     \
        char *old = statics()->kind##_text; /* a key may point into it */                                              \
        char *text = statics()->kind##_text = malloc(ENTRY_BYTES);                                                     \
        int error = text ? look_up_##name(SPREAD keys, &statics()->kind, text, ENTRY_BYTES, &found) : ENOMEM;          \
        free(old);                                                                                                     \
        errno = error ?: errno;                                                                                        \
        return found;                                                                                                  \
    }                                                                                                                  \
    FOR_ANY_DOMAIN(struct kind *, name, keep_##name keys, keys, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

LOOKUP(getpwuid, passwd, (id), , uid_t id)
LOOKUP(getpwnam, passwd, (name), name = NAME(name ?: ""), const char *name)
LOOKUP(getgrgid, group, (id), , gid_t id)
LOOKUP(getgrnam, group, (name), name = NAME(name ?: ""), const char *name)
LOOKUP(getservbyport, servent, (port, protocol), protocol = NAME(protocol), int port, const char *protocol)
LOOKUP(getservbyname, servent, (name, protocol), (name = NAME(name ?: ""), protocol = NAME(protocol)), const char *name,
       const char *protocol)
LOOKUP(getprotobynumber, protoent, (number), , int number)
LOOKUP(getprotobyname, protoent, (name), name = NAME(name ?: ""), const char *name)

#endif
