// A table of libc functions is called, overridden and restored, like SQLite's table of system calls.
// RUN: %same-as-plain
// RUN: %same-as-plain -fno-pie -no-pie
#include "ordinary.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef void (*syscall_ptr)(void);

struct {
    syscall_ptr current, original;
} calls[] = {{(syscall_ptr)open}, {(syscall_ptr)read}, {(syscall_ptr)fstat}, {(syscall_ptr)close}};

#define os_open ((int (*)(const char *, int, ...))calls[0].current)
#define os_read ((ssize_t(*)(int, void *, size_t))calls[1].current)
#define os_fstat ((int (*)(int, struct stat *))calls[2].current)
#define os_close ((int (*)(int))calls[3].current)

static ssize_t short_read(int fd, void *buffer, size_t size) {
    return read(fd, buffer, size / 2);
}

NOINLINE void probe(void) {
    char buffer[16];
    struct stat status;
    int fd = os_open("/dev/zero", O_RDONLY);
    REQUIRE(os_fstat(fd, &status) == 0 && S_ISCHR(status.st_mode));
    printf("%zd, libc's own: %d\n", os_read(fd, buffer, sizeof buffer), os_read == read);
    REQUIRE(os_close(fd) == 0);
}

int main(void) {
    probe();
    calls[1].original = calls[1].current;
    calls[1].current = (syscall_ptr)short_read;
    probe();
    calls[1].current = calls[1].original;
    probe();
    return 0;
}
