// libc's functions that keep state of their own.
#include "suite.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fnmatch.h>
#include <grp.h>
#include <iomanip>
#include <locale.h>
#include <math.h>
#include <netdb.h>
#include <pwd.h>
#include <regex.h>
#include <sstream>
#include <time.h>

static char *describe() {
    const time_t time = 1000000000;
    tm parts = *localtime(&time);
    char *text = allocate(1000), words[] = "one two  three";
    int length = sprintf(text, "%s|%d|%s", localeconv()->decimal_point, localeconv()->frac_digits, ctime(&time));
    length += sprintf(text + length, "%s", asctime(gmtime(&time)));
    length += sprintf(text + length, "%ld|%ld|%s|", mktime(&parts), timegm(&parts), inet_ntoa({0x0100007f}));
    length += sprintf(text + length, "%s|%s|%s|", strerror(12345), strsignal(SIGINT), setlocale(LC_ALL, nullptr));
    for (char *word = strtok(words, " "); word; word = strtok(nullptr, " "))
        length += sprintf(text + length, "%s,", word);
    return text;
}

WORKS(static_results_are_the_same_at_first_use, ANY) {
    setenv("TZ", "EST5EDT", 1);
    char *found = inside(create(), describe);
    EXPECT(strcmp(found, describe()) == 0);
}

WORKS(the_programs_static_results_stay_as_they_were, ANY) {
    const time_t start = 0;
    const tm *own = gmtime(&start);
    char words[] = "one two";
    strtok(words, " ");
    inside(create(), describe);
    EXPECT(own->tm_year == 70 && strcmp(strtok(nullptr, " "), "two") == 0);
}

RECOVERS(a_bad_argument_is_still_the_domains_fault, ANY) {
    static tm outside;
    bailey_domain *domain = create();
    rolls_back(domain, BAILEY_FAULT_SIGNAL, [] { localtime(opaque<time_t *>(nullptr)); });
    rolls_back(domain, BAILEY_FAULT_ACCESS, [] { gmtime_r(new time_t(1), &outside); });
    rolls_back(domain, BAILEY_FAULT_CALL, [] { setlocale(LC_ALL, "C.UTF-8"); });
    static char text[] = "one two";
    rolls_back(domain, BAILEY_FAULT_ACCESS, [] { strtok(text, " "); });
}

RECOVERS(a_domain_has_its_own_random_numbers, PKEY | DYNAMIC) {
    auto draw = [] { return rand() ^ random() ^ lrand48(); };
    bailey_domain *domain = create();
    long first = inside(domain, draw), second = inside(domain, draw);
    undone(domain, [] {});
    EXPECT(draw() == first && draw() == second && inside(domain, draw) == first);
}

// The domain goes first, and is emptied before the program's own turn.
static void gives_the_same(char *(*describe)()) {
    bailey_domain *domain = create();
    char *found = strdup(inside(domain, describe));
    EXPECT(bailey_domain_reset(domain) == BAILEY_OK && strcmp(found, describe()) == 0);
}

template <typename... Values> static char *printed(const char *format, Values... values) {
    char *text = allocate(1000);
    snprintf(text, 1000, format, values...);
    return text;
}

WORKS(dates_may_need_the_time_zone, ANY) {
    setenv("TZ", "EST5EDT", 1);
    gives_the_same([] {
        char *text = allocate(200);
        tm parts = {.tm_mday = 9, .tm_mon = 8, .tm_year = 101};
        size_t length = strftime(text, 100, "%12s|%Z|%Ec|", &parts);
        parts.tm_zone = "OWN";
        length += strftime(text + length, 50, "%Z|", &parts);
        parts.tm_zone = opaque(reinterpret_cast<char *>(64));
        EXPECT(strftime(text + length, 9, "%s", &parts) == 0 && strftime(text + length, 50, "%s", &parts) > 0);
        return text;
    });
}

static char *match_patterns() {
    return printed("%d %d", fnmatch("[a-c]*.txt", opaque("b1.txt"), 0), fnmatch("[!a]", opaque("\xff"), 0));
}

WORKS(patterns_match_at_first_use, ANY) {
    gives_the_same(match_patterns);
    EXPECT(setlocale(LC_ALL, "C.UTF-8"));
    gives_the_same(match_patterns);
}

WORKS(gamma_has_its_sign, ANY) {
    gives_the_same([] {
        double result = lgamma(opaque(-0.5));
        int sign = *opaque(&signgam);
        result += lgammaf(opaque(3.0F));
        return printed("%a %d %d", result, sign, *opaque(&signgam));
    });
}

WORKS(streams_work_at_first_use, PKEY) {
    gives_the_same([] {
        std::stringstream stream;
        int number = 0;
        stream << std::setw(5) << 42 << ' ' << 2.5 << std::boolalpha << true << std::endl;
        stream >> number;
        return printed("%s %d %c", stream.str().c_str(), number, stream.narrow('x', '?'));
    });
}

#ifndef WITH_STATIC_LINK

WORKS(numbers_and_errors_become_text, ANY) {
    gives_the_same([] {
        int point[2], sign[2];
        char *digits = ecvt(-M_PI, 30, point, sign), *fixed = fcvt(1e300, 30, point + 1, sign + 1);
        return printed("%s %s %d %d %d %s %s %s", digits, fixed, point[0], point[1], sign[0], l64a(-123456789),
                       gai_strerror(EAI_NONAME), hstrerror(TRY_AGAIN));
    });
}

WORKS(users_and_services_can_be_looked_up, ANY) {
    gives_the_same([] {
        char text[1000];
        passwd user, *found = &user;
        EXPECT(getpwuid_r(0, &user, text, 2, &found) == ERANGE && !found);
        EXPECT(getpwnam_r("no such user", &user, text, sizeof text, &found) == 0 && !found);
        EXPECT(getpwuid_r(0, &user, text + 1, sizeof text - 1, &found) == 0 && found == &user);
        EXPECT(user.pw_dir > text && user.pw_dir < text + sizeof text && !getpwnam(getpwuid(0)->pw_name)->pw_uid);
        const group *owners = getgrgid(0);
        // A small system has no list of services.
        const servent *service = getservbyname("www", "tcp");
        const protoent *protocol = getprotobynumber(IPPROTO_TCP);
        return printed("%s %s %s %d %s %s %s", user.pw_name, user.pw_shell, owners->gr_name, !*owners->gr_mem,
                       service ? service->s_name : "", service ? *service->s_aliases : "",
                       protocol ? *protocol->p_aliases : "");
    });
}

WORKS(addresses_and_their_names_can_be_looked_up, ANY) {
    gives_the_same([] {
        addrinfo hints{}, *found = nullptr;
        hints.ai_family = AF_INET;
        hints.ai_flags = AI_NUMERICHOST;
        EXPECT(getaddrinfo("no address", nullptr, &hints, &found) == EAI_NONAME && !found);
        hints.ai_flags = AI_CANONNAME;
        EXPECT(getaddrinfo("localhost", "80", &hints, &found) == 0);
        int entries = 0;
        for (const addrinfo *entry = found; entry; entry = entry->ai_next)
            entries++;
        char host[100], service[100];
        EXPECT(getnameinfo(found->ai_addr, found->ai_addrlen, host, 3, nullptr, 0, NI_NUMERICHOST) == EAI_OVERFLOW);
        EXPECT(getnameinfo(found->ai_addr, found->ai_addrlen, host, sizeof host, service, sizeof service, 0) == 0);
        auto text = printed("%d %s %s %s", entries, found->ai_canonname, host, service);
        freeaddrinfo(found);
        return text;
    });
}

WORKS(an_error_in_a_pattern_becomes_text, ANY) {
    gives_the_same([] {
        char whole[100], cut[5];
        size_t needed = regerror(REG_EBRACK, nullptr, nullptr, 0);
        EXPECT(regerror(REG_EBRACK, nullptr, whole, sizeof whole) == needed);
        EXPECT(regerror(REG_EBRACK, nullptr, cut, sizeof cut) == needed);
        return printed("%zu %s %s", needed, whole, cut);
    });
}

RECOVERS(a_damaged_argument_of_a_lookup_ends_only_the_domain, ANY) {
    bailey_domain *domain = create();
    rolls_back(domain, BAILEY_FAULT_ABORT, [] { regerror(1000, nullptr, nullptr, 0); });
    rolls_back(domain, BAILEY_FAULT_SIGNAL,
               [] { getaddrinfo(opaque(reinterpret_cast<char *>(64)), nullptr, nullptr, allocate<addrinfo *>()); });
    addrinfo *parents = nullptr;
    EXPECT(getaddrinfo("127.0.0.1", nullptr, nullptr, &parents) == 0);
    rolls_back(domain, BAILEY_FAULT_HEAP, [=] { freeaddrinfo(parents); });
    freeaddrinfo(parents);
}

RECOVERS(what_the_runtime_does_for_a_domain_writes_only_what_the_domain_may, ANY) {
    static struct {
        passwd user, *found;
        char text[1000];
        int point;
        addrinfo *addresses;
    } outside;
    void (*const strays[])() = {
        [] { getpwuid_r(0, &outside.user, allocate(1000), 1000, allocate<passwd *>()); },
        [] { getpwuid_r(0, allocate<passwd>(), outside.text, 1000, allocate<passwd *>()); },
        [] { getpwuid_r(0, allocate<passwd>(), allocate(1000), 1000, &outside.found); },
        [] { opaque(ecvt(1, 1, &outside.point, allocate<int>())); },
        [] { getaddrinfo("127.0.0.1", nullptr, nullptr, &outside.addresses); },
        [] {
            sockaddr_in address{};
            address.sin_family = AF_INET;
            getnameinfo(reinterpret_cast<sockaddr *>(&address), sizeof address, outside.text, 100, nullptr, 0,
                        NI_NUMERICHOST);
        },
        [] { regerror(REG_EBRACK, nullptr, outside.text, 100); },
        [] { strftime(outside.text, 100, "%s", new tm()); },
    };
    bailey_domain *domain = create();
    for (auto stray : strays) {
        rolls_back(domain, BAILEY_FAULT_ACCESS, stray);
        EXPECT(is_filled(&outside, sizeof outside, 0));
        stray();
        EXPECT(!is_filled(&outside, sizeof outside, 0));
        outside = {};
    }
    rolls_back(domain, BAILEY_FAULT_SIGNAL, [] { getservbyname(opaque(reinterpret_cast<char *>(64)), nullptr); });
}

#endif

RECOVERS(the_threads_locale_is_put_back, ANY) {
    locale_t other = newlocale(LC_ALL_MASK, "C", nullptr);
    bailey_domain *domain = create();
    inside(domain, [=] { EXPECT(uselocale(other) == LC_GLOBAL_LOCALE && uselocale(nullptr) == other); });
    undone(domain, [=] { uselocale(other); });
    EXPECT(uselocale(nullptr) == LC_GLOBAL_LOCALE);
}

// readdir and sscanf save libc's errno and put it back.
WORKS(errno_follows_both_libc_and_the_domain, PKEY) {
    inside(create(), [] {
        volatile int *error = opaque(&errno);
        DIR *folder = opendir("/");
        for (int round = 0; round < 3; round++) {
            *error = 0;
            EXPECT(strtol(opaque("99999999999999999999"), nullptr, 10) && *error == ERANGE);
            *error = round;
            while (readdir(folder)) {
            }
            int number = 0;
            EXPECT(*error == round && sscanf(opaque("1"), "%d", &number) == 1 && *error == round);
        }
        EXPECT(closedir(folder) == 0 && chdir("/no/such/folder") == -1);
    });
    EXPECT_IS(ENOENT, errno);
}

DEFINE_SCENARIO(a_report_says_what_to_do_about_a_static, DYNAMIC, "run that code once before the first call", 0) {
    auto count = [] {
        static int first = opaque(1);
        return first;
    };
    bailey_domain *domain = create();
    EXPECT_IS(BAILEY_ROLLED_BACK, call(domain, count));
    count();
    EXPECT_IS(1, inside(domain, count));
}
