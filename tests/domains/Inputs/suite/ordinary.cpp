// Correct code runs inside a domain as it does outside. Each scenario is the first use of its functions in the process.
#include "suite.h"

#include <algorithm>
#include <alloca.h>
#include <ctype.h>
#include <functional>
#include <list>
#include <locale.h>
#include <map>
#include <math.h>
#include <memory>
#include <sched.h>
#include <setjmp.h>
#include <stdexcept>
#include <string>
#include <sys/time.h>
#include <time.h>
#include <unordered_map>
#include <vector>

#define RUNS_INSIDE(name)                                                                                              \
    static void name##_inside();                                                                                       \
    WORKS(name, ANY) {                                                                                                 \
        inside(create(), [] { name##_inside(); });                                                                     \
        in_thread([] { inside(create(), [] { name##_inside(); }); });                                                  \
        name##_inside();                                                                                               \
    }                                                                                                                  \
    static void name##_inside()

RUNS_INSIDE(errno_can_be_set) {
    errno = 0;
    EXPECT(strtol(opaque("99999999999999999999"), nullptr, 10) == INT64_MAX && errno == ERANGE);
    FAILS_WITH(EBADF, close(-1));
    FAILS_WITH(ENOENT, open("/no/such/file", O_RDONLY));
    EXPECT(isnan(log(opaque(-1.0))) && errno == EDOM);
    *opaque(&errno) = 5;
    EXPECT_IS(5, *opaque(&errno));
}

RUNS_INSIDE(text_can_be_parsed_and_formatted) {
    char line[64] = "GET /index 42 2.5", word[8], *rest = nullptr;
    int number = 0;
    double fraction = 0;
    EXPECT_IS(3, sscanf(line, "%7s %*s %d %lf", word, &number, &fraction));
    EXPECT(strcasecmp(strtok_r(line, " ", &rest), "get") == 0 && strstr(rest, opaque("dex")) && atoi(rest + 7) == 42);
    EXPECT(isdigit(opaque('4')) && toupper(opaque('a')) == 'A' && strtod(opaque("2.5"), nullptr) == fraction);
    snprintf(line, sizeof line, "%s %d %.2f %g", word, number, fraction, pow(fraction, opaque(2.0)));
    EXPECT(strcmp(line, "GET 42 2.50 6.25") == 0);
}

RUNS_INSIDE(fortified_calls_may_fill_their_room) {
    char *text = allocate(8);
    __builtin___memset_chk(text, 0, opaque(8), 8);
    __builtin___strcpy_chk(text, opaque("1234567"), 8);
    __builtin___strncpy_chk(text, opaque("123"), opaque(8), 8);
    __builtin___strcat_chk(text, opaque("45"), 8);
    __builtin___strncat_chk(text, opaque("6789"), opaque(2), 8);
    EXPECT(strcmp(text, "1234567") == 0);
    EXPECT_IS(9, __builtin___snprintf_chk(text, opaque(8), 1, 8, "%d", opaque(987654321)));
    EXPECT(__builtin___sprintf_chk(text, 1, 8, "%d", opaque(7654321)) == 7 && strcmp(text, "7654321") == 0);
}

// libc allocates for the longer array.
RUNS_INSIDE(arrays_can_be_sorted) {
    auto ascending = [](const void *left, const void *right) { return *(const int *)left - *(const int *)right; };
    for (int count : {10, 2000}) {
        int *numbers = allocate<int>(count), key = 7;
        for (int index = 0; index < count; index++)
            numbers[index] = count - 1 - index;
        qsort(numbers, count, sizeof key, ascending);
        EXPECT(bsearch(&key, numbers, count, sizeof key, ascending) == numbers + 7);
    }
}

RUNS_INSIDE(the_time_can_be_read) {
    timespec now;
    timeval also;
    EXPECT(clock_gettime(CLOCK_REALTIME, &now) == 0 && gettimeofday(&also, nullptr) == 0 && time(nullptr) > 0);
}

// The kernel updates the thread's rseq area after a sleep, and libc its cancellation state around one.
RUNS_INSIDE(the_thread_can_sleep) {
    for (int round = 0; round < 3; round++)
        EXPECT_IS(0, poll(nullptr, 0, 1));
}

RUNS_INSIDE(locals_of_every_shape_work) {
    alignas(256) char aligned[256];
    char *dynamic = static_cast<char *>(alloca(opaque(3000)));
    memset(opaque(aligned + 0), 'a', sizeof aligned);
    memset(opaque(dynamic), 'd', 3000);
    EXPECT((uintptr_t)opaque(aligned + 0) % 256 == 0 && is_filled(aligned, 256, 'a') && is_filled(dynamic, 3000, 'd'));
}

static NOINLINE void jump_to(sigjmp_buf buffer) {
    siglongjmp(buffer, 1);
}

RUNS_INSIDE(jumps_stay_inside) {
    for (int saves_mask : {0, 1}) {
        sigjmp_buf buffer;
        if (!sigsetjmp(buffer, saves_mask))
            jump_to(buffer), diverted();
    }
}

RUNS_INSIDE(containers_work) {
    std::map<std::string, std::vector<int>> lists;
    std::unordered_map<std::string, int> counts;
    std::list<std::shared_ptr<std::string>> names;
    for (int number = 0; number < 200; number++) {
        std::string key = "a key too long to be kept inline " + std::to_string(number % 20);
        lists[key].push_back(-number);
        counts[key]++;
        names.push_front(std::make_shared<std::string>(key));
    }
    std::vector<int> &first = lists.begin()->second;
    std::sort(first.begin(), first.end());
    std::function<int()> lowest = [first] { return first.front(); };
    EXPECT(lists.size() == 20 && counts[*names.back()] == 10 && lowest() == -180);
}

struct BadRequest : std::runtime_error {
    BadRequest() : std::runtime_error("bad request") {}
};

static NOINLINE void throw_past(int *destroyed) {
    std::unique_ptr<int, void (*)(int *)> counted(destroyed, [](int *count) { ++*count; });
    throw BadRequest();
}

RUNS_INSIDE(exceptions_can_be_caught) {
    int destroyed = 0, caught = 0;
    try {
        try {
            throw_past(&destroyed);
        } catch (...) {
            caught++;
            throw;
        }
    } catch (const std::exception &error) {
        caught += dynamic_cast<const BadRequest *>(&error) && strcmp(error.what(), "bad request") == 0;
    }
    try {
        std::vector<int>().at(opaque(0)) = 1;
    } catch (const std::out_of_range &error) {
        caught += strstr(error.what(), "range") != nullptr;
    }
    EXPECT(destroyed == 1 && caught == 3);
}

WORKS(error_messages_can_be_read, PKEY) {
    EXPECT(inside(create(), [] { return strcmp(strerror(opaque(ENOENT)), "No such file or directory") == 0; }));
}

WORKS(the_locale_outlives_a_domain_that_used_it, DYNAMIC) {
    auto convert = [] {
        char text[8];
        EXPECT_IS(2, snprintf(text, sizeof text, opaque("%ls"), L"\u00e9"));
    };
    EXPECT(setlocale(LC_ALL, "C.UTF-8"));
    bailey_domain *domain = create();
    inside(domain, convert);
    bailey_domain_destroy(domain);
    convert();
}

RECOVERS(a_call_leaves_the_parents_exception_alone, ANY) {
    bailey_domain *domain = create();
    try {
        try {
            throw BadRequest();
        } catch (...) {
            inside(domain, [] { exceptions_can_be_caught_inside(); });
            rolls_back(domain, BAILEY_FAULT_ESCAPE, [] { throw 7; });
            throw;
        }
    } catch (const BadRequest &error) {
        EXPECT(strcmp(error.what(), "bad request") == 0);
    }
    EXPECT(!std::current_exception() && std::uncaught_exceptions() == 0);
}

RECOVERS(errno_reaches_the_parent, ANY) {
    bailey_domain *domain = create();
    errno = EXDEV;
    EXPECT_IS(BAILEY_OK, call(domain, [] { EXPECT_IS(EXDEV, errno), close(-1); }));
    EXPECT_IS(EBADF, errno);
    undone(domain, [] { close(-1); });
}
