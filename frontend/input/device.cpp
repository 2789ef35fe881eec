// The one table of extensions and features. A row is added only once its builtins run.
#include "frontend/input/device.h"

#include <algorithm>

namespace krn::frontend {
namespace {

// An extension and the feature that means the same need each other.
constexpr Extension extensions[] = {
    {"cl_khr_byte_addressable_store"},
    {"cl_khr_fp16"},
    {"cl_khr_fp64", "__opencl_c_fp64"},
    {"__opencl_c_fp64", "cl_khr_fp64", 200},
    {"__opencl_c_int64", {}, 200},
    {"__opencl_c_generic_address_space", {}, 200},
    {"__opencl_c_program_scope_global_variables", {}, 200},
    {"__opencl_c_work_group_collective_functions", {}, 200},

    {"cl_khr_extended_bit_ops"},
    {"cl_khr_integer_dot_product"},
    {"__opencl_c_integer_dot_product_input_4x8bit", "cl_khr_integer_dot_product"},
    {"__opencl_c_integer_dot_product_input_4x8bit_packed", "cl_khr_integer_dot_product"},

    {"__opencl_c_images", {}, 200},
    {"cl_khr_3d_image_writes", "__opencl_c_images"},
    {"__opencl_c_3d_image_writes", "cl_khr_3d_image_writes", 200},
    {"__opencl_c_read_write_images", "__opencl_c_images", 200},

    {"cl_khr_global_int32_base_atomics"},
    {"cl_khr_global_int32_extended_atomics"},
    {"cl_khr_local_int32_base_atomics"},
    {"cl_khr_local_int32_extended_atomics"},
    {"cl_khr_int64_base_atomics"},
    {"cl_khr_int64_extended_atomics", "cl_khr_int64_base_atomics"},
    {"__opencl_c_atomic_order_acq_rel", {}, 200},
    {"__opencl_c_atomic_order_seq_cst", {}, 200},
    {"__opencl_c_atomic_scope_device", {}, 200},
    {"__opencl_c_atomic_scope_all_devices", {}, 200},
    {"cl_ext_float_atomics", {}, 200},
    {"__opencl_c_ext_fp32_global_atomic_add", "cl_ext_float_atomics", 200},
    {"__opencl_c_ext_fp32_local_atomic_add", "cl_ext_float_atomics", 200},
    {"__opencl_c_ext_fp32_global_atomic_min_max", "cl_ext_float_atomics", 200},
    {"__opencl_c_ext_fp32_local_atomic_min_max", "cl_ext_float_atomics", 200},
    {"__opencl_c_ext_fp64_global_atomic_add", "cl_ext_float_atomics", 200, "cl_khr_fp64"},
    {"__opencl_c_ext_fp64_local_atomic_add", "cl_ext_float_atomics", 200, "cl_khr_fp64"},
    {"__opencl_c_ext_fp64_global_atomic_min_max", "cl_ext_float_atomics", 200, "cl_khr_fp64"},
    {"__opencl_c_ext_fp64_local_atomic_min_max", "cl_ext_float_atomics", 200, "cl_khr_fp64"},

    {"cl_khr_subgroups", "__opencl_c_subgroups"},
    {"__opencl_c_subgroups", "cl_khr_subgroups", 200},
    {"cl_khr_subgroup_shuffle", "cl_khr_subgroups"},
    {"cl_khr_subgroup_shuffle_relative", "cl_khr_subgroups"},
    {"cl_khr_subgroup_extended_types", "cl_khr_subgroups"},
    {"cl_khr_subgroup_ballot", "cl_khr_subgroup_shuffle"},
    {"cl_khr_subgroup_non_uniform_vote", "cl_khr_subgroup_ballot"},
    {"cl_khr_subgroup_non_uniform_arithmetic", "cl_khr_subgroups"},
    {"cl_khr_subgroup_clustered_reduce", "cl_khr_subgroups"},
    {"cl_intel_subgroups", "cl_khr_subgroups"},
    {"cl_intel_required_subgroup_size", "cl_khr_subgroups"},
};

} // namespace

std::span<const Extension> allExtensions() { return extensions; }

const Extension *findExtension(std::string_view name) {
  const Extension *found = std::ranges::find(extensions, name, &Extension::name);
  return found == std::end(extensions) ? nullptr : found;
}

bool Device::has(std::string_view extension) const {
  const Extension *row = findExtension(extension);
  return row && !lacks_.test(row - extensions);
}

void Device::remove(std::string_view extension) {
  if (!has(extension))
    return;
  lacks_.set(findExtension(extension) - extensions);
  for (const Extension &other : extensions)
    if (other.needs == extension || other.alsoNeeds == extension)
      remove(other.name);
}

void Device::add(std::string_view extension) {
  if (const Extension *row = findExtension(extension); row && !has(extension)) {
    lacks_.reset(row - extensions);
    add(row->needs);
    add(row->alsoNeeds);
  }
}

std::string Device::key() const {
  std::string text = std::to_string(lacks_.to_ullong());
  for (unsigned size : subGroupSizes)
    text += ',' + std::to_string(size);
  return text;
}

} // namespace krn::frontend
