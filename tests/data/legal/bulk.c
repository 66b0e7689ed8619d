// Whole structs are filled, moved, sorted and recycled.
// RUN: %same-as-plain
// RUN: %same-as-plain -D_FORTIFY_SOURCE=2 -w
// RUN: %same-as-plain -fno-builtin -static
#include "../Inputs/legal.h"

#include <strings.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY = 100 };

struct server {
    int port;
    struct session sessions[3];
};

static void fill(struct session *sessions, int count, int seed) {
    for (int index = 0; index < count; index++)
        sessions[index] = (struct session){"a", (index * 37 + seed) % 101, 0, index + 1};
}

static long sum(const struct session *sessions, int count) {
    long total = 0;
    for (int index = 0; index < count; index++)
        total += read_session(&sessions[index]) * (index + 1);
    return total;
}

// Each write starts from stored values, so one that left the old records would raise an alarm.
#define AFTER(...)                                                                                                     \
    do {                                                                                                               \
        fill(array, 3, __LINE__);                                                                                      \
        __VA_ARGS__;                                                                                                   \
        SHOW(sum(array, 3));                                                                                           \
    } while (0)

static void writes_to_the_struct(void) {
    struct server server;
#define array server.sessions
    struct session *first = array;
    char bytes[sizeof server];
    memset(bytes, 0, sizeof bytes);
    bytes[offsetof(struct session, level)] = 9;
    size_t two = unknown(2);

    AFTER(memset(first, 0, sizeof *first));
    AFTER(memset(&array[1], 0, sizeof(struct session)));
    AFTER(memset(array, 0, sizeof array));
    AFTER(memset(&array, 0, unknown(sizeof array)));
    AFTER(memset(&server, 0, sizeof server));
    AFTER(memset(first, 0, two * sizeof *first));
    AFTER(memset(first + 1, 0, sizeof(struct session) * two));
    AFTER(memset(first, 0, unknown(sizeof *first)));
    AFTER(memset(first, 0, offsetof(struct session, visits)));
    AFTER(memset(first, 0, unknown(0)));
    AFTER(memset((void *)first, 0, sizeof *first));
    AFTER(memset((char *)first, 0, sizeof *first));
    AFTER(__builtin_memset(first, 0, sizeof *first));
    AFTER(bzero(first, sizeof *first));
    AFTER(explicit_bzero(first, sizeof *first));
    AFTER(memcpy(first, bytes, sizeof *first));
    AFTER(__builtin_memcpy(first, bytes, sizeof *first));
    AFTER(REQUIRE(mempcpy(first, bytes, sizeof *first) == first + 1));
    AFTER(bcopy(bytes, first, sizeof *first));
    AFTER(memmove(first, first + 1, two * sizeof *first));
    AFTER(memmove(first + 1, first, two * sizeof *first));
    AFTER(memcpy(bytes, first + 2, sizeof *first); memcpy(first, bytes, sizeof *first));
    AFTER(*first = *(struct session *)memcpy(malloc(sizeof *first), first + 1, sizeof *first));

    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    FILE *file = tmpfile();
    REQUIRE(file && fwrite(array, sizeof *first, 3, file) == 3 && fflush(file) == 0);
#define SEND() REQUIRE(write(ends[1], first + 2, sizeof *first) > 0)
    AFTER(SEND(); REQUIRE(read(ends[0], first, sizeof *first) > 0));
    AFTER(SEND(); REQUIRE(recv(ends[0], first, sizeof *first, 0) > 0));
    AFTER(SEND(); REQUIRE(recvfrom(ends[0], first, sizeof *first, 0, NULL, NULL) > 0));
    AFTER(REQUIRE(read(-1, first, sizeof *first) < 0));
    AFTER(REQUIRE(pread(fileno(file), first, sizeof *first, 0) > 0));
    AFTER(rewind(file); REQUIRE(fread(first, sizeof *first, two, file) == two));
    AFTER(rewind(file); REQUIRE(fread(array, 1, sizeof array, file) == sizeof array));
#undef array
}

static int by_level(const void *left, const void *right) {
    return ((const struct session *)left)->level - ((const struct session *)right)->level;
}

static int by_quota(const void *left, const void *right, void *unused) {
    return ((const struct session *)right)->quota - ((const struct session *)left)->quota;
}

NOINLINE void copy_untyped(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}

NOINLINE void swap_bytes(void *left, void *right, size_t size) {
    for (char *a = left, *b = right; size--; a++, b++) {
        char old = *a;
        *a = *b;
        *b = old;
    }
}

static void untyped_copies(void) {
    struct session *sessions = malloc(MANY * sizeof *sessions);
    fill(sessions, MANY, 1);
    qsort(sessions, MANY, sizeof *sessions, by_level);
    SHOW(sum(sessions, MANY));
    struct session key = {.level = sessions[7].level};
    SHOW(read_session(bsearch(&key, sessions, MANY, sizeof key, by_level)));
    qsort_r(sessions, MANY, sizeof *sessions, by_quota, NULL);
    SHOW(sum(sessions, MANY));
    for (size_t count = MANY; count < 100000; count *= 8) {
        sessions = reallocarray(sessions, count * 8, sizeof *sessions);
        SHOW(sum(sessions, MANY));
    }
    sessions = realloc(sessions, 10 * sizeof *sessions);
    copy_untyped(sessions, sessions + 5, 2 * sizeof *sessions);
    swap_bytes(sessions + 2, sessions + 9, sizeof *sessions);
    SHOW(sum(sessions, 10));

    // Through a queue of bytes, at an odd offset, and from a source that was never stored to.
    char queue[3 + sizeof key];
    copy_untyped(queue + 3, sessions + 3, sizeof key);
    copy_untyped(&key, queue + 3, sizeof key);
    SHOW(read_session(&key));
    struct session *zeroed = calloc(1, sizeof *zeroed);
    copy_untyped(&key, zeroed, sizeof key);
    SHOW(read_session(&key));
    static const struct session defaults = {"a", 5, 0, 6};
    copy_untyped(&key, &defaults, sizeof key);
    SHOW(read_session(&key));
    free(zeroed);
    free(sessions);
}

static _Alignas(struct session) char pool[sizeof(struct session)];

NOINLINE void *pool_zalloc(size_t size) {
    return memset(pool, 0, size);
}

NOINLINE __attribute__((malloc)) void *take_zeroed(void) {
    return pool_zalloc(sizeof pool);
}

NOINLINE void *take_unannounced(void) {
    return pool_zalloc(sizeof pool);
}

static void use(struct session *session) {
    SHOW(read_session(session));
    session->level = 3;
    session->quota = 4;
    SHOW(read_session(session));
}

static void recycling(void) {
    use(pool_zalloc(sizeof(struct session)));
    use((struct session *)pool_zalloc(sizeof(struct session)));
    use(take_zeroed());
    bailey_data_forget(pool, sizeof pool);
    use(take_unannounced());
    for (int round = 0; round < 20; round++) {
        struct session *session = calloc(1, sizeof *session);
        use(session);
        free(session);
    }
    for (int round = 0; round < 2; round++) {
        struct session *session = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        use(session);
        REQUIRE(madvise(session, 4096, MADV_DONTNEED) == 0);
        use(session);
        session = mremap(session, 4096, 1 << 24, MREMAP_MAYMOVE);
        use(session);
        REQUIRE(munmap(session, 1 << 24) == 0);
    }
}

static void other_processes(void) {
    struct session *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct session own = {"a", 1, 0, 2};
    *shared = own;
    if (fork() == 0) {
        shared->level = own.level += 5;
        _exit(0);
    }
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
    SHOW(read_session(shared) + read_session(&own));
    own = *shared;
    SHOW(read_session(&own));
}

// Records are kept in chunks of 16 MiB, and these fields lie across the boundary between two.
static void across_a_chunk_boundary(void) {
    struct __attribute__((packed)) straddler {
        BAILEY_CHECKED long value;
        BAILEY_CHECKED char text[100];
    };
    size_t chunk = 1 << 24;
    char *region = mmap(NULL, 3 * chunk, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *boundary = region + 2 * chunk - (uintptr_t)region % chunk;
    for (int before = 1; before < 12; before++) {
        struct straddler *straddler = (struct straddler *)(boundary - before);
        *straddler = (struct straddler){0x0102030405060708, "text"};
        straddler->value += before;
        struct straddler copy = *straddler;
        SHOW(straddler->value + copy.value + copy.text[3]);
    }
    REQUIRE(munmap(region, 3 * chunk) == 0);
}

int main(void) {
    writes_to_the_struct();
    untyped_copies();
    recycling();
    other_processes();
    across_a_chunk_boundary();
}
