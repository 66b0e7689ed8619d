// A fault is a function that goes wrong. rollback.cpp runs each in several kinds of domain, and compares the parent.
#ifndef FAULTS_H
#define FAULTS_H

#include "suite.h"

#include <setjmp.h>

struct Shape {
    virtual long sides() const { return 0; }
    virtual ~Shape() = default;
};
struct Square : Shape {
    long sides() const override { return 4; }
};
struct Triangle : Shape {
    long sides() const override { return 3; }
};

long one();
long two();

// Has a record of each kind.
struct Session {
    char name[16] = "guest";
    long (*reply)() = one;
    char role[16] = "reader";
    BAILEY_CHECKED int level = 1;
    alignas(Square) char room[sizeof(Square)];
    Shape *shape = new (room) Square;

    Session() = default;
    Session(const Session &) = delete;
    void change();
    void expect_original() const;
    void expect_changed() const;
};

struct Parent {
    char *heap, *stack, *mapped, *thread_local_bytes; // 64 bytes each
    char *lent;                                       // a page, between two that are not lent
    const char *truncated;                            // mapped beyond the end of its file
    Session *session;
    jmp_buf *recovery;
};
extern char global_bytes[64];
extern thread_local char own_thread_local;

// What a fault does with no domain: one of these, or a fatal signal.
enum { CHANGES_PARENT = -1, DIVERTS = -2 };

constexpr unsigned ACCESS = 1 << BAILEY_FAULT_ACCESS, SIGNAL = 1 << BAILEY_FAULT_SIGNAL,
                   STACK = 1 << BAILEY_FAULT_STACK, CANARY = 1 << BAILEY_FAULT_CANARY, ABORT = 1 << BAILEY_FAULT_ABORT,
                   VIOLATION = 1 << BAILEY_FAULT_VIOLATION, ESCAPE = 1 << BAILEY_FAULT_ESCAPE,
                   CALL = 1 << BAILEY_FAULT_CALL, HEAP = 1 << BAILEY_FAULT_HEAP;

struct Fault {
    void (*commit)(const Parent &);
    unsigned causes; // more than one where the mechanisms meet the fault at different points
    int bare_effect;
    const char *kind;
};
void try_fault(const Fault &fault);

#define DEFINE_FAULT(name, needs, causes, effect, kind)                                                                \
    static void name(const Parent &);                                                                                  \
    static Scenario name##_scenario = {                                                                                \
        #name, [] { try_fault({name, causes, effect, kind}); }, needs, "bailey: " kind ": ", 0, effect, nullptr};                                               \
    static const bool name##_added = add_scenario(&name##_scenario);                                                   \
    static void name([[maybe_unused]] const Parent &parent)
#define FAULT(name, causes, effect) DEFINE_FAULT(name, ANY, causes, effect, "domain")
#define VIOLATES(name, needs, kind) DEFINE_FAULT(name, HARDENED | (needs), VIOLATION, DIVERTS, kind)

#endif
