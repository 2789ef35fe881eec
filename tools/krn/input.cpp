// Matching ARGs to parameters, and reading values and buffers.

#include "input.h"

#include "format.h"
#include "npy.h"
#include "runtime/device/access.h"
#include "runtime/program/kernel.h"
#include "support/files.h"

#include <krn/error.h>

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace krn::tool {

const char *const InputHelp = R"(Each ARG is given in the order of the parameters, or as NAME=ARG:
  value    -3, 2.5, 0xff; 1,2,3,4 for a vector; @FILE.npy for a struct
  buffer   @FILE.npy, zeros:COUNT, iota:COUNT (0, 1, 2...), values:1,2,3 or null
  local    local:BYTES
  image    @FILE.npy of shape (height, width[, channels]), zeros:WxH (RGBA), or
           image:ORDER:TYPE:WxH[:1,2,3|:iota|:@FILE.npy], such as image:bgra:unorm_int8:640x480
  sampler  sampler:WORD,... from none, clamp_to_edge, clamp, repeat, mirrored_repeat, nearest, linear, normalized
COUNT is in elements of the parameter's type. Build options are krnc's: -D, -U, -I, -include, -O0, -w, -Werror, -cl-*.)";

namespace {

using Kind = ParameterInfo::Kind;

/// `count` elements of the parameter's type, with a last axis for the lanes of a vector or the bytes of a struct.
Array zerosFor(const ParameterInfo &parameter, uint64_t count) {
  ElementType lane = laneOf(parameter.type);
  uint64_t width = parameter.type.bytes / lane.bytes;
  return Array::zeros(lane, width == 1 ? std::vector{count} : std::vector{count, width});
}

/// How many numbers a list has for one element.
size_t numbersPerElement(ElementType type) { return type.scalar == Scalar::Struct ? type.bytes : type.lanes; }

Array parseList(const ParameterInfo &parameter, llvm::StringRef list) {
  size_t numbers = list.count(',') + 1, each = numbersPerElement(parameter.type);
  if (numbers % each != 0)
    throw Error("each element takes " + std::to_string(each) + " numbers, but there are " + std::to_string(numbers));
  Array array = zerosFor(parameter, numbers / each);
  // Where the sign is not known, let the numbers say.
  if (!parameter.isSignKnown && runtime::isSigned(array.type.scalar) && !list.contains('-'))
    array.type.scalar = Scalar(int(array.type.scalar) + 1);
  parseValues(array, list, parameter.type.lanes);
  array.type = laneOf(parameter.type);
  return array;
}

/// A plain array of unsigned integers is taken for a struct's bytes. Any other must agree with it field by field.
void checkFields(const Array &array, const ParameterInfo &parameter, const ir::Module *module) {
  if (array.type.scalar == Scalar::Struct)
    checkFields(elementOf(parameter, module), elementOf(array));
  else if (parameter.type.scalar == Scalar::Struct && array.type.bytes > 1 &&
           (runtime::isSigned(array.type.scalar) || !runtime::isInteger(array.type.scalar)))
    checkFields(elementOf(parameter, module), {.count = parameter.type.bytes, .type = array.type});
}

Array readFor(const ParameterInfo &parameter, const ir::Module *module, llvm::StringRef word) {
  Array array = readArray(word);
  ElementType wanted = parameter.type, given = array.type;
  bool suits = given.scalar == Scalar::Struct
                   ? given.bytes == wanted.bytes && numbersPerElement(wanted) > 1
                   : wanted.scalar == Scalar::Struct || runtime::matches(given.scalar, parameter);
  std::string name = "'" + word.drop_front().str() + "'";
  try {
    checkFields(array, parameter, module);
  } catch (const Error &error) {
    throw Error(name + " does not suit it: " + error.what());
  }
  if (!suits && wanted.scalar != Scalar::Untyped)
    throw Error(name + " holds " + runtime::typeName(given) + ", not " + runtime::typeName(wanted));
  if (wanted.lanes == 3 && !array.shape.empty() && array.shape.back() == 3 && given.scalar != Scalar::Struct)
    throw Error(name + " has rows of 3, but a vector of three lanes takes the room of 4");
  if (array.bytes.size() % wanted.bytes != 0)
    throw Error(name + " has " + std::to_string(array.bytes.size()) + " bytes, which is no whole number of " +
                std::to_string(wanted.bytes) + "-byte elements");
  return array;
}

Array parseValue(const ParameterInfo &parameter, const ir::Module *module, llvm::StringRef word) {
  bool isFile = word.take_front() == "@";
  if (!isFile && parameter.type.scalar == Scalar::Struct)
    throw Error("a struct is given as @FILE.npy, not '" + word.str() + "'");
  Array array = isFile ? readFor(parameter, module, word) : parseList(parameter, word);
  if (array.bytes.size() != parameter.type.bytes)
    throw Error("it takes one value, not " + std::to_string(array.bytes.size() / parameter.type.bytes));
  return array;
}

Array parseBuffer(const ParameterInfo &parameter, const ir::Module *module, llvm::StringRef word) {
  auto [form, detail] = word.split(':');
  if (form.take_front() == "@")
    return readFor(parameter, module, word);
  if (word == "null")
    return zerosFor(parameter, 0);
  if (form == "values")
    return parseList(parameter, detail);
  if (form != "zeros" && form != "iota")
    throw Error("a buffer is @FILE.npy, zeros:COUNT, iota:COUNT, values:1,2,3 or null, not '" + word.str() + "'");
  Array array = zerosFor(parameter, parseCount(detail, "COUNT"));
  if (form == "iota")
    for (size_t index = 0, next = 0; index < array.size(); ++index)
      if (parameter.type.lanes != 3 || index % 4 != 3)
        array.set(index, next++);
  return array;
}

/// Whether the kernel uses read_imagef and its kin on this image. Without IR, we suppose so.
bool isUsedAsFloats(const Kernel &kernel, size_t index) {
  const ir::Function *function = runtime::Access::state(kernel)->function;
  std::vector<const ir::Value *> images;
  if (function)
    images.push_back(function->parameters()[index]);
  for (size_t at = 0; at < images.size(); ++at)
    for (auto [user, operand] : images[at]->uses()) {
      if (user->is(ir::Op::Call))
        images.push_back(user->callee->parameters()[operand]);
      else if (user->is(ir::Op::ImageRead) || user->is(ir::Op::ImageSample))
        return user->type().isFloat();
      else if (user->is(ir::Op::ImageWrite))
        return user->operand(2)->type().isFloat();
    }
  return true;
}

Input parseInput(const Kernel &kernel, size_t index, llvm::StringRef word) {
  const ParameterInfo &parameter = kernel.info().parameters[index];
  const ir::Function *function = runtime::Access::state(kernel)->function;
  const ir::Module *module = function ? &function->module() : nullptr;
  switch (parameter.kind) {
  case Kind::Value: return {parseValue(parameter, module, word)};
  case Kind::GlobalPointer:
  case Kind::ConstantPointer: return {parseBuffer(parameter, module, word)};
  case Kind::Image:
    return parseImage(word, parameter.imageShape,
                      isUsedAsFloats(kernel, index) ? PixelUse::Floats : PixelUse::Integers);
  case Kind::Sampler: return {.sampler = parseSampler(word)};
  case Kind::LocalPointer: break;
  }
  if (!word.consume_front("local:"))
    throw Error("local memory is given as local:BYTES, not '" + word.str() + "'");
  return {.localBytes = parseCount(word, "BYTES")};
}

/// The word for each parameter. Those without a name take, in order, the parameters that no name took.
std::vector<llvm::StringRef> assignWords(const KernelInfo &kernel, const std::vector<std::string> &words) {
  std::vector<llvm::StringRef> assigned(kernel.parameters.size()), unnamed;
  for (llvm::StringRef word : words) {
    llvm::StringRef name = word.take_while([](char letter) { return llvm::isAlnum(letter) || letter == '_'; });
    if (name.empty() || word.substr(name.size(), 1) != "=") {
      unnamed.push_back(word);
      continue;
    }
    size_t index = findParameter(kernel, name);
    if (assigned[index].data())
      throw Error(runtime::describeParameter(kernel, index) + " is given twice");
    assigned[index] = word.drop_front(name.size() + 1);
  }
  if (words.size() > assigned.size())
    throw Error("kernel '" + kernel.name + "' takes " + std::to_string(assigned.size()) + " arguments, but was given " +
                std::to_string(words.size()));
  auto next = unnamed.begin();
  for (size_t index = 0; index < assigned.size(); ++index) {
    if (assigned[index].data())
      continue;
    if (next == unnamed.end())
      throw Error(runtime::describeParameter(kernel, index) + " has no argument");
    assigned[index] = *next++;
  }
  return assigned;
}

} // namespace

std::vector<Input> parseInputs(const Kernel &kernel, const std::vector<std::string> &words) {
  std::vector<Input> inputs;
  for (llvm::StringRef word : assignWords(kernel.info(), words)) {
    try {
      inputs.push_back(parseInput(kernel, inputs.size(), word));
    } catch (const Error &error) {
      throw Error(runtime::describeParameter(kernel.info(), inputs.size()) + ": " + error.what());
    }
  }
  return inputs;
}

size_t findParameter(const KernelInfo &kernel, llvm::StringRef key) {
  const auto &parameters = kernel.parameters;
  size_t index = 0;
  if (key.getAsInteger(10, index))
    index = std::ranges::find(parameters, key.str(), &ParameterInfo::name) - parameters.begin();
  if (index < parameters.size())
    return index;
  std::string names;
  for (const ParameterInfo &parameter : parameters)
    names += (names.empty() ? "" : ", ") + parameter.typeName + " " + parameter.name;
  throw Error("kernel " + kernel.name + "(" + names + ") has no parameter '" + key.str() + "'");
}

Array readArray(llvm::StringRef word) {
  std::string path = word.drop_front().str();
  Diagnostics diagnostics;
  std::optional<std::string> file = readFile(path, diagnostics);
  try {
    if (!file)
      throw Error(diagnostics.all().front().message);
    return decodeNpy(*file);
  } catch (const Error &error) {
    throw Error("'" + path + "': " + error.what());
  }
}

void parseValues(Array &array, llvm::StringRef list, unsigned lanes) {
  size_t wanted = lanes == 3 ? array.size() / 4 * 3 : array.size(), given = list.count(',') + 1, index = 0;
  if (given != wanted)
    throw Error("it takes " + std::to_string(wanted) + " numbers, not " + std::to_string(given));
  for (llvm::StringRef number : llvm::split(list, ',')) {
    array.parse(index++, number);
    index += lanes == 3 && index % 4 == 3;
  }
}

} // namespace krn::tool
