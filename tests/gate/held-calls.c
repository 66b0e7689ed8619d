// Makes one call when Inputs/holding.py, which has stopped the monitor by then, sets a flag in shared memory.
// RUN: rm -rf %t && mkdir %t && %plain -I%support %s -o %t/program
// RUN: env BAILEY=%bailey %python -B -m tests.gate.Inputs.holding %t/program %t
#include "Inputs/raw.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define I386_GETPID 20
#define CALL(name, succeeds)                                                                                           \
    if (strcmp(wanted, name) == 0)                                                                                     \
    return (succeeds)

static int getpid_i386(void) {
    int result = I386_GETPID;
    __asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
    return result;
}

static int make_call(const char *wanted, FILE *stream) {
    int file = fileno(stream);
    CALL("getpid", RAW(SYS_getpid) > 0);
    CALL("stat", stat(".", &(struct stat){0}) == 0);
    CALL("private-mapping", mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE, file, 0) != MAP_FAILED);
    CALL("shared-mapping", mmap(NULL, 1, PROT_WRITE, MAP_SHARED, file, 0) != MAP_FAILED);
    CALL("code-mapping", mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    CALL("write", write(file, "marker", 6) == 6);
    CALL("stdio", fputs("marker", stream) >= 0 && fflush(stream) == 0);
    CALL("raw-write", RAW(SYS_write, file, "marker", 6) == 6);
    CALL("raw-mkdir", RAW(SYS_mkdir, "made", 0700) == 0);
    CALL("socket", socket(AF_UNIX, SOCK_STREAM, 0) >= 0);
    CALL("exec", execl("/bin/mkdir", "mkdir", "made", NULL) == 0);
    CALL("sigaction", signal(SIGUSR1, SIG_IGN) != SIG_ERR);
    CALL("setuid", setuid(getuid()) == 0);
    CALL("fork", fork() >= 0);
    CALL("unknown-number", RAW(9999) == -ENOSYS);
    CALL("x32", RAW(X32_BIT | SYS_getpid) == -ENOSYS);
    CALL("i386", getpid_i386() == getpid());
    return 0;
}

int main(int argc, char **argv) {
    FILE *stream = fopen("file", "w+");
    REQUIRE(stream);
    if (argc > 2)
        return !make_call(argv[1], stream);
    volatile char *flags = mmap(NULL, 2, PROT_READ | PROT_WRITE, MAP_SHARED, open("flags", O_RDWR), 0);
    REQUIRE(flags != MAP_FAILED);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    flags[1] = '-';
    while (!flags[0])
        usleep(1000);
    REQUIRE(make_call(argv[1], stream));
    flags[1] = '+';
    _exit(0);
}
