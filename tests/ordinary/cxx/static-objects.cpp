// Static objects are called while others are being constructed and destroyed, before and after main.
// RUN: %same-as-plain
#include "ordinary.h"

struct Service {
    operation hook;
    explicit Service(int n) : hook(nth_operation(n)) {}
    virtual ~Service() { printf("stopping %d\n", hook(3)); }
    virtual int serve() const { return hook(5); }
};

NOINLINE void use(const Service &service) {
    printf("%d\n", service.serve());
}

NOINLINE Service &singleton() {
    static Service service(1);
    return service;
}

// With a trivial destructor, this may be used by any other destructor, whatever the order.
struct Immortal {
    virtual int value() const { return 8; }
} immortal;
Immortal *immortal_pointer = &immortal;

struct Client {
    Client() { use(singleton()); }
    ~Client() {
        use(singleton());
        printf("%d\n", immortal_pointer->value());
    }
} client;

operation computed = singleton().hook;
const Service &extended = Service(2);
template <int n> struct Holder {
    static inline Service service{n};
};

int main() {
    static operation chosen_once = nth_operation(computed(2));
    use(extended);
    use(Holder<3>::service);
    printf("%d\n", chosen_once(7));
}
