// A call of operator new starts a new life, as the keyword does, so a vector relaxes nothing.
// RUN: %scenarios -xc++
// RUN: %bailey-cxx -O2 -I%support %s -o %t && %bailey inspect --all %t | FileCheck %s --implicit-check-not=cleared
// CHECK: data checks {{[1-9]}}
#include "../Inputs/scenarios.h"

#include <memory>

struct Session {
    char name[16];
    BAILEY_CHECKED int level;
};

// Every block is the same one, and no free ends its records.
NOINLINE void *operator new(std::size_t size) {
    alignas(max_align_t) static char block[256];
    REQUIRE(size <= sizeof block);
    for (size_t index = 0; index < size; index++)
        stray_write(leak(block) + index, 'x');
    return block;
}

void operator delete(void * /*block*/) noexcept {}
void operator delete(void * /*block*/, std::size_t /*size*/) noexcept {}

NOINLINE static bool is_one(Session session) {
    return session.level == 1;
}

template <class Allocate> static bool reuses_a_block(Allocate allocate) {
    allocate()->level = 7;
    Session *session = allocate();
    REQUIRE(!is_one(*session));
    FAULT(overflow(session->name));
    return is_one(*session);
}

SCENARIO(by_name) {
    return reuses_a_block([] { return static_cast<Session *>(::operator new(sizeof(Session))); });
}

SCENARIO(through_the_standard_allocator) {
    return reuses_a_block([] { return std::allocator<Session>().allocate(unknown(3)) + 2; });
}
