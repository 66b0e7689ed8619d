// Untrusted code cannot use a function or variable that has neither labels nor a portal.
// RUN: %bailey-cc -fbailey-trusted -c %S/Inputs/show.c -o %t.show.o
// RUN: %plain -DCALL %s %S/Inputs/show.c -o %t.plain && %t.plain | grep started
// RUN: %plain -shared -fPIC %S/Inputs/show.c -o %t.show.so
// RUN: for use in CALL ADDRESS; do for definition in %t.show.o %t.show.so; do \
// RUN:     not %bailey-cc -fbailey-private -D$use %s $definition -o %t 2>&1 | FileCheck %s && test ! -e %t || exit 1; \
// RUN: done; done
//
// The library that counts is the one in the link, whatever the system has under that name.
// RUN: rm -rf %t.folder && mkdir %t.folder && cd %t.folder
// RUN: %bailey-cc -fbailey-private -shared -fPIC -Wl,-soname,libz.so.1 -xc - -o libz.so <<< 'int zError(void) { return 0; }'
// RUN: %bailey-cc -fbailey-private -xc - -L. -lz <<< 'int zError(void); int main(void) { return zError(); }'
//
// The link needs no flag, and may name its output and its own list of inputs in any way.
// RUN: %bailey-cc -fbailey-private -DCALL -fPIC -c %s -o calls.o && ar rc libcalls.a calls.o && cp %t.show.so "a b.so"
// RUN: for options in "-oout" "-Wl,-o,out,--dependency-file=list" "-o out -fuse-ld=lld" "-o out -fuse-ld=gold"; do \
// RUN:     not %bailey-cc -L. -lcalls "./a b.so" $options 2>&1 | FileCheck %s && test ! -e out || exit 1; \
// RUN: done && test -e a.out && grep -q libcalls.a list
//
// A library may leave a function to the program. It is checked as the two are linked, or else at start-up.
// RUN: %bailey-cc -shared calls.o -Wl,--defsym=run=main -o libcalls.so
// RUN: %bailey-cc -c -xc - -o start.o <<< 'int run(void); int main(void) { return run(); }'
// RUN: not %bailey-cc start.o ./libcalls.so %t.show.o 2>&1 | FileCheck %s
// RUN: %bailey-cc start.o ./libcalls.so -Wl,--allow-shlib-undefined -o late
// RUN: not env LD_PRELOAD=%t.show.so ./late 2>&1 | FileCheck %s --implicit-check-not=started
//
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
