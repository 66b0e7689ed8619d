// The standard library holds, moves and fills structs that have checked members.
// RUN: %same-as-plain -std=c++20 -pthread -Wno-deprecated-declarations
#include "../Inputs/legal.h"

#include <algorithm>
#include <any>
#include <array>
#include <atomic>
#include <bit>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <sstream>
#include <string>
#include <thread>
#include <tuple>
#include <variant>
#include <vector>

namespace {

session make(int level) {
    return {"a", level, 0, level * 2L};
}

template <class Range> long sum(const Range &sessions) {
    long total = 0;
    for (const session &one : sessions)
        total = total * 3 % 1000003 + read_session(&one);
    return total;
}

void sequences() {
    std::vector<session> all(2);
    for (int index = 0; index < 40; index++)
        all.push_back(make(index * 7 % 41));
    all.insert(all.begin() + 1, 3, make(50));
    all.erase(all.begin() + 5, all.begin() + 8);
    SHOW(sum(all));
    auto by_level = [](const session &left, const session &right) { return left.level < right.level; };
    std::vector<session> copy = all;
    std::sort(all.begin(), all.end(), by_level);
    std::stable_sort(copy.rbegin(), copy.rend(), by_level);
    std::rotate(all.begin(), all.begin() + 1, all.end());
    SHOW(sum(all) + sum(copy));
    // These reuse elements that held other values.
    all.clear();
    all.resize(10);
    SHOW(sum(all));
    all.assign(5, make(3));
    std::fill_n(copy.begin(), 4, session{});
    std::copy_backward(all.begin(), all.end(), copy.end());
    SHOW(sum(all) + sum(copy));
    std::deque<session> queue(copy.begin(), copy.end());
    queue.insert(queue.begin() + 9, make(60));
    queue.pop_front();
    std::array<session, 3> fixed{make(1), make(2)};
    SHOW(sum(queue) + sum(fixed));
}

struct User {
    std::string name;
    BAILEY_CHECKED bool admin = false;
};

void holders() {
    std::map<int, session> by_id{{1, make(1)}};
    by_id[2].level = 5;
    SHOW(read_session(&by_id[1]) + read_session(&by_id[2]) + read_session(&by_id[3]));
    auto unique = std::make_unique<session>(make(6));
    auto shared = std::make_shared<session>();
    SHOW(read_session(unique.get()) + read_session(shared.get()));

    std::optional<session> maybe = make(7), other;
    other = maybe;
    maybe.reset();
    maybe.emplace();
    SHOW(read_session(&*maybe) + read_session(&*other));
    std::variant<std::array<long, 4>, session> either = make(8);
    auto second = either;
    either = std::array<long, 4>{1, 2, 3, 4};
    auto third = either;
    either = second;
    second = third;
    SHOW(read_session(&std::get<session>(either)) + std::get<0>(second)[2]);
    std::swap(either, second);
    SHOW(read_session(&std::get<session>(second)));

    std::any anything = make(9);
    std::tuple<int, session> tuple{1, make(10)}, tuple_copy = tuple;
    SHOW(std::any_cast<session>(anything).level + std::get<1>(tuple_copy).level);
    struct Small {
        BAILEY_CHECKED int level;
    } small{11};
    std::function<int()> function = [small] { return small.level; }, function_copy = function;
    function = std::move(function_copy);
    SHOW(function() + std::bit_cast<Small>(12).level + std::bit_cast<int>(small));

    std::vector<User> users;
    for (int index = 0; index < 9; index++)
        users.insert(users.begin(), {std::string(index * 4, 'a'), index % 2 == 0});
    std::erase_if(users, [](const User &user) { return user.admin; });
    SHOW(users.size() + users[0].admin);
}

void checked_data_as_arguments() {
    BAILEY_CHECKED int numbers[5];
    std::iota(numbers, numbers + 5, 1);
    std::reverse(std::begin(numbers), std::end(numbers));
    SHOW(std::accumulate(numbers, numbers + 2, 0) + std::max(numbers[0], numbers[4]));
    BAILEY_CHECKED std::array<int, 3> array{1, 2, 3};
    array.fill(4);
    array[1] = 5;
    array.at(2)++;
    for (int &element : array)
        element *= 2;
    std::sort(array.begin(), array.end(), std::greater<>());
    SHOW(array[0] + array.back());
    BAILEY_CHECKED std::optional<int> maybe;
    maybe = 6;
    *maybe += 1;
    SHOW(maybe.value());

    session one = make(1);
    std::istringstream("20 21") >> one.level >> one.quota;
    SHOW(read_session(&one));
    std::tie(one.level, one.quota) = std::pair(22, 23);
    bailey_data_define(&one, sizeof one);
    std::vector<int> levels;
    levels.emplace_back(one.level);
    SHOW(levels[0] + std::make_pair(one.level, one.quota).second);
}

void atomics() {
    static struct {
        BAILEY_CHECKED std::atomic<int> counter{5};
        BAILEY_CHECKED std::atomic<bool> started;
        BAILEY_CHECKED std::atomic<long> highest;
    } shared;
    auto work = [] {
        shared.started.wait(false);
        for (long round = 0; round < 20000; round++) {
            shared.counter++;
            REQUIRE(shared.counter.load(std::memory_order_relaxed) > 5);
            for (long seen = shared.highest; seen < round && !shared.highest.compare_exchange_weak(seen, round);) {
            }
        }
    };
    std::thread first(work), second(work);
    shared.started = true;
    shared.started.notify_all();
    first.join();
    second.join();
    SHOW(shared.counter + shared.highest);
}

} // namespace

int main() {
    sequences();
    holders();
    checked_data_as_arguments();
    atomics();
}
