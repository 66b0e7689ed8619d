// What cannot be confined is a compile error that says why.
// RUN: for case in FRAME NAKED SEGMENT SECTION ASSEMBLY HELPER MAGIC PORTAL HANDLE CHECKED; do \
// RUN:     not %bailey-cc -fbailey-private -c %s -o %t.o -O2 -D$case 2>&1 \
// RUN:         | FileCheck %s --check-prefix=$case || exit 1; \
// RUN: done
#include <bailey/data.h>
#include <bailey/private.h>

#if defined(FRAME)
// FRAME: error: {{.*}}keeps the machine stack out of reach
void *frame(void) {
    return __builtin_frame_address(0);
}
#elif defined(NAKED)
// NAKED: error: {{.*}}naked function
__attribute__((naked)) void bare(void) {
    __asm__("");
}
#elif defined(SEGMENT)
// SEGMENT: error: {{.*}}another address space
long thread_word(const __seg_fs long *word) {
    return *word;
}
#elif defined(SECTION)
// SECTION: error: {{.*}}'placed' in a region: it has a section of its own
__attribute__((section("own"))) int placed = 1;
#elif defined(ASSEMBLY)
// ASSEMBLY: error: {{.*}}might hold a secret
long leftover(void) {
    long value;
    __asm__("" : "=r"(value));
    return value;
}
#elif defined(HELPER)
// HELPER: error: {{.*}}helper __addtf3
__float128 add(__float128 left, __float128 right) {
    return left + right;
}
#elif defined(MAGIC)
// MAGIC: error: {{.*}}the number that marks functions
unsigned long magic(void) {
    return 0xcc9d17a7e5b1f40f;
}
#elif defined(PORTAL)
// PORTAL: error: {{.*}}portal for 'take': its arguments take more than 512 bytes
struct huge {
    char bytes[1000];
};
BAILEY_TRUSTED void take(struct huge huge);
void give(const struct huge *huge) {
    take(*huge);
}
#elif defined(HANDLE)
// HANDLE: error: {{.*}}portal for 'open_store': a handle cannot come back through a parameter
struct store;
BAILEY_TRUSTED int open_store(struct store **opened);
int start(struct store **opened) {
    return open_store(opened);
}
#elif defined(CHECKED)
// CHECKED: error: 'is_admin' is unavailable: -fbailey-private cannot check data
struct session {
    BAILEY_CHECKED int is_admin;
};
int is_admin(const struct session *session) {
    return session->is_admin;
}
#endif
