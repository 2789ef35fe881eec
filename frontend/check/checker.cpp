// What all parts of the checker share: making nodes, and reporting errors.
#include "frontend/check/checker.h"

#include "frontend/check/limits.h"

namespace krn::frontend {

Checker::Checker(SourceMap &sourceMap, const Options &options)
    : sourceMap_(sourceMap), options_(options),
      widestFloat_(types.get(options.device.has("cl_khr_fp64") ? Scalar::Double : Scalar::Float)) {
  error_.type = types.error;
  if (options.offers("__opencl_c_generic_address_space"))
    types.plainSpace = ir::Space::Generic;
  declareBuiltinNames();
  enterScope();
}

const Program &Checker::finish() {
  for (const Function *function : program_.functions)
    for (auto [callee, location] : function->callees)
      if (!callee->body && callee->linkage == ir::Linkage::Internal)
        error(location, "static function " + quote(callee->name) + " is called but never defined");
  checkRecursion();
  return program_;
}

void Checker::describe(Expression &node, Expression::Kind kind, const Type *type, SourceLocation location,
                       Expressions operands) {
  node.kind = kind;
  node.type = type;
  node.location = location;
  unsigned depth = 0;
  for (const Expression *operand : operands)
    depth = std::max(depth, operand->depth + 1U);
  setDepth(node, depth);
}

void Checker::setDepth(Expression &node, unsigned depth) {
  // One level of the source may be an operator and a conversion.
  constexpr unsigned maxDepth = 2 * maxNesting;
  if (depth > maxDepth)
    tooDeep(node.location, "expression");
  node.depth = std::max<unsigned>(node.depth, std::min(depth, maxDepth));
  unsigned &deepest = body_.regions[body_.region].deepest;
  deepest = std::max<unsigned>(deepest, node.depth);
}

void Checker::tooDeep(SourceLocation location, std::string_view what) {
  sourceMap_.fatal(location, std::string(what) + " is nested too deeply; the limit is " + std::to_string(maxNesting));
}

Unary *Checker::unaryNode(Expression::Kind kind, const Type *type, const Expression *operand, SourceLocation location) {
  auto *node = make<Unary>();
  describe(*node, kind, type, location, operand);
  node->operand = operand;
  return node;
}

const Expression *Checker::error(SourceLocation location, std::string message) {
  sourceMap_.error(location, std::move(message));
  return &error_;
}

const Type *Checker::typeError(SourceLocation location, std::string message) {
  return error(location, std::move(message))->type;
}

bool Checker::require(std::string_view extension, const std::string &what, SourceLocation location) {
  bool hasIt = options_.device.has(extension);
  if (!hasIt)
    error(location, what + " needs " + std::string(extension) + ", which this device lacks");
  return hasIt;
}

bool Checker::requireVersion2(std::string_view feature, const std::string &what, SourceLocation location) {
  if (!feature.empty() && !require(feature, what, location))
    return false;
  if (options_.languageVersion < 200)
    error(location, what + " needs -cl-std=CL2.0 or -cl-std=CL3.0");
  return options_.languageVersion >= 200;
}

} // namespace krn::frontend
