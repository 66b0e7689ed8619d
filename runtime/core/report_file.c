#include "core/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "core/kernel.h"
#include "log/log.h"

/* Out of the way of programs that expect the next descriptor to be 3. */
#define SPARE_DESCRIPTOR_FLOOR 200

SEALED static char path[PATH_MAX];
/* Still works after chroot or setuid, when the path no longer does. */
SEALED static int spare_descriptor = -1;
SEALED static struct stat spare_identity;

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

/* For `bailey run --report`. The monitor can read registers whatever the process has done to its privileges. */
static void send_to_monitor(const struct text *line) {
    for (size_t sent = 0; sent <= line->length;) {
        uint64_t piece[5] = {0};
        for (size_t index = 0; index < 5 * WORD_BYTES && sent <= line->length; index++, sent++)
            ((unsigned char *)piece)[index] = sent < line->length ? (unsigned char)line->bytes[sent] : '\n';
        if (KERNEL_CALL(SYS_madvise, piece[0], piece[1], LOG_REPORT_ADVICE, piece[2], piece[3], piece[4]) != 0)
            return;
    }
}

void report_file_append(struct text *line) {
    if (is_monitored())
        send_to_monitor(line);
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
