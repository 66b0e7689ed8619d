// Each way of letting other code write checked data works, and the data is checked again straight afterwards.
// RUN: %scenarios -pthread -D_GNU_SOURCE
// RUN: %scenarios -xc++ -pthread
#include "../Inputs/scenarios.h"

#include <pthread.h>
#include <setjmp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <wchar.h>

struct session {
    char name[16];
    BAILEY_CHECKED int level;
};

#define THEN_OVERFLOW(session, expected)                                                                               \
    REQUIRE((session).level == (expected));                                                                            \
    FAULT(overflow((session).name));                                                                                   \
    return (session).level == 1

static int socket_with_sessions(void) {
    const struct session sent[2] = {{"a", 5}, {"b", 6}};
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], sent, sizeof sent) == sizeof sent);
    return ends[0];
}

NOINLINE static void read_full(int descriptor, void *to, size_t size) {
    for (char *at = (char *)to; size; size--)
        REQUIRE(read(descriptor, at++, 1) == 1);
}

SCENARIO(a_helper_fills_a_struct) {
    struct session session = {"", 2};
    read_full(socket_with_sessions(), &session, sizeof session);
    THEN_OVERFLOW(session, 5);
}

SCENARIO(a_helper_fills_several) {
    struct session *sessions = (struct session *)malloc(2 * sizeof *sessions);
    read_full(socket_with_sessions(), sessions, unknown(2) * sizeof *sessions);
    THEN_OVERFLOW(sessions[1], 6);
}

SCENARIO(a_helper_with_no_size_of_the_struct_defines_nothing) {
    struct session session = {"", 2};
    FAULT(copy_unbounded((char *)&session, "0123456789abcdef\1\0\0", unknown(20)));
    return session.level == 1;
}

SCENARIO(a_helper_does_not_vouch_for_earlier_damage) {
    struct session session = {"", 2};
    FAULT(overflow(session.name));
    read_full(-1, &session, unknown(0) * sizeof session);
    return session.level == 1;
}

SCENARIO(libc_fills_a_struct_with_no_size) {
    struct {
        BAILEY_CHECKED int waiting;
    } count = {0};
    REQUIRE(ioctl(socket_with_sessions(), FIONREAD, &count) == 0 && count.waiting == 2 * sizeof(struct session));
    FAULT(stray_write(leak(&count), 1));
    return count.waiting == 1;
}

SCENARIO(readv_fills_two) {
    struct session first = {"", 2}, second = {"", 2};
    struct iovec parts[2] = {{&first, sizeof first}, {&second, sizeof second}};
    REQUIRE(readv(socket_with_sessions(), parts, 2) > 0 && second.level == 6);
    THEN_OVERFLOW(first, 5);
}

NOINLINE static void receive(int descriptor, struct msghdr *message) {
    REQUIRE(recvmsg(descriptor, message, 0) > 0);
}

SCENARIO(a_helper_receives_a_message) {
    struct session *session = (struct session *)calloc(1, sizeof *session);
    struct iovec part;
    struct msghdr message = {0};
    part.iov_base = session;
    part.iov_len = sizeof *session;
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    receive(socket_with_sessions(), &message);
    THEN_OVERFLOW(*session, 5);
}

static void *set_later(void *level) {
    usleep(10000);
    *(int *)level = 5;
    pthread_exit(NULL);
}

SCENARIO(a_thread_has_the_address) {
    struct session session = {"", 2};
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, set_later, &session.level) == 0 && pthread_join(thread, NULL) == 0);
    THEN_OVERFLOW(session, 5);
}

static void *wait_for_ever(void *unused) {
    pause();
    return unused;
}

static bool overflows_in_child(struct session *session) {
    int status = 0;
    if (fork() == 0) {
        FAULT(overflow(session->name));
        _exit(session->level);
    }
    REQUIRE(wait(&status) > 0);
    if (WIFSIGNALED(status))
        raise(WTERMSIG(status));
    return WEXITSTATUS(status) != 2;
}

SCENARIO(a_forked_child_has_no_such_thread) {
    static struct session session = {"", 2};
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, wait_for_ever, &session.level) == 0);
    return overflows_in_child(&session);
}

static pthread_barrier_t in_call;

NOINLINE static void set_and_stay(int *level, bool exits) {
    *level = 2;
    if (exits)
        pthread_exit(NULL);
    pthread_barrier_wait(&in_call);
    pause();
}

static void *call_and_stay(void *session) {
    set_and_stay(&((struct session *)session)->level, ((struct session *)session)->name[0]);
    return NULL;
}

SCENARIO(a_forked_child_has_no_other_threads_call) {
    static struct session session;
    pthread_t thread;
    pthread_barrier_init(&in_call, NULL, 2);
    REQUIRE(pthread_create(&thread, NULL, call_and_stay, &session) == 0);
    pthread_barrier_wait(&in_call);
    return overflows_in_child(&session);
}

SCENARIO(a_thread_ends_inside_the_call) {
    static struct session session = {"exits", 0};
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, call_and_stay, &session) == 0 && pthread_join(thread, NULL) == 0);
    THEN_OVERFLOW(session, 2);
}

struct settings {
    int count;
    struct {
        const char *name;
        int *target;
    } all[8];
};

static void add_setting(struct settings *settings, const char *name, int *target) {
    settings->all[settings->count].name = name;
    settings->all[settings->count++].target = target;
}

NOINLINE static void set_all(const struct settings *settings, int value) {
    for (int index = 0; index < settings->count; index++)
        *settings->all[index].target = value;
}

SCENARIO(a_local_table_keeps_the_address) {
    struct session session = {"", 2}, other = {"", 2};
    struct settings settings = {0};
    add_setting(&settings, "level", &session.level);
    add_setting(&settings, "other", &other.level);
    set_all(&settings, 5);
    REQUIRE(other.level == 5);
    THEN_OVERFLOW(session, 5);
}

SCENARIO(an_end_pointer_and_a_saved_one_write) {
    struct {
        BAILEY_CHECKED char text[16];
    } line = {"12 ab,cd,ef"};
    char *end = NULL, *rest = NULL;
    REQUIRE(strtol(line.text, &end, 10) == 12);
    *end = 0;
    REQUIRE(strtok_r(end + 1, ",", &rest) && *strtok_r(NULL, ",", &rest) == 'c');
    REQUIRE(memcmp(line.text, "12\0ab\0cd\0ef", 11) == 0);
    FAULT(stray_write(leak(&line), '9'));
    return line.text[0] == '9';
}

static jmp_buf on_error;

NOINLINE static void set_and_fail(int *level) {
    *level = 5;
    longjmp(on_error, 1);
}

SCENARIO(a_longjmp_leaves_the_call) {
    static struct session session;
    for (volatile int round = 0; round < 20; round++)
        if (!setjmp(on_error))
            set_and_fail(&session.level);
    THEN_OVERFLOW(session, 5);
}

NOINLINE static void descend(struct session *sessions, int depth, int *level) {
    *level = 5;
    if (!depth)
        longjmp(on_error, 1);
    descend(sessions + 1, depth - 1, &sessions->level);
}

SCENARIO(a_longjmp_leaves_many_calls) {
    static struct session sessions[100];
    if (!setjmp(on_error))
        descend(sessions, COUNT(sessions), &(sessions + 99)->level);
    THEN_OVERFLOW(sessions[0], 5);
}

static jmp_buf in_fiber;
static struct session fibers_session;

NOINLINE static void yield_and_set(int *level) {
    if (!_setjmp(in_fiber))
        _longjmp(on_error, 1);
    *level = 5;
    REQUIRE(fibers_session.level == 5);
}

static void run_fiber(void) {
    yield_and_set(&fibers_session.level);
    _longjmp(on_error, 1);
}

static void run_fiber_to_its_end(void) {
    static char stack[65536];
    ucontext_t fiber;
    REQUIRE(getcontext(&fiber) == 0);
    fiber.uc_stack.ss_sp = stack;
    fiber.uc_stack.ss_size = sizeof stack;
    makecontext(&fiber, run_fiber, 0);
    if (!_setjmp(on_error))
        setcontext(&fiber);
    if (!_setjmp(on_error))
        _longjmp(in_fiber, 1);
}

SCENARIO(a_fiber_yields_by_longjmp_and_comes_back) {
    run_fiber_to_its_end();
    THEN_OVERFLOW(fibers_session, 5);
}

SCENARIO(a_longjmp_leaves_the_call_in_a_thread_with_fibers) {
    static struct session session;
    run_fiber_to_its_end();
    if (!setjmp(on_error))
        set_and_fail(&session.level);
    THEN_OVERFLOW(session, 5);
}

SCENARIO(scanf_overflows_into_its_other_argument) {
    struct session session = {"", 2};
    const char *volatile input = "5 ann";
    FAULT(input = "5 0123456789abcdef\1");
    REQUIRE(sscanf(input, "%d %s", &session.level, session.name) == 2 && sscanf("", "%d", &session.level) < 1);
    REQUIRE(faulty || session.level == 5);
    return session.level == 1;
}

SCENARIO(scanf_overflows_into_checked_text) {
    struct {
        char name[16];
        BAILEY_CHECKED char role[8];
    } user = {"", "guest"};
    const char *volatile input = "x ann staff";
    FAULT(input = "x 0123456789abcdefroot");
    sscanf(input, "%*[]x%] %s %7s", user.name, user.role);
    REQUIRE(faulty || strcmp(user.role, "staff") == 0);
    return strcmp(user.role, "root") == 0;
}

struct user {
    char name[16];
    BAILEY_CHECKED char role[8];
    char after[32];
};

SCENARIO(scanf_overflows_into_text_with_no_width) {
    struct user user = {"", "guest"};
    const char *volatile format = "%2$s %1$s", *volatile input = "ann manager";
    FAULT(input = "0123456789abcdefroot");
    sscanf(input, format, user.role, user.name);
    REQUIRE(faulty || strcmp(user.role, "manager") == 0);
    return strcmp(user.role, "root") == 0;
}

SCENARIO(scanf_overflows_checked_text_by_one) {
    struct user user = {"", "guest", "x"};
    const char *volatile input = "1234567 x";
    FAULT(input = "12345678");
    sscanf(input, "%[0-9] %c", user.role, user.name);
    REQUIRE(faulty || (strcmp(user.role, "1234567") == 0 && user.name[0] == 'x'));
    return user.after[0] != 'x';
}

SCENARIO(wide_scanf_fills_checked_text) {
    struct {
        char name[16];
        BAILEY_CHECKED wchar_t role[4];
        BAILEY_CHECKED char *note;
    } user = {"", L"", NULL};
    REQUIRE(swscanf(L"ab c", L"%ls %ms", user.role + 1, &user.note) == 2);
    REQUIRE(wcscmp(user.role + 1, L"ab") == 0 && strcmp(user.note, "c") == 0);
    FAULT(overflow(user.name));
    return user.role[0] == 1;
}

SCENARIO(scanf_is_given_the_same_data_twice) {
    struct session session = {"", 2};
    REQUIRE(sscanf("7 x", "%d %d", &session.level, &session.level) == 1);
    REQUIRE(session.level == 7 && sscanf("3 4", "%d %d", &session.level, &session.level) == 2);
    THEN_OVERFLOW(session, 4);
}

SCENARIO(readv_fills_the_data_itself) {
    struct session session = {"", 2};
    struct iovec parts[2] = {{session.name, sizeof session.name}, {&session.level, sizeof session.level}};
    REQUIRE(readv(socket_with_sessions(), parts, 2) > 0);
    THEN_OVERFLOW(session, 5);
}

SCENARIO(a_loop_reads_the_rest) {
    struct session session = {"", 2};
    int descriptor = socket_with_sessions();
    for (size_t done = 0; done < sizeof session;)
        done += read(descriptor, (char *)&session + done, sizeof session - done);
    THEN_OVERFLOW(session, 5);
}

static struct session current;

NOINLINE static void *allocated_session(void) {
    return &current;
}

NOINLINE static void *look_up(size_t size) {
    return size ? &current : NULL;
}

SCENARIO(a_getter_is_named_like_an_allocator) {
    current.level = 2;
    FAULT(copy_unbounded(current.name, "0123456789abcdef\0\0\0", 20));
    return ((struct session *)allocated_session())->level == 0;
}

SCENARIO(a_getter_is_told_the_size) {
    current.level = 2;
    FAULT(copy_unbounded(current.name, "0123456789abcdef\0\0\0", 20));
    return ((struct session *)look_up(sizeof current))->level == 0;
}

NOINLINE static void *recycle(size_t size, bool clears) {
    return memset(look_up(size), 0, clears ? size : 0);
}

SCENARIO(a_function_that_is_told_the_size_may_only_clear) {
    current.level = 2;
    REQUIRE(((struct session *)recycle(sizeof current, true))->level == 0);
    current.level = 2;
    FAULT(overflow(current.name));
    return ((struct session *)recycle(sizeof current, false))->level == 1;
}

SCENARIO(a_mapped_file_is_truncated_and_regrown) {
    int file = memfd_create("sessions", 0);
    REQUIRE(ftruncate(file, 4096) == 0);
    struct session *sessions = (struct session *)mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    sessions[0].level = sessions[1].level = 5;
    REQUIRE(ftruncate(file, 0) == 0 && ftruncate(file, 4096) == 0);
    struct session copy = sessions[1];
    REQUIRE(sessions->level == 0 && copy.level == 0);
    sessions->level = 5;
    FAULT(stray_write(leak(&sessions->level), 0));
    return sessions->level == 0;
}

static struct session *session_in_page(int flags) {
    struct session *session = (struct session *)mmap(NULL, 4096, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
    session->level = 5;
    return session;
}

SCENARIO(the_kernel_frees_a_page_lazily) {
    struct session *session = session_in_page(MAP_PRIVATE);
    REQUIRE(madvise(session, 4096, MADV_FREE) == 0);
    madvise(session, 4096, MADV_PAGEOUT);
    REQUIRE(session->level == 5 || session->level == 0);
    FAULT(overflow(session->name));
    return session->level == 1;
}

SCENARIO(a_raw_call_discards_a_page) {
    struct session *session = session_in_page(MAP_PRIVATE);
    REQUIRE(syscall(SYS_madvise, session, 4096, MADV_DONTNEED) == 0);
    THEN_OVERFLOW(*session, 0);
}

SCENARIO(the_break_falls_and_rises) {
    char *old = (char *)sbrk(2 * 4096);
    struct session *session = (struct session *)(old + (-(uintptr_t)old % 4096));
    session->level = 5;
    REQUIRE(sbrk(-2 * 4096) && sbrk(2 * 4096) == old && session->level == 0);
    session->level = 5;
    REQUIRE(brk(old) == 0 && sbrk(2 * 4096) == old);
    THEN_OVERFLOW(*session, 0);
}

SCENARIO(fork_wipes_a_page_for_the_child_alone) {
    struct session *session = session_in_page(MAP_PRIVATE);
    int status = -1;
    REQUIRE(madvise(session, 4096, MADV_WIPEONFORK) == 0);
    if (fork() == 0)
        _exit(session->level);
    REQUIRE(wait(&status) > 0 && status == 0);
    FAULT(stray_write(leak(&session->level), 0));
    return session->level == 0;
}
