/* Takes the steps that its arguments name. The step `fault` makes a violation, and fails if that leaves any trace in
 * errno, the signals or the descriptors. */
#define _GNU_SOURCE
#include "../../faults/Inputs/fault.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <syslog.h>

#define DESCRIPTORS 256
#define NOBODY 65534
#define MUST(condition) ((condition) ? (void)0 : (mark("failed: " #condition), exit(1)))

struct traces {
    sigset_t blocked, pending;
    int flags[DESCRIPTORS];
};

static void look(struct traces *traces) {
    memset(traces, 0, sizeof *traces);
    sigprocmask(SIG_BLOCK, NULL, &traces->blocked);
    sigpending(&traces->pending);
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        traces->flags[descriptor] = fcntl(descriptor, F_GETFL);
}

static void do_nothing(void) {}

NOINLINE static void first_place(const struct session *session) {
    session->greet();
}

NOINLINE static void second_place(const struct session *session) {
    session->greet();
}

static void fault(void (*place)(const struct session *)) {
    struct session session = {"a", intended};
    struct traces before, after;
    write_word(session.name, sizeof session.name, (uintptr_t)do_nothing);
    look(&before);
    errno = EDOM;
    place(&session);
    MUST(errno == EDOM);
    look(&after);
    MUST(memcmp(&before, &after, sizeof before) == 0);
}

static void set_limit(int resource, rlim_t soft) {
    struct rlimit limit;
    MUST(getrlimit(resource, &limit) == 0);
    limit.rlim_cur = soft;
    MUST(setrlimit(resource, &limit) == 0);
}

static void fill(int descriptor) {
    MUST(fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0);
    while (write(descriptor, (char[4096]){0}, 4096) > 0)
        continue;
    MUST(fcntl(descriptor, F_SETFL, 0) == 0);
}

static void break_standard_error(const char *how) {
    int ends[2];
    MUST((strstr(how, "socket") ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) == 0);
    MUST(dup2(ends[1], STDERR_FILENO) == STDERR_FILENO);
    if (strstr(how, "full"))
        fill(STDERR_FILENO);
    else if (strstr(how, "shut"))
        MUST(shutdown(STDERR_FILENO, SHUT_WR) == 0);
    else
        close(ends[0]);
}

static int deliveries;

static void count_delivery(int number) {
    deliveries++;
}

static void mask_write_signals(int how) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    signal(SIGPIPE, count_delivery);
    signal(SIGXFSZ, count_delivery);
    sigprocmask(how, &signals, NULL);
}

static void continue_in_child(void) {
    int status = 0;
    if (fork() == 0)
        return;
    wait(&status);
    exit(status != 0);
}

static void list_descriptors(void) {
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        if (fcntl(descriptor, F_GETFD) >= 0)
            dprintf(STDOUT_FILENO, "descriptor %d\n", descriptor);
}

#define STEP(name) if (strcmp(*step, name) == 0)

int main(int argc, char **argv) {
    for (char **step = argv + 1; *step; step++) {
        STEP("fault") fault(first_place);
        STEP("fault-elsewhere") fault(second_place);
        STEP("pid") dprintf(STDOUT_FILENO, "%d\n", getpid());
        STEP("fork") continue_in_child();
        STEP("exec") MUST(execv(argv[0], step) == 0);
        STEP("setuid") MUST(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
        STEP("seteuid") MUST(seteuid(NOBODY) == 0);
        STEP("setreuid") MUST(setreuid(NOBODY, NOBODY) == 0);
        STEP("setresuid") MUST(setresuid(NOBODY, NOBODY, NOBODY) == 0);
        STEP("keep-user") MUST(setuid(getuid()) == 0);
        STEP("fail-chroot") MUST(chroot("missing") == -1 && errno == ENOENT);
        STEP("chroot") MUST(chroot(*++step) == 0 && chdir("/") == 0);
        STEP("close-all") closefrom(3);
        STEP("list-descriptors") list_descriptors();
        STEP("descriptor-limit") set_limit(RLIMIT_NOFILE, strtoul(*++step, NULL, 10));
        STEP("size-limit") set_limit(RLIMIT_FSIZE, strtoul(*++step, NULL, 10));
        STEP("close-stderr") close(STDERR_FILENO);
        STEP("stderr") break_standard_error(*++step);
        STEP("fill") fill(open(*++step, O_RDWR));
        STEP("block") mask_write_signals(SIG_BLOCK);
        STEP("raise") MUST(raise(SIGPIPE) == 0 && raise(SIGXFSZ) == 0);
        STEP("kill") MUST(kill(getpid(), SIGPIPE) == 0 && kill(getpid(), SIGXFSZ) == 0);
        STEP("unblock-two") mask_write_signals(SIG_UNBLOCK), MUST(deliveries == 2);
        STEP("openlog") openlog("own", LOG_NDELAY, LOG_LOCAL3);
        STEP("syslog") syslog(LOG_INFO, "a message of its own");
    }
}
