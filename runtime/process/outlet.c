#include "process/outlet.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/fatal.h"
#include "base/kernel.h"

#define PATIENCE_MILLISECONDS 500
/* How often other writers may take the room that poll saw. */
#define RETRIES 4

static int wait_for_room(struct outlet *outlet, int descriptor) {
    struct pollfd watched = {descriptor, POLLOUT, 0};
    /* If poll is refused, as under an RLIMIT_NOFILE of 0, the write is still tried. */
    outlet->is_stalled = KERNEL_CALL(SYS_poll, &watched, 1, outlet->is_stalled ? 0 : PATIENCE_MILLISECONDS) == 0;
    if (outlet->is_stalled)
        return EAGAIN;
    return watched.revents & (POLLERR | POLLHUP | POLLNVAL) ? EIO : 0;
}

static int write_pieces(struct outlet *outlet, int descriptor, const char *bytes, size_t size, size_t piece) {
    for (int retries = 0; size;) {
        int error = wait_for_room(outlet, descriptor);
        if (error)
            return error;
        long written = KERNEL_CALL(SYS_write, descriptor, bytes, smaller(size, piece));
        if ((written == -EAGAIN || written == -EINTR) && retries++ < RETRIES)
            continue;
        if (written <= 0)
            return error_of(written) ?: EIO;
        bytes += written;
        size -= (size_t)written;
        outlet->is_torn = size != 0;
    }
    return 0;
}

static int write_line(struct outlet *outlet, int descriptor, struct text *line, size_t piece) {
    int error = outlet->is_torn ? write_pieces(outlet, descriptor, "\n", 1, piece) : 0;
    line->bytes[line->length] = '\n';
    error = error ?: write_pieces(outlet, descriptor, line->bytes, line->length + 1, piece);
    line->bytes[line->length] = 0;
    return error;
}

static uint64_t pending_signals(void) {
    uint64_t pending = 0;
    KERNEL_CALL(SYS_rt_sigpending, &pending, sizeof pending);
    return pending;
}

/* A failed write sends its signal to the thread, whose own signals are taken before the process's. If the thread had
 * that signal pending already, the two have become one, and it goes back. */
static void take_back_signal(int number, uint64_t pending_before) {
    uint64_t wanted = SIGNAL_BIT(number);
    siginfo_t info;
    if (KERNEL_CALL(SYS_rt_sigtimedwait, &wanted, &info, &(struct timespec){0}, sizeof wanted) == number &&
        (pending_before & wanted & ~pending_signals()))
        KERNEL_CALL(SYS_rt_tgsigqueueinfo, KERNEL_CALL(SYS_getpid), KERNEL_CALL(SYS_gettid), number, &info);
}

static int write_without_signal(struct outlet *outlet, int descriptor, struct text *line, size_t piece) {
    uint64_t mask = block_all_signals();
    uint64_t pending = pending_signals();
    int error = write_line(outlet, descriptor, line, piece);
    if (error == EPIPE || error == EFBIG)
        take_back_signal(error == EPIPE ? SIGPIPE : SIGXFSZ, pending);
    restore_signals(mask);
    return error;
}

int outlet_write(struct outlet *outlet, int descriptor, struct text *line) {
    return write_without_signal(outlet, descriptor, line, SIZE_MAX);
}

/* Standard error may block, and its flags are shared with other processes. A pipe that poll finds ready has room for
 * PIPE_BUF bytes. A dying process makes the fewest calls, since its seccomp filter may kill it for any. */
void write_to_standard_error(struct text *text, bool is_last) {
    static struct outlet outlet;
    if (is_last) {
        block_all_signals();
        write_line(&outlet, STDERR_FILENO, text, PIPE_BUF);
    } else {
        write_without_signal(&outlet, STDERR_FILENO, text, PIPE_BUF);
    }
}
