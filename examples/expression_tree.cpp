// A tiny compiler: turns an expression tree into a kernel with the builder, runs it, and checks it against the tree.
#include <krn/builder.h>
#include <krn/krn.h>

#include <cmath>
#include <cstdio>
#include <vector>

namespace {

struct Expression {
  enum Kind { X, Number, Add, Multiply, Maximum, SquareRoot } kind;
  std::vector<Expression> operands;
  float number = 0;
};

float evaluate(const Expression &expression, float x) {
  auto operand = [&](int index) { return evaluate(expression.operands[index], x); };
  switch (expression.kind) {
  case Expression::X: return x;
  case Expression::Number: return expression.number;
  case Expression::Add: return operand(0) + operand(1);
  case Expression::Multiply: return operand(0) * operand(1);
  case Expression::Maximum: return std::fmax(operand(0), operand(1));
  default: return std::sqrt(operand(0));
  }
}

krn::Value build(krn::KernelBuilder &k, const Expression &expression, const krn::Value &x) {
  std::vector<krn::Value> operands;
  operands.reserve(expression.operands.size());
  for (const Expression &operand : expression.operands)
    operands.push_back(build(k, operand, x));
  switch (expression.kind) {
  case Expression::X: return x;
  case Expression::Number: return k.convert<float>(expression.number);
  case Expression::Add: return operands[0] + operands[1];
  case Expression::Multiply: return operands[0] * operands[1];
  case Expression::Maximum: return k.call("fmax", operands);
  default: return k.call("sqrt", operands);
  }
}

} // namespace

int main() {
  // max(sqrt(x * x + 9), 5)
  const Expression x{Expression::X}, square{Expression::Multiply, {x, x}};
  const Expression root{Expression::SquareRoot, {{Expression::Add, {square, {Expression::Number, {}, 9}}}}};
  const Expression tree{Expression::Maximum, {root, {Expression::Number, {}, 5}}};

  krn::KernelBuilder k("apply");
  krn::Value element = k.pointer<float>("values") + k.globalId(0);
  k.store(element, build(k, tree, k.load(element)));
  krn::Program program = k.finish();

  constexpr int count = 1000;
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i)
    values[i] = float(i) / 50;
  krn::Queue().launch(program.kernel("apply"), {count}, values).wait();

  int wrong = 0;
  for (int i = 0; i < count; ++i)
    wrong += !(std::abs(values[i] - evaluate(tree, float(i) / 50)) < 1e-4f);
  std::printf("%zu words of SPIR-V, %d values, %d wrong\n", program.spirv().size(), count, wrong);
  return wrong != 0;
}
