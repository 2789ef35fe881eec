#include "ir/type.h"

namespace krn::ir {

const char *spaceName(Space space) {
  constexpr const char *names[] = {"private", "global", "constant", "local", "generic"};
  return names[unsigned(space)];
}

const char *accessName(ImageAccess access) {
  constexpr const char *names[] = {"read_only", "write_only", "read_write"};
  return names[unsigned(access)];
}

std::string Type::str() const {
  constexpr const char *accesses[] = {".read", ".write", ".read_write"};
  constexpr const char *shapes[] = {"1d", "1d_array", "1d_buffer", "2d", "2d_array", "3d"};
  std::string suffix = isVector() ? 'x' + std::to_string(lanes()) : "";
  switch (kind_) {
  case Kind::Void: return "void";
  case Kind::Bool: return "bool" + suffix;
  case Kind::Int: return 'i' + std::to_string(bits()) + suffix;
  case Kind::Float: return 'f' + std::to_string(bits()) + suffix;
  case Kind::Pointer: return std::string("ptr.") + spaceName(space()) + suffix;
  case Kind::Image: return std::string("image") + shapes[unsigned(imageShape())] + accesses[unsigned(imageAccess())];
  case Kind::Sampler: return "sampler";
  case Kind::Event: return "event";
  }
  return {};
}

bool Type::isValid() const {
  if (isVector() && !((isBool() || isNumber()) && (lanes_ <= 4 || lanes_ == 8 || lanes_ == 16)))
    return false;
  return lanes_ != 0 && (!isNumber() || bits_ == 16 || bits_ == 32 || bits_ == 64 || (bits_ == 8 && isInt()));
}

} // namespace krn::ir
