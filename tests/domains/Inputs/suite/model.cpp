// Random sequences of create, nest, call, fault, reset and destroy, against a model.
//
// A rollback would undo a model that the domains kept in the program's memory, so it lives in a data domain that they
// are all granted. Each level of calls acts at random, and checks all the memory that it can see after every step.
#include "faults.h"

namespace {

constexpr int NODES = 8, BLOCKS = 3, PAGES = 3, PROGRAM = -1;

struct Block {
    char *start;
    size_t size;
    char fill;
};

struct Node {
    bailey_domain *handle; // stays when the domain is gone, to be tried again
    bool alive;
    int parent;
    unsigned flags;
    unsigned long rollbacks;
    Block blocks[BLOCKS];
};

struct Content {
    char bytes[200];
    long (*reply)();
    BAILEY_CHECKED int value;
};
Pages<Content> pages[PAGES];

struct Model {
    uint64_t random;
    Node nodes[NODES];
    int values[PAGES];
    int fault_stops_at; // the outermost domain that the last fault must roll back
    bailey_fault_cause cause;
    long calls, faults, escalations;
};
Model *model;
bailey_domain *shared;

unsigned below(unsigned limit) {
    model->random = model->random * 6364136223846793005 + 1442695040888963407;
    return (model->random >> 33) % limit;
}

void store(int page, int value) {
    memset(pages[page].bytes, value, sizeof pages[page].bytes);
    pages[page].reply = value % 2 ? one : two;
    pages[page].value = model->values[page] = value;
}

void empty(int index) {
    for (Block &block : model->nodes[index].blocks)
        block = {};
    for (int child = 0; child < NODES; child++)
        if (model->nodes[child].alive && model->nodes[child].parent == index)
            empty(child), model->nodes[child].alive = false;
}

void check_memory(int self) {
    for (int page = 0; page < PAGES; page++) {
        int value = model->values[page];
        EXPECT(is_filled(pages[page].bytes, sizeof pages[page].bytes, (char)value));
        EXPECT(pages[page].value == value && pages[page].reply() == 2 - value % 2);
    }
    for (int index = 0; index < NODES; index++) {
        const Node &node = model->nodes[index];
        if (node.alive && (index == self || node.parent == self))
            for (const Block &block : node.blocks)
                EXPECT(is_filled(block.start, block.size, block.fill));
    }
    EXPECT(forbidden == 0 && bailey_domain_current() == (self == PROGRAM ? nullptr : model->nodes[self].handle));
}

void replace_block(int owner, int self) {
    Node &node = model->nodes[owner];
    Block &block = node.blocks[below(BLOCKS)];
    free(block.start);
    block.size = 1 + below(below(8) ? 200 : 50000);
    block.start = owner == self ? allocate(block.size) : (char *)bailey_domain_alloc(node.handle, block.size);
    memset(block.start, block.fill = (char)below(100), block.size);
}

[[noreturn]] void fault(int self, unsigned writable) {
    model->faults++;
    int outermost = self;
    while (model->nodes[outermost].flags & BAILEY_DOMAIN_ESCALATE && model->nodes[outermost].parent != PROGRAM)
        outermost = model->nodes[outermost].parent;
    model->fault_stops_at = outermost;
    model->escalations += outermost != self;

    int page = below(PAGES), parent = model->nodes[self].parent;
    char *parents_block = parent == PROGRAM ? nullptr : model->nodes[parent].blocks[0].start;
    switch (below(5)) {
    case 0:
        model->cause = BAILEY_FAULT_SIGNAL;
        peek(nullptr);
        break;
    case 1:
        model->cause = BAILEY_FAULT_ABORT;
        abort();
    case 2:
        model->cause = BAILEY_FAULT_HEAP;
        free(parents_block ? parents_block : opaque(&forbidden));
        break;
    default:
        model->cause = BAILEY_FAULT_ACCESS;
        poke(!(writable & 1 << page) ? pages[page].bytes : parents_block ? parents_block : &forbidden, -1);
    }
    diverted();
}

void act(int self, unsigned writable, int steps);

void call_child(int index, unsigned writable) {
    Node &child = model->nodes[index];
    unsigned lent = writable & below(1 << PAGES);
    bailey_range loans[PAGES];
    size_t count = 0;
    int before[PAGES];
    for (int page = 0; page < PAGES; page++) {
        before[page] = model->values[page];
        if (lent & 1 << page)
            loans[count++] = loan(pages[page]);
    }
    auto body = [=] { act(index, lent, below(12)); };
    model->calls++;
    int status = bailey_domain_call_lending(child.handle, enter<decltype(body)>, &body, nullptr, loans, count);
    if (model->fault_stops_at == PROGRAM) {
        EXPECT_IS(BAILEY_OK, status);
    } else {
        EXPECT_IS(index, model->fault_stops_at);
        EXPECT_IS(BAILEY_ROLLED_BACK, status);
        EXPECT_IS(model->cause, last_fault(child.handle).cause);
        model->fault_stops_at = PROGRAM;
        memcpy(model->values, before, sizeof before);
        child.rollbacks++;
    }
    EXPECT_IS(child.rollbacks, last_fault(child.handle).rollbacks);
    if (status == BAILEY_ROLLED_BACK || child.flags & BAILEY_DOMAIN_TRANSIENT)
        empty(index);
}

void create_child(int index, int self) {
    if (model->nodes[index].handle)
        EXPECT_IS(-EBADF, bailey_domain_reset(model->nodes[index].handle));
    unsigned flags = (below(4) ? 0 : BAILEY_DOMAIN_TRANSIENT) | (below(3) ? 0 : BAILEY_DOMAIN_ESCALATE) |
                     (below(4) ? 0 : BAILEY_DOMAIN_SCRUB);
    model->nodes[index] = {create(flags), true, self, flags, 0, {}};
    EXPECT_IS(BAILEY_OK, bailey_domain_grant(model->nodes[index].handle, shared, BAILEY_DOMAIN_WRITE));
}

void act_on_node(int index, int self, unsigned writable) {
    Node &node = model->nodes[index];
    if (!node.alive) {
        create_child(index, self);
        return call_child(index, writable);
    }
    if (index == self)
        return replace_block(self, self);
    if (node.parent != self)
        return EXPECT(bailey_domain_call(node.handle, nothing, nullptr, nullptr) < 0);
    switch (below(8)) {
    case 0:
        EXPECT_IS(BAILEY_OK, bailey_domain_reset(node.handle));
        return empty(index);
    case 1:
    case 2:
        bailey_domain_destroy(node.handle);
        node.alive = false;
        return empty(index);
    case 3:
        return replace_block(index, self);
    default:
        return call_child(index, writable);
    }
}

void act(int self, unsigned writable, int steps) {
    for (int step = 0; step < steps; step++) {
        unsigned choice = below(16), page = below(PAGES);
        if (choice == 0 && self != PROGRAM)
            fault(self, writable);
        else if (choice < 5 && writable & 1 << page)
            store(page, below(100));
        else if (choice < 8 && self != PROGRAM)
            replace_block(self, self);
        else
            act_on_node(below(NODES), self, writable);
        check_memory(self);
    }
}

void follow_seed(uint64_t seed) {
    shared = create(BAILEY_DOMAIN_DATA);
    model = new (bailey_domain_alloc(shared, sizeof(Model))) Model{.random = seed, .fault_stops_at = PROGRAM};
    for (int page = 0; page < PAGES; page++)
        store(page, 0);
    act(PROGRAM, (1 << PAGES) - 1, 500);
    EXPECT(model->calls > 100 && model->faults > 20 && model->escalations > 0);
}

} // namespace

RECOVERS(random_sequence_1, ANY) {
    follow_seed(1);
}
RECOVERS(random_sequence_2, ANY) {
    follow_seed(2);
}
RECOVERS(random_sequence_3, ANY) {
    follow_seed(3);
}
