// Blocking calls give the same results under the gate as alone, in an endless storm of ignored signals. So a timer that
// began afresh at each signal would never run out. With an argument, a second thread competes for the signals.
// RUN: %plain -I%support %s -o %t.plain && %bailey-cc -I%support %s -o %t
// RUN: %plain -I%support %S/Inputs/denying.c -o %t.denying
// RUN: %t.plain > %t.alone && FileCheck %s < %t.alone
// RUN: %run %t.plain | diff %t.alone -
// RUN: %run --gate=minimal %t.plain | diff %t.alone -
// RUN: %run %t | diff %t.alone -
// RUN: %t.denying pidfd_getfd %run %t | diff %t.alone -
// RUN: %t.plain threads > %t.alone && %run %t.plain threads | diff %t.alone - && %run %t threads | diff %t.alone -
// CHECK: write_pipe: 1048576 intact
// CHECK: write_reset: some, then -1 ECONNRESET
// CHECK: recv_all: 8 abcdefgh
// CHECK: terminal_timer: 0
#include "ordinary.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 20, LINE_BYTES = 128, PAUSE_MICROSECONDS = 60000, STORM_MICROSECONDS = 5000 };

static char block[BLOCK_BYTES];
static char got[32];
static char *line;
/* The call is made on the first, and a helper process has the second. */
static int ends[2];
static pid_t helper;
static struct iovec block_in_parts[] = {{block, 300001}, {block, 0}, {block + 300001, BLOCK_BYTES - 300001}};
static struct iovec got_in_parts[] = {{got, 3}, {got + 3, 5}};

#define SAY(...) snprintf(line + strlen(line), LINE_BYTES - strlen(line), __VA_ARGS__)

static void say(long result) {
    SAY("%ld %s", result, result < 0 ? strerrorname_np(errno) : got);
}

static void start_helper(void (*work)(void)) {
    helper = fork();
    if (helper == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(ends[0]);
        usleep(PAUSE_MICROSECONDS);
        work();
        _exit(0);
    }
    close(ends[1]);
}

static void use_sockets(int type) {
    REQUIRE(socketpair(AF_UNIX, type, 0, ends) == 0);
}

static void set_option(int socket, int name, int value) {
    REQUIRE(setsockopt(socket, SOL_SOCKET, name, &value, sizeof value) == 0);
}

static void set_timeout(int name, long microseconds) {
    struct timeval limit = {microseconds / 1000000, microseconds % 1000000};
    REQUIRE(setsockopt(ends[0], SOL_SOCKET, name, &limit, sizeof limit) == 0);
}

static void use_tcp(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    set_option(listener, SO_RCVBUF, 1 << 15);
    REQUIRE(bind(listener, (void *)&address, sizeof address) == 0 && listen(listener, 1) == 0);
    REQUIRE(getsockname(listener, (void *)&address, &(socklen_t){sizeof address}) == 0);
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    set_option(ends[0], SO_SNDBUF, 1 << 15);
    REQUIRE(connect(ends[0], (void *)&address, sizeof address) == 0);
    ends[1] = accept(listener, NULL, NULL);
}

static void use_terminal(cc_t least, cc_t deciseconds) {
    struct termios settings = {.c_cc = {[VMIN] = least, [VTIME] = deciseconds}, .c_cflag = CS8 | CREAD | B9600};
    REQUIRE(openpty(&ends[1], &ends[0], NULL, &settings, NULL) == 0);
}

static void drain(void) {
    static char copy[BLOCK_BYTES + 1];
    size_t size = 0;
    for (ssize_t count = 0; (count = read(ends[1], copy + size, sizeof copy - size)) > 0;)
        size += count;
    _exit(size != BLOCK_BYTES || memcmp(copy, block, size) != 0);
}

static void say_drained(long result) {
    int status = -1;
    REQUIRE(close(ends[0]) == 0 && waitpid(helper, &status, 0) == helper);
    SAY("%ld %s", result, status == 0 ? "intact" : "damaged");
}

static void send_half(void) {
    REQUIRE(write(ends[1], "abcd", 4) == 4);
}

static void send_other_half(void) {
    REQUIRE(write(ends[1], "efgh", 4) == 4);
    pause();
}

static void send_plenty(void) {
    REQUIRE(write(ends[1], "efghijklmn", 10) == 10);
    pause();
}

static void feed(void (*later)(void)) {
    send_half();
    start_helper(later);
}

static void reset_once_written(void) {
    REQUIRE(read(ends[1], got, 1) == 1);
    usleep(PAUSE_MICROSECONDS);
}

static void write_pipe(void) {
    int pair[2];
    REQUIRE(pipe(pair) == 0);
    ends[0] = pair[1];
    ends[1] = pair[0];
    start_helper(drain);
    say_drained(write(ends[0], block, sizeof block));
}

static void write_vectors(void) {
    use_tcp();
    start_helper(drain);
    say_drained(writev(ends[0], block_in_parts, COUNT(block_in_parts)));
}

static void send_message(void) {
    use_sockets(SOCK_STREAM);
    set_timeout(SO_SNDTIMEO, 200000000);
    start_helper(drain);
    say_drained(sendmsg(ends[0], &(struct msghdr){.msg_iov = block_in_parts, .msg_iovlen = 3}, MSG_NOSIGNAL));
}

static void send_messages(void) {
    struct mmsghdr messages[] = {{{.msg_iov = block_in_parts, .msg_iovlen = 1}},
                                 {{.msg_iov = block_in_parts + 2, .msg_iovlen = 1}}};
    use_sockets(SOCK_STREAM);
    start_helper(drain);
    say_drained(sendmmsg(ends[0], messages, 2, 0));
}

static void send_file(void) {
    int file = memfd_create("block", 0);
    off_t offset = 0;
    REQUIRE(write(file, block, sizeof block) == sizeof block);
    use_tcp();
    start_helper(drain);
    say_drained(sendfile(ends[0], file, &offset, 2 * sizeof block));
    SAY(" at %ld", offset);
}

static void write_times_out(void) {
    use_sockets(SOCK_STREAM);
    set_timeout(SO_SNDTIMEO, PAUSE_MICROSECONDS);
    say(write(ends[0], block, sizeof block));
    say(write(ends[0], block, sizeof block));
}

/* The first write raises no SIGPIPE. */
static void write_closed(void) {
    use_sockets(SOCK_STREAM);
    start_helper(reset_once_written);
    SAY("%s, then ", write(ends[0], block, sizeof block) > 0 ? "some" : "none");
    say(send(ends[0], block, 1, MSG_NOSIGNAL));
}

static void write_reset(void) {
    use_tcp();
    start_helper(reset_once_written);
    SAY("%s, then ", write(ends[0], block, sizeof block) > 0 ? "some" : "none");
    say(write(ends[0], block, 1));
}

static void recv_all(void) {
    use_sockets(SOCK_STREAM);
    feed(send_other_half);
    say(recv(ends[0], got, 8, MSG_WAITALL | MSG_NOSIGNAL));
}

static void recv_all_times_out(void) {
    use_tcp();
    set_timeout(SO_RCVTIMEO, PAUSE_MICROSECONDS);
    send_half();
    say(recv(ends[0], got, 8, MSG_WAITALL));
}

static void peek_all(void) {
    use_tcp();
    feed(send_other_half);
    say(recv(ends[0], got, 8, MSG_WAITALL | MSG_PEEK));
}

static void recv_message(void) {
    char control[64];
    struct msghdr message = {NULL, 0, got_in_parts, 2, control, sizeof control};
    use_sockets(SOCK_STREAM);
    feed(send_other_half);
    say(recvmsg(ends[0], &message, MSG_WAITALL));
    sigset_t mask;
    REQUIRE(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGWINCH));
}

static void recv_messages(void) {
    struct iovec halves[] = {{got, 4}, {got + 4, 4}};
    struct mmsghdr messages[] = {{{.msg_iov = halves, .msg_iovlen = 1}}, {{.msg_iov = halves + 1, .msg_iovlen = 1}}};
    use_sockets(SOCK_DGRAM);
    feed(send_other_half);
    say(recvmmsg(ends[0], messages, 2, 0, NULL));
}

static void read_low_water(void) {
    use_sockets(SOCK_STREAM);
    set_option(ends[0], SO_RCVLOWAT, 8);
    feed(send_plenty);
    say(read(ends[0], got, sizeof got - 1));
}

/* These two are short alone too, and must not wait for more. */
static void read_some(void) {
    use_sockets(SOCK_STREAM);
    send_half();
    say(read(ends[0], got, 8));
}

static void recv_datagram(void) {
    use_sockets(SOCK_DGRAM);
    send_half();
    say(recv(ends[0], got, 8, MSG_WAITALL));
}

static void read_times_out(void) {
    use_tcp();
    set_timeout(SO_RCVTIMEO, PAUSE_MICROSECONDS);
    say(read(ends[0], got, 8));
}

static void terminal_timer(void) {
    use_terminal(0, 1);
    say(read(ends[0], got, 8));
}

static void terminal_least(void) {
    use_terminal(8, 0);
    feed(send_other_half);
    say(readv(ends[0], got_in_parts, 2));
}

static void terminal_gap(void) {
    use_terminal(8, 1);
    send_half();
    say(read(ends[0], got, 8));
}

static void random_bytes(void) {
    int random = open("/dev/urandom", O_RDONLY);
    long total = 0;
    for (int round = 0; round < 8; round++)
        total += read(random, block, sizeof block) + getrandom(block, sizeof block, 0);
    say(total);
}

static void do_nothing(int number) {
    (void)number;
}

static void signal_once_written(void) {
    reset_once_written();
    kill(getppid(), SIGUSR1);
    pause();
}

static void write_handled(void) {
    signal(SIGUSR1, do_nothing);
    use_sockets(SOCK_STREAM);
    start_helper(signal_once_written);
    SAY("%s", writev(ends[0], block_in_parts, COUNT(block_in_parts)) < BLOCK_BYTES ? "short" : "whole");
}

#define CASE(name, ...) {#name, name, __VA_ARGS__}
static const struct {
    const char *name;
    void (*run)(void);
    int needs_one_thread;
} cases[] = {
    CASE(write_pipe),        CASE(write_vectors),      CASE(send_message),      CASE(send_messages),
    CASE(send_file),         CASE(write_times_out),    CASE(write_closed),      CASE(write_reset),
    CASE(recv_all),          CASE(recv_all_times_out), CASE(peek_all),          CASE(recv_message),
    CASE(recv_messages),     CASE(read_some),          CASE(recv_datagram),     CASE(read_times_out),
    CASE(read_low_water, 1), CASE(terminal_timer, 1),  CASE(terminal_least, 1), CASE(terminal_gap, 1),
    CASE(random_bytes, 1),   CASE(write_handled, 1),
};

/* Each signal wakes the main thread, but this one is running already, and looks for signals when it unblocks them. */
static void *take_signals(void *unused) {
    for (;;) {
        kill(getpid(), SIGWINCH);
        sigset_t mask;
        sigfillset(&mask);
        pthread_sigmask(SIG_SETMASK, &mask, &mask);
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
        usleep(STORM_MICROSECONDS);
    }
    return unused;
}

static void run_in_storm(void (*run)(void), int has_threads) {
    pthread_t rival;
    struct timeval period = {0, STORM_MICROSECONDS};
    signal(SIGALRM, SIG_IGN);
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL) == 0);
    REQUIRE(!has_threads || pthread_create(&rival, NULL, take_signals, NULL) == 0);
    run();
    _exit(0);
}

int main(int argc, char **argv) {
    char(*lines)[LINE_BYTES] = mmap(NULL, COUNT(cases) * LINE_BYTES, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t runners[COUNT(cases)] = {0};
    for (size_t index = 0; index < sizeof block; index++)
        block[index] = (char)(index % 251);
    for (size_t index = 0; index < COUNT(cases); index++) {
        line = lines[index];
        if (argc > 1 && cases[index].needs_one_thread)
            continue;
        runners[index] = fork();
        if (runners[index] == 0)
            run_in_storm(cases[index].run, argc > 1);
    }
    for (size_t index = 0; index < COUNT(cases); index++) {
        int status = 0;
        REQUIRE(!runners[index] || waitpid(runners[index], &status, 0) > 0);
        printf("%s: %s, status %d\n", cases[index].name, lines[index], status);
    }
}
