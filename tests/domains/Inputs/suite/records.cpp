// Bailey's records follow what a domain legitimately stores, and a rollback puts them right.
#include "faults.h"

#include <stdexcept>

long one() {
    return 1;
}
long two() {
    return 2;
}

void Session::change() {
    reply = two;
    level = 2;
    shape->~Shape();
    shape = new (room) Triangle;
}
void Session::expect_original() const {
    EXPECT(reply() == 1 && level == 1 && shape->sides() == 4);
}
void Session::expect_changed() const {
    EXPECT(reply() == 2 && level == 2 && shape->sides() == 3);
}

static Pages<Session> session;

WORKS(stores_to_a_loan_are_recorded, ANY) {
    inside(create(), [] { session.expect_original(), session.change(); }, {loan(session)});
    session.expect_changed();
}

RECOVERS(rollback_restores_the_last_good_records, ANY) {
    bailey_domain *domain = create();
    inside(domain, [] { session.change(); }, {loan(session)});
    undone(domain, [] { new (&session) Session, session.expect_original(); }, {loan(session)});
    session.expect_changed();
}

RECOVERS(rollback_restores_forgotten_records, ANY) {
    auto forget = [] {
        session.shape->~Shape();
        bailey_data_forget(&session, sizeof session);
        memset(static_cast<void *>(&session), 0, opaque(sizeof session));
    };
    undone(create(), forget, {loan(session)});
    session.expect_original();
}

RECOVERS(rollback_restores_copied_records, ANY) {
    auto copy = [] {
        Session other;
        other.change();
        memcpy(opaque<void *>(&session), opaque<void *>(&other), opaque(sizeof other));
    };
    undone(create(), copy, {loan(session)});
    session.expect_original();
}

// These change records and no memory, so no mechanism stops them.
RECOVERS(parents_records_cannot_be_forgotten, ANY) {
    bailey_domain *domain = create();
    call(domain, [] { opaque(session.shape)->~Shape(), poke(&forbidden); });
    call(domain, [] { bailey_data_forget(&session, sizeof session), poke(&forbidden); });
    session.expect_original();
}

static void damage_reply(Session *target) {
    write_word(target->name, sizeof target->name, reinterpret_cast<uintptr_t>(two));
}

DIES(damage_to_a_loan_is_not_blessed, HARDENED, SIGABRT, "bailey: function-pointer: ") {
    inside(create(), [] { damage_reply(&session); }, {loan(session)});
    session.expect_original();
}

DIES(rollback_blesses_no_earlier_damage, HARDENED, SIGABRT, "bailey: function-pointer: ") {
    damage_reply(&session);
    undone(create(), [] { session.reply = two; }, {loan(session)});
    session.expect_original();
}

DIES(failed_store_leaves_no_record, HARDENED, SIGABRT, "bailey: function-pointer: ") {
    rolls_back(create(), BAILEY_FAULT_ACCESS, [] { opaque(&session)->reply = two; });
    damage_reply(&session);
    session.expect_original();
}

DIES(domain_cannot_bless_the_parents_data, HARDENED, SIGABRT, "bailey: data: ") {
    poke(session.role + opaque(sizeof session.role), 9);
    call(create(), [] { bailey_data_define(&session, sizeof session); });
    session.expect_original();
}

WORKS(records_in_the_heap_last_between_calls, ANY) {
    bailey_domain *domain = create();
    Session *kept = inside(domain, [] { return new Session; });
    kept->expect_original();
    inside(domain, [=] { kept->expect_original(), kept->change(); });
    kept->expect_changed();
    EXPECT_IS(BAILEY_OK, bailey_domain_merge(domain));
    kept->expect_changed();
    delete kept;
}

WORKS(records_follow_realloc_and_copying, ANY) {
    struct Hook {
        long (*run)();
        BAILEY_CHECKED int level;
    } hook = {two, 5};
    auto grow = [](void *copy) -> long {
        Hook *hooks = allocate<Hook>();
        *hooks = *static_cast<Hook *>(copy);
        allocate<Hook>();
        hooks = static_cast<Hook *>(realloc(hooks, 100 * KIB));
        return opaque(hooks)->run() + opaque(hooks)->level;
    };
    long result = 0;
    EXPECT_IS(BAILEY_OK, bailey_domain_call_copying(create(), grow, &hook, sizeof hook, &result));
    EXPECT_IS(7, result);
}

static void expect_stale_after(void (*empty)(bailey_domain *)) {
    bailey_domain *domain = create();
    Session *stale = inside(domain, [] { return new Session; });
    empty(domain);
    auto reuse = [=] {
        EXPECT(allocate<Session>() == stale);
        write_word(stale->name, sizeof stale->name, reinterpret_cast<uintptr_t>(one));
        stale->reply();
    };
    rolls_back(domain, BAILEY_FAULT_VIOLATION, reuse);
    EXPECT(strcmp(last_fault(domain).kind, "stale-pointer") == 0);
}

RECOVERS(rollback_forgets_the_heaps_records, HARDENED) {
    expect_stale_after([](bailey_domain *domain) { undone(domain, [] {}); });
}

RECOVERS(reset_forgets_the_heaps_records, HARDENED) {
    expect_stale_after([](bailey_domain *domain) { EXPECT_IS(BAILEY_OK, bailey_domain_reset(domain)); });
}

// Checked data with no record may read as zero, so an old record would raise an alarm here.
RECOVERS(abandoned_records_raise_no_alarm, ANY) {
    bailey_domain *domain = create();
    for (int round = 0; round < 3; round++) {
        undone(domain, [] {
            Session local, *zeroed = static_cast<Session *>(opaque(calloc)(1, sizeof(Session)));
            EXPECT(zeroed->level == 0 && !zeroed->reply);
            new (zeroed) Session;
            opaque(&local)->expect_original();
            local.change();
        });
    }
}

// A thread registers their initial values when it first names them.
static thread_local long (*thread_hook)() = two;
static thread_local BAILEY_CHECKED int thread_level = 5;

WORKS(thread_locals_can_be_read_first_inside, ANY) {
    auto read = [] { return thread_hook() + thread_level; };
    auto check = [=] {
        EXPECT_IS(7, inside(create(), read));
        EXPECT_IS(7, read());
        thread_hook = one, thread_level = 1;
        EXPECT_IS(2, inside(create(), read));
    };
    check();
    in_thread(check);
}

WORKS(the_parents_records_can_be_read_in_every_way, ANY) {
    struct Table {
        long (*volatile changing)() = one;
        void *hidden = reinterpret_cast<void *>(one);
        long (Shape::*member)() const = &Shape::sides;
        BAILEY_CHECKED volatile int flag = 1;
        BAILEY_CHECKED char text[8] = "1";
    };
    Table *table = opaque(new Table);
    std::runtime_error *foreign = opaque(new std::runtime_error("1"));
    auto read = [=] {
        Table copy = *table;
        return table->changing() + reinterpret_cast<long (*)()>(table->hidden)() + (session.shape->*copy.member)() +
               __atomic_load_n(&table->flag, __ATOMIC_SEQ_CST) + atoi(table->text) + atoi(foreign->what());
    };
    EXPECT_IS(9, inside(create(), read));
    EXPECT_IS(9, read());
}
