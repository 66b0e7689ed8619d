// What a rollback puts right besides memory.
#include "suite.h"

#include <fenv.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <xmmintrin.h>

// One fault that guard meets in a check, one that is always a signal, and one that is always a call.
template <typename F> static void after_each_way_out(F check) {
    check([] { poke(&forbidden); });
    check([] { peek(nullptr); });
    check([] { abort(); });
}
using WayOut = void (*)();

template <typename F> static void fault_after(bailey_domain *domain, WayOut leave, F function, Place place = {}) {
    Latch reached;
    if (call(domain, [&] { function(), reached.open(), leave(); }) != BAILEY_ROLLED_BACK)
        fail(place, "a rollback", 0);
    if (!reached.is_open())
        fail(place, "no fault before the last", last_fault(domain).cause);
}

static void mask(int how, int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    EXPECT_IS(0, number == SIGUSR1 ? sigprocmask(how, &set, nullptr) : pthread_sigmask(how, &set, nullptr));
}

static bool is_blocked(int number) {
    sigset_t set;
    EXPECT_IS(0, pthread_sigmask(SIG_BLOCK, nullptr, &set));
    return sigismember(&set, number);
}

RECOVERS(the_signal_mask_is_restored, ANY) {
    bailey_domain *domain = create();
    mask(SIG_BLOCK, SIGUSR1);
    after_each_way_out([=](WayOut leave) {
        fault_after(domain, leave, [] { mask(SIG_UNBLOCK, SIGUSR1), mask(SIG_BLOCK, SIGUSR2); });
        EXPECT(is_blocked(SIGUSR1) && !is_blocked(SIGUSR2) && !is_blocked(SIGSEGV) && !is_blocked(SIGTERM));
    });
    inside(domain, [] { mask(SIG_BLOCK, SIGUSR2); });
    after_each_way_out([=](WayOut leave) { fault_after(domain, leave, [] {}); });
    EXPECT(is_blocked(SIGUSR2));
}

RECOVERS(a_domain_cannot_block_its_own_faults, ANY) {
    bailey_domain *domain = create();
    after_each_way_out([=](WayOut leave) { fault_after(domain, leave, [] { mask(SIG_BLOCK, SIGSEGV); }); });
    EXPECT(!is_blocked(SIGSEGV));
}

RECOVERS(floating_point_modes_are_restored, ANY) {
    bailey_domain *domain = create();
    fesetround(FE_UPWARD);
    after_each_way_out([=](WayOut leave) {
        unsigned before = _mm_getcsr() & ~_MM_EXCEPT_MASK;
        fault_after(domain, leave, [] {
            EXPECT_IS(FE_UPWARD, fegetround());
            fesetround(FE_DOWNWARD);
            _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
        });
        EXPECT(fegetround() == FE_UPWARD && (_mm_getcsr() & ~_MM_EXCEPT_MASK) == before);
    });
}

// Each fault abandons values on the x87 stack, which has room for eight.
RECOVERS(the_x87_stack_is_emptied, ANY) {
    static long double target;
    bailey_domain *domain = create();
    for (int round = 0; round < 10; round++)
        rolls_back(domain, BAILEY_FAULT_ACCESS, [] { *opaque(&target) = opaque(1.5L) * opaque(3.0L); });
    EXPECT(opaque(1.5L) * opaque(3.0L) == 4.5L);
}

static pthread_mutex_t mutexes[3] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                                     PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};
static pthread_mutex_t &mutex = mutexes[0], &recursive = mutexes[1];
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;

static bool is_free(pthread_mutex_t &lock) {
    bool taken = false;
    in_thread([&] { taken = pthread_mutex_trylock(&lock) == 0 && pthread_mutex_unlock(&lock) == 0; });
    return taken;
}

RECOVERS(mutexes_are_unlocked, ANY) {
    bailey_domain *domain = create();
    after_each_way_out([=](WayOut leave) {
        fault_after(domain, leave, [] {
            const timespec long_ago = {};
            EXPECT_IS(0, pthread_mutex_lock(&mutexes[0]));
            EXPECT_IS(0, pthread_mutex_trylock(&mutexes[1]));
            EXPECT_IS(0, pthread_mutex_lock(&mutexes[1]));
            EXPECT_IS(0, pthread_mutex_timedlock(&mutexes[2], &long_ago));
        });
        EXPECT(is_free(mutexes[0]) && is_free(mutexes[1]) && is_free(mutexes[2]));
    });
}

RECOVERS(read_write_locks_are_unlocked, ANY) {
    bailey_domain *domain = create();
    for (auto lock :
         {pthread_rwlock_rdlock, pthread_rwlock_wrlock, pthread_rwlock_tryrdlock, pthread_rwlock_trywrlock}) {
        undone(domain, [=] { EXPECT_IS(0, lock(&rwlock)); });
        EXPECT(pthread_rwlock_trywrlock(&rwlock) == 0 && pthread_rwlock_unlock(&rwlock) == 0);
    }
}

RECOVERS(only_locks_that_the_call_holds_are_unlocked, ANY) {
    bailey_domain *domain = create();
    pthread_mutex_lock(&mutex);
    pthread_mutex_lock(&recursive);
    undone(domain, [] {
        EXPECT_IS(EBUSY, pthread_mutex_trylock(&mutex));
        for (int depth = 0; depth < 3; depth++)
            pthread_mutex_lock(&recursive);
        pthread_mutex_unlock(&recursive);
    });
    EXPECT(!is_free(mutex) && !is_free(recursive));
    EXPECT(pthread_mutex_unlock(&recursive) == 0 && is_free(recursive));

    inside(domain, [] { pthread_mutex_lock(&recursive); });
    undone(domain, [] {});
    EXPECT(!is_free(recursive));
}

RECOVERS(locks_in_a_loan_or_the_domain_do_no_harm, ANY) {
    struct Locked {
        pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    };
    static Pages<Locked> lent;
    bailey_domain *domain = create();
    auto lock = [] {
        pthread_mutex_t *own = new pthread_mutex_t PTHREAD_MUTEX_INITIALIZER;
        EXPECT(pthread_mutex_lock(&lent.mutex) == 0 && pthread_mutex_lock(own) == 0);
        memset(own, 0xff, sizeof *own);
    };
    undone(domain, lock, {loan(lent)});
    EXPECT(is_filled(&lent, sizeof lent, 0));
}

RECOVERS(what_a_child_left_is_its_parents_to_clean_up, ANY) {
    int next = lowest_free_descriptor();
    undone(create(), [] { inside(create(), [] { pthread_mutex_lock(&mutex), dup(STDERR_FILENO); }); });
    EXPECT(is_free(mutex) && lowest_free_descriptor() == next);
}

static int count_descriptors() {
    int count = 0;
    for (int descriptor = 0; descriptor < 300; descriptor++)
        count += fcntl(descriptor, F_GETFD) != -1;
    return count;
}

RECOVERS(many_locks_and_descriptors_are_released, ANY) {
    static pthread_mutex_t many[100];
    int before = count_descriptors();
    undone(create(), [] {
        for (int round = 0; round < 3000; round++)
            EXPECT(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
        for (pthread_mutex_t &lock : many)
            EXPECT(pthread_mutex_lock(&lock) == 0 && dup(STDERR_FILENO) >= 0);
    });
    for (pthread_mutex_t &lock : many)
        EXPECT_IS(0, pthread_mutex_trylock(&lock));
    EXPECT_IS(before, count_descriptors());
}

RECOVERS(a_lock_too_many_is_a_fault, ANY) {
    static pthread_mutex_t many[257];
    rolls_back(create(), BAILEY_FAULT_CALL, [] {
        for (pthread_mutex_t &lock : many)
            pthread_mutex_lock(&lock);
    });
    for (pthread_mutex_t &lock : many)
        EXPECT_IS(0, pthread_mutex_trylock(&lock));
}

WORKS(a_domain_cannot_release_its_callers_lock, ANY) {
    pthread_mutex_lock(&mutex);
    EXPECT_IS(EPERM, inside(create(), [] { return pthread_mutex_unlock(&mutex); }));
    EXPECT(!is_free(mutex));
}

// sscanf registers a clean-up handler on the domain's stack, which the thread would run as it ends.
RECOVERS(a_fault_in_libc_leaves_no_cleanup_handler, ANY) {
    in_thread([] {
        bailey_domain *domain = create();
        auto scan = [] { sscanf("1", "%d", opaque<int *>(nullptr)); };
        EXPECT_IS(BAILEY_ROLLED_BACK, call(domain, scan));
        bailey_domain_destroy(domain);
        pthread_exit(nullptr);
    });
}

RECOVERS(descriptors_are_closed, ANY) {
    static int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    // An empty address has the kernel pick an unused abstract name.
    sockaddr_storage address = {AF_UNIX};
    socklen_t length = sizeof address;
    sockaddr *name = reinterpret_cast<sockaddr *>(&address);
    EXPECT(bind(listener, name, sizeof(sa_family_t)) == 0 && listen(listener, 2) == 0);
    EXPECT_IS(0, getsockname(listener, name, &length));
    for (int client = 0; client < 2; client++)
        EXPECT_IS(0, connect(socket(AF_UNIX, SOCK_STREAM, 0), name, length));

    int (*const openers[])(int *) = {
        [](int *) { return open("/dev/null", O_RDONLY); },
        [](int *) { return open64("/dev/null", O_RDONLY); },
        [](int *) { return openat(AT_FDCWD, "/dev/null", O_RDONLY); },
        [](int *) { return creat("/dev/null", 0600); },
        [](int *) { return dup(listener); },
        [](int *) { return dup2(listener, 150); },
        [](int *) { return dup3(listener, 151, O_CLOEXEC); },
        [](int *) { return fcntl(listener, F_DUPFD_CLOEXEC, 100); },
        [](int *) { return socket(AF_UNIX, SOCK_DGRAM, 0); },
        [](int *) { return accept(listener, nullptr, nullptr); },
        [](int *) { return accept4(listener, nullptr, nullptr, SOCK_CLOEXEC); },
        [](int *) { return eventfd(0, 0); },
        [](int *) { return epoll_create1(0); },
        [](int *ends) { return pipe(ends); },
        [](int *ends) { return pipe2(ends, O_CLOEXEC); },
        [](int *ends) { return socketpair(AF_UNIX, SOCK_STREAM, 0, ends); },
    };
    bailey_domain *domain = create();
    int before = count_descriptors();
    for (auto &opener : openers) {
        undone(domain, [&] {
            int ends[2];
            EXPECT(opener(ends) >= 0);
        });
        if (count_descriptors() != before)
            fail({}, "nothing left open by this opener", &opener - openers);
    }
}

RECOVERS(only_descriptors_that_the_call_opened_are_closed, ANY) {
    bailey_domain *domain = create();
    int kept = inside(domain, [] { return dup(STDERR_FILENO); });
    undone(domain, [=] { EXPECT_IS(kept, dup2(kept, kept)); });
    EXPECT(fcntl(kept, F_GETFD) != -1);

    Latch closed, reused;
    int number = lowest_free_descriptor();
    auto reuse = [&] { closed.wait(), EXPECT_IS(number, dup(kept)), reused.open(); };
    pthread_t thread = start_thread(reuse);
    undone(domain, [&] { EXPECT_IS(0, close(dup(kept))), closed.open(), reused.wait(); });
    pthread_join(thread, nullptr);
    EXPECT(fcntl(number, F_GETFD) != -1);
}

RECOVERS(a_damaged_or_vanished_lock_does_not_hurt_the_parent, ANY) {
    struct Locked {
        pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    };
    static Pages<Locked> lent;
    bailey_domain *domain = create();
    auto damage = [](pthread_mutex_t *lock) {
        const int robust = 16;
        lock->__data.__lock = lock->__data.__owner;
        lock->__data.__kind = robust;
    };
    undone(domain, [=] { pthread_mutex_lock(&lent.mutex), damage(&lent.mutex); }, {loan(lent)});
    undone(domain, [=] {
        Locked *own = new Locked;
        inside(create(), [=] { pthread_mutex_lock(&own->mutex); });
        damage(&own->mutex);
    });
    undone(domain, [] {
        bailey_domain *child = create();
        pthread_mutex_lock(&inside(child, [] { return new Locked; })->mutex);
        bailey_domain_destroy(child);
    });
}
