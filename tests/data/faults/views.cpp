// The standard library's views write checked data, which stays checked while they live.
// RUN: %scenarios -xc++ -std=c++20
#include "../Inputs/scenarios.h"

#include <algorithm>
#include <atomic>
#include <bitset>
#include <cstring>
#include <functional>
#include <span>
#include <tuple>
#include <vector>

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

SCENARIO(a_structured_binding_of_pointers) {
    Session session{"", 0, {2, 9, 4}};
    auto [least, most] = std::minmax_element(session.roles, session.roles + 3);
    *most = 7;
    *++least += 1;
    REQUIRE(session.roles[1] == 8);
    FAULT(most[unknown(-2)] = 1);
    __asm__ volatile("" : : "r"(&session.name) : "memory"); // Or the plain build need not read the level again.
    return session.level == 1;
}

SCENARIO(a_structured_binding_of_iterators) {
    Session session{"", 0, {2, 9, 4}};
    std::span<int> roles(session.roles);
    const auto &[least, most] = std::minmax_element(roles.begin(), roles.end());
    std::iter_swap(least, most);
    *least += 1;
    THEN_OVERFLOW(session.roles[0] == 10 && session.roles[1] == 2);
}

NOINLINE static void fill_with_fives(std::span<std::byte> bytes) {
    std::memset(bytes.data(), 5, bytes.size());
}

SCENARIO(the_bytes_of_structs) {
    Session sessions[2]{}, &session = sessions[1];
    fill_with_fives(std::as_writable_bytes(std::span(sessions)));
    REQUIRE(session.roles[2] == 0x05050505);
    auto bytes = std::as_writable_bytes(std::span(&session, unknown(1)));
    std::strcpy(session.name, "ann");
    for (std::byte &byte : bytes.subspan(offsetof(Session, level), sizeof(int)))
        byte = std::byte{0};
    bytes[offsetof(Session, level)] = std::byte{6};
    THEN_OVERFLOW(session.level == 6);
}

class Options {
    std::vector<std::pair<char, int *>> targets;

public:
    void add(char letter, int &target) { targets.emplace_back(letter, &target); }
    NOINLINE void set(char letter, int value) {
        for (auto [name, target] : targets)
            if (name == letter)
                *target = value;
    }
};

SCENARIO(a_local_object_keeps_addresses_in_the_heap) {
    Session session{};
    Options options;
    options.add('l', session.level);
    for (int index = 0; index < 3; index++)
        options.add('a' + index, session.roles[index]);
    options.set('l', 5);
    options.set('a', 6);
    THEN_OVERFLOW(session.level == 5 && session.roles[0] == 6);
}

SCENARIO(a_vector_of_references) {
    Session session{};
    std::vector<std::reference_wrapper<int>> levels;
    levels.push_back(session.level);
    levels[0].get() = 5;
    THEN_OVERFLOW(session.level == 5);
}

static std::span<const int> later_roles(Session &session) {
    return std::span<int>(session.roles).subspan(1);
}

SCENARIO(copies_and_read_only_views_may_leave) {
    static std::vector<int> copies;
    Session session{"", 2, {3, 4, 5}};
    copies.emplace_back(session.level);
    std::copy(session.roles, session.roles + 3, std::back_inserter(copies));
    THEN_OVERFLOW(copies[0] == 2 && copies[3] == later_roles(session)[1]);
}
