// What people write with the standard types compiles, with no warning, and means the same.
// DEFINE: %{strict} = -Wall -Wextra -Wpedantic -Wshadow -Werror
// RUN: %bailey-cxx %{strict} -std=c++17 -fno-exceptions -O0 %s -o %t && %t
// RUN: %bailey-cxx %{strict} -std=c++23 %s -o %t && %t
// RUN: %plain-cxx %{strict} -std=c++20 %s -o %t && %t
// RUN: g++ %{strict} -std=c++17 -fno-exceptions -O1 %s -o %t && %t
// RUN: g++ %{strict} -std=c++20 -fsyntax-only %s
#include <bailey/data.hpp>

#include <algorithm>
#include <cassert>
#include <cstring>
#include <numeric>
#include <sstream>

using bailey::checked;

enum class role : unsigned char { guest, user, admin };
enum flags { none, readable };

template <class A, class B> constexpr bool same = std::is_same_v<A, B>;
using table = std::map<std::string, std::pair<int, bool>>;
static_assert(same<checked<checked<table>>, checked<table>>);
static_assert(same<checked<std::map<checked<std::string>, std::pair<checked<int>, bool>>>, checked<table>>);
static_assert(same<checked<std::unordered_set<checked<int>>>, checked<std::unordered_set<int>>>);
static_assert(same<checked<table>::mapped_type, std::pair<checked<int>, checked<bool>>>);
static_assert(same<checked<const int>, const checked<int>>);
static_assert(same<bailey::unchecked<checked<table>>, table>);
static_assert(std::is_nothrow_move_constructible_v<checked<table>>);

template <class... T> constexpr bool same_size = ((sizeof(checked<T>) == sizeof(T)) && ...);
static_assert(same_size<bool, short, role, double, long double, char *, std::string, std::vector<int>, table,
                        std::unordered_map<int, int>, std::optional<int>, std::unique_ptr<int>>);

// No way to a plain reference, through which a store would leave no record.
static_assert(!std::is_convertible_v<checked<int> &, int &>);
static_assert(!std::is_convertible_v<checked<std::string>::reference, char &>);
static_assert(!std::is_convertible_v<checked<std::string> &, std::string &>);

static checked<int> global = 7;

static int twice(int value) {
    return 2 * value;
}

static void scalars() {
    checked<bool> admin = false;
    assert(!admin && global == 7);
    admin = true;
    checked<int> count{};
    count += 5, count <<= 1, count -= global, ++count;
    int before = count++;
    assert(admin && before == 4 && count * 2 == 10 && -count < count);
    checked<long> wide = count;
    wide = count;
    checked<double> ratio = 0.5;
    ratio *= wide;
    assert(ratio == 2.5 && std::to_string(count) == "5" && std::max(count, global) == 7);
    assert(std::numeric_limits<checked<short>>::max() == 32767);
    std::swap(count, global);
    assert(count == 7 && std::hash<checked<int>>()(count) == std::hash<int>()(7));

    std::pair<int, int> pairs[] = {{1, 2}, {3, 4}};
    checked<std::pair<int, int> *> pointer = nullptr;
    assert(!pointer && pointer == nullptr);
    pointer = pairs;
    assert(pointer[1].first == 3 && (*pointer).first == 1);
    ++pointer;
    assert(pointer->second == 4 && pointer - pairs == 1);
    checked<int (*)(int)> function = twice;
    checked<void *> untyped = pointer;
    checked<int std::pair<int, int>::*> member = &std::pair<int, int>::second;
    assert(function(4) == 8 && untyped == &pairs[1] && pairs[0].*member.get() == 2);
}

static void enumerations() {
    checked<role> who = role::user;
    switch (who) {
    case role::user:
        who = role::admin;
        break;
    default:
        assert(false);
    }
    checked<flags> mode = readable;
    assert(who == role::admin && role::guest < who && static_cast<int>(who) == 2 && (mode & readable));
}

static void strings() {
    checked<std::string> name = "root", copy{name}, empty;
    std::string plain = name;
    plain = name;
    plain += name;
    std::string_view view = name;
    assert(name == "root" && "root" == name && name == copy && name != plain && view == name && empty < name);
    assert(name + ":" + copy == "root:root" && '/' + name == "/root" && plain + name == "rootrootroot");
    name[0] = 'b';
    for (auto &letter : name)
        letter -= 'a' - 'A';
    assert(std::strcmp(name.c_str(), "BOOT") == 0 && std::string(name.begin(), name.end()) == "BOOT");
    assert(name.starts_with("BO") && name.ends_with('T') && name.contains("OO") && !name.ends_with("A BOOT"));
    assert(std::hash<checked<std::string>>()(name) == std::hash<std::string>()("BOOT"));
    name = plain, name = view.substr(0, 0), name = 'x', name += name[0], name = {};
    assert(name.empty());
}

static void streams() {
    checked<int> number = 12;
    checked<char> letter = 'c';
    checked<std::string> word = "word", line;
    std::stringstream stream;
    stream << number + 1 << letter << ' ' << word << number << " the rest\n";
    stream >> number >> letter >> word;
    getline(stream, line);
    assert(number == 13 && letter == 'c' && word == "word12" && line == " the rest");
}

static void vectors() {
    checked<std::vector<int>> numbers{3, 1, 2};
    numbers[0]++;
    std::sort(numbers.begin(), numbers.end());
    int sum = 0;
    for (int number : numbers)
        sum += number;
    std::vector<int> plain = numbers;
    assert(sum == 7 && std::accumulate(numbers.begin(), numbers.end(), 0) == 7 && plain == numbers);
    std::sort(numbers.begin(), numbers.end(), [](int a, int b) { return a > b; });
    assert(std::find(numbers.cbegin(), numbers.cend(), 1) == numbers.end() - 1);
    std::copy(plain.begin(), plain.end(), std::back_inserter(numbers));
    assert(numbers.size() == 6);
    numbers = plain, plain = numbers, numbers = {5};
    checked<std::vector<bool>> bits(3, true);
    checked<std::vector<std::vector<std::string>>> rows{{"a", "b", "c"}, {"d"}};
    assert(bits[2] && rows[0][1] == "b" && rows.back().front()[0] == 'd' && numbers.front() == 5);
#if __cplusplus >= 202002L
    static_assert(std::random_access_iterator<checked<std::vector<int>>::iterator>);
    static_assert(std::bidirectional_iterator<checked<table>::iterator>);
    std::ranges::sort(rows);
#endif
}

static void maps() {
    checked<table> users{{"guest", {0, false}}};
    users["a"].first = 1;
    users.insert({"b", {2, true}});
    users.emplace("c", std::make_pair(3, false));
    assert(!users.at("a").second && users.at(std::string("b")) == std::make_pair(2, true) && users.contains("c"));
    for (auto &[name, entry] : users)
        entry.second = name == "guest";
    table plain = users;
    assert(plain["guest"].second && plain == users && users.find(std::string_view("z")) == users.end());
    users.erase(users.begin()), users.erase("b");
    checked<std::string> key = "c";
    assert(users.size() == 2 && users[key].first == 3 && users.lower_bound("d")->first == "guest");
    assert(users.erase(users.begin()->first) == 1 && users.try_emplace(std::move(key), 4, true).second);

    auto shorter = [](const std::string &a, const std::string &b) { return a.size() < b.size(); };
    checked<std::set<std::string, decltype(shorter)>> by_length({"ccc", "a", "b"}, shorter);
    checked<std::set<int, bool (*)(int, int)>> descending([](int a, int b) { return a > b; });
    descending.insert({1, 2});
    assert(by_length.size() == 2 && *descending.begin() == 2);

    checked<std::unordered_map<role, std::set<int>>> grants{{role::user, {1, 2}}};
    grants[role::admin].insert(3);
    checked<std::map<int, std::unique_ptr<int>>> owners;
    owners[1] = std::make_unique<int>(4);
    owners.emplace(2, bailey::make_checked<int>(5));
    std::unordered_set<checked<std::string>> of_checked{"key"};
    assert(grants.at(role::user).count(2) && *owners[1] + *owners.at(2) == 9 && of_checked.count("key"));
}

static void optionals_and_owners() {
    checked<std::optional<int>> limit;
    std::optional<int> plain = limit;
    assert(!limit && limit == std::nullopt && plain == limit && limit == plain && limit.value_or(3) == 3);
    limit = 4, *limit += 1, plain = limit;
    assert(limit && limit == 5 && 4 < limit && plain == 5);
    limit = {};
    assert(!limit.has_value() && std::hash<checked<std::optional<int>>>()(plain) == std::hash<int>()(5));

    checked<std::optional<bool>> denied = false;
    std::optional<bool> direct(denied);
    assert(direct == false);

    checked<std::unique_ptr<std::string>> owner = bailey::make_checked<std::string>(3, 'x');
    auto next = std::move(owner);
    assert(owner == nullptr && next && next->size() == 3 && next != owner);
    std::unique_ptr<std::string> released = std::move(next);
    assert(*released == "xxx");
}

int main() {
    scalars();
    enumerations();
    strings();
    streams();
    vectors();
    maps();
    optionals_and_owners();
}
