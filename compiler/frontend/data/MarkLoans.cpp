// Whole objects with checked data that are given as bytes to code which may fill them.
#include "frontend/data/CallSizes.h"
#include "frontend/data/DataRewriter.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

using namespace clang;

namespace bailey {

// A helper that is given objects as bytes, with their size, may fill them. So may libc, as ioctl does, with no size.
void DataRewriter::markLentObjects(CallExpr *call) {
    const FunctionDecl *callee = call->getDirectCallee();
    if (isa<CXXOperatorCallExpr>(call) || (callee && callee->getIdentifier() && callee->getName().starts_with("__")))
        return;
    bool isBriefSystemCall =
        callee && callee->isExternC() && context.getSourceManager().isInSystemHeader(callee->getLocation()) &&
        llvm::none_of(call->arguments(), [](const Expr *each) { return each->getType()->isFunctionPointerType(); });
    // With a source of such objects it is a copy, which carries their records.
    if (llvm::any_of(call->arguments(), [this](const Expr *argument) {
            bool viaBytes = false;
            return objectsBehind(slots.inside(argument), viaBytes) &&
                   pointeeOf(argument->getType()).isConstQualified() &&
                   !types.holdsData(pointeeOf(argument->getType()));
        }))
        return;
    for (unsigned index = 0; index < call->getNumArgs(); index++) {
        Stmt *&place = slots.inside(argumentOf(call, index));
        QualType target = pointeeOf(cast<Expr>(place)->getType());
        bool isVariadic = isBriefSystemCall && index >= callee->getNumParams();
        bool viaBytes = false;
        if (target.isNull() || target.isConstQualified() || !(target->isVoidType() || isByte(target) || isVariadic))
            continue;
        const Expr *pointer = objectsBehind(cast<Expr>(place), viaBytes);
        if (!pointer)
            continue;
        QualType type = elementOf(context, pointer);
        bool isBounded = boundBehind(pointer).has_value();
        unsigned size = countingArgument(context, call, type);
        if (!size && !(isBriefSystemCall && isBounded && !viaBytes))
            continue;
        Marker marker = markerBehind(Mark::Lent, call, pointer);
        // A function that returns a pointer may be a realloc, and the size not yet the objects' own.
        if (!isBounded && hasPlainArguments(call) && !call->getType()->isPointerType() &&
            !call->getType()->isRecordType()) {
            marker.sizeArguments = size << isa<CXXMemberCallExpr>(call);
            marker.sizeLimit = UINT64_MAX;
        }
        place = build.aroundValue(rewritten(cast<Expr>(place)), marker);
    }
}

void DataRewriter::markScattered(Stmt *statement) {
    auto *assignment = dyn_cast<BinaryOperator>(statement);
    auto *list = dyn_cast<InitListExpr>(statement);
    const RecordDecl *record = list && list->getNumInits() ? list->getType()->getAsRecordDecl() : nullptr;
    const FieldDecl *field = assignment && assignment->getOpcode() == BO_Assign
                                 ? fieldNamedBy(slots.inside(assignment->getLHS()))
                             : record && !record->field_empty() ? *record->field_begin()
                                                                : nullptr;
    if (!field || field->getName() != "iov_base" || !*std::next(statement->child_begin(), assignment != nullptr))
        return;
    Stmt *&place = slots.inside(*std::next(statement->child_begin(), assignment != nullptr));
    bool viaBytes = false;
    const Expr *pointer = objectsBehind(cast<Expr>(place), viaBytes);
    const Expr *data = cast<Expr>(place)->IgnoreParenCasts();
    data = data->getType()->isArrayType() ? data : operandOf(data, UO_AddrOf);
    // The iovec's own pointer is then only read, as far as following it goes.
    if (!pointer && data && annotatedNameOf(data) && !data->getType().isConstQualified()) {
        Marker marker = markerAt(Mark::Scattered, statement, {sizeOf(context, data->getType()), {}},
                                 dataName(annotatedNameOf(data)));
        place = build.aroundValue(build.aroundValue(rewritten(cast<Expr>(place)), {Mark::ReadOnly}), marker);
    }
    if (!pointer || elementOf(context, pointer).isConstQualified())
        return;
    Marker marker = markerBehind(Mark::Scattered, statement, pointer);
    place = build.aroundValue(rewritten(cast<Expr>(place)), marker);
}

// The callee's template arguments are those of its span: the element, and the length or dynamic_extent.
void DataRewriter::markBytes(CallExpr *call) {
    const FunctionDecl *callee = call->getDirectCallee();
    if (!callee || !callee->getIdentifier() || callee->getName() != "as_writable_bytes" || !callee->isInStdNamespace())
        return;
    const TemplateArgumentList &arguments = *callee->getTemplateSpecializationArgs();
    if (!types.holdsData(arguments[0].getAsType()))
        return;
    Marker marker = markerFor(Mark::AsBytes, call, arguments[0].getAsType());
    marker.sizeLimit *= arguments[1].getAsIntegral().getZExtValue();
    call->setCallee(build.aroundValue(call->getCallee(), marker));
}

} // namespace bailey
