// The environment, options, time, locales, signals, jumps and children.
// RUN: %alike
#include "ordinary.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <grp.h>
#include <libintl.h>
#include <locale.h>
#include <pwd.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static void use_environment(void) {
    static char setting[] = "SECOND=two";
    REQUIRE(setenv("FIRST", "one", 1) == 0 && putenv(setting) == 0);
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "FIRST=", 6) == 0)
            printf("%s %s\n", *entry, getenv("SECOND"));
    REQUIRE(unsetenv("FIRST") == 0 && !getenv("FIRST"));
}

static void use_options(void) {
    static int is_quiet;
    static const struct option options[] = {
        {"quiet", no_argument, &is_quiet, 1}, {"size", required_argument, 0, 's'}, {0}};
    char *arguments[] = {"name", "file", "-ab", "--size=3", "--quiet", "-z", "-s", "4", NULL};
    opterr = 0;
    for (int letter; (letter = getopt_long(COUNT(arguments) - 1, arguments, "abs:", options, NULL)) != -1;)
        printf("%d %s\n", letter == '?' ? optopt : letter, letter == 's' ? optarg : "");
    printf("%d %s\n", is_quiet, arguments[optind]);
}

static void use_time_and_locale(void) {
    setenv("TZ", "AAA-2BBB,M3.5.0,M10.5.0", 1);
    time_t moment = 1000000000;
    struct tm *local = localtime(&moment);
    char text[64];
    strftime(text, sizeof text, "%F %T %Z %z", local);
    printf("%s %s %s %ld %s", text, local->tm_zone, tzname[0], timezone, asctime(gmtime_r(&moment, &(struct tm){0})));
    local->tm_mday += 100;
    moment = mktime(local);
    printf("%ld %s\n", moment, local->tm_zone);
    const char *rest = strptime("2001-02-03 rest", "%F", local);
    printf("%d%s\n", local->tm_yday, rest);
    puts(setlocale(LC_ALL, "C.UTF-8"));
    printf("%s %zu\n", localeconv()->decimal_point, mbstowcs(NULL, "\xc3\xa9t\xc3\xa9", 0));
    for (int character = -128; character < 256; character++)
        printf("%d", !!isalpha(character) + (2 * !!(ispunct)(character)) + (4 * (toupper(character) != character)));
    puts("");
}

static void use_multibyte_characters(void) {
    const char text[] = "a\xe2\x82\xac\xc3\xa9\xff";
    mbstate_t state = {0};
    for (size_t next = 0, used; next < sizeof text; next += used && used <= 2 ? used : used == (size_t)-2 ? 2 : 1) {
        wchar_t character = 0;
        used = mbrtowc(&character, text + next, 2, &state);
        printf("%zd %x %d\n", used, character, !!mbsinit(&state));
    }
    char bytes[8] = "";
    printf("%zu %s %s\n", wcrtomb(bytes, 0x20ac, NULL), bytes, gettext("untranslated"));
}

static void use_databases(void) {
    const struct passwd *user = getpwnam("root");
    const struct group *group = getgrgid(user->pw_gid);
    struct passwd own, *found;
    char room[1024];
    REQUIRE(getpwuid_r(0, &own, room, 1, &found) == ERANGE && getpwuid_r(0, &own, room, sizeof room, &found) == 0);
    puts(found->pw_name);
    ldiv_t parts = ldiv(-7, 2 + user->pw_uid);
    printf("%s %s %s %ld %ld\n", user->pw_dir, group->gr_name, group->gr_mem[0], parts.quot, parts.rem);
}

static sigjmp_buf recovery;
static char *closed_page;
static volatile sig_atomic_t received;

static void note_signal(int number, siginfo_t *info, void *context) {
    char frame[256];
    memset(frame, 0xff, sizeof frame);
    REQUIRE(context && write(-1, frame, sizeof frame) == -1);
    received = info->si_signo == number && info->si_pid == getpid() ? number : -1;
}

static void open_page(int number, siginfo_t *info, void *context) {
    (void)context;
    if (info->si_addr != closed_page)
        siglongjmp(recovery, number);
    mprotect(closed_page, 1, PROT_READ);
}

static void use_signals(void) {
    struct sigaction action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO}, old;
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0 && received == SIGUSR1);
    REQUIRE(sigaction(SIGUSR1, NULL, &old) == 0 && old.sa_sigaction == note_signal);
    REQUIRE(signal(SIGUSR1, SIG_IGN) == old.sa_handler && raise(SIGUSR1) == 0 && signal(SIGUSR1, SIG_DFL) == SIG_IGN);
    REQUIRE(signal(SIGKILL, SIG_IGN) == SIG_ERR);

    closed_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    action.sa_sigaction = open_page;
    REQUIRE(sigaction(SIGSEGV, &action, &old) == 0 && old.sa_handler == SIG_DFL);
    printf("%d\n", *(volatile char *)closed_page);
    for (volatile int round = 0; round < 3; round++) {
        static char *volatile nowhere;
        if (sigsetjmp(recovery, 1) == 0)
            *nowhere = 1;
        printf("recovered %d\n", round);
    }
    REQUIRE(sigaction(SIGSEGV, &old, NULL) == 0);
}

static int status_of(void (*run)(void)) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        run();
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    return status;
}

static void run_shell(void) {
    environ = (char *[]){"WORD=replaced", NULL};
    execl("/bin/sh", "sh", "-c", "echo $WORD; exit 3", (char *)NULL);
}

static void write_to_null(void) {
    static int *volatile nowhere;
    *nowhere = 1;
}

static void say_goodbye(void) {
    puts("goodbye");
}

int main(int count, char **arguments, char **environment) {
    REQUIRE(count == 1 && arguments[0][0] && !arguments[1] && environment == environ);
    REQUIRE(atexit(say_goodbye) == 0);
    use_environment();
    use_options();
    use_time_and_locale();
    use_multibyte_characters();
    use_databases();
    use_signals();
    printf("%d\n", WEXITSTATUS(status_of(run_shell)));
    printf("%d\n", WTERMSIG(status_of(write_to_null)));
    return 0;
}
