// The flows of labels through variable arguments. At every level they have one label: that of the last parameter.
#include "frontend/Syntax.h"
#include "frontend/private/Inference.h"

using namespace clang;

namespace bailey::labels {
namespace {

void tieInferred(FlowGraph &flows, const Labels &labels, Label label, const Step &step, Flow::Way way) {
    if (labels.own != Label::Constant && flows.originOf(labels.own).fixed == Fixed::No) {
        flows.flow(label, labels.own);
        flows.flow(labels.own, label, step, way);
    }
    if (labels.pointee)
        tieInferred(flows, *labels.pointee, label, step, Flow::Pointer);
    for (const Labels &part : labels.signature)
        tieInferred(flows, part, label, step, Flow::Function);
}

} // namespace

// Apart from the levels that have an annotation.
Labels Inference::atEveryLevel(QualType type, SourceLocation location, Label label, const Step &step) {
    Labels labels = reader.of(type, location, flows.originOf(label).fixed);
    tieInferred(flows, labels, label, step, Flow::Value);
    return labels;
}

void Inference::passVariableArgument(Stmt *&slot, Label label, const Step &step) {
    const auto *argument = cast<Expr>(slot);
    Labels labels = value(slot);
    // A function's own labels are checked when it is called.
    if (argument->getType()->isFunctionPointerType())
        labels.pointee = nullptr;
    flows.copy(labels, atEveryLevel(argument->getType().getCanonicalType(), {}, label, step), step);
    remember(found.variableArguments, &slot, label);
}

Labels Inference::fetchVariableArgument(Stmt *&slot) {
    auto *fetch = cast<VAArgExpr>(slot);
    Step step = {Step::ListsArguments, fetch->getSourceRange()};
    sizesIn(fetch->getType());
    Label label = argumentsInList(*fetch->child_begin(), step);
    remember(found.fetchedArguments, &slot, label);
    Labels labels = atEveryLevel(fetch->getWrittenTypeInfo()->getType(), fetch->getExprLoc(), label, step);
    flows.flow(label, labels.own, step);
    return labels;
}

void Inference::startOrCopyList(CallExpr *call, bool isCopy) {
    Step step = {Step::ListsArguments, call->getSourceRange()};
    Labels list = {argumentsInList(argumentOf(call, 0), step)};
    Labels source;
    if (isCopy)
        source.own = argumentsInList(argumentOf(call, 1), step);
    else if (current && current->getNumParams())
        source.own = reader.of(current).signature.back().own;
    flows.alias(&source, &list, step);
}

Label Inference::argumentsInList(Stmt *&slot, const Step &step) {
    Labels pointer = value(slot);
    flows.flow(pointer.own, Label::Constant, step);
    if (!pointer.pointee)
        return Label::Constant;
    flows.flow(pointer.pointee->own, Label::Constant, step, Flow::Pointer);
    return pointer.pointee->pointee ? pointer.pointee->pointee->own : Label::Constant;
}

} // namespace bailey::labels
