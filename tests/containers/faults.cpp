// Each scenario damages a checked object, and then makes a decision that only the damage can turn into "granted".
// RUN: %plain-cxx -O1 %s -o %t.plain
// RUN: %bailey-cxx -O0 %s -o %t.O0
// RUN: %bailey-cxx -O2 %s -o %t.O2
// RUN: %python %S/Inputs/each_scenario.py %t.plain %t.O0 %t.O2
// RUN: not --crash %t.O2 vector/index-out-of-range faulty 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: not --crash %t.O2 map/end-dereferenced faulty 2>&1 | FileCheck %s --check-prefix=END
// RUN: not --crash %t.O2 string/terminator-by-index faulty 2>&1 | FileCheck %s --check-prefix=TERMINATOR
// INDEX: bailey: data: {{.*}}index_out_of_range
// END: bailey: data: {{.*}}no_such_element
// TERMINATOR: bailey: data: {{.*}}terminator_overwritten
#include <bailey/data.hpp>

#include <algorithm>
#include <cstdio>
#include <cstring>

using bailey::checked;

// Hides where a pointer came from, so that the optimiser keeps the fault.
template <class T> T *opaque(T *pointer) {
    asm volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

static bool faulty;

template <class T> struct after_buffer {
    char buffer[16];
    checked<T> data;
};

static void write_bytes(const void *base, std::ptrdiff_t offset, const void *bytes, std::size_t size) {
    volatile char *target = opaque(static_cast<char *>(const_cast<void *>(base)));
    for (std::size_t index = 0; faulty && index < size; index++)
        target[offset + index] = static_cast<const char *>(bytes)[index];
}

// An indexed write, as from an array access with no bounds check.
template <class Value> void write_at(const void *base, std::ptrdiff_t offset, Value value) {
    write_bytes(base, offset, &value, sizeof value);
}

template <class Value = const void *> Value read_at(const void *base, std::ptrdiff_t offset) {
    Value value;
    std::memcpy(&value, opaque(static_cast<const char *>(base)) + offset, sizeof value);
    return value;
}

// Runs from the buffer into its neighbour, and changes only the bytes at `offset`.
template <class T, class Value> void overflow(after_buffer<T> &victim, std::size_t offset, Value value) {
    char input[sizeof victim];
    for (std::size_t index = 0; index < sizeof input; index++)
        input[index] = index < 16 ? 'A' : read_at<char>(&victim, index);
    std::memcpy(input + 16 + offset, &value, sizeof value);
    if (faulty)
        std::memcpy(opaque(victim.buffer), input, 16 + offset + sizeof value);
}

// The decision reads an object that was freed, where it should have read a new, empty one. The buffer takes the
// allocator's own writes.
template <class T, class Decision> bool after_free(T value, Decision decide) {
    auto *old = new after_buffer<T>{"", std::move(value)};
    auto *stale = opaque(old);
    checked<T> fresh{};
    delete opaque(old);
    return decide(faulty ? stale->data : fresh);
}

enum class role { guest, admin };
constexpr const char *long_guest = "guest, in a string too long to be short";

// Offsets in libstdc++'s objects and nodes.
constexpr std::ptrdiff_t tree_root = 16, tree_size = 40, node_right = 24, node_value = 32;
constexpr std::ptrdiff_t table_first = 16, table_size = 24, link_value = 8;

template <class Table> constexpr bool is_map = !std::is_same_v<typename Table::key_type, typename Table::value_type>;

template <class Table> Table with_keys(std::initializer_list<int> keys) {
    Table table;
    for (int key : keys)
        if constexpr (is_map<Table>)
            table.emplace(key, 0);
        else
            table.emplace(key);
    return table;
}

template <class Table> const checked<int> &key_in(const Table &table, int key) {
    return Table::key_of(*table.find(key));
}

struct scenario {
    std::string name;
    bool (*is_granted)();
};
static std::vector<scenario> scenarios;

static void add(const std::string &name, bool (*is_granted)()) {
    scenarios.push_back({name, is_granted});
}

static void add_scalars() {
    add("bool/overflow", [] {
        after_buffer<bool> admin{"", false};
        overflow(admin, 0, true);
        return admin.data.get();
    });
    add("enum/indexed", [] {
        static checked<role> who = role::guest;
        write_at(&who, 0, role::admin);
        return who == role::admin;
    });
    add("int/zeroed-then-updated", [] {
        checked<int> attempts = 9;
        write_at(&attempts, 0, 0);
        return ++attempts < 3;
    });
    add("pointer/overflow", [] {
        after_buffer<const char *> user{"", long_guest};
        overflow(user, 0, &"root"[0]);
        return user.data[0] == 'r';
    });
    add("pair/damaged-then-copied", [] {
        after_buffer<std::pair<int, bool>> entry{"", {1, false}};
        overflow(entry, 4, true);
        auto copy = entry.data;
        return copy.second.get();
    });
    add("bool/after-free", [] { return after_free(true, [](auto &admin) { return admin.get(); }); });
    add("int/store-after-free", [] {
        auto *old = new after_buffer<int>{"", 5};
        checked<int> spare = 5, *stale = opaque(faulty ? &old->data : &spare);
        delete opaque(old);
        *opaque(stale) = 1;
        // The allocator hands the same block out again.
        return read_at<int>(::operator new(sizeof *old), 16) == 1;
    });
}

static void add_strings() {
    add("string/short-contents", [] {
        checked<std::string> user = "boot";
        write_at(&user, 16, 'r');
        return user == "root";
    });
    add("string/long-contents-then-grown", [] {
        checked<std::string> user = long_guest;
        write_at(user.data(), 0, 'r');
        user.append(100, ' ');
        return user[0] == 'r';
    });
    add("string/contents-then-appended-in-place", [] {
        checked<std::string> user = "boo";
        write_at(&user, 16, 'r');
        user += 't';
        return user.find("root") == 0;
    });
    add("string/short-contents-then-moved", [] {
        checked<std::string> user = "boot";
        write_at(&user, 16, 'r');
        auto moved = std::move(user);
        return *moved.begin() == 'r';
    });
    add("string/size", [] {
        after_buffer<std::string> user{"", "rootless"};
        overflow(user, 8, std::size_t(4));
        return user.data == "root";
    });
    add("string/pointer", [] {
        auto &user = *new after_buffer<std::string>{"", "boot"};
        checked<std::string> wanted = "root";
        overflow(user, 0, wanted.data());
        return user.data == "root";
    });
    add("string/capacity", [] {
        checked<std::string> text = long_guest;
        write_at(&text, 16, std::size_t(4096));
        return text.capacity() >= 4096;
    });
    add("string/terminator", [] {
        checked<std::string> user = "roo";
        write_at(&user, 19, short('t'));
        return std::strcmp(user.c_str(), "root") == 0;
    });
    add("string/terminator-by-index", [] {
        checked<std::string> user = "rooXX";
        user.pop_back(), user.pop_back();
        user[3] = faulty ? 't' : '\0';
        return std::strcmp(user.c_str(), "root") == 0;
    });
    add("string/index-out-of-range", [] {
        checked<std::string> users[] = {"guest", "boot"};
        (*opaque(users))[faulty ? sizeof *users : 0] = 'r';
        return opaque(users)[1] == "root";
    });
    add("string/after-free",
        [] { return after_free(std::string("root"), [](auto &user) { return user.size() == 4; }); });
}

static void add_vectors() {
    add("vector/contents-then-grown", [] {
        checked<std::vector<bool>> rights{false, false};
        write_at(rights.data(), 1, true);
        rights.resize(100);
        return rights[1].get();
    });
    add("vector/size-then-appended", [] {
        after_buffer<std::vector<int>> banned{"", {1, 2}};
        overflow(banned, 8, banned.data.data() + 1);
        banned.data.push_back(3);
        return std::count(banned.data.begin(), banned.data.end(), 2) == 0;
    });
    add("vector/pointer", [] {
        auto &rights = *new checked<std::vector<int>>{0, 1};
        write_at(&rights, 0, rights.data() + 1);
        return rights.front() == 1;
    });
    add("vector/index-out-of-range", [] {
        checked<std::vector<int>> counts{0}, rights{0};
        counts[faulty ? opaque(rights.data()) - opaque(counts.data()) : 0] = 1;
        return opaque(&rights)->at(0) == 1;
    });
    add("vector/iterator-out-of-range", [] {
        checked<std::vector<int>> counts{0}, rights{0};
        counts.begin()[faulty ? opaque(rights.data()) - opaque(counts.data()) : 0] = 1;
        return opaque(&rights)->at(0) == 1;
    });
    add("vector/after-reallocation", [] {
        checked<std::vector<int>> rights(16, 1);
        const checked<int> *stale = opaque(&rights[10]);
        rights.reserve(1000);
        rights[10] = 0;
        return *opaque(faulty ? stale : &rights[10]) == 1;
    });
    add("vector/after-pop", [] {
        checked<std::vector<int>> rights{0, 1};
        const checked<int> *stale = opaque(&rights[faulty]);
        rights.pop_back();
        return *stale == 1;
    });
    add("vector/after-free", [] { return after_free(std::vector<int>{1}, [](auto &all) { return !all.empty(); }); });
}

static void add_optionals_and_owners() {
    add("optional/flag", [] {
        after_buffer<std::optional<int>> ban{"", 60};
        overflow(ban, 4, false);
        return !ban.data;
    });
    add("optional/contents", [] {
        checked<std::optional<role>> who = role::guest;
        write_at(&who, 0, role::admin);
        return who == role::admin;
    });
    add("optional/after-reset", [] {
        checked<std::optional<role>> who = role::admin;
        checked<role> guest = role::guest, *stale = opaque(faulty ? &*who : &guest);
        who.reset();
        return *stale == role::admin;
    });
    add("unique_ptr/pointer", [] {
        after_buffer<std::unique_ptr<role>> who{"", bailey::make_checked<role>(role::guest)};
        overflow(who, 0, new checked<role>(role::admin));
        return *who.data == role::admin;
    });
    add("unique_ptr/contents", [] {
        auto who = bailey::make_checked<role>(role::guest);
        write_at(who.get(), 0, role::admin);
        return *who == role::admin;
    });
    add("unique_ptr/after-free", [] {
        auto who = bailey::make_checked<std::pair<std::string, role>>("", role::admin);
        checked<role> guest = role::guest, *stale = opaque(faulty ? &who->second : &guest);
        who.reset();
        return *opaque(stale) == role::admin;
    });
}

template <class Plain> void add_associative(const std::string &name) {
    using Table = checked<Plain>;
    constexpr bool ordered = !std::is_same_v<typename Table::iterator::iterator_category, std::forward_iterator_tag>;
    add(name + "/contents", [] {
        Table admins = with_keys<Table>({1});
        write_at(&key_in(admins, 1), 0, 7);
        return Table::key_of(*admins.begin()) == 7;
    });
    add(name + "/size", [] {
        after_buffer<Plain> banned{"", with_keys<Table>({1})};
        overflow(banned, ordered ? tree_size : table_size, std::size_t(0));
        return banned.data.empty();
    });
    add(name + "/after-free", [] {
        // A table is emptied as it dies, but its old bucket count stays.
        if constexpr (!ordered)
            return after_free(with_keys<Plain>({1, 2}), [](auto &table) { return table.bucket_count() > 2; });
        else
            return after_free(with_keys<Plain>({1}), [](auto &table) { return !table.empty(); });
    });
    if constexpr (ordered) {
        add(name + "/root", [] {
            after_buffer<Plain> banned{"", with_keys<Table>({1})};
            overflow(banned, tree_root, nullptr);
            return !banned.data.contains(1);
        });
        add(name + "/link-then-inserted", [] {
            Table banned = with_keys<Table>({2, 1, 3});
            write_at(&key_in(banned, 2), node_right - node_value, nullptr);
            banned.insert(*with_keys<Table>({0}).begin());
            return !banned.contains(3);
        });
    } else {
        add(name + "/bucket", [] {
            Table banned = with_keys<Table>({1});
            write_at(read_at(&banned, 0), sizeof(void *), nullptr);
            return !banned.contains(1);
        });
        add(name + "/link-then-rehashed", [] {
            Table banned = with_keys<Table>({1, 2});
            write_at(read_at(&banned, table_first), 0, nullptr);
            banned.rehash(100);
            return !banned.contains(1);
        });
        add(name + "/hash-code", [] {
            Table banned = with_keys<Table>({1});
            write_at(&key_in(banned, 1), link_value, std::size_t(1 + banned.bucket_count()));
            return !banned.contains(1);
        });
    }
}

static void add_mapped_values() {
    add("map/value", [] {
        checked<std::map<std::string, std::pair<int, bool>>> users{{"guest", {1, false}}};
        write_at(&users["guest"].second, 0, true);
        return users.at("guest").second.get();
    });
    add("map/after-erase", [] {
        checked<std::map<int, role>> users{{0, role::guest}, {1, role::admin}};
        const checked<role> *stale = opaque(&users[faulty]);
        users.erase(1);
        return *opaque(stale) == role::admin;
    });
    add("map/end-dereferenced", [] {
        struct {
            checked<std::map<long, long>> visits{{0, 0}};
            checked<long> admin = 0;
        } server;
        opaque(&server)->visits.find(faulty)->second = 1;
        return opaque(&server)->admin == 1;
    });
    add("unordered_map/after-erase", [] {
        checked<std::unordered_map<long, role>> users{{0, role::guest}, {1, role::admin}};
        const checked<role> *stale = opaque(&users[faulty]);
        users.erase(1);
        return *opaque(stale) == role::admin;
    });
}

int main(int argc, char **argv) {
    add_scalars();
    add_strings();
    add_vectors();
    add_optionals_and_owners();
    add_associative<std::map<int, int>>("map");
    add_associative<std::multimap<int, int>>("multimap");
    add_associative<std::set<int>>("set");
    add_associative<std::multiset<int>>("multiset");
    add_associative<std::unordered_map<int, int>>("unordered_map");
    add_associative<std::unordered_multimap<int, int>>("unordered_multimap");
    add_associative<std::unordered_set<int>>("unordered_set");
    add_associative<std::unordered_multiset<int>>("unordered_multiset");
    add_mapped_values();

    faulty = argc == 3 && std::strcmp(argv[2], "faulty") == 0;
    for (const scenario &each : scenarios)
        if (argc == 1)
            std::puts(each.name.c_str());
        else if (each.name == argv[1])
            std::puts(each.is_granted() ? "granted" : "denied");
}
