// A library that another needs, with each kind of state.
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <langinfo.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int counter_total = 100;
_Thread_local int counter_own = 200;
static _Thread_local int unset;
static int *allocated;
static pthread_key_t key;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void announce_exit(void) {
    if (*allocated != 300)
        abort();
}

__attribute__((constructor)) static void start(void) {
    allocated = malloc(sizeof *allocated);
    *allocated = 300;
    atexit(announce_exit);
}

static void make_key(void) {
    pthread_key_create(&key, NULL);
}

static int one(void) {
    return 1;
}

int (*counter_step)(void) = one;

// 603 the first time, and 3 more each time after.
long counter_next(void *unused) {
    int step = counter_step();
    return (counter_total += step) + (counter_own += step) + (*allocated += step) + unset++ * 0L;
}

long counter_in_key(void *unused) {
    pthread_once(&once, make_key);
    pthread_setspecific(key, (char *)pthread_getspecific(key) + 1);
    return (long)pthread_getspecific(key);
}

long counter_open(void *unused) {
    return open("/dev/null", O_RDONLY);
}

long counter_warn(void *unused) {
    errno = EDOM;
    return fprintf(stderr, "warning %d\n", counter_total);
}

// 1 if locales and converters work, and a stream is refused.
long counter_convert(void *unused) {
    locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", duplocale(uselocale(NULL)));
    int is_right = locale && strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0 &&
                   !newlocale(LC_ALL_MASK, "nowhere", NULL) && iconv_open("UTF-8", "nonesuch") == (iconv_t)-1;
    freelocale(locale);
    char euro[] = "\x80", converted[8] = "", *in = euro, *out = converted;
    size_t left = 1, room = sizeof converted;
    iconv_t converter = iconv_open("UTF-8", "windows-1252");
    is_right &= iconv(converter, &in, &left, &out, &room) == 0 && strcmp(converted, "\u20ac") == 0;
    return is_right && iconv_close(converter) == 0 && !fopen("/dev/null", "r") && errno == EPERM;
}
