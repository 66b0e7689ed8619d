/* Opening files, controlling descriptors, and reading folders. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "abi/private_requests.h"
#include "base/own_memory.h"
#include "private/handles.h"
#include "private/libc/serve.h"

/* /proc/PID/mem has endless names, so a file is judged once it is open. */
static int refusing_memory(int descriptor) {
    if (descriptor < 0 || !is_some_memory(descriptor))
        return descriptor;
    close(descriptor);
    return failure(EACCES);
}

int serve_openat(int folder, const char *path, int flags, more_arguments more) {
    bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    return refusing_memory(openat(folder, path, flags, has_mode ? (mode_t)next_argument(&more) : 0));
}

int serve_open(const char *path, int flags, more_arguments more) {
    return serve_openat(AT_FDCWD, path, flags, more);
}

int serve_creat(const char *path, mode_t mode) {
    return refusing_memory(creat(path, mode));
}

/* The argument is an int, or a pointer to a struct with no pointers in it. A public pointer fits in 32 bits, so the low
 * half serves for both. */
int serve_fcntl(int descriptor, int command, more_arguments more) {
    return fcntl(descriptor, command, (uintptr_t)(uint32_t)next_argument(&more));
}

/* As with fcntl. */
int serve_ioctl(int descriptor, unsigned request, more_arguments more) {
    if (!is_plain_ioctl(request))
        refuse("was given a request that only a BAILEY_TRUSTED function may make");
    return ioctl(descriptor, request, (uintptr_t)(uint32_t)next_argument(&more));
}

char *serve_getcwd(char *buffer, size_t size) {
    if (buffer)
        return getcwd(buffer, size);
    FREED char *path = getcwd(NULL, size);
    if (!path)
        return NULL;
    char *copy = heap_allocate(IS_PUBLIC, size ?: strlen(path) + 1);
    return copy ? memcpy(copy, path, strlen(path) + 1) : null_for(ENOMEM);
}

char *serve_realpath(const char *path, char *buffer) {
    char resolved[PATH_MAX] = "";
    bool is_found = realpath(path, resolved);
    /* If a part is missing or closed, glibc gives the path up to it. */
    if (buffer && (is_found || (*resolved && (errno == ENOENT || errno == EACCES))))
        memcpy(buffer, resolved, strlen(resolved) + 1);
    return !is_found ? NULL : buffer ?: public_copy(resolved);
}

/* The bytes between the kernel's entries are whatever libc's heap held, so only the name itself is copied. */
static struct dirent *copy_entry(struct dirent *copy, const struct dirent *entry) {
    size_t length = strnlen(entry->d_name, sizeof entry->d_name - 1);
    *(char *)mempcpy(copy, entry, offsetof(struct dirent, d_name) + length) = 0;
    return copy;
}

struct dirent *serve_readdir(DIR *folder) {
    const struct dirent *entry = readdir(folder);
    void **attachment = handle_attachment(DIRECTORY_HANDLE, folder);
    if (!entry || !attachment)
        return NULL;
    return copy_entry(*attachment ?: (*attachment = lasting_block(sizeof *entry)), entry);
}

int serve_closedir(DIR *folder) {
    return remove_handle(DIRECTORY_HANDLE, folder) ? closedir(folder) : failure(EINVAL);
}

int serve_scandir(const char *path, struct dirent ***result, int (*keeps)(const struct dirent *),
                  __compar_fn_t compare) {
    if (keeps)
        check_callback(this_thread->visit, keeps, NEEDS_MORE_THAN(1) | BAILEY_HIDES_RAX);
    if (compare)
        check_callback(this_thread->visit, compare, NEEDS_MORE_THAN(2) | BAILEY_HIDES_RAX);
    FREED struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, NULL);
    if (count < 0)
        return count;
    struct dirent **list = lasting_block(count * sizeof(void *));
    int kept = 0;
    for (int index = 0; index < count; index++) {
        struct dirent *copy = copy_entry(lasting_block(sizeof *copy), entries[index]);
        free(entries[index]);
        if (!keeps || keeps(copy))
            list[kept++] = copy;
        else
            heap_release(copy);
    }
    if (compare)
        qsort(list, kept, sizeof(void *), compare);
    *result = list;
    return kept;
}

int serve_alphasort(struct dirent *const *first, struct dirent *const *second) {
    return strcoll(readable(READ_ONCE(*first)->d_name, 1), readable(READ_ONCE(*second)->d_name, 1));
}
