#include "frontend/private/FlowGraph.h"

namespace bailey::labels {

Label FlowGraph::add(const Origin &origin) {
    nodes.push_back({origin});
    return static_cast<Label>(nodes.size() - 1);
}

Label FlowGraph::join(Label first, Label second) {
    if (isFixedPublic(first) || first == second)
        return second;
    if (isFixedPublic(second))
        return first;
    Label joined = add();
    flow(first, joined);
    flow(second, joined);
    return joined;
}

void FlowGraph::record(const Flow &flow) {
    if (isFixedPublic(flow.from) || originOf(flow.to).fixed == Fixed::Private || flow.from == flow.to)
        return;
    nodeOf(flow.from).outgoing.push_back(new (storage) Flow(flow));
    if (!flow.isPreference)
        nodeOf(flow.to).sources.push_back(flow.from);
}

void FlowGraph::flow(Label from, Label to, const Step &step, Flow::Way way) {
    record({from, to, step, way});
}

void FlowGraph::prefer(Label from, Label to) {
    record({.from = from, .to = to, .isPreference = true});
}

void FlowGraph::copy(const Labels &from, const Labels &to, const Step &step) {
    flow(from.own, to.own, step);
    if (from.isInteger || to.isInteger)
        preferAlike(from.pointee, to.pointee);
    else
        alias(from.pointee, to.pointee, step);
}

void FlowGraph::alias(const Labels *from, const Labels *to, const Step &step, Flow::Way way) {
    if (!from || !to)
        return;
    if (!from->signature.empty() || !to->signature.empty()) {
        for (auto [fromPart, toPart] : llvm::zip(from->signature, to->signature))
            alias(&fromPart, &toPart, step, Flow::Function);
        return;
    }
    flow(from->own, to->own, step, way);
    flow(to->own, from->own, step, way == Flow::Pointer ? Flow::PointerBack : way);
    if (!from->isInteger && !to->isInteger)
        alias(from->pointee, to->pointee, step, way);
}

void FlowGraph::preferAlike(const Labels *from, const Labels *to) {
    for (; from && to; from = from->pointee, to = to->pointee)
        prefer(from->own, to->own);
}

std::vector<Label> FlowGraph::allFixedAs(Fixed fixed) const {
    std::vector<Label> found;
    for (auto [index, node] : llvm::enumerate(nodes))
        if (node.origin.fixed == fixed)
            found.push_back(static_cast<Label>(index));
    return found;
}

std::vector<bool> FlowGraph::findThoseThatMustBePublic() const {
    std::vector<bool> mustBePublic(nodes.size());
    for (std::vector<Label> pending = allFixedAs(Fixed::Public); !pending.empty();) {
        Label label = pending.back();
        pending.pop_back();
        if (mustBePublic[static_cast<size_t>(label)])
            continue;
        mustBePublic[static_cast<size_t>(label)] = true;
        llvm::append_range(pending, nodeOf(label).sources);
    }
    return mustBePublic;
}

// Breadth first, so that each explanation is the shortest.
std::vector<const Flow *> FlowGraph::solve() {
    std::vector<const Flow *> leaks;
    std::vector<Label> reached = allFixedAs(Fixed::Private);
    if (reached.empty())
        return leaks;
    std::vector<bool> mustBePublic = findThoseThatMustBePublic();
    for (size_t next = 0; next < reached.size(); ++next) {
        for (const Flow *flow : nodeOf(reached[next]).outgoing) {
            if (isPrivate(flow->to) || (flow->isPreference && mustBePublic[static_cast<size_t>(flow->to)]))
                continue;
            if (isFixedPublic(flow->to)) {
                leaks.push_back(flow);
            } else {
                nodeOf(flow->to).cause = flow;
                reached.push_back(flow->to);
            }
        }
    }
    return leaks;
}

bool FlowGraph::hasPrivate(const Labels &labels) const {
    return isPrivate(labels.own) || (labels.pointee && !labels.isInteger && hasPrivate(*labels.pointee)) ||
           llvm::any_of(labels.signature, [this](const Labels &part) { return hasPrivate(part); });
}

std::vector<const Flow *> FlowGraph::pathTo(Label label) const {
    std::vector<const Flow *> path;
    for (const Flow *flow = nodeOf(label).cause; flow; flow = nodeOf(flow->from).cause)
        path.push_back(flow);
    std::reverse(path.begin(), path.end());
    return path;
}

} // namespace bailey::labels
