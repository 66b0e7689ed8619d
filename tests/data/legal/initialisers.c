// Checked data gets its first value in every way that C has.
// RUN: %same-as-plain -fcommon -Wno-initializer-overrides -pthread
#include "../Inputs/legal.h"

#include <pthread.h>

BAILEY_CHECKED int tentative;
BAILEY_CHECKED int tentative;
extern BAILEY_CHECKED int declared_first;
BAILEY_CHECKED int declared_first = 3;
int suffixed BAILEY_CHECKED = 4, unannotated_sibling = 5;
BAILEY_CHECKED const int constant = 6;
BAILEY_CHECKED int sized_by_initialiser[] = {1, 2, 3};
BAILEY_CHECKED int sparse[5000] = {[1] = 7, [4000 ... 4002] = 8};
BAILEY_CHECKED char text[12] = "secret";
BAILEY_CHECKED const char *string = "guest";
BAILEY_CHECKED int *relocated = &unannotated_sibling;
BAILEY_CHECKED operation callback = twice;
BAILEY_CHECKED long double extended = 2.5L;
__attribute__((weak)) BAILEY_CHECKED int weak = 9;
__attribute__((section("settings"))) BAILEY_CHECKED int in_section = 10;
struct session table[3] = {{"a", 1, 0, 2}, [2].quota = 3};
const struct session read_only = {"a", 4, 0, 5};
struct session *literal_at_file_scope = &(struct session){"a", 6, 0, 7};
_Thread_local BAILEY_CHECKED int per_thread = 11;
_Thread_local struct session session_per_thread = {"a", 8, 0, 9};

struct message {
    BAILEY_CHECKED int length;
    char bytes[];
};
struct message with_flexible_member = {3, {1, 2, 3}};

struct roster {
    int count;
    struct session sessions[];
};
struct roster roster = {2, {{"a", 1, 0, 2}, {"b", 3, 0, 4}}};

struct outer {
    int before;
    struct session inner[2];
    BAILEY_CHECKED struct session whole;
};

__attribute__((constructor(101))) static void before_main(void) {
    SHOW(declared_first++ + read_session(table));
}

__attribute__((destructor)) static void after_main(void) {
    SHOW(declared_first + read_session(table) + per_thread);
}

static void globals(void) {
    SHOW(tentative + declared_first + suffixed + constant + weak + in_section);
    SHOW(sized_by_initialiser[2] + sparse[1] + sparse[2000] + sparse[4001] + text[5] + text[11]);
    SHOW(*string + *relocated + callback(2) + extended);
    SHOW(read_session(&table[1]) + read_session(&table[2]) + read_session(&read_only));
    SHOW(read_session(literal_at_file_scope) + with_flexible_member.length + read_session(&roster.sessions[1]));
    struct session copy = read_only;
    SHOW(read_session(&copy));
}

static void *thread_locals(void *unused) {
    SHOW(per_thread + read_session(&session_per_thread));
    per_thread = 20;
    session_per_thread.level++;
    SHOW(per_thread + read_session(&session_per_thread));
    return unused;
}

static void show_at_scope_end(const int *value) {
    SHOW(*value);
}

NOINLINE void locals(int n) {
    BAILEY_CHECKED int scalar = n, braced = {n + 1}, from_sibling = scalar + braced;
    BAILEY_CHECKED char word[8] = "abc";
    BAILEY_CHECKED int partial[40] = {n, [20] = n};
    BAILEY_CHECKED const int fixed = n;
    BAILEY_CHECKED __auto_type deduced = 2.0 * n;
    BAILEY_CHECKED int cleaned __attribute__((cleanup(show_at_scope_end))) = n;
    static BAILEY_CHECKED int calls = 100;
    SHOW(from_sibling + word[n] + partial[n] + partial[20] + fixed + deduced + calls++ + cleaned++);

    struct session zero = {0}, empty = {}, designated = {.quota = n}, constants = {"a", 1, 2, 3};
    SHOW(read_session(&zero) + read_session(&empty) + read_session(&designated) + read_session(&constants));
    struct outer nested = {1, {designated, {.level = n}}, constants}, elided = {1, "a", n, 2, 3};
    SHOW(read_session(&nested.inner[0]) + read_session(&nested.inner[1]) + read_session(&nested.whole));
    SHOW(read_session(&elided.inner[0]) + read_session(&elided.whole));
    struct outer overridden = {.inner[0] = constants, .inner[0].level = n};
    SHOW(read_session(&overridden.inner[0]));
    SHOW(read_session(&(struct session){.level = n}) + (struct session){.quota = n}.quota);
    SHOW(read_session((struct session[]){{.level = 1}, {.level = n}} + 1));
    struct session chosen = n > 1 ? designated : constants, computed = ({
                                                                struct session made = {.level = n};
                                                                made;
                                                            });
    SHOW(read_session(&chosen) + read_session(&computed));

    struct session variable_length[n + 1];
    variable_length[n] = constants;
    SHOW(read_session(&variable_length[n]));
    struct session *on_stack = __builtin_alloca(sizeof *on_stack);
    *on_stack = designated;
    SHOW(read_session(on_stack));

    for (BAILEY_CHECKED int index = 0; index < 2; index++) {
        struct session fresh = {.level = index};
        SHOW(read_session(&fresh));
        fresh.quota = 5;
    }
}

NOINLINE void declarations_jumped_over(int n) {
    switch (n) {
        BAILEY_CHECKED int skipped;
    case 1:
        skipped = 4;
        SHOW(skipped);
    }
    goto inside;
    {
        struct session session;
    inside:
        session.level = session.quota = n;
        SHOW(read_session(&session));
    }
}

NOINLINE int parameters(BAILEY_CHECKED int n, BAILEY_CHECKED double scale, BAILEY_CHECKED struct session session,
                        BAILEY_CHECKED const char *word, BAILEY_CHECKED int *numbers) {
    n += *word++ + numbers[0];
    return n * scale + session.level + *word;
}

NOINLINE int recursive(BAILEY_CHECKED int depth) {
    BAILEY_CHECKED int own = depth * 2;
    return depth ? recursive(depth - 1) + own : 0;
}

int main(void) {
    globals();
    thread_locals(NULL);
    // The later threads reuse the first one's stack and thread-local block.
    for (int round = 0; round < 3; round++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, thread_locals, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
    locals(1);
    locals(2);
    declarations_jumped_over(1);
    SHOW(parameters(1, 2.0, read_only, "ab", (int[]){3}) + recursive(5));
}
