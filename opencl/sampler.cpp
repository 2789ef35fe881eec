// Making samplers. libkrn lists the modes in OpenCL's order.
#include "opencl/sampler.h"

#include "opencl/entry.h"

namespace krn::opencl {
namespace {

cl_sampler make(cl_context handle, cl_ulong isNormalised, cl_ulong addressing, cl_ulong filter,
                Properties<cl_sampler_properties> properties) {
  Context &context = Context::of(handle);
  require(context.anyDevice([](const DeviceObject &device) { return device.info.hasImages; }), CL_INVALID_OPERATION);
  require(isNormalised <= CL_TRUE && addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT &&
              (filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR),
          CL_INVALID_VALUE);
  const Sampler sampler{Addressing(addressing - CL_ADDRESS_NONE), Filter(filter - CL_FILTER_NEAREST),
                        isNormalised != 0};
  return SamplerObject::create(context.ref(), sampler, std::move(properties));
}

cl_sampler create(cl_context context, cl_bool isNormalised, cl_addressing_mode addressing, cl_filter_mode filter) {
  return make(context, isNormalised, addressing, filter, {});
}

cl_sampler createWithProperties(cl_context context, const cl_sampler_properties *list) {
  const Properties<cl_sampler_properties> given(
      list, {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE}, CL_INVALID_VALUE);
  return make(context, given.valueOr(CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
              given.valueOr(CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
              given.valueOr(CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST), given);
}

Answer samplerInfo(cl_sampler handle, cl_sampler_info name) {
  const SamplerObject &object = SamplerObject::of(handle);
  switch (name) {
  case CL_SAMPLER_REFERENCE_COUNT: return object.references();
  case CL_SAMPLER_CONTEXT: return object.context->handle();
  case CL_SAMPLER_NORMALIZED_COORDS: return object.sampler.normalised;
  case CL_SAMPLER_ADDRESSING_MODE: return CL_ADDRESS_NONE + cl_addressing_mode(object.sampler.addressing);
  case CL_SAMPLER_FILTER_MODE: return CL_FILTER_NEAREST + cl_filter_mode(object.sampler.filter);
  case CL_SAMPLER_PROPERTIES: return object.properties.words;
  default: throw Failure{CL_INVALID_VALUE};
  }
}

} // namespace

void addSamplerCalls(Table &table) {
  table.clCreateSampler = entry<create>;
  table.clCreateSamplerWithProperties = entry<createWithProperties>;
  table.clRetainSampler = entry<SamplerObject::retain>;
  table.clReleaseSampler = entry<SamplerObject::release>;
  table.clGetSamplerInfo = entry<samplerInfo>;
}

} // namespace krn::opencl
