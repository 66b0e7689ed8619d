// One random bit of a table's bookkeeping is flipped, and then the table is used at random and destroyed. Whatever
// the operations touch, the run must end in a report: neither a crash nor a clean exit.
// RUN: %bailey-cxx -O1 %s -o %t && %t
#include <bailey/data.hpp>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <sys/wait.h>
#include <unistd.h>

static std::minstd_rand generator;

static int below(std::size_t limit) {
    return static_cast<int>(generator() % limit);
}

using bytes = std::vector<const char *>;

static void add(bytes &all, const void *base, std::ptrdiff_t offset, std::size_t size) {
    for (std::size_t index = 0; index < size; index++)
        all.push_back(static_cast<const char *>(base) + offset + index);
}

// libstdc++'s header, and the colour and three links before each key.
static bytes bookkeeping(const bailey::checked<std::multiset<int>> &tree) {
    bytes all;
    add(all, &tree, 8, 4), add(all, &tree, 16, 32);
    for (const auto &key : tree)
        add(all, &key, -32, 4), add(all, &key, -24, 24);
    return all;
}

// The header, the buckets, and the link before and the hash code after each key.
static bytes bookkeeping(const bailey::checked<std::unordered_multiset<int>> &table) {
    bytes all;
    const void *buckets;
    std::memcpy(&buckets, static_cast<const void *>(&table), sizeof buckets);
    add(all, &table, 0, 36), add(all, &table, 40, 16), add(all, buckets, 0, 8 * table.bucket_count());
    for (const auto &key : table)
        add(all, &key, -8, 8), add(all, &key, 8, 8);
    return all;
}

template <class Table> void use(Table &table, int steps) {
    while (steps-- > 0) {
        int key = below(40), choice = below(16);
        if (choice < 9)
            table.insert(key);
        else if (choice < 14)
            table.erase(key);
        else if (choice == 14)
            table.insert(table.find(key), key);
        else
            table = Table(std::move(table));
    }
}

template <class Table> void damage_and_use() {
    Table table;
    use(table, below(100));
    bytes all = bookkeeping(table);
    auto *victim = const_cast<volatile char *>(all[below(all.size())]);
    *victim = static_cast<char>(*victim ^ (1 << below(8)));
    use(table, below(60));
}

static void require_report(void (*trial)(), unsigned seed) {
    int channel[2];
    if (pipe(channel) != 0)
        std::exit(2);
    if (fork() == 0) {
        dup2(channel[1], STDERR_FILENO);
        generator.seed(seed);
        trial();
        _exit(0);
    }
    close(channel[1]);
    int status = 0;
    wait(&status);
    char text[256] = "";
    bool reported = read(channel[0], text, sizeof text - 1) > 0 && std::strncmp(text, "bailey: data:", 13) == 0;
    close(channel[0]);
    if (!reported || !WIFSIGNALED(status) || WTERMSIG(status) != SIGABRT) {
        std::fprintf(stderr, "seed %u: status %#x, output '%s'\n", seed, status, text);
        std::exit(1);
    }
}

int main(int argc, char **argv) {
    for (unsigned seed = 1, last = argc > 1 ? std::atoi(argv[1]) : 1000; seed <= last; seed++) {
        require_report(damage_and_use<bailey::checked<std::multiset<int>>>, 2 * seed);
        require_report(damage_and_use<bailey::checked<std::unordered_multiset<int>>>, 2 * seed + 1);
    }
}
