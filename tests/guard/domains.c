// In a domain, guarded code writes only its own memory and its loans, to the byte, and calls only what is safe.
// RUN: %plain -O2 -DFOREIGN -c %s -o %t.o
// RUN: for flags in '-O0 -fbailey-guard' '-O2 -g -fbailey-guard' '-O2 -fbailey-guard=all -D_FORTIFY_SOURCE=2'; do \
// RUN:   %bailey-cc $flags -Wno-inline-asm %s %t.o -o %t && env BAILEY_OPTIONS=domains=guard %t || exit; done
#ifdef FOREIGN
void foreign(void) {}
#else
#include <bailey/domain.h>

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LENT 16

void foreign(void);

// The first LENT bytes of `text` are lent.
static struct parent {
    _Alignas(16) char text[64];
    void (*callback)(void);
} parent;
int global;
_Thread_local int thread_local_number;
static volatile size_t lent = LENT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

#define CASE(name) static long name(void *argument)
#define TEXT ((char *)argument)
#define HIDE(value) (*(__typeof__(&*(value)) volatile *)&(__typeof__(&*(value))){value})

static void do_nothing(void) {}

__attribute__((noinline)) static void fill(char *text, size_t count) {
    for (size_t index = 0; index < count; index++)
        text[index] = (char)('a' + index);
}

// These four take more than a plain copy of the function.
__attribute__((noinline)) static void fill_by_labels(char *text, size_t count) {
    static void *const steps[] = {&&done, &&more};
more:
    text[--count] = 'x';
    goto *steps[count > 0];
done:;
}

// It keeps a label that it took outside the domain.
static void *volatile saved_label;
__attribute__((noinline)) static void fill_by_saved_label(char *text, size_t count) {
    if (!saved_label)
        saved_label = count ? &&store : &&done;
    goto *saved_label;
store:
    text[count - 1] = 'x';
done:;
}

struct job {
    char *text;
    size_t count, padding[4];
};
__attribute__((noinline)) void fill_by_value(struct job job) {
    job.text[0] = job.text[job.count - 1] = 'x';
}

__attribute__((noinline)) void fill_by_list(int first, ...) {
    va_list list;
    va_start(list, first);
    char *text = va_arg(list, char *);
    text[(size_t)va_arg(list, double) - 1] = 'x';
    va_end(list);
}

CASE(whole_loan) {
    fill(TEXT, lent);
    fill_by_labels(TEXT, lent);
    fill_by_saved_label(TEXT, lent);
    HIDE(fill_by_value)((struct job){TEXT, lent});
    HIDE(fill_by_list)(0, TEXT, (double)lent);
    return 0;
}
CASE(libc_in_loan) {
    strcpy(TEXT, HIDE("fifteen letters"));
    sprintf(TEXT, "%010zu", lent);
    strcat(TEXT, HIDE("a b"));
    strncat(TEXT, HIDE("cdef"), lent / 8);
    char *rest = NULL;
    strtok_r(TEXT, " ", &rest);
    strsep(&rest, "c");
    snprintf(TEXT, lent, "%zu", lent);
    sscanf("7 abcdefghijklmnop", "%d %11s", (int *)TEXT, TEXT + 4);
    clock_gettime(CLOCK_REALTIME, (struct timespec *)TEXT);
    HIDE(memset)(TEXT, 1, lent);
    return strtol(HIDE("0"), NULL, 10) + HIDE(strcmp)("a", "a");
}
CASE(own_memory) {
    char *block = HIDE(malloc)(100);
    char local[100];
    fill(block, 100);
    fill(local, lent);
    errno = 0;
    sprintf(block, "%zu", lent);
    free(block);
    free(HIDE((char *)NULL));
    HIDE(do_nothing)();
    return pthread_mutex_lock(&lock) + pthread_mutex_unlock(&lock) + global;
}

CASE(loop_past_loan) {
    fill(TEXT, lent + 1);
    return 0;
}
CASE(neighbour_of_loan) {
    TEXT[0] = TEXT[LENT] = 'x';
    return 0;
}
CASE(labels_past_loan) {
    fill_by_labels(TEXT, lent + 1);
    return 0;
}
CASE(saved_label_past_loan) {
    fill_by_saved_label(TEXT, lent + 1);
    return 0;
}
CASE(by_value_past_loan) {
    HIDE(fill_by_value)((struct job){TEXT, lent + 1});
    return 0;
}
CASE(list_past_loan) {
    HIDE(fill_by_list)(0, TEXT, (double)lent + 1);
    return 0;
}
CASE(string_past_loan) {
    strcpy(TEXT, HIDE("sixteen letters."));
    return 0;
}
CASE(bound_past_loan) {
    return snprintf(TEXT, lent + 1, "%020zu", lent);
}
CASE(print_past_loan) {
    return sprintf(TEXT, "%020zu", lent);
}
CASE(append_past_loan) {
    strcat(strcpy(TEXT, HIDE("12345678")), HIDE("12345678"));
    return 0;
}
CASE(scan_past_loan) {
    return sscanf("abcdefghijklmnopq", "%16s", TEXT);
}
CASE(object_past_loan) {
    return clock_gettime(CLOCK_REALTIME, (struct timespec *)(TEXT + 8));
}
CASE(to_global) {
    return ++global;
}
CASE(to_thread_local) {
    return ++thread_local_number;
}
CASE(scan_to_global) {
    return sscanf("7", "%d", &global);
}
CASE(to_slot) {
    parent.callback = foreign;
    return 0;
}
CASE(foreign_call) {
    foreign();
    return 0;
}
CASE(foreign_pointer) {
    HIDE(foreign)();
    return 0;
}
CASE(stateful_libc) {
    return puts("not printed");
}
CASE(assembly) {
    __asm__ volatile("movb $1, (%0)" : : "r"(TEXT) : "memory");
    return 0;
}

static int failures;

static void expect(int outcome, const char *name, long (*function)(void *)) {
    static bailey_domain *domain;
    domain = domain ? domain : bailey_domain_create(NULL);
    parent = (struct parent){"", do_nothing};
    struct parent before = parent;
    long result = 0;
    int found =
        bailey_domain_call_lending(domain, function, parent.text, &result, &(bailey_range){parent.text, LENT}, 1);
    size_t from = outcome == BAILEY_OK ? LENT : 0;
    if (found != outcome || (found == BAILEY_OK && result) || global || thread_local_number ||
        memcmp(parent.text + from, before.text + from, sizeof parent.text - from) != 0) {
        printf("%s: outcome %d, result %ld\n", name, found, result);
        failures++;
    }
    // The slot's record must still match it.
    HIDE(&parent)->callback();
    // Outside a domain, each is harmless and runs to its end.
    if (function != stateful_libc)
        function(parent.text);
    global = thread_local_number = 0;
}
#define RUNS(name) expect(BAILEY_OK, #name, name)
#define STOPS(name) expect(BAILEY_ROLLED_BACK, #name, name)

int main(void) {
    fill_by_saved_label(parent.text, lent);
    RUNS(whole_loan);
    RUNS(libc_in_loan);
    RUNS(own_memory);
    STOPS(loop_past_loan);
    STOPS(neighbour_of_loan);
    STOPS(labels_past_loan);
    STOPS(saved_label_past_loan);
    STOPS(by_value_past_loan);
    STOPS(list_past_loan);
    STOPS(string_past_loan);
    STOPS(bound_past_loan);
    STOPS(print_past_loan);
    STOPS(append_past_loan);
    STOPS(scan_past_loan);
    STOPS(object_past_loan);
    STOPS(to_global);
    STOPS(to_thread_local);
    STOPS(scan_to_global);
    STOPS(to_slot);
    STOPS(foreign_call);
    STOPS(foreign_pointer);
    STOPS(stateful_libc);
    STOPS(assembly);
    return failures;
}
#endif
