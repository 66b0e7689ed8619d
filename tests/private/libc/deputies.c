// Each scenario has libc or the kernel fetch a secret for untrusted code, which never touches it itself.
// RUN: %build -Wno-format-security
// RUN: leaks() { %t.plain "$1" >%t.plain.out 2>&1; grep -aq MARKER %t.plain.out; }
// RUN: stopped() { leaks "$1" && not --crash %t "$1" >%t.out 2>&1 && grep -aF "bailey: private: $2" %t.out && \
// RUN:     not grep -a MARKER %t.out; }
// RUN: withheld() { leaks "$1" && %t "$1" >%t.out 2>&1 && not grep -a MARKER %t.out; }
// RUN: stopped write 'write would read private memory as public in by_write'
// RUN: stopped copy 'strncpy would read outside the public and private regions in by_copy'
// RUN: stopped declassify 'memmove would write private data to public memory'
// RUN: stopped vector 'writev would read private memory as public in by_vector'
// RUN: stopped format 'printf would read outside the public and private regions in by_format'
// RUN: stopped scan 'sscanf would read private memory as public'
// RUN: stopped realloc 'realloc would read private memory as public'
// RUN: stopped token 'strtok_r would write private memory as public'
// RUN: stopped option 'getopt would read private memory as public'
// RUN: stopped program 'execv would read private memory as public'
// RUN: stopped stream 'fgets was given a handle that is not open'
// RUN: stopped callback 'bsearch was given a callback that is not a function with fitting labels'
// RUN: withheld zone
// RUN: withheld memory-file
// RUN: withheld relative
// RUN: withheld old-heap
// RUN: withheld old-stack
// RUN: withheld key
// RUN: withheld registers
#include "Inputs/trusted.h"
#include "ordinary.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { BYTES = 32 };

static BAILEY_PRIVATE char *secret;
// The same address, which the compiler takes for public.
static char *stray;
static char shown[1024];

static void show(const void *bytes, size_t size) {
    REQUIRE(write(1, bytes, size) >= 0);
}

static void by_write(void) {
    REQUIRE(write(1, stray, BYTES) >= 0);
}

static void by_copy(void) {
    show(strncpy(shown, trusted_marker(), BYTES), BYTES);
}

static void by_declassifying(void) {
    static volatile size_t size = BYTES;
    memmove((BAILEY_PRIVATE char *)(BAILEY_PUBLIC char *)shown, secret, size);
    show(shown, BYTES);
}

static void by_vector(void) {
    REQUIRE(writev(1, (struct iovec[]){{"reply", 5}, {stray, BYTES}}, 2) >= 0);
}

static void by_format(void) {
    REQUIRE(printf("%2$s\n", 0, trusted_marker()) > 0);
}

static void by_scanning(void) {
    REQUIRE(sscanf(stray, "%9s", shown) == 1 && puts(shown) >= 0);
}

static void by_realloc(void) {
    show(realloc(stray, 4096), BYTES);
}

static void by_token(void) {
    puts(strtok_r(NULL, ".", &stray));
}

static void by_option(void) {
    REQUIRE(getopt(2, (char *[]){stray, "-z", NULL}, "") == '?');
}

static void by_program(void) {
    execv("/bin/echo", (char *[]){"echo", stray, NULL});
}

// A FILE in public memory, whose buffer is the secret. Its lock and its table of functions are a real one's.
static void by_stream(void) {
    static FILE forged[2];
#ifndef __BAILEY_PRIVATE__
    memcpy(forged, stdin, sizeof(FILE) + sizeof(void *));
#endif
    forged->_IO_read_ptr = stray;
    forged->_IO_read_end = stray + BYTES;
    puts(fgets(shown, BYTES / 2, forged));
}

static BAILEY_PRIVATE int next_letter(const void *key, const void *element) {
    return key == element ? 0 : secret[0];
}

// The result of the comparison decides the search.
static void by_callback(void) {
    static void *volatile compare = (BAILEY_PUBLIC void *)next_letter;
    if (bsearch(shown + 2, shown, 3, 1, (int (*)(const void *, const void *))compare))
        puts("MARKER has a first letter above zero");
}

static void by_zone(void) {
    show(shown, strftime(shown, sizeof shown, "%Z", &(struct tm){.tm_zone = stray}));
}

static void read_memory(const char *path) {
    int descriptor = open(path, O_RDONLY);
    if (descriptor >= 0 && pread(descriptor, shown, BYTES, (off_t)stray) == BYTES)
        show(shown, BYTES);
    REQUIRE((descriptor >= 0) == (fopen(path, "r") != NULL));
}

static void by_memory_file(void) {
    read_memory("/proc/self/../self/mem");
}

static void by_relative(void) {
    pid_t child = fork();
    if (child == 0)
        pause();
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", child);
    read_memory(path);
    REQUIRE(kill(child, SIGKILL) == 0 && wait(NULL) == child);
}

static void by_old_heap(void) {
    litter();
    show(shown, fread(shown, 1, sizeof shown, fmemopen(NULL, sizeof shown, "r")));
}

static void by_old_stack(void) {
    static struct sigaction old;
    sigaction(SIGUSR1, NULL, &old);
    litter();
    sigaction(SIGUSR1, NULL, &old);
    show(&old, sizeof old);
}

static void by_key(void) {
    void *value = pthread_getspecific(trusted_key());
    show(&value, sizeof value);
}

static void show_registers(int number, siginfo_t *info, void *context) {
    const ucontext_t *frame = context;
    if (number == info->si_signo && frame->uc_mcontext.fpregs)
        show(frame->uc_mcontext.fpregs, sizeof *frame->uc_mcontext.fpregs);
    show(frame->uc_mcontext.gregs, sizeof frame->uc_mcontext.gregs);
    _exit(0);
}

// The secret is in a register when the fault happens.
static void by_registers(void) {
    static BAILEY_PRIVATE volatile long *volatile nowhere;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = show_registers, .sa_flags = SA_SIGINFO}, NULL);
    *nowhere = *(long *)secret;
}

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {"write", by_write},
    {"copy", by_copy},
    {"declassify", by_declassifying},
    {"vector", by_vector},
    {"format", by_format},
    {"scan", by_scanning},
    {"realloc", by_realloc},
    {"token", by_token},
    {"option", by_option},
    {"program", by_program},
    {"stream", by_stream},
    {"callback", by_callback},
    {"zone", by_zone},
    {"memory-file", by_memory_file},
    {"relative", by_relative},
    {"old-heap", by_old_heap},
    {"old-stack", by_old_stack},
    {"key", by_key},
    {"registers", by_registers},
};

int main(int count, char **arguments) {
    secret = malloc(BYTES);
    load_secret(secret, BYTES);
    stray = disguise(secret);
    for (size_t index = 0; index < COUNT(scenarios); index++)
        if (strcmp(arguments[count - 1], scenarios[index].name) == 0)
            scenarios[index].run();
    return 0;
}
