// What the labelled libc does not do is refused with its reason.
// RUN: %build -Wno-format
// RUN: %t limits
// RUN: not --crash %t format 2>&1 | grep 'bailey: private: printf was given a format that is not valid'
// RUN: not --crash %t widths 2>&1 | grep 'bailey: private: printf was given a format that is not valid'
// RUN: not --crash %t scan 2>&1 | grep 'bailey: private: sscanf was given a format that is not valid'
// RUN: not --crash %t twice 2>&1 | grep 'bailey: private: sscanf was given a format that is not valid'
// RUN: not --crash %t ioctl 2>&1 | grep 'bailey: private: ioctl was given a request that only a BAILEY_TRUSTED'
// RUN: not --crash %t filter 2>&1 | grep 'bailey: private: setsockopt was given an option that only a BAILEY_TRUSTED'
// RUN: not --crash %t free 2>&1 | grep 'bailey: private: free was given what is not a live block'
// RUN: not --crash %t closed 2>&1 | grep 'bailey: private: fgetc was given a handle that is not open'
// RUN: not --crash %t jump 2>&1 | grep 'bailey: private: .*longjmp was given a jmp_buf that is damaged'
// RUN: not --crash %t length 2>&1 | grep 'bailey: private: fwrite would read past the end of its region in main'
// RUN: not --crash %t runaway 2>&1 | grep 'bailey: private: a public read .* in main'
// RUN: not %bailey-cc -fbailey-private -DUNLABELLED -I%support %s -o %t.none 2>&1 | grep __bailey_public_syscall
// RUN: not %bailey-cc -fbailey-private -DUNLABELLED -I%support -shared -fPIC %s -o %t.so 2>&1 | grep "'syscall'"
#include "ordinary.h"

#include <errno.h>
#include <setjmp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf finished;

NOINLINE int set_and_return(void) {
    return setjmp(finished) ? 1 : 0;
}

static void meet_limits(void) {
    static void *volatile block;
    REQUIRE(!(block = malloc((size_t)1 << 31)) && *(volatile int *)&errno == ENOMEM);
    const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
    REQUIRE(mmap(NULL, 1, PROT_READ | PROT_EXEC, anonymous, -1, 0) == MAP_FAILED && errno == EPERM);
    REQUIRE(mprotect(mmap(NULL, 1, PROT_READ, anonymous, -1, 0), 1, PROT_EXEC) == -1 && errno == EACCES);
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, anonymous, -1, 0);
    int status = -1;
    *page = 1;
    int advice = MADV_DONTFORK;
    REQUIRE(madvise(page, 1, advice) == -1 && errno == EINVAL);
    REQUIRE(madvise(page, 1, MADV_WIPEONFORK) == 0 && madvise(page, 1, MADV_DOFORK) == 0);
    if (fork() == 0)
        _exit(*page);
    REQUIRE(wait(&status) > 0 && status == 0);
    char *literals = (char *)((uintptr_t)"a literal" & ~(uintptr_t)4095);
    REQUIRE(mprotect(literals, 1, PROT_WRITE) == -1);
    REQUIRE(mmap(literals, 1, PROT_WRITE, anonymous | MAP_FIXED, -1, 0) == MAP_FAILED);
    REQUIRE(munmap((void *)((uintptr_t)1 << 33), 4096) == -1 && errno == EINVAL);
}

int main(int count, char **arguments) {
    const char *scenario = arguments[count - 1];
    char *text = NULL;
    const char *format = "%9mc";
    int request = SIOCGIFCONF;
    int option = SO_ATTACH_FILTER;
    if (strcmp(scenario, "limits") == 0)
        meet_limits();
    if (strcmp(scenario, "format") == 0)
        printf("%y", 1);
    if (strcmp(scenario, "widths") == 0)
        printf("%1$s %1$d", "text");
    if (strcmp(scenario, "scan") == 0)
        sscanf("word", format, &text);
    if (strcmp(scenario, "twice") == 0)
        sscanf("one two", "%1$ms %1$s", &text);
    if (strcmp(scenario, "ioctl") == 0)
        ioctl(-1, request, &text);
    if (strcmp(scenario, "filter") == 0)
        setsockopt(-1, SOL_SOCKET, option, &text, sizeof text);
    if (strcmp(scenario, "free") == 0)
        free(arguments[0]);
    if (strcmp(scenario, "closed") == 0) {
        FILE *file = tmpfile();
        fclose(file);
        fgetc(file);
    }
    if (strcmp(scenario, "jump") == 0 && !set_and_return())
        longjmp(finished, 1);
    if (strcmp(scenario, "length") == 0)
        fwrite(scenario, (size_t)count << 31, (size_t)1 << 32, stdout);
    if (strcmp(scenario, "runaway") == 0) {
        FILE *file = fmemopen(NULL, 1 << 22, "w");
        printf("%zu", fwrite(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 1 << 21, file));
    }
#ifdef UNLABELLED
    syscall(0);
#endif
    return 0;
}
