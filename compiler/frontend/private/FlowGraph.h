// The labels of one function or initialiser, and the flows between them. A label is private if a private one reaches
// it.
#pragma once

#include <clang/AST/Decl.h>

#include <deque>
#include <vector>

namespace bailey::labels {

enum class Label : uint32_t { Constant }; // a constant is public, and nothing flows into it

enum class Fixed : uint8_t { No, Public, Private };

// The labels of a value or an object: its own, and those of what it leads to. An array has those of its elements.
struct Labels {
    Label own = Label::Constant;
    const Labels *pointee = nullptr;       // null where nothing is known, as for a null pointer
    llvm::ArrayRef<Labels> signature = {}; // of a function: its result, and then its parameters
    bool isInteger = false;                // then `pointee` is that of the pointer that the integer was made from
};

// What the program does to cause a flow. It completes "private data is ...".
struct Step {
    enum Kind : uint8_t {
        Unremarkable,
        Assigned,
        Stored, // through the pointer `subject`
        Initialises,
        Passed,
        PassedAsVariadic,
        Returned,
        Written, // by the library function `subject`
        Chosen,
        Chooses,
        ListsArguments,
        Converted,
        Sizes, // a variable-length array, or alloca's block
    };
    Kind kind = Unremarkable;
    clang::SourceRange range = {};
    const clang::NamedDecl *subject = nullptr;
    unsigned argument = 0;
};

struct Flow {
    enum Way : uint8_t {
        Value,
        Pointer,     // from what a pointer points to, to what its copy does
        PointerBack, // the other way, since they are the same memory
        Function,    // between the signatures of a function pointer and its copy
    };
    Label from;
    Label to;
    Step step = {};
    Way way = Value;
    bool isPreference = false; // ignored where it would lead to an error
};

struct Origin {
    Fixed fixed = Fixed::No;
    const clang::NamedDecl *declaration = nullptr;
    clang::SourceLocation location = {};
    bool isPointee = false;
    bool isByDefault = false;   // no annotation says so
    bool isInSignature = false; // of a function that it points to
};

class FlowGraph {
public:
    Label add(const Origin &origin = {});
    const Labels *keep(const Labels &labels) { return &keep(llvm::ArrayRef(labels)).front(); }
    llvm::ArrayRef<Labels> keep(llvm::ArrayRef<Labels> labels) { return labels.copy(storage); }

    // A label that is private if either is.
    Label join(Label first, Label second);
    void flow(Label from, Label to, const Step &step = {}, Flow::Way way = Flow::Value);
    void prefer(Label from, Label to);
    // A copy of a value. The copy may be more private, but a pointer and its copy must agree on what they point to.
    void copy(const Labels &from, const Labels &to, const Step &step);
    void alias(const Labels *from, const Labels *to, const Step &step, Flow::Way way = Flow::Pointer);
    void preferAlike(const Labels *from, const Labels *to);

    // Returns the flows of private data into labels that are fixed as public.
    std::vector<const Flow *> solve();
    bool isPrivate(Label label) const { return originOf(label).fixed == Fixed::Private || nodeOf(label).cause; }
    bool hasPrivate(const Labels &labels) const;
    // The shortest way to a private label from one that is fixed as private.
    std::vector<const Flow *> pathTo(Label label) const;
    const Origin &originOf(Label label) const { return nodeOf(label).origin; }

private:
    struct Node {
        Origin origin;
        const Flow *cause = nullptr;
        llvm::SmallVector<const Flow *, 2> outgoing = {};
        llvm::SmallVector<Label, 2> sources = {};
    };
    Node &nodeOf(Label label) { return nodes[static_cast<size_t>(label)]; }
    const Node &nodeOf(Label label) const { return nodes[static_cast<size_t>(label)]; }
    bool isFixedPublic(Label label) const { return originOf(label).fixed == Fixed::Public; }
    void record(const Flow &flow);
    std::vector<Label> allFixedAs(Fixed fixed) const;
    std::vector<bool> findThoseThatMustBePublic() const;

    std::deque<Node> nodes = {Node{{Fixed::Public}}};
    llvm::BumpPtrAllocator storage;
};

} // namespace bailey::labels
