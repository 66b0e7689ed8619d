// A request that a portal would refuse is an error, where it is a constant.
// RUN: %expect-errors -D_GNU_SOURCE %s
#include <dlfcn.h>
#include <glob.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

void ask(int descriptor, int *value, glob_t *found, char **text) {
    ioctl(descriptor, FIONREAD, value);
    ioctl(descriptor, TIOCMGET, value);
    ioctl(descriptor, TIOCSBRK);
    ioctl(descriptor, SIOCGIFCONF, value); // expected-error {{'ioctl'; call it from a BAILEY_TRUSTED function}}
    setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, value, 4);
    setsockopt(descriptor, SOL_SOCKET, SO_ATTACH_FILTER, value, 4); // expected-error {{'setsockopt'}}
    glob("*", GLOB_MARK, NULL, found);
    glob("*", GLOB_MARK | GLOB_ALTDIRFUNC, NULL, found); // expected-error {{'glob'}}
    madvise(value, 1, MADV_DOFORK);
    madvise(value, 1, MADV_DONTFORK); // expected-error {{'madvise'}}
    scanf("%%mc %m[]%mc]", text);
    sscanf("word", "%d %4mc", value, text); // expected-error {{'sscanf'}}
    dlsym(RTLD_DEFAULT, "ask");
    dlsym(RTLD_NEXT, "ask"); // expected-error {{'dlsym'}}
}
