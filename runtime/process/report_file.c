#include "process/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/kernel.h"
#include "process/hooks.h"

/* Out of the way of programs that expect the next descriptor to be 3. */
#define SPARE_DESCRIPTOR_FLOOR 200

RO_AFTER_START static char path[PATH_MAX];
/* Still works after chroot or setuid, when the path no longer does. */
RO_AFTER_START static int spare_descriptor = -1;
RO_AFTER_START static struct stat spare_identity;

static int open_path(void) {
    return (int)KERNEL_CALL(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600);
}

int report_file_open(const char *name) {
    if (!*name)
        return ENOENT;
    struct text absolute = {path, sizeof path, 0};
    if (*name != '/' && KERNEL_CALL(SYS_getcwd, path, sizeof path) > 0) {
        absolute.length = strlen(path);
        text_add(&absolute, "/");
    }
    if (absolute.length + strlen(name) >= sizeof path)
        return ENAMETOOLONG;
    text_add(&absolute, name);

    int descriptor = open_path();
    if (descriptor < 0)
        return -descriptor;
    KERNEL_CALL(SYS_fstat, descriptor, &spare_identity);
    spare_descriptor = (int)KERNEL_CALL(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, SPARE_DESCRIPTOR_FLOOR);
    KERNEL_CALL(SYS_close, descriptor);
    return 0;
}

/* The program may have closed the descriptor, and opened something else in its place. */
static bool spare_is_intact(void) {
    struct stat now = {0};
    return KERNEL_CALL(SYS_fstat, spare_descriptor, &now) == 0 && now.st_dev == spare_identity.st_dev &&
           now.st_ino == spare_identity.st_ino;
}

void report_file_append(struct text *line) {
    log_report(line->bytes, line->length);
    if (!*path)
        return;
    int descriptor = open_path();
    if (descriptor >= 0) {
        text_write_line(line, descriptor);
        KERNEL_CALL(SYS_close, descriptor);
    } else if (spare_is_intact()) {
        text_write_line(line, spare_descriptor);
    }
}
