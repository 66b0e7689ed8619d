// Checked members under the features of the C++ language.
// RUN: %same-as-plain -std=c++20
#include "../Inputs/legal.h"

#include <compare>
#include <coroutine>
#include <initializer_list>
#include <new>
#include <utility>

namespace {

struct Account {
    char name[8] = "a";
    BAILEY_CHECKED int level = 1;
    BAILEY_CHECKED long quota = level + 1;
    BAILEY_CHECKED int admin : 2 = 1;
    mutable BAILEY_CHECKED int reads{};
    BAILEY_CHECKED short groups[3]{4, 5};

    Account() = default;
    explicit Account(int start) : level(start), quota(level * 2), admin(0), groups{1, 2, 3} {}
    Account(int start, int extra) : Account(start) { quota += extra; }
    auto operator<=>(const Account &) const = default;

    NOINLINE long total() const { return level + quota + admin + groups[1] + groups[2] + reads++; }
    const int &level_reference() const { return level; }
};

struct Named {
    BAILEY_CHECKED int id;
    explicit Named(int start) : id(start) {}
    Named(const Named &other) : id(other.id + 100) {}
    Named &operator=(const Named &) = default;
    virtual ~Named() { SHOW(id); }
};

struct Shared : Account {
    Shared() {}
    Shared(const Shared &other) : Account(other) {}
};
struct Left : virtual Shared {};
struct Right : virtual Shared {};
struct Diamond : Left, Right, Named {
    using Named::Named;
    BAILEY_CHECKED int own = id + level;
    ~Diamond() override { id += own; }
};

// The second class's field lies in the padding at the first one's end.
struct Padded {
    Padded() {}
    BAILEY_CHECKED long first = 1;
    BAILEY_CHECKED char second = 2;
};
struct InPadding : Padded {
    BAILEY_CHECKED char third = 3;
};

// Its copy operations are not trivial, and Clang merges the runs of plain members in them.
struct Mixed {
    int before = 1;
    BAILEY_CHECKED int level = 2;
    BAILEY_CHECKED int levels[2] = {3, 4};
    Named named{5};
    Account accounts[2];
};

struct Limits {
    int least, most;
    void widen() { least--, most++; }
    int span() const { return most - least; }
    Limits &operator+=(int more) { return most += more, *this; }
};

void construction() {
    Account by_default, direct(3), delegated(3, 4), braced{}, array[3]{Account(5)};
    SHOW(by_default.total() + direct.total() + delegated.total() + braced.total() + array[0].total());
    SHOW(array[2].total() + Account(6).total() + Account().level + direct.level_reference());
    const Account &extended = Account(7);
    static Account once(static_cast<int>(unknown(8)));
    thread_local Account per_thread(9);
    SHOW(extended.total() + once.total() + per_thread.total());
    for (const Account &listed : {Account(10), direct})
        SHOW(listed.total());

    auto *one = new Account(11), *several = new Account[unknown(3)]{Account(12)};
    auto *zeroed = new session(), *aggregate = new session{"a", 13, 0, 14}, *unset = new session;
    auto *sessions = new session[unknown(2)]{{"a", 15}};
    unset->level = unset->quota = 16;
    SHOW(one->total() + several[0].total() + several[2].total() + read_session(zeroed) + read_session(aggregate));
    SHOW(read_session(unset) + read_session(sessions) + read_session(sessions + 1));
    SHOW((new (one) Account)->total() + read_session(new (aggregate) session()));
    SHOW(read_session(new (zeroed) session(*unset)));
    delete one, delete[] several, delete zeroed, delete aggregate, delete unset, delete[] sessions;

    Diamond diamond(17), copy(diamond);
    SHOW(diamond.total() + copy.total() + copy.own);
}

NOINLINE Account named_result(int level) {
    Account account(level);
    account.quota++;
    return account;
}

NOINLINE long by_value(Mixed mixed) {
    return mixed.level + mixed.levels[1] + mixed.named.id + mixed.accounts[1].total();
}

void copies() {
    Account first = named_result(2), second = first, third = std::move(second);
    second = Account(3);
    third.operator=(second);
    std::swap(first, third);
    first = {};
    SHOW(first.total() + second.total() + third.total() + (first < second) + (first == third));
    Mixed mixed, other;
    mixed.level = mixed.levels[1] = mixed.accounts[1].level = 9;
    other = mixed;
    SHOW(by_value(other) + by_value(Mixed()));
    InPadding derived;
    derived.third = 7;
    static_cast<Padded &>(derived) = Padded();
    Padded sliced = derived;
    SHOW(derived.second + derived.third + sliced.second);
}

NOINLINE void add(int &number, int more) {
    number += more;
}

template <class T> void forward_to_add(T &&number) {
    add(std::forward<T>(number), 1);
}

void references() {
    Account account;
    int &level = account.level;
    level = 2;
    add(level, account.level);
    forward_to_add(account.level);
    (account.level = 6) += 1;
    ++ ++account.level;
    add(account.level += 1, 1);
    (unknown(1) ? account.level : account.reads) += 1;
    (unknown(0), account.level)++;
    static_cast<int &>(account.level)++;
    std::swap(account.level, account.reads);
    SHOW(std::exchange(account.quota, 20));
    SHOW(account.total());
    for (short &group : account.groups)
        group += 2;
    for (auto group : account.groups)
        SHOW(group);

    BAILEY_CHECKED Limits limits{1, 5};
    limits.widen();
    limits += 3;
    SHOW(limits.span());
    limits = {2, 3};
    auto &[least, most] = limits;
    most += least;
    SHOW(limits.most);
}

void bindings_and_lambdas() {
    session original{"a", 1, 0, 2};
    auto &[name, level, visits, quota] = original;
    level = 3;
    quota += level;
    auto [own_name, own_level, own_visits, own_quota] = original;
    own_level++;
    SHOW(read_session(&original) + own_level + own_quota);

    BAILEY_CHECKED int local = 4;
    [&] { local++, original.level++; }();
    [&local](auto more) { local += more; }(2);
    SHOW([](auto given) {
        auto copy(given);
        decltype(given.level) one(1);
        return read_session(&copy) + one;
    }(original));
    auto counter = [local, original]() mutable { return local++ + original.level++; };
    counter();
    auto second = counter;
    SHOW(second() + counter() + [copy = original] { return copy.quota; }());
    SHOW([](BAILEY_CHECKED int parameter) { return ++parameter; }(local) + read_session(&original));
}

struct Refused {
    BAILEY_CHECKED int code;
};

NOINLINE void add_then_throw(int &number) {
    number += 5;
    throw Refused{number};
}

void exceptions() {
    Account account;
    try {
        try {
            Named unwound(3);
            add_then_throw(account.level);
        } catch (Refused &refused) {
            refused.code++;
            throw;
        }
    } catch (Refused copy) {
        SHOW(copy.code + account.total());
    }
}

template <class T, int size> struct Buffer {
    BAILEY_CHECKED T items[size] = {};
    BAILEY_CHECKED int used = 0;
    static inline BAILEY_CHECKED int pushes = size;

    void push(BAILEY_CHECKED T item) { items[used++] = item, pushes++; }
    T pop() { return items[--used]; }
};

template <class T> struct BAILEY_CHECKED Whole {
    T value;
};

template <class T> BAILEY_CHECKED T initial = T(7);

void templates() {
    Buffer<double, 2> reals;
    Buffer<Limits, 3> ranges;
    reals.push(1.5);
    ranges.push({1, 4});
    Whole<char> whole{'a'};
    whole.value++;
    SHOW(reals.pop() * 2 + ranges.pop().span() + ranges.pushes + whole.value + initial<long> ++);
}

struct Constant {
    BAILEY_CHECKED int value = 1;
    constexpr explicit Constant(int more) { value += more; }
};

constexpr int at_either_time(BAILEY_CHECKED int start) {
    BAILEY_CHECKED int sum = start;
    Constant constant(start), copy = constant;
    int &alias = copy.value;
    alias++;
    std::swap(sum, constant.value);
    return sum += copy.value;
}

static_assert(at_either_time(2) == 7);
constexpr Constant folded(3);
constinit Constant early(4);
BAILEY_CHECKED constexpr int bound = 3;
static_assert(sizeof(char[bound]) == 3 && folded.value == 4);
BAILEY_CHECKED int dynamic = at_either_time(static_cast<int>(unknown(5)));

struct Generator {
    struct promise_type {
        BAILEY_CHECKED int current = 0;
        Generator get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(int value) { return current = value, std::suspend_always(); }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<promise_type> handle;
};

Generator count_from(BAILEY_CHECKED int start, session session) {
    for (BAILEY_CHECKED int step = 0; step < 2; step++)
        co_yield start++ + step + session.level++;
}

void coroutines() {
    auto handle = count_from(3, {"a", 4}).handle;
    for (handle.resume(); !handle.done(); handle.resume())
        SHOW(handle.promise().current);
    handle.destroy();
}

} // namespace

int main() {
    construction();
    copies();
    references();
    bindings_and_lambdas();
    exceptions();
    templates();
    Constant copy = folded;
    SHOW(at_either_time(static_cast<int>(unknown(2))) + copy.value + early.value++ + bound + dynamic);
    coroutines();
}
