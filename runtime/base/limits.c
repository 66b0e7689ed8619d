#include "base/limits.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/fatal.h"
#include "base/kernel.h"

/* One call may split a mapping, and the kernel keeps a few in hand for mremap. */
#define SPARE_MAPPINGS 8

static int digit_value(char digit) {
    return digit >= '0' && digit <= '9' ? digit - '0' : digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : INT8_MAX;
}

uint64_t parse_number(const char *text, unsigned base, const char **end) {
    uint64_t number = 0;
    for (; (unsigned)digit_value(*text) < base; text++)
        number = (number * base) + digit_value(*text);
    if (end)
        *end = text;
    return number;
}

uint64_t resource_limit(int resource) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    KERNEL_CALL(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

/* `last` has the line's last eight bytes. */
static struct mapping parse_mapping(const char *head, uint64_t last) {
    const char *at = NULL;
    struct mapping mapping = {.start = parse_number(head, 16, &at),
                              .is_main_stack = last == load_word((uintptr_t)" [stack]")};
    mapping.size = parse_number(at + 1, 16, &at) - mapping.start;
    mapping.protection =
        (at[1] == 'r' ? PROT_READ : 0) | (at[2] == 'w' ? PROT_WRITE : 0) | (at[3] == 'x' ? PROT_EXEC : 0);
    return mapping;
}

long for_each_mapping(void (*visit)(const struct mapping *mapping, void *context), void *context) {
    long file = KERNEL_CALL(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return file;
    long count = 0;
    /* Not initialised, which would call memset before a static program has chosen one. */
    char bytes[1024];
    char head[40];
    size_t length = 0;
    uint64_t last = 0;
    long size = 0;
    while ((size = KERNEL_CALL(SYS_read, file, bytes, sizeof bytes)) > 0) {
        for (long index = 0; index < size; index++) {
            if (length < sizeof head)
                head[length++] = bytes[index];
            if (bytes[index] != '\n') {
                last = (last >> 8) | ((uint64_t)(uint8_t)bytes[index] << 56);
                continue;
            }
            struct mapping mapping = parse_mapping(head, last);
            if (visit && mapping.start < USER_ADDRESS_LIMIT)
                visit(&mapping, context);
            length = 0;
            count++;
        }
    }
    KERNEL_CALL(SYS_close, file);
    return size ?: count;
}

static bool has_too_many_mappings(void) {
    char text[24];
    long file = KERNEL_CALL(SYS_openat, AT_FDCWD, "/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC);
    long size = KERNEL_CALL(SYS_read, file, text, sizeof text - 1);
    KERNEL_CALL(SYS_close, file);
    text[size > 0 ? size : 0] = 0;
    return size > 0 && for_each_mapping(NULL, NULL) + SPARE_MAPPINGS >= (long)parse_number(text, 10, NULL);
}

/* Memory that cannot be written counts against the address space alone. */
static bool has_address_space(size_t size) {
    return KERNEL_CALL(SYS_mmap, 0, size ?: PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != -ENOMEM;
}

#define NEEDS ": Bailey reserves about 300 MiB, and up to twice what the program maps; "

void fatal_cannot_map(size_t size, int error) {
    if (error == EAGAIN)
        fatal("out of locked memory after mlockall; raise the limit (ulimit -l, RLIMIT_MEMLOCK)");
    if (error == EEXIST)
        fatal("the program has mapped something where Bailey keeps its tables");
    if (error != ENOMEM)
        fatal("cannot map memory for Bailey's tables: the system call mmap is blocked");
    if (has_too_many_mappings())
        fatal("out of mappings: the process has as many as the kernel allows; raise vm.max_map_count");
    if (!has_address_space(size))
        fatal("out of address space" NEEDS "raise the limit (ulimit -v, RLIMIT_AS)");
    if (resource_limit(RLIMIT_DATA) != RLIM_INFINITY)
        fatal("out of writable memory" NEEDS "raise the limit (ulimit -d, RLIMIT_DATA)");
    fatal("the kernel will commit no more memory" NEEDS
          "add swap, or see vm.overcommit_memory and vm.overcommit_ratio");
}
