#include "process/hidden.h"

#include <asm/prctl.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "base/copy.h"
#include "base/fatal.h"
#include "base/kernel.h"
#include "base/limits.h"
#include "base/mapping.h"
#include "base/modules.h"

/* Changes with the layout of hidden memory. */
#define SIGNATURE (0xba11e75160000200 + BAILEY_ABI_VERSION)
#define IS_ANY_RELEASE(signature) ((signature) >> 32 == SIGNATURE >> 32)
#define BASE_SPAN (HIDDEN_ZONE_END - HIDDEN_LIMIT - HIDDEN_ZONE_START)
#define ROOM_TO_GROW ((uintptr_t)2 << 40)
#define PLACEMENT_ATTEMPTS 32

static uintptr_t current_base(void) {
    volatile uintptr_t copy = 0;
    KERNEL_CALL(SYS_arch_prctl, ARCH_GET_GS, &copy);
    uintptr_t base = copy;
    copy = 0;
    return base;
}

static void set_base(uintptr_t base) {
    if (KERNEL_CALL(SYS_arch_prctl, ARCH_SET_GS, base) != 0)
        fatal("cannot set the GS base: the system call arch_prctl is blocked");
}

/* After mlockall a new mapping is locked and filled, but one that grows keeps its flags. A racing thread may have
 * mapped the first page, and is helped with the rest. */
static int map_unlocked(uintptr_t address, size_t size, int protection) {
    int error = map_at(address, PAGE_BYTES, protection);
    if (error && error != EEXIST)
        return error;
    KERNEL_CALL(SYS_munlock, address, PAGE_BYTES);
    int refusal = error_of(KERNEL_CALL(SYS_mremap, address, PAGE_BYTES, size, 0));
    if (error || !refusal || KERNEL_CALL(SYS_msync, address, size, MS_ASYNC) == 0)
        return error;
    KERNEL_CALL(SYS_munmap, address, PAGE_BYTES);
    return refusal;
}

/* `locking` is what is known of mlockall, and becomes what the kernel has shown. A call that we did not see, such as a
 * foreign program's, shows as EAGAIN. */
static int map_unfilled(uintptr_t address, size_t size, int protection, enum locking *locking) {
    int error = *locking == LOCKS_NOTHING ? map_at(address, size, protection) : EAGAIN;
    if (error == EAGAIN) {
        *locking = *locking == LOCKS_NOTHING ? LOCKS_SOME : *locking;
        error = map_unlocked(address, size, protection);
    }
    if (error)
        return error;
    if (*locking == LOCKS_EVERYTHING && !lock_sparse(address, size))
        *locking = LOCKS_A_LITTLE;
    /* A huge page would turn each record into 2 MiB. */
    KERNEL_CALL(SYS_madvise, address, size, MADV_NOHUGEPAGE);
    return 0;
}

int map_sparse(uintptr_t address, size_t size, int protection) {
    enum locking known = hidden_wiped()->locking;
    enum locking shown = known;
    int error = map_unfilled(address, size, protection, &shown);
    if (shown != known) {
        HIDDEN_WRITING;
        hidden_wiped()->locking = shown;
    }
    return error;
}

bool lock_sparse(uintptr_t address, size_t size) {
    return KERNEL_CALL(SYS_mlock2, address, size, MLOCK_ONFAULT) == 0;
}

bool discard_pages(uintptr_t address, size_t size) {
    long result = KERNEL_CALL(SYS_madvise, address, size, MADV_DONTNEED);
    return (result == -EINVAL ? KERNEL_CALL(SYS_madvise, address, size, MADV_DONTNEED_LOCKED) : result) == 0;
}

bool hidden_map(uintptr_t offset, size_t size) {
    int error = map_sparse(hidden_fixed()->base + offset, size, PROT_READ | PROT_WRITE);
    if (error == EEXIST)
        return false;
    if (error)
        fatal_cannot_map(size, error);
    KERNEL_CALL(SYS_madvise, hidden_fixed()->base + offset, size, MADV_DONTDUMP);
    if (hidden_fixed()->records_key)
        hidden_set_key(offset, size, hidden_fixed()->records_key);
    return true;
}

void hidden_set_key(uintptr_t offset, size_t size, int key) {
    long result = KERNEL_CALL(SYS_pkey_mprotect, hidden_fixed()->base + offset, size, PROT_READ | PROT_WRITE, key);
    if (result < 0)
        fatal("cannot give the records their protection key: pkey_mprotect failed; raise vm.max_map_count");
}

void hidden_set_fixed_writable(bool is_writable) {
    int protection = is_writable ? PROT_READ | PROT_WRITE : PROT_READ;
    uintptr_t base = hidden_fixed()->base;
    if (hidden_fixed()->records_key &&
        (KERNEL_CALL(SYS_pkey_mprotect, base + HIDDEN_FIXED, PAGE_BYTES, protection, 0) < 0 ||
         KERNEL_CALL(SYS_pkey_mprotect, base + BAILEY_GUARD_TABLE, GUARD_TABLE_BYTES, protection, 0) < 0))
        fatal_cannot_map(0, ENOMEM);
}

void hidden_store(void HIDDEN *to, const void *from, size_t size) {
    size_t done = 0;
    for (; done + WORD_BYTES <= size; done += WORD_BYTES)
        *HIDDEN_AT(unaligned_word, (uintptr_t)to + done) = load_word((uintptr_t)from + done);
    for (; done < size; done++)
        ((char HIDDEN *)to)[done] = ((const char *)from)[done];
}

void hidden_load(void *to, const void HIDDEN *from, size_t size) {
    for (size_t done = 0; done < size; done += WORD_BYTES)
        *(unaligned_word *)((char *)to + done) = *HIDDEN_AT(unaligned_word, (uintptr_t)from + done);
}

void hidden_protect_window(int key) {
    hidden_set_key(BAILEY_WINDOW, WINDOW_BYTES, key);
    /* The fixed page is about to become read-only, so key 0, which pkey domains will close, is included now. */
    hidden_fixed()->keys_to_write = key_bits(key) | key_bits(0);
    hidden_fixed()->logs_quickly = false;
    hidden_fixed()->records_key = key;
    hidden_fixed()->readiness = BEHIND_KEY;
    hidden_set_fixed_writable(false);
    write_pkru(read_pkru() | (key_bits(key) & WRITE_DISABLED_BITS));
}

void hidden_unmap(uintptr_t offset, size_t size) {
    KERNEL_CALL(SYS_munmap, hidden_fixed()->base + offset, size);
}

/* Leaves no copy on the stack. */
static uintptr_t secret_word(void) {
    volatile uintptr_t copy = 0;
    if (random_word(&copy))
        fatal("cannot place the records at random: the system call getrandom is blocked");
    uintptr_t random = copy;
    copy = 0;
    return random;
}

/* Where the kernel is placing mappings. Under a large stack limit that is inside the hidden zone, and moves downwards,
 * so the base must leave it room. */
static uintptr_t where_the_kernel_maps(void) {
    long page = KERNEL_CALL(SYS_mmap, 0, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    KERNEL_CALL(SYS_munmap, page, PAGE_BYTES);
    return page;
}

static void fill_window(uintptr_t base) {
    hidden_fixed()->signature = SIGNATURE;
    hidden_fixed()->base = base;
    hidden_fixed()->readiness = READY;
    hidden_fixed()->is_basic = true;
    *HIDDEN_AT(uint64_t, BAILEY_HOME_MASK) = BAILEY_HOME_COUNT - 1;
    /* No value is at home at index 0, not even null. */
    *HIDDEN_AT(uintptr_t, BAILEY_VALUES) = BAILEY_RECORD_NULL;
    HIDDEN_AT(uintptr_t, BAILEY_VALUES)[BAILEY_INDEX_RELAXED] = BAILEY_RECORD_RELAXED;
    *HIDDEN_AT(copy_function *, BAILEY_MEMCPY) = *HIDDEN_AT(copy_function *, BAILEY_MEMMOVE) = copy_slowly;
    *HIDDEN_AT(uintptr_t, BAILEY_CANARY) = secret_word();
    *HIDDEN_AT(const char *, BAILEY_SINGLE_THREADED) = &__libc_single_threaded;
    hidden_wiped()->is_original = true;
    KERNEL_CALL(SYS_madvise, base + HIDDEN_WIPED_BY_FORK, PAGE_BYTES, MADV_WIPEONFORK);
}

int map_window(uintptr_t address) {
    int error = map_unfilled(address, WINDOW_BYTES, PROT_READ | PROT_WRITE, &(enum locking){LOCKS_NOTHING});
    if (!error)
        KERNEL_CALL(SYS_madvise, address, WINDOW_BYTES, MADV_DONTDUMP);
    return error;
}

void hidden_create_window(void) {
    uintptr_t base = current_base();
    if (base) {
        /* Another copy of the runtime, as after dlmopen, shares its window. */
        if (KERNEL_CALL(SYS_msync, base + HIDDEN_FIXED, PAGE_BYTES, MS_ASYNC) != 0 ||
            !IS_ANY_RELEASE(hidden_fixed()->signature))
            fatal("the GS base is already in use by something else in this process");
        if (hidden_fixed()->signature != SIGNATURE)
            fatal_mix_of_releases();
        return;
    }
    uintptr_t libraries = where_the_kernel_maps();
    int error = EEXIST;
    for (int attempt = 0; attempt < PLACEMENT_ATTEMPTS && error == EEXIST; attempt++) {
        base = align_down(HIDDEN_ZONE_START + (secret_word() % BASE_SPAN), PAGE_BYTES);
        if (libraries - base >= HIDDEN_LIMIT + ROOM_TO_GROW)
            error = map_window(base + BAILEY_WINDOW);
    }
    if (error)
        fatal_cannot_map(WINDOW_BYTES, error);
    set_base(base);
    fill_window(base);
}

KEEPS_REGISTERS void hidden_enter_slowly(void) {
    if (hidden_fixed()->readiness == NOT_ATTACHED)
        set_base(*(volatile uintptr_t *)HIDDEN_STAND_IN_BASE);
    if (hidden_fixed()->readiness != BEHIND_KEY)
        return;
    /* A signal handler starts with the records' key closed to reads, and siglongjmp leaves it closed. */
    uint32_t bits = key_bits(hidden_fixed()->records_key);
    uint32_t now = read_pkru();
    if (now & bits & ACCESS_DISABLED_BITS)
        write_pkru((now & ~bits) | (bits & WRITE_DISABLED_BITS));
}

extern __attribute__((visibility("hidden"))) char __start_bailey_ro_after_start[], __stop_bailey_ro_after_start[];

void make_variables_read_only(void) {
    /* The first lookup caches the program's headers in one of these variables, so it must not come later. */
    struct module module;
    module_containing(0, &module);
    KERNEL_CALL(SYS_mprotect, __start_bailey_ro_after_start,
                __stop_bailey_ro_after_start - __start_bailey_ro_after_start, PROT_READ);
}
