// After mlockall within an ordinary user's limit, every page that holds the program's data is locked, wherever Bailey
// keeps it: locals on old and new stacks, checked data, a jump buffer's registers and a domain's heap.
// RUN: %bailey-cc -O2 -I%support %s -o %t.exact -pthread && %t.exact | FileCheck %s
// RUN: %bailey-cc -O2 -fbailey-returns=split -I%support %s -o %t.split -pthread && %t.split | FileCheck %s
// RUN: %t.split current | FileCheck %s
// RUN: %on-keys env BAILEY_OPTIONS=records=pkey %t.split | FileCheck %s
// RUN: %bailey-cc -O2 -fbailey-guard -DDOMAIN -I%support %s -o %t.domain -pthread && %t.domain | FileCheck %s
// UNSUPPORTED: guard, monitored
// CHECK: all locked
#include "ordinary.h"
#include <bailey/data.h>
#include <bailey/domain.h>
#include <errno.h>
#include <linux/capability.h>
#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, LIMIT = 8 << 20, BLOCK = 256 << 10 };
#define SECRET 0x5ec2e75ec2e70001L

struct account {
    BAILEY_CHECKED long secret;
};

static int is_locked(const void *address) {
    return msync((void *)((uintptr_t)address & -PAGE), PAGE, MS_INVALIDATE) != 0 && errno == EBUSY;
}

// Returns how many pages have the secret.
static int require_secret_locked(void) {
    static unsigned char resident[(256 << 20) / PAGE];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    char rights[5];
    for (uintptr_t start, end; fscanf(maps, "%lx-%lx %4s%*[^\n]", &start, &end, rights) == 3;) {
        if (rights[1] != 'w' || end - start > sizeof resident * PAGE || mincore((void *)start, end - start, resident))
            continue;
        for (uintptr_t page = start; page < end; page += PAGE) {
            int has_secret = 0;
            for (size_t word = 0; resident[(page - start) / PAGE] & 1 && word < PAGE / sizeof(long); word++)
                has_secret |= ((volatile long *)page)[word] == SECRET;
            REQUIRE(!has_secret || is_locked((void *)page));
            count += has_secret;
        }
    }
    fclose(maps);
    return count;
}

NOINLINE void require_locked(volatile char *bytes, size_t size) {
    for (size_t done = 0; done < size; done += PAGE / 2) {
        bytes[done] = 1;
        REQUIRE(is_locked((void *)(bytes + done)));
    }
}

NOINLINE void descend(int depth) {
    char small[100], large[40 << 10], variable[depth + PAGE];
    if (depth)
        descend(depth - 1);
    require_locked(small, sizeof small);
    require_locked(large, sizeof large);
    require_locked(variable, sizeof variable);
}

static void *descend_in_thread(void *unused) {
    descend(2);
    return unused;
}

NOINLINE void store(struct account *account) {
    account->secret = SECRET;
}

NOINLINE void save_in_register(jmp_buf buffer) {
    __asm__ volatile("mov %0, %%r15" : : "i"(SECRET) : "r15");
    setjmp(buffer);
}

// Each is at a new address, and all together they would pass the limit.
static void use_new_mappings(void) {
    for (uintptr_t n = 0; n < 100; n++) {
        char *block = mmap((void *)(0x600000000000 + (n * BLOCK)), BLOCK, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        pthread_t thread;
        pthread_attr_t attributes;
        REQUIRE(block != MAP_FAILED && pthread_attr_init(&attributes) == 0);
        REQUIRE(pthread_attr_setstack(&attributes, block + PAGE, BLOCK - PAGE) == 0);
        REQUIRE(pthread_create(&thread, &attributes, descend_in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
        store((struct account *)block);
        if (n % 40 == 0)
            REQUIRE(require_secret_locked() >= 10);
        REQUIRE(munmap(block, BLOCK) == 0);
    }
}

// libc maps each block, and each ends up lower than the last. All their copies together would pass the limit.
static void use_large_blocks(void) {
    REQUIRE(mallopt(M_MMAP_THRESHOLD, BLOCK / 2));
    for (int n = 0; n < 100; n++) {
        char *block = malloc(BLOCK);
        REQUIRE(block);
        for (size_t offset = 0; offset < BLOCK; offset += PAGE)
            store((struct account *)(block + offset));
        REQUIRE(n % 2 || (block = realloc(block, 2 * (size_t)BLOCK)));
        if (n % 45 == 0)
            REQUIRE(require_secret_locked() >= 2 * BLOCK / PAGE);
        char *start = block - ((uintptr_t)block % PAGE);
        free(block);
        REQUIRE(mmap(start, BLOCK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == start);
        REQUIRE(munlock(start, BLOCK) == 0);
    }
}

#ifdef DOMAIN
static void lock_with_domains(void) {
    bailey_domain *large =
        bailey_domain_create(&(bailey_domain_options){.size = sizeof(bailey_domain_options), .heap_limit = 2 * LIMIT});
    REQUIRE(large && bailey_domain_alloc(large, 1) && mlockall(MCL_CURRENT) != 0 && errno == ENOMEM);
    bailey_domain_destroy(large);
    bailey_domain *small = bailey_domain_create(
        &(bailey_domain_options){.size = sizeof(bailey_domain_options), .heap_limit = BLOCK, .stack_size = BLOCK});
    void *block = small ? bailey_domain_alloc(small, 1) : NULL;
    REQUIRE(block && mlockall(MCL_CURRENT) == 0 && is_locked(block));
}
#endif

int main(int argc, char **argv) {
    static _Alignas(PAGE) struct account early, late;
    static _Alignas(PAGE) jmp_buf early_jump, late_jump;
    struct __user_cap_data_struct none[2] = {0};
    REQUIRE(syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0}, none) == 0);
    REQUIRE(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){LIMIT, LIMIT}) == 0);
    char live[3 * PAGE];
    store(&early);
    save_in_register(early_jump);
#ifdef DOMAIN
    lock_with_domains();
#else
    REQUIRE(mlockall(argc > 1 ? MCL_CURRENT : MCL_CURRENT | MCL_FUTURE) == 0);
    require_locked(live, sizeof live);
    descend(12);
    store(&late);
    save_in_register(late_jump);
    // Four pages of the program's, and a copy of each.
    REQUIRE(require_secret_locked() >= 8);
    if (argc == 1) {
        use_new_mappings();
        use_large_blocks();
    }
#endif
    puts("all locked");
    return 0;
}
