// std::function and shared_ptr objects are made on one side of the boundary, and copied, called and freed on the other.
// RUN: %same-as-plain --foreign-library=LIBRARY
// RUN: %same-as-plain --library=LIBRARY --foreign-main
#include "ordinary.h"
#include <functional>
#include <memory>

using Callback = std::function<int(int)>;
Callback compose(Callback first, std::shared_ptr<int> offset);

#ifdef LIBRARY
Callback compose(Callback first, std::shared_ptr<int> offset) {
    return [first = std::move(first), offset, scale = std::make_shared<int>(3)](int x) {
        return first(x) * *scale + *offset;
    };
}
#else
int main() {
    Callback composed = compose(square, std::make_shared<int>(1));
    Callback copy = composed;
    composed = compose([copy](int x) { return -copy(x); }, std::make_shared<int>(2));
    printf("%d %d\n", copy(4), composed(4));
}
#endif
