// mlockall works within an ordinary user's limit of 8 MiB, fills none of Bailey's tables, and locks what comes later.
// RUN: %same-as-plain
#include "memory_use.h"
#include <errno.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { PAGE = 4096 };

static int is_locked(void *address) {
    return madvise((void *)((uintptr_t)address & -PAGE), PAGE, MADV_COLD) != 0 && errno == EINVAL;
}

static void use_a_new_place(uintptr_t hint) {
    struct job *job = mmap((void *)hint, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(job != MAP_FAILED);
    init_job(job, 1);
    printf("%d, locked: %d\n", run_job(job), is_locked(job));
    REQUIRE(munmap(job, PAGE) == 0 && resident_kib() < 10 << 10);
}

int main(void) {
    static struct job job;
    init_job(&job, 0);
    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    use_a_new_place(0x600000000000);
    REQUIRE(munlockall() == 0 && !is_locked(&job));

    struct __user_cap_data_struct none[2] = {0};
    REQUIRE(syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0}, none) == 0);
    REQUIRE(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){8 << 20, 8 << 20}) == 0);
    REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0 && is_locked(&job));
    use_a_new_place(0x610000000000);

    REQUIRE(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){PAGE, PAGE}) == 0);
    REQUIRE(mlockall(MCL_CURRENT) != 0 && errno == ENOMEM);
    return 0;
}
