/* libc's functions that lock or fill state of the whole process: the time zone, the locale and the user database. The
 * runtime makes these calls for a domain. A fault would then be the program's own, so the arguments are copied first,
 * and the results after, with the domain's rights. */
#include <string.h>

#include "domain/family.h"
#include "domain/rollback.h"
#include "domain/statics.h"
#include "interpose/domains/in_domain.h"

/* Reading the time zone's file, and loading a module of NSS. */
#define STACK_FOR_TIME ((size_t)16 << 10)
#define STACK_FOR_USERS ((size_t)64 << 10)
#define ENTRY_BYTES ((size_t)64 << 10)
#define NAME_BYTES 256

#define OUTSIDE(stack, expression)                                                                                     \
    ({                                                                                                                 \
        require_stack_of(stack);                                                                                       \
        ON_BEHALF_OF(current_domain());                                                                                \
        expression;                                                                                                    \
    })

typedef struct tm *splitter(const time_t *, struct tm *);

static struct tm *split_time(splitter *split, time_t time, struct tm *parts) {
    struct tm own;
    if (!OUTSIDE(STACK_FOR_TIME, split(&time, &own)))
        return NULL;
    *parts = own;
    return parts;
}

static time_t join_time(time_t (*join)(struct tm *), struct tm *parts) {
    struct tm own = *parts;
    time_t time = OUTSIDE(STACK_FOR_TIME, join(&own));
    *parts = own;
    return time;
}

static char *as_date(const struct tm *parts, char *text) {
    return parts ? asctime_r(parts, text) : NULL; /* NOLINT(bugprone-unsafe-functions): the caller asked for it */
}

IN_DOMAIN(void, tzset, OUTSIDE(STACK_FOR_TIME, NEXT(tzset)()), (), void)
IN_DOMAIN(struct tm *, gmtime_r, split_time(NEXT(gmtime_r), *time, parts), (time, parts), const time_t *time,
          struct tm *parts)
IN_DOMAIN(struct tm *, localtime_r, split_time(NEXT(localtime_r), *time, parts), (time, parts), const time_t *time,
          struct tm *parts)
IN_DOMAIN(struct tm *, gmtime, own_gmtime_r(time, &statics()->time), (time), const time_t *time)
IN_DOMAIN(struct tm *, localtime, (own_tzset(), own_localtime_r(time, &statics()->time)), (time), const time_t *time)
IN_DOMAIN(time_t, mktime, join_time(NEXT(mktime), parts), (parts), struct tm *parts)
IN_DOMAIN(time_t, timegm, join_time(NEXT(timegm), parts), (parts), struct tm *parts)
IN_DOMAIN(char *, asctime, as_date(parts, statics()->date), (parts), const struct tm *parts)
IN_DOMAIN(char *, ctime, as_date(own_localtime(time), statics()->date), (time), const time_t *time)
IN_DOMAIN(char *, ctime_r, as_date(own_localtime_r(time, &(struct tm){0}), text), (time, text), const time_t *time,
          char *text)

/* A domain may ask what the locale is, and set it to what it is. */
static char *current_locale(__typeof__(setlocale) *next, int category, const char *wanted) {
    char *name = OUTSIDE(STACK_FOR_TIME, next(category, NULL));
    if (name && wanted && strcmp(name, wanted) != 0)
        roll_back_whole_call(BAILEY_FAULT_CALL, "setlocale, which would change the whole process");
    return name;
}

IN_DOMAIN(char *, setlocale, current_locale(NEXT(setlocale), category, name), (category, name), int category,
          const char *name)

/* It writes only the thread's own variables, which are put back as the call ends. */
static locale_t use_locale(__typeof__(uselocale) *next, locale_t locale) {
    struct domain HIDDEN *domain = current_domain();
    if (!locale)
        return next(NULL);
    HIDDEN_WRITING;
    domain->call.locale = domain->call.locale ?: next(NULL);
    domain_thread.is_locking = true;
    locale_t old = next(locale);
    domain_thread.is_locking = false;
    return old;
}

IN_DOMAIN(locale_t, uselocale, use_locale(NEXT(uselocale), locale), (locale), locale_t locale)
IN_DOMAIN(locale_t, __uselocale, use_locale(NEXT(uselocale), locale), (locale), locale_t locale)

#ifdef BAILEY_STATIC

/* static_results.c has a quicker way for a dynamic program. */
IN_DOMAIN(struct lconv *, localeconv,
          (statics()->conventions = *OUTSIDE(STACK_FOR_TIME, NEXT(localeconv)()), &statics()->conventions), (), void)

#else

/* A static program would be linked with all of NSS for these, and warned of it. */

static const char *copy_name(char *room, const char *name) {
    size_t length = strnlen(name, NAME_BYTES - 1);
    return name[length] ? "" : memcpy(room, name, length + 1);
}

/* The text gets a new block each time, since the domain could have damaged its pointer to the old one. */
#define LOOK_UP(function, key, field)                                                                                  \
    ({                                                                                                                 \
        __auto_type wanted = key;                                                                                      \
        __typeof__(&statics()->field) entry = &statics()->field, found = NULL;                                         \
        free(statics()->field##_text);                                                                                 \
        char *text = statics()->field##_text = malloc(ENTRY_BYTES);                                                    \
        int error = text ? OUTSIDE(STACK_FOR_USERS, function##_r(wanted, entry, text, ENTRY_BYTES, &found)) : ENOMEM;  \
        errno = error ?: errno;                                                                                        \
        found;                                                                                                         \
    })

IN_DOMAIN(struct passwd *, getpwuid, LOOK_UP(getpwuid, id, user), (id), uid_t id)
IN_DOMAIN(struct group *, getgrgid, LOOK_UP(getgrgid, id, group), (id), gid_t id)
IN_DOMAIN(struct passwd *, getpwnam, LOOK_UP(getpwnam, copy_name((char[NAME_BYTES]){0}, name), user), (name),
          const char *name)
IN_DOMAIN(struct group *, getgrnam, LOOK_UP(getgrnam, copy_name((char[NAME_BYTES]){0}, name), group), (name),
          const char *name)

#endif
