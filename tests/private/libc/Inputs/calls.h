// What the program of call_every_row.py works with. It has included every header.
#include <stdarg.h>

enum { BUFFERS = 7, ROOM = 4096 };

static char texts[BUFFERS][ROOM], zeroes[BUFFERS][ROOM], *end;
static long number;
static double real;
static FILE *stream;
static DIR *folder;
static int ends[2];
static struct tm parts = {.tm_year = 99, .tm_mday = 2, .tm_hour = 3};
static struct iovec piece = {texts[0], 4};
static struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1};
static char *arguments[] = {"echo", "-a", "word", NULL};
static const struct timespec past;
static sigjmp_buf jump;
static pthread_t thread;
static pthread_key_t key;
static pthread_mutex_t mutex;
static pthread_cond_t condition;
static sigset_t signals;
static struct hostent host, *found_host;

// <libgen.h> gives this name to __xpg_basename.
#undef basename
char *basename(const char *path);
char *__xpg_basename(char *path);
int __xpg_strerror_r(int error, char *text, size_t size);
int __posix_getopt(int count, char *const *arguments, const char *options);

static void show_pointer(const char *pointer, int is_text) {
    if (pointer >= texts[0] && pointer < texts[BUFFERS])
        printf("in texts at %td", pointer - texts[0]);
    else if (pointer >= zeroes[0] && pointer < zeroes[BUFFERS])
        printf("in zeroes at %td", pointer - zeroes[0]);
    else
        printf("%s", !pointer ? "null" : pointer == MAP_FAILED ? "failed" : is_text ? pointer : "a pointer");
}

// A long double has ten bytes that count.
static void show(const void *result, size_t size, int is_pointer, int is_text, int is_long_double) {
    int error = errno;
    if (is_pointer)
        show_pointer(*(const char *const *)result, is_text);
    for (size_t index = 0; !is_pointer && index < (is_long_double ? 10 : size); index++)
        printf("%02x", ((const unsigned char *)result)[index]);
    printf(", errno %d\n", error);
    fflush(stdout);
    errno = 0;
}

#define SHOW(...)                                                                                                      \
    do {                                                                                                               \
        __auto_type result = (__VA_ARGS__);                                                                            \
        show(&result, sizeof result, __builtin_classify_type(result) == __builtin_classify_type(end),                  \
             _Generic(result, char *: 1, const char *: 1, default: 0), _Generic(result, long double: 1, default: 0));  \
    } while (0)
#define DO(...) SHOW((__VA_ARGS__, 0))
// For a result that differs from run to run.
#define TRY(...) SHOW((long)(__VA_ARGS__) == -1)

static void show_buffers(void) {
    unsigned hash = 0;
    for (int buffer = 0; buffer < BUFFERS; buffer++)
        for (int index = 0; index < ROOM; index++)
            hash = (((hash * 31) + texts[buffer][index]) * 31) + zeroes[buffer][index];
    printf("buffers %x, end ", hash);
    show_pointer(end, 0);
    printf(", at %ld\n", (long)lseek(3, 0, SEEK_CUR));
}

static void show_host(void) {
    SHOW(*(int *)zeroes[1]);
    if (!found_host)
        return;
    printf("%s %x\n", found_host->h_name, *(unsigned *)found_host->h_addr_list[0]);
    SHOW(found_host->h_name);
    SHOW(found_host->h_aliases);
    SHOW(found_host->h_addr_list[1]);
}

static int compare(const void *left, const void *right) {
    return *(const char *)left - *(const char *)right;
}

static int compare_with(const void *left, const void *right, void *sign) {
    return *(char *)sign * compare(left, right);
}

static void greet(void) {
    SHOW(1);
}

static void handle(int signal) {
    SHOW(signal);
}

static void *echo(void *argument) {
    return argument;
}

static void *wake(void *unused) {
    pthread_mutex_lock(&mutex);
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void with_list(void (*use)(va_list), ...) {
    va_list list;
    va_start(list, use);
    use(list);
    va_end(list);
}

#define LISTED(name, ...)                                                                                              \
    static void use_##name(va_list list) {                                                                             \
        SHOW(name(__VA_ARGS__, list));                                                                                 \
    }
LISTED(vprintf, "%s %d")
LISTED(vfprintf, stdout, "%s %d")
LISTED(vdprintf, 1, "%s %d")
LISTED(vsprintf, zeroes[0], "%s %d")
LISTED(vsnprintf, zeroes[0], number, "%s %d")
LISTED(vasprintf, &end, "%s %d")
LISTED(vscanf, "%s")
LISTED(vfscanf, stream, "%s")
LISTED(vsscanf, texts[0], "%s")

static void use_vsyslog(va_list list) {
    DO(vsyslog(LOG_INFO, "%s %d", list));
}

// With no descriptor to spare, libc cannot reach the machine's log.
static void log_to_output(void) {
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) != 0)
        abort();
    openlog("name", LOG_PERROR, LOG_USER);
}

static void set_up(int round) {
    const char *const samples[] = {"sample", "-12.5e1 ab,cd", "missing/0x1F"};
    const long numbers[] = {3, 1, 65};
    const double reals[] = {0.5, -2.5, 1e300};
    for (int buffer = 0; buffer < BUFFERS; buffer++)
        strcpy(texts[buffer], samples[(round + (buffer > 0 && round > 0)) % 3]);
    number = numbers[round];
    real = reals[round];
    for (int descriptor = 3; descriptor < 10; descriptor++)
        close(descriptor);
    stream = fopen("sample", "w+");
    fputs("first line\n2 more\n", stream);
    rewind(stream);
    folder = opendir(".");
    socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
    send(ends[1], "sent", 4, 0);
    sigaddset(&signals, SIGUSR1);
    errno = 0;
}

// Each call has a process and a folder to itself. Descriptor 3 is a file, and 1 and 2 are a pipe.
static void try_apart(const char *name, void (*call)(void)) {
    for (int round = 0; round < 3; round++) {
        char path[80];
        int status = 0;
        snprintf(path, sizeof path, "%s-%d", name, round);
        printf("%s: ", path);
        fflush(stdout);
        int output[2];
        if (pipe(output) != 0)
            abort();
        if (fork() == 0) {
            if (mkdir(path, 0700) != 0 || chdir(path) != 0 || dup2(output[1], 1) < 0 || dup2(output[1], 2) < 0)
                abort();
            alarm(20);
            set_up(round);
            call();
            exit(0);
        }
        close(output[1]);
        for (ssize_t size; (size = read(output[0], path, sizeof path)) > 0;)
            fwrite(path, 1, size, stdout);
        close(output[0]);
        wait(&status);
        printf(WIFSIGNALED(status) ? "signal %d\n" : "status %d\n",
               WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    }
}
