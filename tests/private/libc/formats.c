// printf and scanf, with every kind of argument.
// RUN: %alike -Wno-format -lm
#include "ordinary.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <wchar.h>

static void print_twice(const char *format, ...) {
    va_list first, second;
    va_start(first, format);
    va_copy(second, first);
    int length = vsnprintf(NULL, 0, format, first);
    char *text = NULL;
    REQUIRE(vasprintf(&text, format, second) == length);
    puts(text);
    free(text);
    va_end(first);
    va_end(second);
}

static void scan_into_new_blocks(void) {
    char *word = NULL, *set = NULL, *unmatched = NULL, *unreached = "as it was";
    wchar_t *wide = NULL;
    int found = sscanf("one ab%m two", "%ms %m[ab]%%m %mls%m[0-9]%ms", &word, &set, &wide, &unmatched, &unreached);
    printf("%d: %s %s %ls %s\n", found, word, set, wide, unreached);
    free(word);
    free(set);
    free(wide);
}

int main(void) {
    scan_into_new_blocks();
#if __GLIBC_PREREQ(2, 38)
    printf("%w8d %w64u %s\n", 257, UINT64_MAX, "after");
#endif
    int count = 0;
    printf("%hhd %hd %d %ld %lld %zu %jd %c %% %n%#o %p\n", -1, -2, -3, -4L, -5LL, (size_t)6, (intmax_t)7, 'x', &count,
           8, NULL);
    printf("%d %-8s|%.*s|%*d|%+.3e %a %ls %lc\n", count, "left", 3, "truncated", 6, 42, 1.5, 0.25, L"wide", L'w');
    printf("%d %Lf %d %d %.20Lg\n", 1, 2.5L, 3, 4, 1.0L / 3);
    printf("%2$s %1$d %3$*4$.*1$f %2$s\n", 2, "numbered", 3.14159, 9);
    errno = ENOENT;
    printf("%m %s\n", (char *)NULL);
    print_twice("%s %d %d %d %d %d %d %d %g %Lg", "many", 1, 2, 3, 4, 5, 6, 7, 8.5, 9.5L);

    char long_format[2000];
    memset(long_format, '.', sizeof long_format);
    strcpy(long_format + sizeof long_format - 4, "%d\n");
    printf(long_format, 5);

    char small[8];
    printf("%d %s\n", snprintf(small, sizeof small, "%s", "does not fit"), small);
    fflush(stdout);
    dprintf(1, "%05.1f\n", 2.25);

    char word[16], set[16];
    short number;
    double real;
    long double longer;
    int found = sscanf("12 skip word 2.5 a]b%c 7.25", "%hd %*s %15s %lf %[]ab]%%c %Lf%n", &number, word, &real, set,
                       &longer, &count);
    printf("%d: %d %s %g %s %Lg %d\n", found, number, word, real, set, longer, count);
    found = sscanf("first 3", "%2$s %1$d", &count, word);
    printf("%d: %s %d\n", found, word, count);

    char *end;
    errno = 0;
    long huge = strtol("99999999999999999999 rest", &end, 10);
    printf("%ld %s%s %Lg %g\n", huge, strerror(errno), end, strtold("1e400", NULL), strtof("0.5", NULL));
    int exponent;
    longer = frexpl(powl(longer, 100), &exponent);
    printf("%.18Lg %d %Lg\n", longer, exponent, floorl(ldexpl(longer, exponent / 10)));
    return 0;
}
