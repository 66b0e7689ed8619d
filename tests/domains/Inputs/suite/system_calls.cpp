// What a domain's system calls cannot do to its parent.
#include "suite.h"

#include <dirent.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static bool is_open(int descriptor) {
    return fcntl(descriptor, F_GETFD) != -1;
}

static long raw_call(long number, long first = 0, long second = 0, long third = 0) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11");
    return number;
}

WORKS(the_parents_descriptors_cannot_be_closed_or_replaced, ANY) {
    static int theirs = open("/dev/zero", O_RDONLY);
    inside(create(), [] {
        int own = open("/dev/null", O_RDONLY);
        FAILS_WITH(EPERM, close(theirs));
        FAILS_WITH(EPERM, dup2(own, theirs));
        FAILS_WITH(EPERM, dup3(own, theirs, 0));
        EXPECT(dup2(theirs, own) == own && close(own) == 0);
        FAILS_WITH(EBADF, close(own));
    });
    char byte = 1;
    EXPECT(read(theirs, &byte, 1) == 1 && !byte);
}

WORKS(nor_by_any_other_route, PKEY) {
    static int theirs = dup(STDERR_FILENO);
    int own = inside(create(), [] {
        int own = dup(theirs);
        EXPECT_IS(-EPERM, raw_call(SYS_close, theirs));
        FAILS_WITH(EPERM, syscall(SYS_close, theirs));
        EXPECT_IS(0, close_range(0, ~0U, 0));
        return own;
    });
    EXPECT(is_open(theirs) && !is_open(own));
}

WORKS(a_descriptor_stays_the_domains_until_the_program_closes_it, ANY) {
    bailey_domain *domain = create();
    auto open_one = [] { return open("/dev/null", O_RDONLY); };
    int descriptor = inside(domain, open_one);
    EXPECT_IS(-1, inside(create(), [=] { return close(descriptor); }));
    EXPECT_IS(0, inside(domain, [=] { return close(descriptor); }));

    EXPECT(inside(domain, open_one) == descriptor && close(descriptor) == 0 && open_one() == descriptor);
    EXPECT(inside(domain, [=] { return close(descriptor); }) == -1 && close(descriptor) == 0);

    EXPECT(inside(domain, open_one) == descriptor && fclose(fdopen(descriptor, "r")) == 0);
    EXPECT(open("/dev/zero", O_RDONLY) == descriptor && inside(domain, [=] { return close(descriptor); }) == -1);
}

RECOVERS(received_descriptors_are_closed, ANY) {
    struct Message {
        char byte = 0;
        iovec bytes = {&byte, 1};
        alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
        msghdr header = {nullptr, 0, &bytes, 1, control, sizeof control, 0};
    } sent;
    static int ends[2];
    EXPECT_IS(0, socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
    *CMSG_FIRSTHDR(&sent.header) = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    EXPECT_IS(1, sendmsg(ends[0], &sent.header, 0));
    int next = lowest_free_descriptor();
    undone(create(), [=] {
        Message received;
        EXPECT(recvmsg(ends[1], &received.header, 0) == 1 && is_open(next));
    });
    EXPECT(!is_open(next));
}

RECOVERS(descriptors_that_libc_opens_for_itself_are_closed, PKEY) {
    int (*const openers[])() = {
        [] { return dirfd(opendir(".")); },
        [] { return inotify_init(); },
        [] { return signalfd(-1, new sigset_t(), 0); },
        [] { return (int)raw_call(SYS_dup, STDERR_FILENO); },
        [] {
            char name[] = "/tmp/bailey-XXXXXX";
            int descriptor = mkstemp(name);
            return unlink(name), descriptor;
        },
    };
    bailey_domain *domain = create();
    int next = lowest_free_descriptor();
    for (auto opener : openers) {
        undone(domain, [=] { EXPECT_IS(next, opener()); });
        EXPECT(!is_open(next));
    }
}

RECOVERS(a_domain_cannot_end_the_process, ANY) {
    void (*const endings[])() = {
        [] { _exit(3); },
        [] { _Exit(3); },
        [] { exit(3); },
        [] { quick_exit(3); },
        [] { syscall(SYS_exit, 3); },
        [] { raw_call(SYS_exit_group, 3); },
    };
    bailey_domain *domain = create();
    for (auto ending : endings)
        EXPECT_IS(BAILEY_ROLLED_BACK, call(domain, ending));
}

WORKS(nor_replace_or_copy_it, PKEY) {
    inside(create(), [] {
        FAILS_WITH(EPERM, execl("/bin/false", "false", nullptr));
        EXPECT_IS(-EPERM, raw_call(SYS_fork));
        EXPECT_IS(-EPERM, raw_call(SYS_munmap, (long)&forbidden & -PAGE, PAGE));
    });
}

RECOVERS(a_damaged_lock_pointer_changes_nothing, ANY) {
    bailey_domain *domain = create();
    void (*const takers[])(void *) = {
        [](void *place) { pthread_mutex_lock(static_cast<pthread_mutex_t *>(place)); },
        [](void *place) { pthread_mutex_trylock(static_cast<pthread_mutex_t *>(place)); },
        [](void *place) { pthread_rwlock_rdlock(static_cast<pthread_rwlock_t *>(place)); },
        [](void *place) { pthread_rwlock_wrlock(static_cast<pthread_rwlock_t *>(place)); },
    };
    static long victim[16];
    for (char contents : {'\0', 'a', '\1'}) {
        for (auto take : takers) {
            memset(victim, contents, sizeof victim);
            rolls_back(domain, BAILEY_FAULT_CALL, [=] { take(victim); });
            EXPECT(is_filled(victim, sizeof victim, contents));
        }
    }
    inside(domain, [] { pthread_mutex_unlock(reinterpret_cast<pthread_mutex_t *>(victim)); });
    EXPECT(is_filled(victim, sizeof victim, 1));
}
