// One suite for both mechanisms. Each scenario runs in a process of its own, which has made no domain yet.
#ifndef SUITE_H
#define SUITE_H

#include <bailey/data.h>
#include <bailey/domain.h>
#include <errno.h>
#include <fcntl.h>
#include <initializer_list>
#include <new>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <type_traits>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

constexpr size_t PAGE = 4096, KIB = 1024, MIB = 1024 * KIB;

// What a run has. A scenario lists those that it needs.
enum Trait : unsigned {
    ANY = 0,
    GUARD = 1,
    PKEY = 2,
    HARDENED = 4,
    EXACT_RETURNS = 8,
    STOPS_READS = 16,
    DYNAMIC = 32,
    NO_DOMAIN = 64, // faults are run bare, to show what they do
};
extern unsigned traits;
extern const char *mechanism;

struct Scenario {
    const char *name;
    void (*run)();
    unsigned needs;
    const char *report; // its standard error must have this text, or be empty if there is none
    int signal;         // it must die by this signal, or else reach its end
    int bare_effect;    // of a fault, in a run with no domain
    Scenario *next;
};
bool add_scenario(Scenario *scenario);

#define DEFINE_SCENARIO(name, needs, report, signal)                                                                   \
    static void name();                                                                                                \
    static Scenario name##_scenario = {#name, name, needs, report, signal, 0, nullptr};                                \
    static const bool name##_added = add_scenario(&name##_scenario);                                                   \
    static void name()
#define WORKS(name, needs) DEFINE_SCENARIO(name, needs, nullptr, 0)
#define RECOVERS(name, needs) DEFINE_SCENARIO(name, needs, "bailey: ", 0)
#define DIES(name, needs, signal, report) DEFINE_SCENARIO(name, needs, report, signal)

struct Place {
    const char *file;
    int line;
    Place(const char *file = __builtin_FILE(), int line = __builtin_LINE()) : file(file), line(line) {}
};

// These work inside a domain too, where the text fails the scenario even if the domain is then rolled back.
[[noreturn]] void fail(Place place, const char *expected, long found);
[[noreturn]] void diverted();
#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : fail({}, #__VA_ARGS__, errno))
#define EXPECT_IS(expected, ...) expect_is(expected, __VA_ARGS__, #__VA_ARGS__ " == " #expected)
#define FAILS_WITH(error, ...) EXPECT((errno = 0, (intptr_t)(__VA_ARGS__) == -1 && errno == (error)))
#define GIVES_NULL(error, ...) EXPECT((errno = 0, opaque(__VA_ARGS__) == nullptr && *opaque(&errno) == (error)))
inline void expect_is(long expected, long found, const char *text, Place place = {}) {
    if (found != expected)
        fail(place, text, found);
}

// Hides a value from the optimiser, which would otherwise remove many of these allocations and faults.
template <typename T> T opaque(T value) {
    volatile T hidden = value;
    return hidden;
}
inline void poke(void *place, char value = 1) {
    *static_cast<volatile char *>(opaque(place)) = value;
}
inline char peek(const void *place) {
    return *static_cast<const volatile char *>(opaque(place));
}
template <typename T = char> T *allocate(size_t count = 1) {
    return opaque(static_cast<T *>(malloc(count * sizeof(T))));
}
bool is_filled(const void *start, size_t size, char value);
// Writes a word of plain data, a byte at a time, as a parser with no bounds check would.
void write_word(char *buffer, size_t offset, uintptr_t word);
char *map_pages(size_t count);
void handle(int number, void (*handler)(int), int flags = 0);
void expect_clean_exit(pid_t child);
int lowest_free_descriptor();

// No domain may write it.
extern char forbidden;

// Can be lent under either mechanism.
template <typename T> struct alignas(PAGE) Pages : T {};
struct Bytes {
    char bytes[PAGE];
};
template <typename T> bailey_range loan(T &object) {
    return {(void *)&object, sizeof object};
}
using Loans = std::initializer_list<bailey_range>;

bailey_domain *create(unsigned flags = 0, Place place = {});
bailey_domain *create_with(bailey_domain_options options, Place place = {});
bailey_domain_fault last_fault(bailey_domain *domain);
inline long nothing(void *) {
    return 0;
}

template <typename F> long enter(void *argument) {
    const F &function = *static_cast<const F *>(argument);
    if constexpr (__is_same(decltype(function()), void))
        return function(), 0;
    else
        return (long)function();
}

template <typename F> int call(bailey_domain *domain, F function, Loans loans = {}, long *result = nullptr) {
    if (loans.size() == 0)
        return bailey_domain_call(domain, enter<F>, &function, result);
    return bailey_domain_call_lending(domain, enter<F>, &function, result, loans.begin(), loans.size());
}

void expect_outcome(bailey_domain *domain, int status, bailey_fault_cause cause, Place place);

// A cast from an integer would tell Bailey that integer words may fill the struct's slots.
template <typename T> T from_word(long word) {
    if constexpr (std::is_pointer_v<T>)
        return __builtin_bit_cast(T, word);
    else
        return (T)word;
}

// The call must return. Gives its value.
template <typename F> auto inside(bailey_domain *domain, F function, Loans loans = {}, Place place = {}) {
    long result = 0;
    expect_outcome(domain, call(domain, function, loans, &result), BAILEY_FAULT_NONE, place);
    return from_word<decltype(function())>(result);
}

template <typename F>
void rolls_back(bailey_domain *domain, bailey_fault_cause cause, F function, Loans loans = {}, Place place = {}) {
    expect_outcome(domain, call(domain, function, loans), cause, place);
}

// The function must run to its end, where the domain then faults.
template <typename F> void undone(bailey_domain *domain, F function, Loans loans = {}, Place place = {}) {
    rolls_back(domain, BAILEY_FAULT_ACCESS, [&] { function(), poke(&forbidden); }, loans, place);
    if (last_fault(domain).address != &forbidden)
        fail(place, "no fault before the last", (long)last_fault(domain).address);
}

inline void cannot_write(bailey_domain *domain, void *address, Loans loans = {}, Place place = {}) {
    rolls_back(domain, BAILEY_FAULT_ACCESS, [=] { poke(address); }, loans, place);
}

template <typename F> pthread_t start_thread(F &function) {
    pthread_t thread;
    auto start = [](void *argument) -> void * { return (*static_cast<F *>(argument))(), nullptr; };
    EXPECT_IS(0, pthread_create(&thread, nullptr, start, &function));
    return thread;
}
template <typename F> void in_thread(F function) {
    EXPECT_IS(0, pthread_join(start_thread(function), nullptr));
}

// Lets code inside a domain signal or wait, without writing memory.
class Latch {
public:
    Latch() { EXPECT_IS(0, pipe(ends)); }
    Latch(const Latch &) = delete;
    ~Latch() { close(ends[0]), close(ends[1]); }
    void open() const { EXPECT_IS(1, write(ends[1], "", 1)); }
    void wait() const {
        char byte;
        EXPECT_IS(1, read(ends[0], &byte, 1));
    }
    bool is_open() const {
        pollfd readable = {ends[0], POLLIN, 0};
        return poll(&readable, 1, 0) == 1;
    }

private:
    int ends[2];
};

extern "C" {
void foreign_store(char *place, char value);
char *foreign_duplicate(const char *text);
long foreign_apply(long (*function)(long), long argument);
}

#endif
