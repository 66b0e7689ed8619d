// make_shared's control block outlives its object, and deleters are function pointers.
// RUN: %same-as-plain
// RUN: %same-as-plain -stdlib=libc++
#include "ordinary.h"
#include <memory>

struct Node : std::enable_shared_from_this<Node> {
    virtual ~Node() { puts("~Node"); }
    virtual int weight() const { return 1; }
};
struct Heavy : Node {
    operation scale = square;
    int weight() const override { return scale(9); }
};

static void release(Node *node) {
    printf("releasing %d\n", node->weight());
    delete node;
}

NOINLINE int weigh(const std::weak_ptr<Node> &weak) {
    return weak.expired() ? 0 : weak.lock()->weight();
}

int main() {
    std::shared_ptr<Node> shared = std::make_shared<Heavy>();
    std::weak_ptr<Node> weak = shared->shared_from_this();
    printf("%d %d\n", weigh(weak), std::dynamic_pointer_cast<Heavy>(shared)->scale(2));
    shared.reset(new Heavy, release);
    printf("%d %d\n", weigh(weak), weigh(shared));

    std::unique_ptr<Node, void (*)(Node *)> first(new Node, release), second(std::move(first));
    first.swap(second);
    shared = std::move(first);
    std::unique_ptr<char, decltype(&free)> text(strdup("from malloc"), free);
    puts(text.get());
}
