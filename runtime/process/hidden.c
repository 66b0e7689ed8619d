#include "process/hidden.h"

#include <asm/prctl.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "base/copy.h"
#include "base/fatal.h"
#include "base/kernel.h"
#include "base/mapping.h"
#include "base/modules.h"

/* Changes with the layout of hidden memory. */
#define SIGNATURE (0xba11e75160000200 + BAILEY_ABI_VERSION)
#define IS_ANY_RELEASE(signature) ((signature) >> 32 == SIGNATURE >> 32)
#define WINDOW_BYTES (BAILEY_WINDOW_END - BAILEY_WINDOW)
#define RECORD_DIRECTORY_BYTES (BAILEY_MIRROR_DIRECTORY - BAILEY_RECORD_DIRECTORY)
#define WITHHELD_SHIFT (WITHHELD_WINDOW - BAILEY_WINDOW)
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

static bool map_exactly(uintptr_t address, size_t size, int protection) {
    int error = map_at(address, size, protection);
    if (error == EEXIST)
        return false;
    if (error)
        fatal_out_of_address_space();
    /* These tables are sparse: a huge page would turn each record into 2 MiB. */
    KERNEL_CALL(SYS_madvise, address, size, MADV_NOHUGEPAGE);
    return true;
}

bool hidden_map(uintptr_t offset, size_t size) {
    if (offset + size > HIDDEN_LIMIT)
        fatal("the program has slots in more than 900 GiB of memory, which is the most that the records cover");
    if (!map_exactly(hidden_fixed()->base + offset, size, PROT_READ | PROT_WRITE))
        return false;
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
        fatal_out_of_address_space();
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

static void withhold(uintptr_t offset, size_t size) {
    uintptr_t start = hidden_fixed()->base + offset;
    if (KERNEL_CALL(SYS_mremap, start, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start + WITHHELD_SHIFT) < 0 ||
        !map_exactly(start, size, PROT_READ))
        fatal_out_of_address_space();
}

void hidden_withhold_records(void) {
    if (!hidden_fixed()->directory_shift)
        withhold(BAILEY_RECORD_DIRECTORY, RECORD_DIRECTORY_BYTES);
    hidden_fixed()->directory_shift = WITHHELD_SHIFT;
}

void hidden_end_shortcuts(void) {
    *HIDDEN_AT(size_t, BAILEY_SMALLEST_CARRY) = 1;
    *HIDDEN_AT(uint64_t, BAILEY_HAS_DOUBTS) = 1;
}

void hidden_protect_window(int key) {
    hidden_withhold_records();
    hidden_set_key(BAILEY_RECORD_DIRECTORY + WITHHELD_SHIFT, RECORD_DIRECTORY_BYTES, key);
    hidden_set_key(BAILEY_WINDOW, BAILEY_RECORD_DIRECTORY - BAILEY_WINDOW, key);
    hidden_set_key(BAILEY_MIRROR_DIRECTORY, BAILEY_WINDOW_END - BAILEY_MIRROR_DIRECTORY, key);
    hidden_fixed()->withheld_shift = WITHHELD_SHIFT;
    withhold(BAILEY_WINDOW, HIDDEN_FIXED - BAILEY_WINDOW);
    withhold(BAILEY_MIRROR_DIRECTORY, BAILEY_WINDOW_END - BAILEY_MIRROR_DIRECTORY);
    /* The fixed page is about to become read-only, so key 0, which pkey domains will close, is included now. */
    hidden_fixed()->keys_to_write = key_bits(key) | key_bits(0);
    hidden_fixed()->logs_without_keys = false;
    hidden_fixed()->records_key = key;
    hidden_fixed()->readiness = BEHIND_KEY;
    hidden_end_shortcuts();
    hidden_set_fixed_writable(false);
    write_pkru(read_pkru() | (key_bits(key) & WRITE_DISABLED_BITS));
}

void hidden_unmap(uintptr_t offset, size_t size) {
    KERNEL_CALL(SYS_munmap, hidden_fixed()->base + offset, size);
}

bool hidden_release(uintptr_t offset, size_t size) {
    return KERNEL_CALL(SYS_madvise, hidden_fixed()->base + offset, size, MADV_DONTNEED) == 0;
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
    *HIDDEN_AT(size_t, BAILEY_SMALLEST_CARRY) = WORD_BYTES;
    *HIDDEN_AT(copy_function *, BAILEY_MEMCPY) = *HIDDEN_AT(copy_function *, BAILEY_MEMMOVE) = copy_slowly;
    *HIDDEN_AT(uintptr_t, BAILEY_CANARY) = secret_word();
    *HIDDEN_AT(const char *, BAILEY_SINGLE_THREADED) = &__libc_single_threaded;
    *HIDDEN_AT(bool, HIDDEN_WIPED_BY_FORK) = true;
    KERNEL_CALL(SYS_madvise, base + HIDDEN_WIPED_BY_FORK, PAGE_BYTES, MADV_WIPEONFORK);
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
    for (int attempt = 0; attempt < PLACEMENT_ATTEMPTS; attempt++) {
        base = align_down(HIDDEN_ZONE_START + (secret_word() % BASE_SPAN), PAGE_BYTES);
        if (libraries - base >= HIDDEN_LIMIT + ROOM_TO_GROW &&
            map_exactly(base + BAILEY_WINDOW, WINDOW_BYTES, PROT_READ | PROT_WRITE)) {
            set_base(base);
            fill_window(base);
            return;
        }
    }
    fatal_out_of_address_space();
}

static void *attach_and_copy(void *destination, const void *source, size_t size) {
    hidden_enter();
    return (*HIDDEN_AT(copy_function *volatile, BAILEY_MEMMOVE))(destination, source, size);
}

/* A thread that is older than the runtime has a zero GS base, so its inline checks read the window's offsets as plain
 * addresses. Zeroes there send every check to the runtime, which sets the base: no check needs to test whether its
 * thread is ready. */
void hidden_admit_earlier_threads(void) {
    if (!map_exactly(BAILEY_WINDOW, WINDOW_BYTES, PROT_READ | PROT_WRITE))
        fatal("cannot join a process that already has threads, because addresses 0x70000000-0x78400000 are taken; "
              "load the hardened library earlier, or put libbailey.so.2 in LD_PRELOAD");
    *(volatile uintptr_t *)HIDDEN_STAND_IN_BASE = hidden_fixed()->base;
    *(copy_function *volatile *)BAILEY_MEMCPY = *(copy_function *volatile *)BAILEY_MEMMOVE = attach_and_copy;
    *(volatile uintptr_t *)BAILEY_CANARY = *HIDDEN_AT(uintptr_t, BAILEY_CANARY);
    *(const char *volatile *)BAILEY_SINGLE_THREADED = &__libc_single_threaded;
    for (size_t arena = 0; arena < GUARD_TABLE_BYTES; arena += WORD_BYTES)
        *(volatile uintptr_t *)(BAILEY_GUARD_TABLE + arena) = EACH_BYTE(BAILEY_GUARD_WRITE | BAILEY_GUARD_READ);
    KERNEL_CALL(SYS_mprotect, BAILEY_WINDOW, WINDOW_BYTES, PROT_READ);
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
