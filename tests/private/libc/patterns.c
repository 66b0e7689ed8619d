// Regular expressions and glob give libc's results, and follow no pointer that untrusted code could forge.
// RUN: %alike
// RUN: leaks() { %t.plain "$1" >%t.plain.out 2>&1; grep -aq MARKER %t.plain.out; }
// RUN: refused() { not --crash %t "$1" >%t.out 2>&1 && grep -aF "bailey: private: $2" %t.out && \
// RUN:     not grep -a MARKER %t.out; }
// RUN: leaks text && refused text 'regexec would read private memory as public'
// RUN: leaks pattern && refused pattern 'regcomp would read private memory as public'
// RUN: leaks list && refused list 'glob would read private memory as public'
// RUN: refused long-range 'regexec would read past the end of its region'
// RUN: refused negative-range 'regexec was given a range that is not valid'
// RUN: refused matches 'regexec would write private memory as public'
// RUN: refused freed 'regexec was given a pattern that is not compiled'
// RUN: refused forged 'regfree was given a pattern that is not compiled'
// RUN: refused forged-list 'globfree would read private memory as public'
// RUN: refused handler 'glob was given a callback that is not a function with fitting labels'
// RUN: refused folders 'glob was given GLOB_ALTDIRFUNC'
#define _GNU_SOURCE
#include "Inputs/trusted.h"
#include "ordinary.h"

#include <glob.h>
#include <regex.h>
#include <sys/stat.h>
#include <unistd.h>

static BAILEY_PRIVATE char *secret;
// The same address, which the compiler takes for public.
static char *stray;

static void match(const char *expression, int flags, const char *text, int start, int end) {
    regex_t pattern;
    regmatch_t matches[4] = {{start, end}, {7, 7}, {7, 7}, {7, 7}};
    char message[64];
    int error = regcomp(&pattern, expression, flags);
    if (!error)
        error = regexec(&pattern, text, COUNT(matches), matches, end ? REG_STARTEND : 0);
    regerror(error, &pattern, message, sizeof message);
    printf("%s: %s", expression, message);
    for (size_t index = 0; index < COUNT(matches); index++)
        printf(" %d-%d", matches[index].rm_so, matches[index].rm_eo);
    puts("");
    regfree(&pattern);
    regfree(&pattern);
}

static void list(const char *pattern, int flags, int (*handler)(const char *, int), glob_t *found) {
    printf("%s: %d", pattern, glob(pattern, flags, handler, found));
    for (size_t index = 0; found->gl_pathv && index <= found->gl_offs + found->gl_pathc; index++)
        printf(" %s", found->gl_pathv[index] ?: "null");
    puts("");
}

static int list_meanwhile(const char *path, int error) {
    glob_t found;
    printf("%s fails with %d\n", path, error);
    list("f*", 0, NULL, &found);
    globfree(&found);
    return path[0] == 'm';
}

static void compare_results(void) {
    match("(a+)(b)?", REG_EXTENDED, "xaac", 0, 0);
    match("\\(a\\)\\1", REG_ICASE, "xAa", 0, 0);
    match("a", REG_NOSUB, "a", 0, 0);
    match("z", 0, "a", 0, 0);
    match("(", REG_EXTENDED, "", 0, 0);
    match("b$", 0, "b\0abc", 1, 4);
    // More than can be compiled at once.
    for (int count = 0; count < 140000; count++) {
        regex_t pattern;
        REQUIRE(regcomp(&pattern, "", REG_NOSUB) == 0 && regexec(&pattern, "", 9, NULL, 0) == 0);
        regfree(&pattern);
    }

    REQUIRE(mkdir("first", 0700) == 0 && symlink("loop", "loop") == 0 && symlink("maze", "maze") == 0);
    glob_t found = {.gl_offs = 2};
    list("none*", GLOB_DOOFFS, NULL, &found);
    list("f*", GLOB_DOOFFS | GLOB_APPEND | GLOB_MARK, NULL, &found);
    list("{l,m}*", GLOB_DOOFFS | GLOB_APPEND | GLOB_BRACE, NULL, &found);
    globfree(&found);
    list("none*", GLOB_NOCHECK, NULL, &found);
    globfree(&found);
    list("{loop,maze}/*", GLOB_BRACE, list_meanwhile, &found);
    globfree(&found);
}

static BAILEY_PRIVATE int first_letter(const char *path, int error) {
    return secret[0];
}

int main(int count, char **arguments) {
    if (count == 1) {
        compare_results();
        return 0;
    }
    secret = malloc(4096);
    load_secret(secret, 4096);
    stray = disguise(secret);
    const char *scenario = arguments[1];
    regex_t pattern;
    glob_t found = {.gl_pathc = 1, .gl_pathv = (char **)stray};
    static void *volatile handler = (BAILEY_PUBLIC void *)first_letter;
    REQUIRE(regcomp(&pattern, "M", 0) == 0);
    if (strcmp(scenario, "text") == 0 && regexec(&pattern, stray, 0, NULL, 0) == 0)
        puts("MARKER has an M");
    if (strcmp(scenario, "pattern") == 0 && regcomp(&pattern, stray, 0) == 0 && regexec(&pattern, "", 0, NULL, 0))
        puts("MARKER is not empty");
    if (strcmp(scenario, "list") == 0 && glob("/", GLOB_APPEND, NULL, &found) == 0)
        fwrite((void *)found.gl_pathv, 1, sizeof(char *), stdout);
    if (strcmp(scenario, "long-range") == 0)
        regexec(&pattern, (char *)(uintptr_t)0xf0000000, 0, &(regmatch_t){0, 0x7fffffff}, REG_STARTEND);
    if (strcmp(scenario, "negative-range") == 0)
        regexec(&pattern, scenario, 0, &(regmatch_t){-9, 1}, REG_STARTEND);
    if (strcmp(scenario, "matches") == 0)
        regexec(&pattern, "M", 1, (regmatch_t *)stray, 0);
    if (strcmp(scenario, "freed") == 0) {
        regex_t copy = pattern;
        regfree(&pattern);
        regexec(&copy, "M", 0, NULL, 0);
    }
    if (strcmp(scenario, "forged") == 0)
        regfree(memset(&pattern, 1, sizeof pattern));
    if (strcmp(scenario, "forged-list") == 0)
        globfree(&found);
    if (strcmp(scenario, "handler") == 0)
        glob("/", 0, (int (*)(const char *, int))handler, &found);
    int own_functions = GLOB_ALTDIRFUNC;
    if (strcmp(scenario, "folders") == 0)
        glob("/", own_functions, NULL, &found);
    return 0;
}
