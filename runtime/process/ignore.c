#include "process/ignore.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/kernel.h"
#include "process/hidden.h"

/* The list follows it. */
struct loaded_list {
    const struct loaded_list *earlier;
};

RO_AFTER_START const struct loaded_list *ignore_lists;

static struct ignore_list *list_in(const struct loaded_list *loaded) {
    return (struct ignore_list *)(loaded + 1);
}

static long map_zeroes(size_t size) {
    return KERNEL_CALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int add_list(const uint8_t *file, size_t size, struct ignore_mistake *mistake) {
    size_t room = sizeof(struct loaded_list) + ignore_list_room(size);
    long address = map_zeroes(room);
    if (address < 0)
        return error_of(address);
    struct loaded_list *loaded = (struct loaded_list *)address;
    *mistake = ignore_list_parse(list_in(loaded), file, size);
    if (mistake->problem)
        return EILSEQ;
    loaded->earlier = ignore_lists;
    ignore_lists = loaded;
    return error_of(KERNEL_CALL(SYS_mprotect, loaded, room, PROT_READ));
}

static int read_list(long descriptor, struct ignore_mistake *mistake) {
    struct stat file = {0};
    KERNEL_CALL(SYS_fstat, descriptor, &file);
    bool is_null_device = S_ISCHR(file.st_mode) && file.st_rdev == makedev(1, 3);
    if (S_ISDIR(file.st_mode))
        return EISDIR;
    if (!S_ISREG(file.st_mode) && !is_null_device)
        mistake->problem = "not a regular file; each process reads the list anew, so it cannot be a pipe or a device";
    else if ((size_t)file.st_size > IGNORE_LIST_LIMIT)
        mistake->problem = "larger than the limit of 1 MiB";
    if (mistake->problem)
        return EILSEQ;

    size_t capacity = (size_t)file.st_size + 1;
    long buffer = map_zeroes(capacity);
    if (buffer < 0)
        return error_of(buffer);
    size_t size = 0;
    long got = 0;
    do {
        got = KERNEL_CALL(SYS_read, descriptor, buffer + size, file.st_size - size);
        size += got > 0 ? got : 0;
    } while (got > 0 || got == -EINTR);
    int error = error_of(got) ?: add_list((const uint8_t *)buffer, size, mistake);
    KERNEL_CALL(SYS_munmap, buffer, capacity);
    return error;
}

int ignore_add_file(const char *path, struct ignore_mistake *mistake) {
    *mistake = (struct ignore_mistake){0};
    long descriptor = KERNEL_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return error_of(descriptor);
    int error = read_list(descriptor, mistake);
    KERNEL_CALL(SYS_close, descriptor);
    return error;
}

/* Entries are numbered from 1, through all the lists. NULL if there is no such entry. */
static const struct ignore_entry *entry_numbered(size_t number) {
    for (const struct loaded_list *loaded = ignore_lists; loaded && number; loaded = loaded->earlier) {
        if (number <= list_in(loaded)->count)
            return &list_in(loaded)->entries[number - 1];
        number -= list_in(loaded)->count;
    }
    return NULL;
}

/* The number of an entry that matches, or 0. */
static size_t search(const char *name) {
    const struct ignore_entry *entry = NULL;
    for (size_t number = 1; (entry = entry_numbered(number)); number++)
        if (ignore_entry_matches(entry, name))
            return number;
    return 0;
}

/* An answer is one word: the low bits of a name's address, above what `search` gave. It is only a hint of which entry
 * to try, so no change to this table can relax anything. */
#define NUMBER_BITS 22
#define ANSWER_SHIFT 14
#define ANSWER_PROBES 8
static uint64_t answers[(1 << ANSWER_SHIFT) + ANSWER_PROBES];

bool ignore_names(const char *name) {
    uint64_t key = (uintptr_t)name << NUMBER_BITS;
    uint64_t *place = &answers[((uintptr_t)name * HASH_MULTIPLIER) >> (64 - ANSWER_SHIFT)];
    for (const uint64_t *last = place + ANSWER_PROBES - 1;; place++) {
        uint64_t answer = __atomic_load_n(place, __ATOMIC_RELAXED);
        if (answer == key)
            return false;
        bool is_ours = (answer ^ key) >> NUMBER_BITS == 0;
        const struct ignore_entry *entry = is_ours ? entry_numbered(answer ^ key) : NULL;
        if (entry && ignore_entry_matches(entry, name))
            return true;
        if (is_ours || !answer || place == last)
            break;
    }
    size_t number = search(name);
    HIDDEN_WRITING;
    if (number >> NUMBER_BITS == 0)
        __atomic_store_n(place, key | number, __ATOMIC_RELAXED);
    return number;
}

void ignore_forget_answers(void) {
    HIDDEN_WRITING;
    /* Reading first keeps untouched pages untouched. */
    for (size_t index = 0; has_ignore_lists() && index < sizeof answers / sizeof *answers; index++)
        if (answers[index])
            __atomic_store_n(&answers[index], 0, __ATOMIC_RELAXED);
}
