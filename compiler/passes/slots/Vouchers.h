// A function pointer that fails its check while it is only being passed on keeps its value. What changes is its
// voucher, which runtime/records/slots/doubts.h explains. This follows each voucher from the check that makes it to
// where its pointer is stored, called, passed or converted.
#pragma once

#include "passes/Events.h"

namespace bailey {

using MarkerCall = std::pair<llvm::CallInst *, Marker>;

bool isAboutVouchers(Mark mark);
// Emits the events of all such markers in one function, and removes the markers.
void voucherMarkersToEvents(llvm::ArrayRef<MarkerCall> markers, Descriptions &descriptions);

// Whether an event made the first from the second.
bool isVoucherOf(const llvm::Value *voucher, const llvm::Value *value);

// Tells a function's own HandBack events from those that were inlined into it.
llvm::Constant *numberOf(const llvm::Function &function);

} // namespace bailey
