/* A struct tm points to the name of its zone, so it is converted on its way in and out. */
#include <string.h>
#include <time.h>

#include "private/libc/serve.h"
#include "private/libc/start.h"

LIBC_VARIABLE(tzname);
LIBC_VARIABLE(timezone);
LIBC_VARIABLE(daylight);

static void publish_zone(void) {
    char **names = (char **)tzname_variable.address;
    names[0] = lasting_text(tzname[0]);
    names[1] = lasting_text(tzname[1]);
    *(long *)timezone_variable.address = timezone;
    *(int *)daylight_variable.address = daylight;
}

void start_time(void) {
    place_variable(&tzname_variable, sizeof tzname);
    place_variable(&timezone_variable, sizeof timezone);
    place_variable(&daylight_variable, sizeof daylight);
    publish_zone();
}

void serve_tzset(void) {
    follow_environment();
    tzset();
    publish_zone();
}

/* Programs leave the zone unset when they do not print it. */
static struct tm from_public(const struct tm *time) {
    struct tm copy = READ_ONCE(*time);
    if (!private_holds(IS_PUBLIC, copy.tm_zone, 1))
        copy.tm_zone = NULL;
    return copy;
}

/* The padding before tm_gmtoff is not copied, since it comes from the machine stack and may hold a secret. */
static struct tm *to_public(struct tm *result, const struct tm *time) {
    if (!time)
        return NULL;
    memcpy(result, time, offsetof(struct tm, tm_isdst) + sizeof time->tm_isdst);
    result->tm_gmtoff = time->tm_gmtoff;
    result->tm_zone = private_holds(IS_PUBLIC, time->tm_zone, 1) ? time->tm_zone : lasting_text(time->tm_zone);
    return result;
}

struct tm *serve_gmtime_r(const time_t *seconds, struct tm *result) {
    return to_public(result, gmtime_r(&(time_t){*seconds}, &(struct tm){0}));
}

struct tm *serve_gmtime(const time_t *seconds) {
    return serve_gmtime_r(seconds, &this_thread->public->time);
}

struct tm *serve_localtime_r(const time_t *seconds, struct tm *result) {
    follow_environment();
    result = to_public(result, localtime_r(&(time_t){*seconds}, &(struct tm){0}));
    publish_zone();
    return result;
}

struct tm *serve_localtime(const time_t *seconds) {
    serve_tzset();
    return serve_localtime_r(seconds, &this_thread->public->time);
}

static time_t normalise(struct tm *time, time_t (*convert)(struct tm *)) {
    struct tm copy = from_public(time);
    time_t seconds = convert(&copy);
    to_public(time, &copy);
    publish_zone();
    return seconds;
}

time_t serve_mktime(struct tm *time) {
    follow_environment();
    return normalise(time, mktime);
}

time_t serve_timegm(struct tm *time) {
    return normalise(time, timegm);
}

size_t serve_strftime(char *buffer, size_t size, const char *format, const struct tm *time) {
    follow_environment();
    struct tm copy = from_public(time);
    return strftime(buffer, size, format, &copy);
}

const char *serve_asctime(const struct tm *time) {
    struct tm copy = from_public(time);
    return asctime(&copy); // NOLINT(bugprone-unsafe-functions): it is what was asked for
}

/* NOLINTBEGIN(bugprone-unsafe-functions) */
const char *serve_ctime(const time_t *seconds) {
    serve_tzset();
    return ctime(seconds);
}

char *serve_ctime_r(const time_t *seconds, char *buffer) {
    follow_environment();
    return ctime_r(seconds, buffer);
}
/* NOLINTEND(bugprone-unsafe-functions) */

const char *serve_strptime(const char *text, const char *format, struct tm *time) {
    FREED char *text_copy = trusted_copy(text);
    struct tm copy = from_public(time);
    const char *end = strptime(text_copy, format, &copy);
    to_public(time, &copy);
    return end ? text + (end - text_copy) : NULL;
}
