#include "frontend/data/DataTypes.h"

#include "frontend/SlotTypes.h"
#include "frontend/Syntax.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>

using namespace clang;

namespace bailey {
namespace {

// A closure's copy of an annotated variable still goes by the variable's name.
bool copiesAnnotatedVariable(const FieldDecl *field) {
    const auto *closure = dyn_cast<CXXRecordDecl>(field->getParent());
    if (!closure || !closure->isLambda() || field->getType()->isReferenceType())
        return false;
    const LambdaCapture *capture = closure->getCapture(field->getFieldIndex());
    return capture->capturesVariable() && isAnnotated(capture->getCapturedVar());
}

bool hasRivalMembers(const RecordDecl *record) {
    return record->isUnion() && !isAnnotated(record) &&
           llvm::count_if(record->fields(), [](const FieldDecl *field) { return !isEmptyClass(field->getType()); }) > 1;
}

} // namespace

bool mayRunOn(const FieldDecl *field) {
    if (!field->getType()->isConstantArrayType())
        return field->getType()->isArrayType();
    return field->getASTContext().getAsConstantArrayType(field->getType())->getZExtSize() <= 1 && isLastField(field);
}

bool hasKnownEnd(const Expr *object) {
    const FieldDecl *field = fieldNamedBy(object);
    const auto *name = dyn_cast<DeclRefExpr>(object);
    if (object->getType()->isIncompleteType() || !object->getType()->isConstantSizeType())
        return false;
    if (field)
        return !mayRunOn(field) && !field->getParent()->isUnion() && sizeOf(field->getASTContext(), field->getType());
    return name && !name->getDecl()->getType()->isReferenceType();
}

Layout DataTypes::layoutOf(QualType type) {
    if (type.isNull() || type.hasAddressSpace() || !mayHaveAnnotations(context))
        return {};
    return aggregateLayout(
        context, type, [this](QualType element) { return layoutOf(element); },
        [this](const RecordDecl *record) { return fixedPartOf(record); });
}

Layout DataTypes::layoutOf(const VarDecl *variable) {
    if (!isAnnotated(variable))
        return layoutOf(variable->getType());
    uint64_t size = sizeOf(context, variable->getType());
    return size ? Layout::data(size) : Layout();
}

Layout DataTypes::withFlexibleArray(const VarDecl *variable) {
    Layout layout = layoutOf(variable);
    const FieldDecl *last = nullptr;
    for (const FieldDecl *field : variable->getType()->getAsRecordDecl()->fields())
        last = field;
    Layout element = layoutOf(context.getAsArrayType(last->getType())->getElementType());
    uint64_t offset = context.getFieldOffset(last) / context.getCharWidth();
    const Expr *elements = cast<InitListExpr>(variable->getInit()->IgnoreParens())->inits().back();
    if (!element.empty()) {
        layout.add(element.repeated(sizeOf(context, elements->getType()) / element.size), offset);
        layout.size = std::max(layout.size, offset + sizeOf(context, elements->getType()));
    }
    return layout;
}

Layout DataTypes::placed(const Layout &member, const RecordDecl *record, uint64_t offset) const {
    Layout layout{static_cast<uint64_t>(context.getASTRecordLayout(record).getSize().getQuantity()), {}};
    layout.add(member, offset);
    return layout;
}

Layout DataTypes::bitsOf(const FieldDecl *field) const {
    uint64_t first = context.getFieldOffset(field);
    uint64_t width = field->getBitWidth()->EvaluateKnownConstInt(context).getZExtValue();
    // In C++ the bits beyond the type's own are padding.
    uint64_t end = first + std::min(width, context.getTypeSize(field->getType()));
    Layout bits;
    for (uint64_t byte = first / 8; byte * 8 < end && width; byte++) {
        uint64_t low = std::max(first, byte * 8) - (byte * 8);
        uint64_t high = std::min(end, (byte + 1) * 8) - (byte * 8);
        bits.add(Layout::data(1, (1U << high) - (1U << low)), byte);
    }
    return placed(bits, field->getParent(), 0);
}

Layout DataTypes::fieldLayout(const FieldDecl *field) {
    bool isWhole = isAnnotated(field) || copiesAnnotatedVariable(field);
    if (field->isBitField())
        return isWhole && field->getIdentifier() ? bitsOf(field) : Layout();
    uint64_t size = field->isZeroSize(context) ? 0 : sizeOf(context, field->getType());
    Layout member = isWhole && size ? Layout::data(size) : layoutOf(field->getType());
    return placed(member, field->getParent(), context.getFieldOffset(field) / context.getCharWidth());
}

Layout DataTypes::baseLayout(const CXXRecordDecl *record, const CXXBaseSpecifier &base) {
    const CXXRecordDecl *part = base.getType()->getAsCXXRecordDecl()->getDefinition();
    if (base.isVirtual())
        return {};
    return placed(fixedPartOf(part), record, context.getASTRecordLayout(record).getBaseClassOffset(part).getQuantity());
}

const Layout &DataTypes::fixedPartOf(const RecordDecl *record) {
    if (auto found = known.find(record); found != known.end())
        return found->second;
    Layout layout = placed({}, record, 0);
    if (const auto *cxx = dyn_cast<CXXRecordDecl>(record))
        for (const CXXBaseSpecifier &base : cxx->bases())
            layout.add(baseLayout(cxx, base), 0);
    for (const FieldDecl *field : record->fields())
        layout.add(fieldLayout(field), 0);
    if (hasRivalMembers(record))
        for (bailey_run &run : layout.runs)
            run.kind |= BAILEY_DATA_IN_UNION;
    return known[record] = std::move(layout);
}

} // namespace bailey
