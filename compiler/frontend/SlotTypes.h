// Which types hold code, and where.
#pragma once

#include "common/Layout.h"
#include "common/Marker.h"
#include "frontend/IgnoreList.h"

#include <clang/AST/ASTContext.h>

#include <map>

namespace bailey {

bool isFunctionPointer(clang::QualType type);
bool isMemberFunctionPointer(clang::QualType type);
bool isJumpBuffer(const clang::RecordDecl *record);
bool isByte(clang::QualType type);
// An integer as wide as a pointer.
bool isWord(const clang::ASTContext &context, clang::QualType type);
// Such an integer, or a pointer to data.
bool isWordOfData(const clang::ASTContext &context, clang::QualType type);
uint64_t sizeOf(const clang::ASTContext &context, clang::QualType type);
bool isEmptyClass(clang::QualType type);
bool isLastField(const clang::FieldDecl *field);
// Null unless the type is a pointer to ordinary memory.
clang::QualType pointeeOf(clang::QualType type);
// The type of an lvalue, or what a pointer points to.
clang::QualType targetOf(const clang::Expr *expression);

// Of an array or a complete object of a class, and empty for any other type. `fixedPartOf` leaves out virtual bases.
Layout aggregateLayout(const clang::ASTContext &context, clang::QualType type,
                       llvm::function_ref<Layout(clang::QualType)> layoutOf,
                       llvm::function_ref<Layout(const clang::RecordDecl *)> fixedPartOf);

// A [[clang::trivial_abi]] class crosses calls in registers, and its destructor rules out the copy that would give it
// records.
bool hasTrivialAbi(const clang::RecordDecl *record);

// The name that ignore lists use: the tag, or else the typedef, with no template arguments.
std::string recordName(const clang::RecordDecl *record);
std::string fieldName(const clang::FieldDecl *field);

class SlotTypes {
public:
    SlotTypes(clang::ASTContext &context, const IgnoreList &ignored) : context(context), ignored(ignored) {}

    // Empty for a type with no slots, or of unknown size.
    Layout layoutOf(clang::QualType type);
    Layout fieldLayout(const clang::FieldDecl *field);
    // The vtable pointers whose records the class's destructor must clear.
    Layout vtablePointersOf(const clang::CXXRecordDecl *record);

    // Whether a function pointer in this record may also be written as something else.
    bool isUnionWithData(const clang::RecordDecl *record) const;
    bool isIgnored(const clang::FieldDecl *field) const;
    // The names that would take slots out of the type's layout, each with its slots.
    Names memberNamesOf(clang::QualType type);
    // Whether reads of the field by name get only the entry check.
    bool isRelaxed(const clang::FieldDecl *field) const {
        return isUnionWithData(field->getParent()) || hasTrivialAbi(field->getParent()) || isIgnored(field) ||
               field->getType().isVolatileQualified();
    }
    // Whether an object of this type crosses calls as bare bytes, which no record can follow.
    static bool travelsAsBytes(clang::QualType type);
    // Whether it is like std::function or its storage, which foreign code moves with inline code of its own before it
    // calls ours to use it.
    bool erasesType(clang::QualType type);
    // Whether a function builds such a result in its caller's object. Programs can tell, and rely on it.
    bool isReturnedInMemory(clang::QualType type) const;

private:
    Layout fixedPartOf(const clang::RecordDecl *record); // all but the virtual bases
    Layout unionLayout(const clang::RecordDecl *record);
    Names memberNamesOf(const clang::RecordDecl *record);

    clang::ASTContext &context;
    const IgnoreList &ignored;
    std::map<const clang::RecordDecl *, Layout> known;
};

} // namespace bailey
