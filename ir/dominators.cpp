// The semi-NCA algorithm of Georgiadis, which stays near linear on ladders of branches, where iterating is quadratic.
#include "ir/dominators.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::ir {
namespace {

/// A reachable block. Vertices are numbered in the pre-order of a depth-first search, and refer to each other by
/// number.
struct Vertex {
  Block *block;
  unsigned parent;   // in the search, and in the end in the dominator tree
  unsigned ancestor; // in the forest of finished vertices, with paths compressed
  unsigned semi;     // the semidominator
  unsigned lowest;   // the least semidominator on the compressed path
  llvm::SmallVector<unsigned, 2> predecessors = {};
};

constexpr unsigned unvisited = ~0U;

/// The least semidominator from `start` up to, but without, the first vertex that is not above `current`.
unsigned lowestSemi(std::vector<Vertex> &vertices, unsigned start, unsigned current) {
  llvm::SmallVector<unsigned, 16> path;
  for (unsigned at = start; at > current && vertices[at].ancestor > current; at = vertices[at].ancestor)
    path.push_back(at);
  while (!path.empty()) {
    Vertex &vertex = vertices[path.pop_back_val()];
    vertex.lowest = std::min(vertex.lowest, vertices[vertex.ancestor].lowest);
    vertex.ancestor = vertices[vertex.ancestor].ancestor;
  }
  return vertices[start].lowest;
}

/// Leaves each vertex's immediate dominator in `parent`.
void findParents(std::vector<Vertex> &vertices) {
  for (unsigned number = vertices.size() - 1; number > 0; --number) {
    Vertex &vertex = vertices[number];
    for (unsigned predecessor : vertex.predecessors)
      vertex.semi = std::min(vertex.semi, lowestSemi(vertices, predecessor, number));
    vertex.lowest = vertex.semi;
  }
  for (Vertex &vertex : llvm::drop_begin(vertices))
    while (vertex.parent > vertex.semi)
      vertex.parent = vertices[vertex.parent].parent;
}

} // namespace

Dominators::Dominators(const Function &function) : nodes_(function.blockCount()) {
  if (function.isDeclaration())
    return;
  std::vector<Vertex> vertices = {{function.entry(), 0, 0, 0, 0}};
  std::vector<unsigned> numberOf(nodes_.size(), unvisited);
  numberOf[function.entry()->id()] = 0;
  order_ = reversePostOrder(function, [&](Block *from, Block *to) {
    unsigned source = numberOf[from->id()], &number = numberOf[to->id()];
    if (number == unvisited) {
      number = vertices.size();
      vertices.push_back({to, source, source, number, number});
    }
    vertices[number].predecessors.push_back(source);
  });
  findParents(vertices);
  for (const Vertex &vertex : llvm::drop_begin(vertices))
    nodes_[vertex.block->id()].parent = vertices[vertex.parent].block;
  numberTree();
}

void Dominators::numberTree() {
  // A parent comes before its children in the order, so sizes add up backwards and intervals are handed out forwards.
  std::vector<unsigned> size(nodes_.size(), 1);
  for (Block *block : llvm::reverse(order().drop_front()))
    size[parent(block)->id()] += size[block->id()];
  std::vector<unsigned> next(nodes_.size());
  for (Block *block : order_) {
    Node &node = nodes_[block->id()];
    if (node.parent) {
      nodes_[node.parent->id()].children.push_back(block);
      node.enter = next[node.parent->id()];
      next[node.parent->id()] += size[block->id()];
    }
    node.leave = node.enter + size[block->id()];
    next[block->id()] = node.enter + 1;
  }
}

} // namespace krn::ir
