// The annotations that cannot be honoured, and why.
#include "frontend/SlotTypes.h"
#include "frontend/data/DataTypes.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>

using namespace clang;

namespace bailey {
namespace {

StringRef problemWithType(const ASTContext &context, QualType type);

StringRef problemWithRecord(const ASTContext &context, const RecordDecl *record) {
    if (const auto *cxx = dyn_cast<CXXRecordDecl>(record)) {
        if (cxx->isDynamicClass() || !cxx->hasTrivialDestructor())
            return "a class with a destructor or virtual functions owns more than its own bytes; use "
                   "bailey::checked<T>, or annotate its fields";
        if (cxx->hasMutableFields())
            return "a mutable member can change through a pointer to const; annotate the other fields";
        for (const CXXBaseSpecifier &base : cxx->bases())
            if (StringRef problem = problemWithType(context, base.getType()); !problem.empty())
                return problem;
    }
    for (const FieldDecl *field : record->fields())
        if (StringRef problem = problemWithType(context, field->getType()); !problem.empty())
            return problem;
    return {};
}

StringRef problemWithType(const ASTContext &context, QualType type) {
    if (type->isReferenceType())
        return "a reference has no bytes that the program can store; annotate what it refers to, or use a pointer";
    if (type->isIncompleteType() || type->isVariablyModifiedType() ||
        (type->isConstantArrayType() && sizeOf(context, type) == 0))
        return "its size must be known where it is declared";
    if (type.hasAddressSpace())
        return "data in another address space has no records";
    const RecordDecl *record = context.getBaseElementType(type)->getAsRecordDecl();
    return record ? problemWithRecord(context, record->getDefinition()) : "";
}

// Through anonymous structs too, whose members are the union's own.
bool sharesBytes(const FieldDecl *field) {
    const RecordDecl *record = field->getParent();
    return record->isUnion() && !isAnnotated(record) && std::next(record->field_begin()) != record->field_end();
}

bool namesAnnotatedField(const FieldDecl *field) {
    return isAnnotated(field) || (field->isAnonymousStructOrUnion() &&
                                  llvm::any_of(field->getType()->getAsRecordDecl()->fields(), namesAnnotatedField));
}

StringRef problemWithField(const ASTContext &context, const FieldDecl *field) {
    if (sharesBytes(field) && namesAnnotatedField(field))
        return "the union's other members can change it; annotate the whole union";
    if (!isAnnotated(field))
        return {};
    if (field->hasAttr<NoUniqueAddressAttr>() && field->getType()->isRecordType())
        return "a [[no_unique_address]] member may share its bytes with others";
    return problemWithType(context, field->getType());
}

StringRef problemWithVariable(const ASTContext &context, const VarDecl *variable) {
    if (variable->getStorageClass() == SC_Register)
        return "a register variable has no address";
    if (variable->hasAttr<BlocksAttr>())
        return "a __block variable moves with no store; put it in a struct";
    if (const auto *parameter = dyn_cast<ParmVarDecl>(variable);
        parameter && parameter->getOriginalType()->isArrayType())
        return "an array parameter is only a pointer; annotate the array itself";
    const VarDecl *earlier = variable->getPreviousDecl();
    if (earlier && earlier->isReferenced() && !earlier->hasAttr<SwiftAttrAttr>())
        return "the variable is used before it is annotated; annotate its first declaration";
    return problemWithType(context, variable->getType());
}

} // namespace

void DataTypes::validate(const RecordDecl *record) {
    if (!mayHaveAnnotations(context))
        return;
    for (const FieldDecl *field : record->fields())
        if (StringRef problem = problemWithField(context, field); !problem.empty())
            refuseAnnotation(context, field->getLocation(), problem);
    const auto *cxx = dyn_cast<CXXRecordDecl>(record);
    if (!cxx)
        return;
    for (const CXXBaseSpecifier &base : cxx->bases()) {
        const CXXRecordDecl *part = base.getType()->getAsCXXRecordDecl();
        if (base.isVirtual() && (part->hasTrivialCopyConstructor() || part->isAggregate()) && holdsData(base.getType()))
            refuseAnnotation(context, base.getBeginLoc(),
                             "this virtual base has checked data, and is filled where no store can be seen; give it "
                             "a constructor and a copy constructor of its own");
    }
}

bool DataTypes::validate(const VarDecl *variable) {
    StringRef problem = isAnnotated(variable) ? problemWithVariable(context, variable) : "";
    if (!problem.empty())
        refuseAnnotation(context, variable->getLocation(), problem);
    return problem.empty();
}

} // namespace bailey
