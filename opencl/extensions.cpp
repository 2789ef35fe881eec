// The table here has the extensions of the API. Those of the language, and its features, are the compiler's to list.
#include "opencl/extensions.h"

#include <algorithm>

namespace krn::opencl {
namespace {

struct ApiExtension {
  std::string_view name;
  std::string_view needs{}; ///< A feature of the language.
  bool hasMacro = false;
};

constexpr ApiExtension ApiExtensions[] = {
    {"cl_khr_icd"},        {"cl_khr_create_command_queue"}, {"cl_khr_extended_versioning"},
    {"cl_khr_il_program"}, {"cl_khr_device_uuid"},          {"cl_khr_image2d_from_buffer", "__opencl_c_images", true},
};

} // namespace

cl_name_version named(std::string_view name, cl_version version) {
  cl_name_version item{version, {}};
  name.copy(item.name, sizeof item.name - 1);
  return item;
}

std::string joinNames(const Names &names) {
  std::string text;
  for (const cl_name_version &item : names)
    text.append(text.empty() ? "" : " ").append(item.name);
  return text;
}

Names platformExtensions() {
  Names names;
  for (const ApiExtension &extension : ApiExtensions)
    if (extension.needs.empty())
      names.push_back(named(extension.name, CL_MAKE_VERSION(1, 0, 0)));
  return names;
}

Offer::Offer(const Capabilities &capabilities) : macros{"__OPENCL_VERSION__=300"} {
  for (const auto &[name, major] : capabilities.extensions)
    if (name.starts_with("__opencl_c_"))
      features.push_back(named(name, CL_MAKE_VERSION(3, 0, 0)));
    else
      extensions.push_back(named(name, CL_MAKE_VERSION(major, 0, 0)));
  for (const ApiExtension &extension : ApiExtensions) {
    if (!extension.needs.empty() && !has(extension.needs))
      continue;
    extensions.push_back(named(extension.name, CL_MAKE_VERSION(1, 0, 0)));
    if (extension.hasMacro)
      macros.emplace_back(extension.name);
  }
}

bool Offer::has(std::string_view name) const {
  auto isIt = [&](const cl_name_version &item) { return item.name == name; };
  return std::ranges::any_of(extensions, isIt) || std::ranges::any_of(features, isIt);
}

} // namespace krn::opencl
