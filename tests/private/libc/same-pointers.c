// Results that are the caller's own pointers, or no pointers at all, and C23's conversions.
// RUN: %alike
// RUN: not %bailey-cc -fbailey-private -fsyntax-only -DREFUSED -I%support %s 2>&1 | FileCheck %s
#define _GNU_SOURCE
#include "ordinary.h"

#include <bailey/private.h>
#include <errno.h>
#include <langinfo.h>
#include <libintl.h>
#include <locale.h>
#include <time.h>
#include <unistd.h>

static void untranslated_text_is_the_argument(void) {
    const char *one = "file", *many = "files";
    REQUIRE(gettext(one) == one && dgettext("none", one) == one && dcgettext(NULL, one, LC_MESSAGES) == one);
    REQUIRE(ngettext(one, many, 1) == one && dcngettext("none", one, many, 2, LC_MESSAGES) == many);
}

static void some_items_are_numbers(void) {
    const nl_item items[] = {_NL_TIME_WEEK_1STDAY, _NL_PAPER_WIDTH, _NL_CTYPE_MB_CUR_MAX, _NL_CTYPE_OUTDIGIT7_WC};
    for (size_t index = 0; index < COUNT(items); index++)
        printf("%u\n", (unsigned)(uintptr_t)nl_langinfo(items[index]));
    puts(nl_langinfo(DAY_2));
}

static void the_environment_is_the_programs(void) {
    static char setting[] = "B=1", other[] = "Z=9", *list[] = {other, NULL};
    char **first = environ;
    REQUIRE(putenv(setting) == 0);
    setting[2] = '2';
    REQUIRE(getenv("B") == setting + 2);
    environ = list;
    REQUIRE(setenv("Z", "9", 1) == 0 && environ == list && list[0] != other);
    list[0] = other;
    REQUIRE(getenv("Z") == other + 2 && !getenv("B") && !getenv("") && secure_getenv("Z") == other + 2);
    REQUIRE(setenv("Y", "8", 0) == 0 && environ[0] == other && !environ[2] && *getenv("Y") == '8');
    environ = NULL;
    REQUIRE(!getenv("Z"));
    environ = (char *[]){"TZ=EST5", "TOKEN=1", NULL};
    REQUIRE(localtime(&(time_t){0})->tm_hour == 19 && system("exit $TOKEN") != 0);
    environ[1] = NULL;
    REQUIRE(system("exit $TOKEN") == 0 && setenv("TOKEN", "1", 0) == 0);
    environ[1] = NULL;
    REQUIRE(pclose(popen("exit $TOKEN", "r")) == 0 && !getenv("TOKEN"));
    REQUIRE(clearenv() == 0 && !environ);
    environ = first;
    REQUIRE(getenv("PATH") && !getenv("B") && !getenv("Y"));
}

#ifdef __BAILEY_PRIVATE__
// By name, since only glibc 2.38 and later choose these.
long __isoc23_strtol(const char *text, char **end, int base);           // NOLINT(bugprone-reserved-identifier)
unsigned long __isoc23_strtoul(const char *text, char **end, int base); // NOLINT(bugprone-reserved-identifier)

static void binary_has_a_prefix(void) {
    char *end = NULL, long_one[80] = "-0b1";
    REQUIRE(__isoc23_strtol(" -0B101x", &end, 0) == -5 && *end == 'x' && __isoc23_strtoul("0b11", NULL, 2) == 3);
    REQUIRE(__isoc23_strtol("0b2", &end, 0) == 0 && *end == 'b' && __isoc23_strtol("0b1", NULL, 16) == 0xb1);
    memset(long_one + 4, '0', 63);
    errno = 0;
    REQUIRE(__isoc23_strtol(long_one, NULL, 0) == INT64_MIN && __isoc23_strtoul(long_one + 1, NULL, 0) && !errno);
    REQUIRE(__isoc23_strtol(long_one + 1, NULL, 0) == INT64_MAX && errno == ERANGE);
}
#endif

#ifdef REFUSED
BAILEY_PRIVATE char pin[] = "12:34";
BAILEY_PRIVATE long number;

int overflows(void) {
    // CHECK: error: private data decides whether the call fails
    number = strtol(pin, NULL, 10);
    return errno == ERANGE;
}

void split(void) {
    // CHECK: error: a pointer to private data is passed as argument 1 of 'strtok'
    strtok(pin, ":");
}
#endif

int main(void) {
    untranslated_text_is_the_argument();
    some_items_are_numbers();
    the_environment_is_the_programs();
#ifdef __BAILEY_PRIVATE__
    binary_has_a_prefix();
#endif
    return 0;
}
