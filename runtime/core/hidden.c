#include "core/hidden.h"

#include <asm/prctl.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "core/copy.h"
#include "core/fatal.h"
#include "core/kernel.h"

#define SIGNATURE (0xba11e75160000000 + BAILEY_ABI_VERSION)
#define WINDOW_BYTES (BAILEY_WINDOW_END - BAILEY_WINDOW)
#define RESERVED_ONLY (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
/* The kernel puts programs, heaps and libraries outside this range. */
#define LOWEST_BASE ((uintptr_t)1 << 40)
#define BASE_SPAN ((uintptr_t)3 << 44)
#define PLACEMENT_ATTEMPTS 16

/* Where threads older than the runtime read the base, in the stand-in window that they see. */
#define STAND_IN_BASE (HIDDEN_STATE + PAGE_BYTES)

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

static bool map_exactly(uintptr_t address, size_t size, int protection) {
    long result = KERNEL_CALL(SYS_mmap, address, size, protection, RESERVED_ONLY | MAP_FIXED_NOREPLACE, -1, 0);
    if (result == -EEXIST)
        return false;
    if (result >= 0 && (uintptr_t)result != address) {
        /* Valgrind takes MAP_FIXED_NOREPLACE for a hint. */
        KERNEL_CALL(SYS_munmap, result, size);
        if (KERNEL_CALL(SYS_msync, address, PAGE_BYTES, MS_ASYNC) != -ENOMEM)
            return false;
        result = KERNEL_CALL(SYS_mmap, address, size, protection, RESERVED_ONLY | MAP_FIXED, -1, 0);
    }
    if (result < 0)
        fatal_out_of_address_space();
    /* These tables are sparse: a huge page would turn each record into 2 MiB. */
    KERNEL_CALL(SYS_madvise, address, size, MADV_NOHUGEPAGE);
    return true;
}

bool hidden_map(uintptr_t offset, size_t size) {
    return map_exactly(hidden_state()->base + offset, size, PROT_READ | PROT_WRITE);
}

void hidden_unmap(uintptr_t offset, size_t size) {
    KERNEL_CALL(SYS_munmap, hidden_state()->base + offset, size);
}

bool hidden_release(uintptr_t offset, size_t size) {
    return KERNEL_CALL(SYS_madvise, hidden_state()->base + offset, size, MADV_DONTNEED) == 0;
}

static uintptr_t random_base(void) {
    volatile uintptr_t copy = 0;
    if (KERNEL_CALL(SYS_getrandom, &copy, sizeof copy, GRND_INSECURE) < 0 &&
        KERNEL_CALL(SYS_getrandom, &copy, sizeof copy, 0) < 0)
        fatal("cannot place the records at random: the system call getrandom is blocked");
    uintptr_t random = copy;
    copy = 0;
    return align_down(LOWEST_BASE + random % BASE_SPAN, PAGE_BYTES);
}

static void create_window(void) {
    uintptr_t base = current_base();
    if (base) {
        /* Another copy of the runtime, as after dlmopen, shares its window. */
        if (KERNEL_CALL(SYS_msync, base + HIDDEN_STATE, PAGE_BYTES, MS_ASYNC) != 0 ||
            hidden_state()->signature != SIGNATURE)
            fatal("the GS base is already in use by something else in this process");
        return;
    }
    for (int attempt = 0; attempt < PLACEMENT_ATTEMPTS; attempt++) {
        base = random_base();
        if (map_exactly(base + BAILEY_WINDOW, WINDOW_BYTES, PROT_READ | PROT_WRITE)) {
            set_base(base);
            hidden_state()->signature = SIGNATURE;
            hidden_state()->base = base;
            *HIDDEN_AT(size_t, BAILEY_SMALLEST_CARRY) = WORD_BYTES;
            *HIDDEN_AT(copy_function *, BAILEY_MEMCPY) = *HIDDEN_AT(copy_function *, BAILEY_MEMMOVE) = copy_slowly;
            return;
        }
    }
    fatal_out_of_address_space();
}

/* Hardened ifunc resolvers run before any constructor, so the window is made by a resolver of our own. The loader
 * relocates a library before those that need it, and the driver puts the archive first in a static link. */
static void (*resolve_early_start(void))(void) {
    create_window();
    return create_window;
}
void early_start(void) __attribute__((ifunc("resolve_early_start")));
__attribute__((used, retain)) static void (*const early_start_reference)(void) = early_start;

static void *attach_and_copy(void *destination, const void *source, size_t size) {
    hidden_attach_thread();
    return (*HIDDEN_AT(copy_function *volatile, BAILEY_MEMMOVE))(destination, source, size);
}

/* Such a thread has a zero base, so its inline checks read the window's offsets as plain addresses. Zeroes there send
 * every one of them to the runtime, which sets the base: no check needs to test whether its thread is ready. */
void hidden_admit_earlier_threads(void) {
    if (!map_exactly(BAILEY_WINDOW, WINDOW_BYTES, PROT_READ | PROT_WRITE))
        fatal("cannot join a process that already has threads, because addresses 0x70000000-0x78400000 are taken; "
              "load the hardened library earlier, or put libbailey.so.1 in LD_PRELOAD");
    *(volatile uintptr_t *)STAND_IN_BASE = hidden_state()->base;
    *(copy_function *volatile *)BAILEY_MEMCPY = *(copy_function *volatile *)BAILEY_MEMMOVE = attach_and_copy;
    KERNEL_CALL(SYS_mprotect, BAILEY_WINDOW, WINDOW_BYTES, PROT_READ);
}

KEEPS_REGISTERS void hidden_attach_thread(void) {
    set_base(*(volatile uintptr_t *)STAND_IN_BASE);
}
