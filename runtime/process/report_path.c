#include "process/report_path.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/kernel.h"
#include "base/module_names.h"

#define OPEN_QUIETLY (O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

/* The working folder at start-up, if the name is relative, and then the name. A % in the folder means nothing. */
RO_AFTER_START static char pattern[PATH_MAX];
RO_AFTER_START static size_t name_start;
/* One byte more, to tell a path that was cut short. */
static char path[PATH_MAX + 1];

int report_path_set(const char *name) {
    if (!*name)
        return ENOENT;
    struct text absolute = {pattern, sizeof pattern, 0};
    if (*name != '/' && KERNEL_CALL(SYS_getcwd, pattern, sizeof pattern) > 0) {
        absolute.length = strlen(pattern);
        text_add(&absolute, "/");
    }
    if (absolute.length + strlen(name) >= sizeof pattern)
        return ENAMETOOLONG;
    name_start = absolute.length;
    text_add(&absolute, name);
    return 0;
}

/* The letter of the placeholder at that index, or 0. Any other % stands for itself. */
static char placeholder_at(size_t index) {
    if (index < name_start || pattern[index] != '%' || !strchr("pue%", pattern[index + 1]))
        return 0;
    return pattern[index + 1];
}

bool report_path_varies(void) {
    for (size_t index = 0; pattern[index]; index += placeholder_at(index) ? 2 : 1)
        if (placeholder_at(index) && placeholder_at(index) != '%')
            return true;
    return false;
}

const char *report_path(enum report_path which) {
    struct text text = {path, sizeof path, 0};
    struct module program = main_module();
    for (size_t index = 0; pattern[index]; index += placeholder_at(index) ? 2 : 1) {
        char letter = placeholder_at(index);
        if (letter == 'p' || letter == 'u')
            text_add_decimal(&text, (uint64_t)KERNEL_CALL(letter == 'p' ? SYS_getpid : SYS_geteuid));
        else
            text_add(&text, letter == 'e' ? module_file_name(&program) : (char[]){pattern[index], 0});
    }
    if (which == REPORT_PATH_OF_USER) {
        text_add(&text, ".");
        text_add_decimal(&text, (uint64_t)KERNEL_CALL(SYS_geteuid));
    }
    return text.length < PATH_MAX ? path : NULL;
}

static int look_at(const char *name, struct stat *file, int flags) {
    return error_of(KERNEL_CALL(SYS_newfstatat, AT_FDCWD, name, file, flags));
}

/* Leaves the folder's name in `path`. */
static const char *cut_to_folder(void) {
    char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    slash[1] = 0;
    return path;
}

int report_path_check_folder(void) {
    if (!report_path(REPORT_PATH_NAMED))
        return ENAMETOOLONG;
    return error_of(KERNEL_CALL(SYS_faccessat, AT_FDCWD, cut_to_folder(), W_OK | X_OK));
}

bool report_path_is_fifo(void) {
    struct stat entry = {0};
    return report_path(REPORT_PATH_NAMED) && look_at(path, &entry, AT_SYMLINK_NOFOLLOW) == 0 && S_ISFIFO(entry.st_mode);
}

/* In a user namespace the administrator is not user 0, but still owns the root folder. */
static bool is_trusted(uid_t owner) {
    struct stat root = {0};
    return !owner || owner == KERNEL_CALL(SYS_geteuid) || (look_at("/", &root, 0) == 0 && owner == root.st_uid);
}

/* In a folder such as /tmp, anyone can get to a name first: with a file of their own, to read the addresses in reports,
 * or with a hard link, to have ours damaged. */
static bool may_be_planted(int descriptor) {
    struct stat file = {0};
    KERNEL_CALL(SYS_fstat, descriptor, &file);
    if (file.st_nlink <= 1 && is_trusted(file.st_uid))
        return false;
    struct stat folder = {0};
    return look_at(cut_to_folder(), &folder, 0) != 0 ||
           ((folder.st_mode & S_IWOTH) && (file.st_nlink > 1 || file.st_uid != folder.st_uid));
}

int report_path_open(enum report_path which) {
    if (!report_path(which))
        return -ENAMETOOLONG;
    struct stat entry = {0};
    bool is_link = look_at(path, &entry, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(entry.st_mode);
    if (is_link && !is_trusted(entry.st_uid))
        return -EACCES;
    int flags = O_WRONLY | O_APPEND | O_CREAT | OPEN_QUIETLY | (is_link ? 0 : O_NOFOLLOW);
    int descriptor = (int)KERNEL_CALL(SYS_openat, AT_FDCWD, path, flags, 0600);
    if (descriptor < 0 || is_link || !may_be_planted(descriptor))
        return descriptor;
    KERNEL_CALL(SYS_close, descriptor);
    return -EACCES;
}

int report_path_open_to_read(enum report_path which) {
    return report_path(which) ? (int)KERNEL_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | OPEN_QUIETLY) : -ENAMETOOLONG;
}
