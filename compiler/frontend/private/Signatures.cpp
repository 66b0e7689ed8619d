#include "frontend/private/Signatures.h"

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/StringExtras.h>

using namespace clang;

namespace bailey::labels {
namespace {

bool isSizeType(QualType type) {
    for (const TypedefType *alias; (alias = type->getAs<TypedefType>()); type = alias->desugar())
        if (alias->getDecl()->getName() == "size_t")
            return true;
    return false;
}

// A pointer to such a struct is a handle, unless the struct is private.
const RecordDecl *opaqueRecord(QualType type) {
    const RecordDecl *record = type->getAsRecordDecl();
    return record && (type->isIncompleteType() || record->getName() == "_IO_FILE") ? record : nullptr;
}

} // namespace

std::string spell(const FlowGraph &graph, const Labels &labels) {
    if (!labels.signature.empty()) {
        auto parameters =
            llvm::map_range(labels.signature.drop_front(), [&](const Labels &part) { return spell(graph, part); });
        return "function (" + llvm::join(llvm::to_vector(parameters), ", ") + ") returning " +
               spell(graph, labels.signature.front());
    }
    bool isPrivate = graph.isPrivate(labels.own);
    // Public levels are left out, so that files need not agree on more than the labels.
    if (!labels.pointee || !graph.hasPrivate(*labels.pointee))
        return isPrivate ? "private" : "public";
    return (isPrivate ? "private pointer to " : "pointer to ") + spell(graph, *labels.pointee);
}

Signature SignatureWriter::of(QualType result, ArrayRef<QualType> parameters, ArrayRef<Labels> labels) const {
    Signature signature = {passed(result, labels.front()), {}};
    for (auto [index, type] : llvm::enumerate(parameters)) {
        Passed parameter = passed(type, index + 1 < labels.size() ? labels[index + 1] : Labels());
        if (parameter.targetBytes && index + 1 < parameters.size() && isSizeType(parameters[index + 1]))
            parameter.count = static_cast<int>(index + 1);
        signature.parameters.push_back(parameter);
    }
    return signature;
}

Signature SignatureWriter::of(QualType function, ArrayRef<Labels> labels) const {
    const auto *prototype = function->getAs<FunctionProtoType>();
    return of(function->castAs<FunctionType>()->getReturnType(),
              prototype ? prototype->getParamTypes() : ArrayRef<QualType>(), labels);
}

uint64_t SignatureWriter::bytesIn(QualType type) const {
    bool isKnown = !type->isIncompleteType() && type->isConstantSizeType();
    return isKnown ? context.getTypeSizeInChars(type).getQuantity() : 0;
}

Passed SignatureWriter::passed(QualType type, const Labels &labels) const {
    Passed result;
    result.isPrivate = graph.isPrivate(labels.own);
    result.bytes = bytesIn(type);
    result.isFloat = type->isRealFloatingType() && result.bytes <= sizeof(double);
    if (!type->isPointerType())
        return result;
    QualType target = type->getPointeeType();
    Labels targetLabels = labels.pointee ? *labels.pointee : Labels();
    bool isPrivate = graph.isPrivate(targetLabels.own);
    const RecordDecl *record = opaqueRecord(target);
    if (target->isFunctionType()) {
        result.target = Passed::Target::Function;
        const Labels allPublic;
        result.callback = std::make_shared<Signature>(
            of(target, targetLabels.signature.empty() ? ArrayRef(allPublic) : targetLabels.signature));
    } else if (record && !isPrivate) {
        result.target = Passed::Target::Incomplete;
        result.targetName = record->getName();
    } else {
        result.target = isPrivate ? Passed::Target::Private : Passed::Target::Public;
        result.isTargetConst = target.isConstQualified();
        result.targetBytes = std::max<uint64_t>(bytesIn(target), 1);
        result.receivesHandle = target->isPointerType() && !result.isTargetConst &&
                                passed(target, targetLabels).target == Passed::Target::Incomplete;
    }
    return result;
}

Signature allPrivate(const ASTContext &context, QualType function, bool hasPrivateResult) {
    FlowGraph graph;
    SmallVector<Labels> labels(function->castAs<FunctionProtoType>()->getNumParams() + 1,
                               Labels{graph.add({Fixed::Private})});
    if (!hasPrivateResult)
        labels.front() = {};
    return SignatureWriter(context, graph).of(function, labels);
}

std::string prototypeOf(const FunctionDecl *function) {
    auto declaration = [&](QualType type, const Twine &name) {
        std::string text;
        llvm::raw_string_ostream stream(text);
        type.print(stream, function->getASTContext().getPrintingPolicy(), name);
        return text;
    };
    SmallVector<std::string> parameters;
    for (const ParmVarDecl *parameter : function->parameters())
        parameters.push_back(declaration(parameter->getOriginalType(), parameter->getName()));
    std::string list = parameters.empty() ? "void" : llvm::join(parameters, ", ");
    std::string text = declaration(function->getReturnType(), function->getName() + "(" + list + ")");
    for (auto [from, to] :
         {std::pair<StringRef, StringRef>{"__attribute__((btf_type_tag(\"bailey_private\")))", "BAILEY_PRIVATE "},
          {"__attribute__((btf_type_tag(\"bailey_public\")))", "BAILEY_PUBLIC "},
          {"  ", " "},
          {"* ", "*"},
          {" ,", ","},
          {" )", ")"}})
        for (size_t start; (start = text.find(from)) != std::string::npos;)
            text.replace(start, from.size(), to);
    return text;
}

} // namespace bailey::labels
