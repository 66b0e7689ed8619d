/* libc's functions that lock or fill state of the whole process: the time zone and the locale. The runtime makes these
 * calls for a domain. */
#include "base/kernel.h"
#include "domain/statics.h"
#include "interpose/domains/in_domain.h"

#define LONGEST_DATE ((size_t)1 << 20)

typedef struct tm *splitter(const time_t *, struct tm *);

static struct tm *split_time(splitter *split, time_t time, struct tm *parts) {
    struct tm own;
    if (!OUTSIDE(STACK_FOR_LIBC, split(&time, &own)))
        return NULL;
    *parts = own;
    return parts;
}

static time_t join_time(time_t (*join)(struct tm *), struct tm *parts) {
    struct tm own = *parts;
    time_t time = OUTSIDE(STACK_FOR_LIBC, join(&own));
    *parts = own;
    return time;
}

static char *as_date(const struct tm *parts, char *text) {
    return parts ? asctime_r(parts, text) : NULL; /* NOLINT(bugprone-unsafe-functions): the caller asked for it */
}

IN_DOMAIN(void, tzset, OUTSIDE(STACK_FOR_LIBC, NEXT(tzset)()), (), void)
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

/* Correct code need not set it, unless its format has %Z. */
static char *copy_zone(const char *zone) {
    bool is_set = isolation_allows((uintptr_t)zone, 1, BAILEY_GUARD_READ) && kernel_can_read((uintptr_t)zone, 1);
    return is_set ? strdup(zone) : NULL;
}

/* Only these letters can lead to the time zone, or to a part of the locale that is loaded at its first use. */
static size_t format_time(__typeof__(strftime) *next, char *text, size_t size, const char *format,
                          const struct tm *parts) {
    if (!size || !strpbrk(format, "sZEOcrxX"))
        return next(text, size, format, parts);
    size = smaller(size, LONGEST_DATE);
    struct tm own = *parts;
    char *zone = copy_zone(own.tm_zone);
    char *own_format = strdup(format);
    char *own_text = malloc(size);
    own.tm_zone = zone;
    size_t length = own_format && own_text ? OUTSIDE(STACK_FOR_LIBC, next(own_text, size, own_format, &own)) : 0;
    put_result(text, length ? own_text : "", length + 1);
    free(own_text);
    free(own_format);
    free(zone);
    return length;
}

IN_DOMAIN(size_t, strftime, format_time(NEXT(strftime), text, size, format, parts), (text, size, format, parts),
          char *text, size_t size, const char *format, const struct tm *parts)

/* A domain may ask what the locale is, and set it to what it is. */
static char *current_locale(__typeof__(setlocale) *next, int category, const char *wanted) {
    char *name = OUTSIDE(STACK_FOR_LIBC, next(category, NULL));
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
    domain_thread.is_uninterruptible = true;
    locale_t old = next(locale);
    domain_thread.is_uninterruptible = false;
    return old;
}

IN_DOMAIN(locale_t, uselocale, use_locale(NEXT(uselocale), locale), (locale), locale_t locale)
IN_DOMAIN(locale_t, __uselocale, use_locale(NEXT(uselocale), locale), (locale), locale_t locale)

#ifdef BAILEY_STATIC

/* static_results.c has a quicker way for a dynamic program. */
IN_DOMAIN(struct lconv *, localeconv,
          (statics()->conventions = *OUTSIDE(STACK_FOR_LIBC, NEXT(localeconv)()), &statics()->conventions), (), void)

#endif
