// Untrusted code cannot use a function or variable that has neither labels nor a portal.
// RUN: %bailey-cc -c %S/Inputs/show.c -o %t.show.o
// RUN: %plain -DCALL %s %S/Inputs/show.c -o %t.plain && %t.plain | grep started
// RUN: for use in CALL ADDRESS; do \
// RUN:     %bailey-cc -fbailey-private -D$use %s %t.show.o -o %t && \
// RUN:     not %t 2>&1 | FileCheck %s --implicit-check-not=started || exit 1; \
// RUN: done
// RUN: not %bailey-cc -fbailey-private -DLIBC %s -o %t 2>&1 | FileCheck %s --check-prefix=LIBC
// RUN: not %bailey-cc -fbailey-private -DVARIABLE %s -o %t 2>&1 | FileCheck %s --check-prefix=VARIABLE
// CHECK: bailey: {{.*}}show{{.*}}BAILEY_TRUSTED
// LIBC: undefined {{.*}}__bailey_public_pkey_alloc
// VARIABLE: undefined {{.*}}_r_debug.bailey
void show(const char *name, long value);
int pkey_alloc(unsigned flags, unsigned rights);
extern int _r_debug; // NOLINT(bugprone-reserved-identifier): the loader's

int main(void) {
#if defined(CALL)
    show("started", 1);
#elif defined(ADDRESS)
    void (*volatile pointer)(const char *, long) = show;
    pointer("started", 1);
#elif defined(LIBC)
    return pkey_alloc(0, 0);
#else
    return _r_debug;
#endif
}
