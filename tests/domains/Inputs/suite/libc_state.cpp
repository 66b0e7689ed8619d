// libc's functions that keep state of their own.
#include "suite.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <locale.h>
#include <pwd.h>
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

WORKS(users_can_be_looked_up, PKEY | DYNAMIC) {
    EXPECT(inside(create(), [] { return strcmp(getpwuid(0)->pw_name, "root") == 0 && !getpwnam("root")->pw_uid; }));
}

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
