// Which types hold checked data, and where.
#pragma once

#include "common/Layout.h"
#include "frontend/data/Annotation.h"

#include <clang/AST/ASTContext.h>

#include <map>

namespace bailey {

// Whether the field is an array at the end of its struct that programs may allocate more of.
bool mayRunOn(const clang::FieldDecl *field);

// Whether the lvalue names a variable or a field whose type says where it ends.
bool hasKnownEnd(const clang::Expr *object);

class DataTypes {
public:
    explicit DataTypes(clang::ASTContext &context) : context(context) {}

    Layout layoutOf(clang::QualType type);
    bool holdsData(clang::QualType type) { return !layoutOf(type).empty(); }
    Layout layoutOf(const clang::VarDecl *variable);
    // For a global whose initialiser gives its last member elements.
    Layout withFlexibleArray(const clang::VarDecl *variable);
    // Offsets in these two count from the start of the enclosing record.
    Layout fieldLayout(const clang::FieldDecl *field);
    Layout baseLayout(const clang::CXXRecordDecl *record, const clang::CXXBaseSpecifier &base);
    // A field's own bits, annotated or not, within its record.
    Layout bitsOf(const clang::FieldDecl *field) const;
    // All but the virtual bases, whose place depends on the complete object.
    const Layout &fixedPartOf(const clang::RecordDecl *record);

    // Validation.cpp: each reports why an annotation cannot be honoured, if it cannot.
    void validate(const clang::RecordDecl *record);
    bool validate(const clang::VarDecl *variable);

private:
    Layout placed(const Layout &member, const clang::RecordDecl *record, uint64_t offset) const;

    clang::ASTContext &context;
    std::map<const clang::RecordDecl *, Layout> known;
};

} // namespace bailey
