#pragma once

#include "codegen/spirv_tools.h"
#include "ir/text.h"

#include <gtest/gtest.h>

inline std::unique_ptr<krn::ir::Module> parse(const std::string &text) {
  krn::Diagnostics diagnostics;
  auto module = krn::ir::parse(text, "test.kir", diagnostics);
  if (!module)
    throw std::runtime_error(diagnostics.render());
  return module;
}

/// Emission validates, so this throws unless the SPIR-V is valid.
inline krn::Words emit(const krn::ir::Module &module, const krn::codegen::Options &options = {}) {
  krn::Diagnostics diagnostics;
  auto words = krn::codegen::emitSpirv(module, options, diagnostics);
  if (!words)
    throw std::runtime_error(diagnostics.render());
  return *words;
}

inline std::string textOf(const krn::Words &words) {
  krn::Diagnostics diagnostics;
  return krn::codegen::disassemble(words, "", diagnostics).value();
}
