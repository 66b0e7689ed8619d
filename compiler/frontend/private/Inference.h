// Walks one function or initialiser, and turns what it does into flows between labels.
#pragma once

#include "frontend/private/Annotations.h"
#include "frontend/private/Diagnostics.h"

#include <clang/AST/Expr.h>

namespace bailey {
struct LibcFunction;
}

namespace bailey::labels {

// What must change in the syntax tree if a label turns out private. Within each list, inner expressions come first.
struct Sites {
    struct Expression {
        clang::Stmt **slot;
        Label label;
    };
    struct Cast {
        clang::Stmt **slot;
        Label from;
        Label to;
    };
    struct IndirectCall {
        clang::CallExpr *call;
        llvm::ArrayRef<Labels> signature;
    };
    struct LibcCall {
        clang::Stmt **slot;
        const LibcFunction *function;
        Label label;
        std::optional<Label> original; // of the text that strdup copies
    };

    std::vector<Expression> accessed;      // pointers that are read or written through
    std::vector<Expression> staticObjects; // string literals, and compound literals at file scope
    std::vector<Expression> stackObjects;  // pointers to objects on the stack
    std::vector<Expression> variableArguments;
    std::vector<Expression> fetchedArguments; // each a va_arg
    std::vector<Cast> casts;
    std::vector<IndirectCall> indirectCalls;
    std::vector<LibcCall> libcCalls;
    std::vector<std::pair<clang::VarDecl *, Label>> variables;
    std::vector<std::pair<clang::FunctionDecl *, Label>> formulas;
    std::vector<const clang::DeclaratorDecl *> localExterns;
};

// Null if the function has no portal, or the program has its own function of that name.
const LibcFunction *rowOf(const clang::FunctionDecl *function);
// The row of a libc function that may be given private data. Null for any other function.
const LibcFunction *onEitherLabel(const clang::FunctionDecl *function);
// Refuses a name in BAILEY_RELEASE_TO that cannot stand there.
void validateRelease(const clang::DeclRefExpr *name);

class Inference {
public:
    Inference(clang::ASTContext &context, const Settings &settings) : context(context), settings(settings) {}

    void walk(clang::FunctionDecl *function);
    void walk(clang::VarDecl *global);
    // Reports what is wrong. False if anything leaks.
    bool solve();

    const FlowGraph &graph() const { return flows; }
    const Sites &sites() const { return found; }

private:
    // An lvalue.
    struct Place {
        Labels labels;
        Label address = Label::Constant;
        clang::Stmt **pointer = nullptr; // the last pointer on the way to it; null within a named variable
    };

    // InferStatements.cpp
    void statement(clang::Stmt *&slot);
    void sizesIn(clang::QualType type);
    void declarations(clang::DeclStmt *group);
    void preferPrivateIfAll(const Labels &labels, const clang::NamedDecl *subject, clang::SourceLocation location);
    void local(clang::VarDecl *variable);
    void initialise(clang::Stmt *&slot, const Labels &object, const clang::NamedDecl *subject);
    void assembly(clang::GCCAsmStmt *statement);
    void influence(Influence::Kind kind, Label label, const clang::Expr *cause, Label harmless = Label::Constant);

    // InferExpressions.cpp
    Labels value(clang::Stmt *&slot);
    Labels conversion(clang::Stmt *&slot);
    Labels relabelled(clang::Stmt *&slot, const Labels &operand);
    Labels unary(clang::UnaryOperator *operation);
    Labels binary(clang::BinaryOperator *operation);
    Labels choice(clang::AbstractConditionalOperator *operation);
    Labels statementValue(clang::StmtExpr *block);
    Labels expanded(clang::PseudoObjectExpr *expansion);
    Labels mixture(clang::Stmt *operation);
    Labels addressOf(clang::Stmt *&slot, clang::Stmt *&operand);
    Place place(clang::Stmt *&slot);
    Place member(clang::MemberExpr *access);
    Place element(clang::ArraySubscriptExpr *access);
    Place behind(clang::Stmt *&slot, const Labels &pointer);
    Labels load(const Place &source);
    void store(const Labels &stored, const Place &target, const Step &step, const clang::Expr *cause);
    Labels fieldOf(Label object, const clang::FieldDecl *field);

    // InferCalls.cpp
    Labels call(clang::Stmt *&slot);
    Labels declaredCall(clang::CallExpr *call, llvm::ArrayRef<Labels> signature);
    Labels indirectCall(clang::CallExpr *call);
    Labels builtinCall(clang::Stmt *&slot, unsigned builtin);
    Labels operationOnMemory(clang::Expr *operation, llvm::ArrayRef<clang::Stmt **> operands, bool isAtomic);
    static Step passing(const clang::CallExpr *call, unsigned index, Step::Kind kind = Step::Passed);

    // InferLibc.cpp
    Labels libcCall(clang::Stmt *&slot, const LibcFunction &function);
    void libcArgument(clang::CallExpr *call, const LibcFunction &function, llvm::ArrayRef<Labels> arguments,
                      Label portal);
    Labels libcResult(const clang::CallExpr *call, const LibcFunction &function, llvm::ArrayRef<Labels> arguments,
                      Label portal);
    void keepPublic(const Labels *labels, const Step &step);

    // InferVariableArguments.cpp
    void passVariableArgument(clang::Stmt *&slot, Label label, const Step &step);
    Labels fetchVariableArgument(clang::Stmt *&slot);
    void startOrCopyList(clang::CallExpr *call, bool isCopy);
    Label argumentsInList(clang::Stmt *&slot, const Step &step);
    Labels atEveryLevel(clang::QualType type, clang::SourceLocation location, Label label, const Step &step);

    void remember(std::vector<Sites::Expression> &list, clang::Stmt **slot, Label label) const;
    // The child of `parent` that holds `child`.
    static clang::Stmt *&slotOf(const clang::Stmt *child, clang::Stmt *parent);

    clang::ASTContext &context;
    const Settings &settings;
    FlowGraph flows;
    LabelReader reader{flows, settings};
    Sites found;
    std::vector<Influence> influences;
    bool usesErrno = false;
    llvm::DenseMap<const clang::OpaqueValueExpr *, Labels> opaqueValues;
    std::deque<clang::Stmt *> rootless; // slots for expressions that are nobody's child
    const clang::FunctionDecl *current = nullptr;
    bool isConstant = false;    // in an initialiser that does not run, where there can be no markers
    bool isForConstant = false; // under `if (__builtin_constant_p(...))`, where no branch is left at run time
};

} // namespace bailey::labels
