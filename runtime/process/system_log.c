#include "process/system_log.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>

#include "base/kernel.h"
#include "process/outlet.h"
#include "process/report_file.h"

static int connect_as(int type) {
    static const struct sockaddr_un address = {AF_UNIX, _PATH_LOG};
    long descriptor = KERNEL_CALL(SYS_socket, AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    long result = descriptor < 0 ? descriptor : KERNEL_CALL(SYS_connect, descriptor, &address, sizeof address);
    if (result < 0 && descriptor >= 0)
        KERNEL_CALL(SYS_close, descriptor);
    return (int)(result < 0 ? result : descriptor);
}

int system_log_connect(void) {
    int descriptor = connect_as(SOCK_DGRAM);
    return descriptor == -EPROTOTYPE ? connect_as(SOCK_STREAM) : descriptor;
}

/* The daemon adds the time. The local time would need the time zone's file. */
int system_log_write(int descriptor, int severity, const char *message) {
    static char bytes[sizeof "<191>bailey[2147483647]: " + REPORT_BYTES];
    static struct outlet outlet;
    struct text entry = {bytes, sizeof bytes, 0};
    text_add(&entry, "<");
    text_add_decimal(&entry, LOG_USER | severity);
    text_add(&entry, ">bailey[");
    text_add_decimal(&entry, (uint64_t)KERNEL_CALL(SYS_getpid));
    text_add(&entry, "]: ");
    text_add(&entry, message);
    outlet.is_torn = false;
    return outlet_write(&outlet, descriptor, &entry);
}
