#include "base/own_memory.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/text.h"

#define PROC_BLOCK_BYTES 1024

static bool looks_like_memory(int descriptor, const struct stat *file) {
    struct statfs system = {0};
    return file->st_mode == (S_IFREG | S_IRUSR | S_IWUSR) && !file->st_size && file->st_blksize == PROC_BLOCK_BYTES &&
           (harmless_call(SYS_fstatfs, descriptor, (long)&system) != 0 || system.f_type == PROC_SUPER_MAGIC);
}

bool may_be_some_memory(int descriptor) {
    struct stat file = {0};
    return harmless_call(SYS_fstat, descriptor, (long)&file) == 0 && looks_like_memory(descriptor, &file);
}

/* An ordinary file costs one system call, the one that glibc's own fstat makes. */
bool is_some_memory(int descriptor) {
    struct stat file = {0};
    if (KERNEL_CALL(SYS_newfstatat, descriptor, "", &file, AT_EMPTY_PATH) != 0 || !looks_like_memory(descriptor, &file))
        return false;
    /* Of the files in /proc that get this far, only `mem` accepts a negative offset. */
    if (KERNEL_CALL(SYS_lseek, descriptor, INT64_MIN, SEEK_SET) != INT64_MIN)
        return false;
    KERNEL_CALL(SYS_lseek, descriptor, 0, SEEK_SET);
    return true;
}

/* Process ids mean little across namespaces, so look through the file for a value that was made just now. */
static bool shows_this_process(int descriptor) {
    volatile uint64_t fresh = (uint64_t)KERNEL_CALL(SYS_gettid) << 32 ^ __builtin_ia32_rdtsc();
    uint64_t seen = 0;
    return KERNEL_CALL(SYS_pread64, descriptor, &seen, sizeof seen, &fresh) == sizeof seen && seen == fresh;
}

bool is_own_memory(int descriptor) {
    if (!is_some_memory(descriptor))
        return false;
    if ((KERNEL_CALL(SYS_fcntl, descriptor, F_GETFL) & O_ACCMODE) != O_WRONLY)
        return shows_this_process(descriptor);
    TEXT(path, 48);
    text_add(&path, "/proc/thread-self/fd/");
    text_add_decimal(&path, (uint64_t)descriptor);
    int readable = (int)KERNEL_CALL(SYS_openat, AT_FDCWD, path.bytes, O_RDONLY | O_CLOEXEC);
    if (readable < 0)
        return true;
    bool is_own = shows_this_process(readable);
    KERNEL_CALL(SYS_close, readable);
    return is_own;
}
