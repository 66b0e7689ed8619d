// Has scanf fill a copy of checked data: see runtime/records/data/scanning.c.
#include "libc/Names.h"
#include "passes/data/DataBuilder.h"

using namespace llvm;

namespace bailey {
namespace {

// The size of a character of the format, or 0 if the call is not to scanf.
unsigned formatUnitOf(const CallBase &call) {
    const Function *callee = call.getCalledFunction();
    if (!callee || !callee->isVarArg() || !callee->isDeclaration() || callee->arg_empty() || call.isMustTailCall())
        return 0;
    StringRef name = LibcName(callee->getName()).base;
    if (is_contained<StringRef>({"wscanf", "fwscanf", "swscanf"}, name))
        return sizeof(wchar_t);
    return is_contained<StringRef>({"scanf", "fscanf", "sscanf"}, name);
}

} // namespace

bool isScannedInto(const Use &argument) {
    const auto *call = dyn_cast<CallBase>(argument.getUser());
    return call && call->isArgOperand(&argument) &&
           argument.getOperandNo() >= call->getFunctionType()->getNumParams() && formatUnitOf(*call);
}

void scanIntoCopy(Use &argument, Value *room, const Site &site, Descriptions &descriptions) {
    auto &call = *cast<CallBase>(argument.getUser());
    Use &format = call.getArgOperandUse(call.getFunctionType()->getNumParams() - 1);
    Value *pointer = argument;
    DataBuilder builder(&call, descriptions);
    Value *scan =
        callRuntime(builder, "__bailey_data_begin_scan", StructType::get(builder.getPtrTy(), builder.getPtrTy()),
                    {pointer, room, format, builder.getInt64(formatUnitOf(call)),
                     builder.getInt64(argument.getOperandNo() - format.getOperandNo()), descriptions.of(site)});
    argument.set(builder.CreateExtractValue(scan, 0));
    format.set(builder.CreateExtractValue(scan, 1));
    builder.SetInsertPoint(placeAfter(call));
    callRuntime(builder, "__bailey_data_end_scan", builder.getVoidTy(),
                {pointer, room, argument, descriptions.of(site)});
}

} // namespace bailey
