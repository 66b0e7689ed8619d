// Helpers that several of the steps use.
#include "passes/private/Steps.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace bailey::confine {

void refuse(const Function &function, const Twine &problem, const DebugLoc &place) {
    function.getContext().diagnose(DiagnosticInfoUnsupported(function, "bailey: " + problem, place));
}

void refuse(const Instruction &instruction, const Twine &problem) {
    refuse(*instruction.getFunction(), problem, instruction.getDebugLoc());
}

SmallVector<Use *, 2> addressesIn(Instruction &instruction) {
    if (isa<StoreInst>(instruction))
        return {&instruction.getOperandUse(1)};
    if (isa<MemTransferInst>(instruction))
        return {&instruction.getOperandUse(0), &instruction.getOperandUse(1)};
    if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst, MemSetInst>(instruction))
        return {&instruction.getOperandUse(0)};
    return {};
}

SmallVector<ArgumentRange> argumentsOf(const labels::Signature &signature, FunctionType &type,
                                       const AttributeList &attributes) {
    SmallVector<ArgumentRange> ranges;
    unsigned next = attributes.hasParamAttr(0, Attribute::StructRet) ? 1 : 0;
    for (const labels::Passed &parameter : signature.parameters) {
        unsigned count = 0;
        if (parameter.bytes && next < type.getNumParams()) {
            bool isWhole = attributes.hasParamAttr(next, Attribute::ByVal) ||
                           attributes.hasParamAttr(next, secretCopyAttribute) ||
                           type.getParamType(next)->getPrimitiveSizeInBits() > 64;
            count = parameter.bytes > 8 && !isWhole && next + 1 < type.getNumParams() ? 2 : 1;
        }
        ranges.push_back({next, count});
        next += count;
    }
    return ranges;
}

DenseSet<const Value *> findSecrets(Function &function, function_ref<bool(const Value *)> isPrivatePlace) {
    DenseSet<const Value *> secrets;
    SmallVector<const Value *> pending;
    auto add = [&](const Value *value) {
        if (secrets.insert(value).second)
            pending.push_back(value);
    };
    for (const Argument &argument : function.args())
        if (function.getAttributes().hasParamAttr(argument.getArgNo(), secretMark))
            add(&argument);
    for (Instruction &instruction : instructions(function)) {
        if (const auto *call = dyn_cast<CallBase>(&instruction)) {
            if (call->getAttributes().hasRetAttr(secretMark))
                add(call);
        } else if (!isa<StoreInst>(instruction)) {
            for (const Use *address : addressesIn(instruction))
                if (isPrivatePlace(address->get()))
                    add(&instruction);
        }
    }
    while (!pending.empty()) {
        for (const User *user : pending.pop_back_val()->users()) {
            const auto *call = dyn_cast<CallBase>(user);
            if (!call || isa<IntrinsicInst>(call) || call->getCalledOperand()->getName().starts_with("__bailey_mark") ||
                call->getCalledOperand()->getName() == viewFunction)
                add(user);
        }
    }
    return secrets;
}

} // namespace bailey::confine
