// Follows the addresses of checked data through one function: arithmetic, local pointers, the results of calls, and
// the local objects that Views.h describes.
#pragma once

#include "passes/data/Data.h"
#include "passes/data/Keeping.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

namespace bailey {

struct Origin {
    const Marker *place; // one of those that the address may come from
    bool isWritable;
    bool isCertain; // false for what a call made of it, which may be any pointer at all
};

// Whether a call can do anything with the memory behind its arguments that the program asked for.
bool isProgramCall(const llvm::CallBase &call);

class Origins {
public:
    Origins(const MarkerCalls &places, Keeping &keeping);

    const llvm::MapVector<llvm::Value *, Origin> &all() const { return origins; }
    // The pointers that each call is given inside views, loaded just before it.
    const llvm::MapVector<llvm::CallBase *, llvm::SmallVector<llvm::Value *>> &givenInViews() const { return given; }
    // Whether the use only moves the address on to another that is followed.
    bool isFollowed(const llvm::Use &use) const;

    // For a value that has taken over the uses of another.
    void standIn(llvm::Value *replacement, llvm::Value *pointer);

    Extent extentOf(llvm::Value *pointer);
    // How many bytes of its extent lie at and after the address.
    llvm::Value *roomAt(llvm::IRBuilderBase &builder, llvm::Value *pointer);

private:
    void reach(llvm::Value *pointer, Origin origin);
    void follow(const llvm::Use &use, Origin origin);
    bool followCall(llvm::CallBase &call, Origin origin);
    bool fillView(llvm::AllocaInst *view, const Marker *place);
    Extent extentInView(llvm::Instruction *pointer);
    Extent extentOfMarker(llvm::CallInst *call, const Marker &marker);
    Extent extentOfResult(llvm::CallBase *call);
    Extent extentOfChoice(llvm::PHINode *choice);
    Extent keptBeside(llvm::AllocaInst *variable);

    Keeping &keeping;
    llvm::DenseMap<const llvm::Value *, const Marker *> markers;
    llvm::MapVector<llvm::Value *, Origin> origins;
    llvm::SmallVector<llvm::Value *> pending;
    llvm::DenseMap<llvm::Value *, Extent> extents;
    llvm::DenseMap<llvm::AllocaInst *, Extent> variables;

    llvm::SmallPtrSet<llvm::AllocaInst *, 4> views;
    llvm::SmallPtrSet<llvm::Value *, 8> fromViews;
    llvm::MapVector<llvm::CallBase *, llvm::SmallVector<llvm::Value *>> given;
    // The addresses that may have gone into a view, and the variables that have their latest extents.
    llvm::SmallSetVector<const llvm::Use *, 4> sources;
    llvm::SmallVector<Extent> keptSources;
};

} // namespace bailey
