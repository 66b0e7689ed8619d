// A plain program calls mlockall within an ordinary user's limit, and only then loads a hardened library. The locals
// that the split stack moves are locked all the same.
// RUN: %bailey-cc -O2 -fbailey-returns=split -DLIBRARY -shared -fPIC -I%support %s -o %t.so
// RUN: %plain -I%support %s -o %t && %t %t.so | FileCheck %s
// CHECK: locked: 1
#include "ordinary.h"
#include <dlfcn.h>
#include <errno.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, LIMIT = 8 << 20 };

#ifdef LIBRARY

void use_a_buffer(void) {
    _Alignas(PAGE) char secret[PAGE] = "secret";
    printf("locked: %d\n", msync(secret, PAGE, MS_INVALIDATE) != 0 && errno == EBUSY);
}

#else

int main(int argc, char **argv) {
    struct __user_cap_data_struct none[2] = {0};
    REQUIRE(syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0}, none) == 0);
    REQUIRE(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){LIMIT, LIMIT}) == 0 && mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    void *library = dlopen(argv[1], RTLD_NOW);
    REQUIRE(library);
    ((void (*)(void))dlsym(library, "use_a_buffer"))();
    return 0;
}

#endif
