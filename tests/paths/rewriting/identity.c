// The program sees its own name, path and $ORIGIN, and its file is left as it was.
// RUN: rm -rf %t && mkdir -p %t/lib && cd %t
// RUN: echo 'int beside(void) { return 7; }' | %gcc -xc - -shared -fPIC -o lib/libbeside.so
// RUN: %gcc -D_GNU_SOURCE %s -Llib -lbeside '-Wl,-rpath,$ORIGIN/lib' -o program && cp program copy && ln -s program alias
// RUN: ./alias >expected && %paths --paths-library libbeside -- ./alias | diff expected - && cmp program copy
#include "paths.h"
#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

int beside(void);

int main(int count, char **arguments) {
    char path[4096] = "";
    char name[16] = "";
    Dl_info library;
    REQUIRE(readlink("/proc/self/exe", path, sizeof path - 1) > 0 && prctl(PR_GET_NAME, name) == 0);
    REQUIRE(beside() == 7 && dladdr(beside, &library));
    printf("%s %s %s %s %s\n", arguments[0], name, path, (char *)getauxval(AT_EXECFN), library.dli_fname);
    return 0;
}
