// MADV_DONTNEED ends a callback's record in anonymous memory, also between pages that keep theirs. So a pointer that is
// put back as bytes is stopped, and so is an overwrite in the shared page, which has kept its record.
// RUN: %plain -I%support %s -o %t.plain && %t.plain 1 | FileCheck %s --check-prefix=PLAIN
// RUN: %t.plain 2 | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O2 -I%support %s -o %t && %aborts %t 1 | FileCheck %s --check-prefix=ENDED
// RUN: %aborts %t 2 | FileCheck %s --check-prefix=KEPT
// PLAIN: diverted
// ENDED: bailey: stale-pointer:
// KEPT: bailey: function-pointer: overwritten
#include "ordinary.h"
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 };

static int divert(int unused) {
    return puts("diverted");
}

int main(int argc, char **argv) {
    const int rights = PROT_READ | PROT_WRITE;
    char *pages = (char *)syscall(SYS_mmap, NULL, 3L * PAGE, rights, MAP_SHARED | MAP_ANONYMOUS, -1, 0L);
    REQUIRE(mmap(pages + PAGE, PAGE, rights, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == pages + PAGE);
    for (size_t n = 0; n < 3; n++)
        ((struct job *)(pages + (n * PAGE)))->run = n == 1 ? divert : twice;
    int file = memfd_create("bytes", 0);
    REQUIRE(write(file, pages + PAGE, PAGE) == PAGE && madvise(pages, 3 * (size_t)PAGE, MADV_DONTNEED) == 0);

    char *page = pages + ((size_t)PAGE * (argv[1][0] - '0'));
    REQUIRE(syscall(SYS_pread64, file, page, (long)PAGE, 0L) == PAGE);
    run_job((struct job *)page);
    return 0;
}
