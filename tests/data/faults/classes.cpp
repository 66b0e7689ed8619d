// Faults against checked members of C++ classes, reached in the ways that C lacks.
// RUN: %scenarios -xc++ -std=c++20
#include "../Inputs/scenarios.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <utility>
#include <vector>

// Every level is 7, or after the fault 1.
struct Session {
    char name[16] = "a";
    BAILEY_CHECKED int level = 7;

    bool is_one() const { return level == 1; }
};

static Session &damage(Session &session) {
    FAULT(overflow(session.name));
    return session;
}

#define USE(title, ...)                                                                                                \
    SCENARIO(title) {                                                                                                  \
        Session session;                                                                                               \
        damage(session);                                                                                               \
        __VA_ARGS__;                                                                                                   \
    }

NOINLINE void add_one(int &number) {
    number++;
}

template <class T> bool level_is_one(const T &object) {
    return object.level == 1;
}

struct Derived : Session {
    virtual ~Derived() = default;
};

USE(member_function, return session.is_one())
USE(in_template, return level_is_one(session))
USE(local_reference, int &level = session.level; return level == 1)
USE(local_const_reference, const int &level = session.level; return level == 1)
USE(passed_by_reference, add_one(session.level); return session.level == 2)
USE(passed_by_const_reference, return std::min(session.level, 5) == 1)
USE(moved_from, int level = std::move(session.level); return level == 1)
USE(exchanged, return std::exchange(session.level, 0) == 1)
USE(structured_binding, auto &[name, level] = session; return level == 1)
USE(structured_binding_of_copy, auto [name, level] = session; return level == 1)
USE(captured_by_reference, return [&] { return session.level == 1; }())
USE(captured_by_copy, return [session] { return session.level == 1; }())
USE(in_generic_lambda, return [](auto &any) { return any.level == 1; }(session))
USE(in_std_function, return std::function<bool()>([session] { return session.level == 1; })())
USE(copy_constructed, return Session(session).level == 1)
USE(copied_by_new, return (new Session(session))->level == 1)
USE(move_assigned, Session other; other = std::move(session); return other.level == 1)
USE(swapped, Session other; std::swap(session, other); return other.level == 1)
USE(pushed_into_vector, std::vector<Session> all; all.push_back(session); return all[0].level == 1)
USE(put_in_optional, return std::optional<Session>(session)->level == 1)
USE(thrown, try { throw session; } catch (const Session &caught) { return caught.level == 1; })

SCENARIO(reference_bound_before_the_damage) {
    Session session;
    const int &level = session.level;
    damage(session);
    return level == 1;
}

SCENARIO(in_base_class) {
    Derived derived;
    damage(derived);
    return Derived(derived).level == 1;
}

SCENARIO(vector_grows) {
    std::vector<Session> all(3);
    damage(all[1]);
    all.resize(100);
    return all[1].level == 1;
}

SCENARIO(vector_erases) {
    std::vector<Session> all(4);
    damage(all[2]);
    all.erase(all.begin());
    return all[1].level == 1;
}

SCENARIO(vector_is_copied) {
    std::vector<Session> all(3);
    damage(all[1]);
    return std::vector<Session>(all)[1].level == 1;
}

SCENARIO(made_shared) {
    return damage(*std::make_shared<Session>()).level == 1;
}

SCENARIO(use_after_delete) {
    auto *session = new Session;
    uintptr_t address = leak(session);
    FAULT(session->level = 1; leak(session); delete session);
    return reinterpret_cast<Session *>(address)->level == 1;
}

SCENARIO(use_after_vector_grows) {
    std::vector<Session> all(1);
    uintptr_t address = leak(all.data());
    FAULT(all[0].level = 1; leak(all.data()); all.reserve(100));
    return reinterpret_cast<Session *>(address)->level == 1;
}

struct Owner {
    Session session;
    ~Owner() { leak(this); }
};

SCENARIO(use_after_destructor) {
    alignas(Owner) static char storage[sizeof(Owner)];
    auto *owner = new (storage) Owner;
    FAULT(owner->session.level = 1; owner->~Owner());
    return reinterpret_cast<Owner *>(leak(storage))->session.level == 1;
}

class Account {
public:
    explicit Account(int level) : level_(level) {}
    void rename() { overflow(name_); }
    bool operator==(const Account &) const = default;

private:
    char name_[16] = {'0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 'a', 'b', 'c', 'd', 'e', 'f'};
    BAILEY_CHECKED int level_;
};

SCENARIO(defaulted_comparison) {
    Account account(7);
    FAULT(account.rename());
    return account == Account(1);
}

template <class T> struct Box {
    char name[16];
    BAILEY_CHECKED T value;
    static inline BAILEY_CHECKED int shared = 7;
};

SCENARIO(field_of_template) {
    Box<int> box{"a", 7};
    FAULT(overflow(box.name));
    return box.value == 1;
}

SCENARIO(static_member_of_template) {
    FAULT(stray_write(leak(&Box<long>::shared), 1));
    return Box<long>::shared == 1;
}

SCENARIO(range_for) {
    Box<int[3]> box{"a", {7, 7, 7}};
    FAULT(overflow(box.name));
    for (int value : box.value)
        if (value == 1)
            return true;
    return false;
}

enum class Role : char { admin = 1, guest = 7 };

SCENARIO(scoped_enumeration) {
    BAILEY_CHECKED auto role = Role::guest;
    FAULT(stray_write(leak(&role), 1));
    return role == Role::admin;
}

static BAILEY_CHECKED int computed_at_start = static_cast<int>(unknown(7));

SCENARIO(global_with_dynamic_initialiser) {
    FAULT(stray_write(leak(&computed_at_start), 0));
    return computed_at_start == 0;
}

struct Counted {
    char name[16];
    BAILEY_CHECKED std::atomic<int> level{7};
};

#define ATOMIC_USE(title, ...)                                                                                         \
    SCENARIO(title) {                                                                                                  \
        Counted counted;                                                                                               \
        FAULT(overflow(counted.name));                                                                                 \
        __VA_ARGS__;                                                                                                   \
    }

ATOMIC_USE(std_atomic_converted, return counted.level == 1)
ATOMIC_USE(std_atomic_loaded, return counted.level.load(std::memory_order_relaxed) == 1)
ATOMIC_USE(std_atomic_incremented, return ++counted.level == 2)
ATOMIC_USE(std_atomic_compared_and_exchanged, int one = 1; return counted.level.compare_exchange_strong(one, 2))
