// The values are those of the OpenCL C specification, and of the SPIR encoding for samplers and image formats.
#include "frontend/lex/predefined.h"

namespace krn::frontend {
namespace {

struct Predefined {
  std::string_view name;
  const char *definition;
};

constexpr const char *kernelExec =
    "(X, typen) __kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(typen)))";

// clang-format off
#define KRN_IN_EACH_PRECISION(NAME, VALUE) \
    {#NAME, " " #VALUE}, {#NAME "_F", " " #VALUE "f"}, {#NAME "_H", " " #VALUE "h"}

constexpr Predefined predefined[] = {
    // The language and the device.
    {"__KRN__", " 1"}, {"__STDC__", " 1"}, {"__STDC_VERSION__", " 199901L"}, {"__STDC_HOSTED__", " 0"},
    {"CL_VERSION_1_0", " 100"}, {"CL_VERSION_1_1", " 110"}, {"CL_VERSION_1_2", " 120"},
    {"CL_VERSION_2_0", " 200"}, {"CL_VERSION_3_0", " 300"}, {"__ENDIAN_LITTLE__", " 1"},
    {"NULL", " ((void*)0)"}, {"ATOMIC_VAR_INIT", "(value) (value)"}, {"ATOMIC_FLAG_INIT", " 0"},
    {"__kernel_exec", kernelExec}, {"kernel_exec", kernelExec},
    // Fixed, so that the same source always gives the same code.
    {"__DATE__", " \"Jan  1 1970\""}, {"__TIME__", " \"00:00:00\""},
    // Integer limits.
    {"CHAR_BIT", " 8"}, {"CHAR_MAX", " 127"}, {"CHAR_MIN", " (-128)"}, {"SCHAR_MAX", " 127"}, {"SCHAR_MIN", " (-128)"},
    {"UCHAR_MAX", " 255"}, {"SHRT_MAX", " 32767"}, {"SHRT_MIN", " (-32768)"}, {"USHRT_MAX", " 65535"},
    {"INT_MAX", " 2147483647"}, {"INT_MIN", " (-2147483647-1)"}, {"UINT_MAX", " 0xffffffff"},
    {"LONG_MAX", " 0x7fffffffffffffffL"}, {"LONG_MIN", " (-0x7fffffffffffffffL-1)"},
    {"ULONG_MAX", " 0xffffffffffffffffUL"},
    // Floating-point limits.
    {"HALF_DIG", " 3"}, {"HALF_MANT_DIG", " 11"}, {"HALF_MAX_10_EXP", " 4"}, {"HALF_MAX_EXP", " 16"},
    {"HALF_MIN_10_EXP", " (-4)"}, {"HALF_MIN_EXP", " (-13)"}, {"HALF_RADIX", " 2"}, {"HALF_MAX", " 0x1.ffcp15h"},
    {"HALF_MIN", " 0x1p-14h"}, {"HALF_EPSILON", " 0x1p-10h"}, {"FLT_DIG", " 6"}, {"FLT_MANT_DIG", " 24"},
    {"FLT_MAX_10_EXP", " 38"}, {"FLT_MAX_EXP", " 128"}, {"FLT_MIN_10_EXP", " (-37)"}, {"FLT_MIN_EXP", " (-125)"},
    {"FLT_RADIX", " 2"}, {"FLT_MAX", " 0x1.fffffep127f"}, {"FLT_MIN", " 0x1p-126f"}, {"FLT_EPSILON", " 0x1p-23f"},
    {"DBL_DIG", " 15"}, {"DBL_MANT_DIG", " 53"}, {"DBL_MAX_10_EXP", " 308"}, {"DBL_MAX_EXP", " 1024"},
    {"DBL_MIN_10_EXP", " (-307)"}, {"DBL_MIN_EXP", " (-1021)"}, {"DBL_RADIX", " 2"},
    {"DBL_MAX", " 0x1.fffffffffffffp1023"}, {"DBL_MIN", " 0x1p-1022"}, {"DBL_EPSILON", " 0x1p-52"},
    {"MAXFLOAT", " 0x1.fffffep127f"}, {"HUGE_VALF", " __builtin_huge_valf()"}, {"HUGE_VAL", " __builtin_huge_val()"},
    {"INFINITY", " __builtin_inff()"}, {"NAN", " __builtin_nanf(\"\")"}, {"FP_ILOGB0", " (-2147483647-1)"},
    {"FP_ILOGBNAN", " 2147483647"},
    // Fences and samplers.
    {"CLK_LOCAL_MEM_FENCE", " 1"}, {"CLK_GLOBAL_MEM_FENCE", " 2"}, {"CLK_ADDRESS_NONE", " 0"},
    {"CLK_ADDRESS_CLAMP_TO_EDGE", " 2"}, {"CLK_ADDRESS_CLAMP", " 4"}, {"CLK_ADDRESS_REPEAT", " 6"},
    {"CLK_ADDRESS_MIRRORED_REPEAT", " 8"}, {"CLK_NORMALIZED_COORDS_FALSE", " 0"}, {"CLK_NORMALIZED_COORDS_TRUE", " 1"},
    {"CLK_FILTER_NEAREST", " 0x10"}, {"CLK_FILTER_LINEAR", " 0x20"}, {"CLK_IMAGE_MEM_FENCE", " 4"},
    // Image formats.
    {"CLK_R", " 0x10B0"}, {"CLK_A", " 0x10B1"}, {"CLK_RG", " 0x10B2"}, {"CLK_RA", " 0x10B3"}, {"CLK_RGB", " 0x10B4"},
    {"CLK_RGBA", " 0x10B5"}, {"CLK_BGRA", " 0x10B6"}, {"CLK_ARGB", " 0x10B7"}, {"CLK_INTENSITY", " 0x10B8"},
    {"CLK_LUMINANCE", " 0x10B9"}, {"CLK_Rx", " 0x10BA"}, {"CLK_RGx", " 0x10BB"}, {"CLK_RGBx", " 0x10BC"},
    {"CLK_DEPTH", " 0x10BD"}, {"CLK_DEPTH_STENCIL", " 0x10BE"}, {"CLK_SNORM_INT8", " 0x10D0"},
    {"CLK_SNORM_INT16", " 0x10D1"}, {"CLK_UNORM_INT8", " 0x10D2"}, {"CLK_UNORM_INT16", " 0x10D3"},
    {"CLK_UNORM_SHORT_565", " 0x10D4"}, {"CLK_UNORM_SHORT_555", " 0x10D5"}, {"CLK_UNORM_INT_101010", " 0x10D6"},
    {"CLK_SIGNED_INT8", " 0x10D7"}, {"CLK_SIGNED_INT16", " 0x10D8"}, {"CLK_SIGNED_INT32", " 0x10D9"},
    {"CLK_UNSIGNED_INT8", " 0x10DA"}, {"CLK_UNSIGNED_INT16", " 0x10DB"}, {"CLK_UNSIGNED_INT32", " 0x10DC"},
    {"CLK_HALF_FLOAT", " 0x10DD"}, {"CLK_FLOAT", " 0x10DE"}, {"CLK_UNORM_INT24", " 0x10DF"},
    {"CLK_sRGB", " 0x10BF"}, {"CLK_sRGBx", " 0x10C0"}, {"CLK_sRGBA", " 0x10C1"}, {"CLK_sBGRA", " 0x10C2"},
    {"CLK_ABGR", " 0x10C3"}, {"CLK_UNORM_INT_101010_2", " 0x10E0"},
    // Mathematical constants.
    KRN_IN_EACH_PRECISION(M_E, 2.71828182845904523536), KRN_IN_EACH_PRECISION(M_LOG2E, 1.44269504088896340736),
    KRN_IN_EACH_PRECISION(M_LOG10E, 0.43429448190325182765), KRN_IN_EACH_PRECISION(M_LN2, 0.69314718055994530942),
    KRN_IN_EACH_PRECISION(M_LN10, 2.30258509299404568402), KRN_IN_EACH_PRECISION(M_PI, 3.14159265358979323846),
    KRN_IN_EACH_PRECISION(M_PI_2, 1.57079632679489661923), KRN_IN_EACH_PRECISION(M_PI_4, 0.78539816339744830962),
    KRN_IN_EACH_PRECISION(M_1_PI, 0.31830988618379067154), KRN_IN_EACH_PRECISION(M_2_PI, 0.63661977236758134308),
    KRN_IN_EACH_PRECISION(M_2_SQRTPI, 1.12837916709551257390), KRN_IN_EACH_PRECISION(M_SQRT2, 1.41421356237309504880),
    KRN_IN_EACH_PRECISION(M_SQRT1_2, 0.70710678118654752440),
};
// clang-format on

} // namespace

const char *predefinedMacro(std::string_view name, const Options &options) {
  if (name[0] >= 'a' && !name.starts_with("cl_") && !name.starts_with("kernel_"))
    return nullptr;
  if (options.offers(name) || (name == "__IMAGE_SUPPORT__" && options.device.has("__opencl_c_images")))
    return " 1";
  if ((name.starts_with("DBL_") && !options.device.has("cl_khr_fp64")) ||
      (name.starts_with("ATOMIC_") && options.languageVersion < 200))
    return nullptr;
  for (const Predefined &entry : predefined)
    if (entry.name == name)
      return entry.definition;
  if (name == "__OPENCL_VERSION__")
    return options.languageVersion >= 200 ? " 300" : " 120";
  if (name == "__OPENCL_C_VERSION__")
    for (const char *version : {" 100", " 110", " 120", " 200", " 300"})
      if (version == " " + std::to_string(options.languageVersion))
        return version;
  return name == "__FAST_RELAXED_MATH__" && options.fastMath ? " 1" : nullptr;
}

} // namespace krn::frontend
