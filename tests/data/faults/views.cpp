// The standard library's views write checked data, which stays checked while they live.
// RUN: %scenarios -xc++ -std=c++20
#include "../Inputs/scenarios.h"

#include <algorithm>
#include <atomic>
#include <bitset>
#include <functional>
#include <span>
#include <tuple>

struct Session {
    char name[16];
    BAILEY_CHECKED int level;
    BAILEY_CHECKED int roles[3];
    BAILEY_CHECKED std::bitset<10> rights;
};

#define THEN_OVERFLOW(condition)                                                                                       \
    REQUIRE(condition);                                                                                                \
    FAULT(overflow(session.name));                                                                                     \
    return session.level == 1

SCENARIO(tie) {
    Session session{};
    int other = 0;
    std::tie(session.level, other, session.roles[1]) = std::tuple(5, 6, 7);
    THEN_OVERFLOW(session.level == 5 && session.roles[1] == 7);
}

SCENARIO(ref) {
    Session session{};
    auto level = std::ref(session.level);
    level.get() = 4;
    std::invoke([](int &number) { number++; }, level);
    THEN_OVERFLOW(session.level == 5);
}

SCENARIO(atomic_ref) {
    Session session{};
    std::atomic_ref<int> level(session.level);
    level += 5;
    THEN_OVERFLOW(session.level == 5);
}

NOINLINE static void add_one(std::span<int> numbers) {
    for (int &number : numbers)
        number++;
}

SCENARIO(span) {
    Session session{};
    std::span<int> roles(session.roles);
    roles[0] = 5;
    add_one(roles);
    add_one(session.roles);
    for (int &role : roles.subspan(1))
        role += 10;
    std::ranges::reverse(roles);
    REQUIRE(session.roles[0] == 12 && session.roles[1] == 12 && session.roles[2] == 7);
    FAULT(stray_write(leak(&session.roles[2]), 1));
    return roles[2] == 1;
}

SCENARIO(a_closure_refers_to_a_span) {
    Session session{};
    std::span<int> roles(session.roles);
    auto set = [&](int index) { roles[index] = 7; };
    const int indices[] = {0, 1};
    set(2);
    std::for_each(std::begin(indices), std::end(indices), set);
    THEN_OVERFLOW(session.roles[0] + session.roles[2] == 14);
}

SCENARIO(a_span_does_not_define_past_its_array) {
    Session session{};
    std::span<int> roles(session.roles);
    // Or the optimiser may drop the store.
    REQUIRE(leak(&session));
    FAULT(roles.data()[unknown(-1)] = 1);
    return session.level == 1;
}

SCENARIO(reverse_iterators_and_bits) {
    Session session{};
    auto last = std::rbegin(session.roles);
    *last++ = 3;
    std::fill(last, std::rend(session.roles), 2);
    session.rights[4] = true;
    THEN_OVERFLOW(session.roles[0] == 2 && session.roles[2] == 3 && session.rights.count() == 1);
}
