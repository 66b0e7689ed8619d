/* The destination is opened anew for each report, so it may be rotated, and the program may close every descriptor.
 * A report that the named file cannot take goes to the first of these that can: the spare descriptor, the user's own
 * file beside it, the system log, and the backlog. */
#include "process/report_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "abi/log.h"
#include "base/fatal.h"
#include "base/kernel.h"
#include "base/limits.h"
#include "base/module_names.h"
#include "process/hidden.h"
#include "process/outlet.h"
#include "process/report_path.h"
#include "process/system_log.h"

/* Out of the way of programs that expect the next descriptor to be 3. */
#define SPARE_DESCRIPTOR_FLOOR 200
#define BACKLOG_BYTES ((size_t)64 << 10)

RO_AFTER_START static enum { NO_DESTINATION, TO_FILE, TO_SYSTEM_LOG } destination;

struct identity {
    dev_t device;
    ino_t inode;
};

/* A descriptor of the destination, for when its name no longer works, as after chroot or setuid. */
static struct {
    int descriptor; /* 0 if there is none */
    struct identity file, root_folder;
} spare;

/* Reports that found no taker, as when the process was out of descriptors. Each ends with a zero byte. They are tried
 * again before the next report, and at exit. */
static struct {
    size_t start, end;
    long process;
    char bytes[BACKLOG_BYTES];
} backlog;

static struct outlet outlet;

/* The process whose thread is at work here. A child of fork finds its parent's id, and takes over. */
static long occupant;

static uint64_t enter(void) {
    uint64_t mask = block_all_signals();
    long self = KERNEL_CALL(SYS_getpid);
    while (__atomic_exchange_n(&occupant, self, __ATOMIC_ACQUIRE) == self)
        KERNEL_CALL(SYS_sched_yield);
    return mask;
}

static void leave(const uint64_t *mask) {
    __atomic_store_n(&occupant, 0, __ATOMIC_RELEASE);
    restore_signals(*mask);
}

#define ALONE __attribute__((cleanup(leave), unused)) const uint64_t mask = enter()

static struct identity identify(int descriptor, const char *path) {
    struct stat file = {0};
    KERNEL_CALL(SYS_newfstatat, descriptor, path, &file, AT_EMPTY_PATH);
    return (struct identity){file.st_dev, file.st_ino};
}

static bool is_same(struct identity a, struct identity b) {
    return a.device == b.device && a.inode == b.inode;
}

/* The program may have closed the descriptor, and opened something else in its place. */
static bool has_spare(void) {
    return spare.descriptor && is_same(spare.file, identify(spare.descriptor, ""));
}

/* In another root the name may still work, but leads to a file that nobody will look for. */
static bool is_spare_better(void) {
    return has_spare() && !is_same(spare.root_folder, identify(AT_FDCWD, "/"));
}

/* Takes over the descriptor, which may be a negative errno. */
static bool keep_spare(int descriptor) {
    if (descriptor < 0)
        return false;
    long copy = KERNEL_CALL(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, SPARE_DESCRIPTOR_FLOOR);
    if (copy < 0)
        copy = KERNEL_CALL(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    KERNEL_CALL(SYS_close, descriptor);
    if (copy < 0)
        return false;
    spare.descriptor = (int)copy;
    spare.file = identify(spare.descriptor, "");
    spare.root_folder = identify(AT_FDCWD, "/");
    return true;
}

static void drop_spare(void) {
    if (has_spare())
        KERNEL_CALL(SYS_close, spare.descriptor);
    spare.descriptor = 0;
}

/* A reader can see the first part of a write that another process is still making. A write of nothing waits for the
 * file's lock, so a line that has not grown by then is torn. If the file cannot be read, what was known stands. */
static void look_for_torn_line(int descriptor, enum report_path which) {
    struct stat file = {0};
    KERNEL_CALL(SYS_fstat, descriptor, &file);
    int reader = S_ISREG(file.st_mode) ? report_path_open_to_read(which) : -1;
    if (reader < 0)
        return;
    if (is_same(identify(reader, ""), identify(descriptor, ""))) {
        char last = '\n';
        KERNEL_CALL(SYS_pread64, reader, &last, 1, file.st_size - 1);
        outlet.is_torn = last != '\n' && KERNEL_CALL(SYS_write, descriptor, "", 0) == 0 &&
                         KERNEL_CALL(SYS_lseek, descriptor, 0, SEEK_END) == file.st_size;
    }
    KERNEL_CALL(SYS_close, reader);
}

static bool append(int descriptor, enum report_path which, struct text *line) {
    look_for_torn_line(descriptor, which);
    struct stat file = {0};
    KERNEL_CALL(SYS_fstat, descriptor, &file);
    /* The kernel would write the part that fits. */
    if (S_ISREG(file.st_mode) && (size_t)file.st_size + outlet.is_torn + line->length >= resource_limit(RLIMIT_FSIZE))
        return false;
    return outlet_write(&outlet, descriptor, line) == 0;
}

static bool is_forbidden(int error) {
    return error == EACCES || error == EPERM;
}

static bool send_to_file(struct text *line) {
    int descriptor = is_spare_better() ? -ENOENT : report_path_open(REPORT_PATH_NAMED);
    if (descriptor < 0 && has_spare())
        return append(spare.descriptor, REPORT_PATH_NAMED, line);
    enum report_path which = is_forbidden(-descriptor) ? REPORT_PATH_OF_USER : REPORT_PATH_NAMED;
    if (which == REPORT_PATH_OF_USER)
        descriptor = report_path_open(which);
    if (descriptor < 0)
        return false;
    bool is_sent = append(descriptor, which, line);
    KERNEL_CALL(SYS_close, descriptor);
    return is_sent;
}

static bool send_to_system_log(int severity, const char *message) {
    int descriptor = system_log_connect();
    if (descriptor < 0)
        return destination == TO_SYSTEM_LOG && has_spare() && !system_log_write(spare.descriptor, severity, message);
    bool is_sent = !system_log_write(descriptor, severity, message);
    KERNEL_CALL(SYS_close, descriptor);
    return is_sent;
}

static bool deliver(struct text *line, int severity) {
    return (destination == TO_FILE && send_to_file(line)) || send_to_system_log(severity, line->bytes);
}

static void deliver_backlog(void) {
    long self = KERNEL_CALL(SYS_getpid);
    while (backlog.process == self && backlog.start < backlog.end) {
        size_t length = strlen(backlog.bytes + backlog.start);
        if (!deliver(&(struct text){backlog.bytes + backlog.start, length + 1, length}, LOG_WARNING))
            return;
        backlog.start += length + 1;
    }
    backlog.process = self;
    backlog.start = backlog.end = 0;
}

static void add_to_backlog(const struct text *line) {
    if (line->length >= sizeof backlog.bytes - backlog.end)
        return;
    text_add(&(struct text){backlog.bytes + backlog.end, line->length + 1, 0}, line->bytes);
    backlog.end += line->length + 1;
}

__attribute__((destructor(101))) static void deliver_backlog_at_exit(void) {
    if (!backlog.end)
        return;
    ALONE;
    deliver_backlog();
}

void report_file_append(struct text *line, bool is_last) {
    log_report(line->bytes, line->length);
    if (destination == NO_DESTINATION)
        return;
    ALONE;
    deliver_backlog();
    if (!deliver(line, is_last ? LOG_ERR : LOG_WARNING))
        add_to_backlog(line);
}

static bool hold(void) {
    ALONE;
    if (has_spare())
        return false;
    int descriptor = destination == TO_FILE ? report_path_open(REPORT_PATH_NAMED) : system_log_connect();
    look_for_torn_line(descriptor, REPORT_PATH_NAMED);
    return keep_spare(descriptor);
}

bool report_file_hold_for_root(void) {
    return destination != NO_DESTINATION && hold();
}

bool report_file_hold_for_user(uid_t effective) {
    return destination == TO_FILE && effective != (uid_t)-1 && effective != KERNEL_CALL(SYS_geteuid) && hold();
}

void report_file_release(void) {
    ALONE;
    drop_spare();
}

/* The monitor accepts an empty piece of a report only if it has a file for reports. */
bool has_report_destination(void) {
    return destination != NO_DESTINATION ||
           (hidden_fixed()->has_log && KERNEL_CALL(SYS_madvise, 0, 0, LOG_REPORT_ADVICE) == 0);
}

/* A name that varies gets its file at the first report, or every process would leave an empty one. */
static int try_file(void) {
    if (report_path_varies())
        return report_path_check_folder();
    int descriptor = report_path_open(REPORT_PATH_NAMED);
    if (descriptor < 0)
        return -descriptor;
    /* A trial shows the program no descriptor until it must. The reader of a FIFO would take a close for the end. */
    if (!hidden_state()->log_only || report_path_is_fifo())
        keep_spare(descriptor);
    else
        KERNEL_CALL(SYS_close, descriptor);
    return 0;
}

void warn_system_log(const char *message) {
    send_to_system_log(LOG_WARNING, message);
}

static void announce_failure(int error) {
    TEXT(message, 1024);
    text_add(&message, "cannot open the report file ");
    text_add_escaped(&message, report_path(REPORT_PATH_NAMED) ?: "", 200);
    text_add(&message, ": ");
    text_add(&message, strerrordesc_np(error) ?: "unknown error");
    text_add(&message, "; until it can be opened, reports come to the system log");
    warn_system_log(message.bytes);
}

int report_file_open(const char *value) {
    ALONE;
    drop_spare();
    remember_executable();
    destination = strcmp(value, "syslog") == 0 ? TO_SYSTEM_LOG : TO_FILE;
    if (destination == TO_SYSTEM_LOG)
        return 0;
    int error = report_path_set(value);
    if (error)
        return error;
    error = try_file();
    /* Any other failure may come of who runs the program, or when, and must not keep a service from starting. */
    bool is_bad_name = error == ENOENT || error == ENOTDIR || error == EISDIR || error == ENAMETOOLONG;
    if (is_bad_name && !hidden_state()->log_only)
        return error;
    if (error && !(is_forbidden(error) && report_path_check_folder() == 0))
        announce_failure(error);
    return 0;
}
