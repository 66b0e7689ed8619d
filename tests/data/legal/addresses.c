// The address of checked data may go to a function, or into a local pointer.
// RUN: %same-as-plain -pthread -lm
// RUN: %same-as-plain -pthread -lm -D_FORTIFY_SOURCE=2 -w
#include "../Inputs/legal.h"

#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct limits {
    int least, most;
};

struct account {
    BAILEY_CHECKED char user[16];
    BAILEY_CHECKED int id;
    BAILEY_CHECKED int groups[4];
    BAILEY_CHECKED struct limits limits;
    BAILEY_CHECKED char *cursor;
    BAILEY_CHECKED time_t since;
};

static struct account account;
static jmp_buf recovery;

NOINLINE void set(int *number, int value) {
    *number = value;
}

NOINLINE void swap(int *left, int *right) {
    int old = *left;
    *left = *right;
    *right = old;
}

NOINLINE void widen(struct limits *limits) {
    set(&limits->least, -5);
    limits->most += 5;
}

NOINLINE int write_then_read_by_name(int *number) {
    *number = 31;
    return account.id;
}

NOINLINE void write_both_ways(int *number) {
    account.id = 32;
    *number += 1;
    SHOW(account.id);
}

NOINLINE void entrust_again(int *number) {
    set(&account.id, 34);
    *number += 1;
    SHOW(account.id);
}

NOINLINE void write_then_jump(int *number) {
    *number = 36;
    longjmp(recovery, 1);
}

NOINLINE void write_then_free(int *number, void *owner) {
    *number = 37;
    free(owner);
}

static const char *user_of(const struct account *owner) {
    return owner->user;
}

static int ascending(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static void own_functions(void) {
    set(&account.id, 1);
    set(account.groups + 1, 2);
    set(&account.groups[unknown(3)], account.id + 2);
    set(unknown(1) ? &account.limits.most : NULL, 4);
    swap(&account.id, &account.groups[1]);
    swap(&account.id, &account.id);
    swap(&account.groups[1], &account.groups[3]);
    widen(&account.limits);
    void (*volatile indirect)(int *, int) = set;
    indirect(account.groups, 6);
    SHOW(account.id + account.groups[0] + account.groups[1] * account.groups[3] + account.limits.least);
    SHOW(account.limits.most);

    SHOW(write_then_read_by_name(&account.id));
    write_both_ways(&account.id);
    entrust_again(&account.id);
    if (!setjmp(recovery))
        write_then_jump(&account.id);
    SHOW(account.id);

    struct session *session = calloc(1, sizeof *session);
    write_then_free(&session->level, session);
    session = calloc(1, sizeof *session);
    SHOW(read_session(session));
    free(session);

    BAILEY_CHECKED int uninitialised;
    set(&uninitialised, 8);
    SHOW(uninitialised);
}

static void library_functions(void) {
    strcpy(account.user, "ada");
    strcat(account.user, " l");
    snprintf(account.user + 5, sizeof account.user - 5, "%d", account.id);
    printf("%s %zu %s\n", account.user, strlen(account.user), user_of(&account));
    REQUIRE(sscanf("12 grace", "%d %15s", &account.id, account.user) == 2);
    SHOW(account.id + account.user[4]);
    SHOW(strtol("42!", &account.cursor, 10));
    SHOW(*account.cursor);
    SHOW(frexp(64, &account.id));
    SHOW(account.id);
    time(&account.since);
    SHOW(account.since > 0);
    qsort(account.groups, COUNT(account.groups), sizeof(int), ascending);
    SHOW(account.groups[0] + 10 * account.groups[3]);
    memcpy(&account.id, "\1\2\3", sizeof account.id);
    memset(account.groups + 2, 1, 2 * sizeof(int));
    memmove(account.user + 1, account.user, unknown(6));
    SHOW(account.id + account.groups[3] + account.user[1]);

    BAILEY_CHECKED int ends[2];
    BAILEY_CHECKED struct stat status;
    REQUIRE(pipe(ends) == 0 && write(ends[1], &account.id, sizeof account.id) > 0 && fstat(ends[0], &status) == 0);
    REQUIRE(read(ends[0], &account.limits.most, sizeof(int)) > 0);
    SHOW(account.limits.most + S_ISFIFO(status.st_mode));
}

static void local_pointers(void) {
    int *id = &account.id, unchecked = 0;
    *id = 50;
    ++*id;
    set(id, *id + 1);
    SHOW(account.id);
    int *either = unknown(1) ? &account.groups[0] : &unchecked;
    *either = 51;
    either = &unchecked;
    *either = 52;
    either = id;
    *either = 53;
    SHOW(account.groups[0] + unchecked + account.id + *either);
    for (int *group = account.groups; group < account.groups + COUNT(account.groups); group++)
        *group += 2;
    SHOW(account.groups[0] + account.groups[3]);
    char *end = account.user;
    while (*end)
        end++;
    *end++ = '!';
    end[0] = '\0';
    puts(account.user);
    struct limits *limits = &account.limits;
    limits->least = 54;
    *limits = (struct limits){limits->least, 55};
    unsigned char *bytes = (unsigned char *)&account.id;
    bytes[1] = 1;
    SHOW(account.limits.least + account.limits.most + account.id);

    // As container_of does.
    struct account *owner = (struct account *)((char *)id - offsetof(struct account, id));
    owner->groups[2] = 56;
    SHOW(account.groups[2]);
}

static void *set_later(void *number) {
    *(int *)number = 60;
    return NULL;
}

static void address_that_the_callee_keeps(void) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, set_later, &account.id) == 0 && pthread_join(thread, NULL) == 0);
    bailey_data_define(&account.id, sizeof account.id);
    SHOW(account.id);
}

int main(void) {
    own_functions();
    library_functions();
    local_pointers();
    address_that_the_callee_keeps();
}
