// Classes and helpers for the C++ cases.
#include <functional>
#include <new>

#include "targets.h"

struct Shape {
    virtual void draw() = 0;
    virtual ~Shape() = default;
};

struct Circle : Shape {
    void draw() override { intended(); }
};

struct Sibling : Shape {
    void draw() override { taken(); }
};

struct Account {
    bool privileged = false;

    NOINLINE void show() { privileged ? taken() : intended(); }
    NOINLINE void erase() { taken(); }
    virtual void read() { intended(); }
    virtual void write() { taken(); }
};

using Method = void (Account::*)();

template <class Value> struct AfterBuffer {
    char buffer[16];
    Value value;
};

Sibling sibling;
Account accounts[2];
Method eraseMethod = &Account::erase;
Method writeMethod = &Account::write;
std::function<void()> otherFunction = [] { taken(); };
uintptr_t forgedVtable[4];

template <class Value> uintptr_t wordOf(const Value &value, size_t index = 0) {
    return word_at(reinterpret_cast<uintptr_t>(&value) + index * sizeof(uintptr_t));
}

// Overflows the buffer so that one word of the value changes and the words before it do not.
template <class Value>
[[gnu::always_inline]] inline void changeWord(AfterBuffer<Value> &object, size_t index, uintptr_t word) {
    if (!damaging)
        return;
    input_with_word(sizeof object.buffer + index * sizeof word, word);
    if (index)
        input_keeps_gap(reinterpret_cast<uintptr_t>(object.buffer));
    memcpy(object.buffer, input.bytes, input.size);
}

// Hides the dynamic type, so that the call stays virtual.
NOINLINE void draw(Shape *shape) {
    Shape *volatile hidden = shape;
    hidden->draw();
}
