// A sampler.
#pragma once

#include "opencl/context.h"

namespace krn::opencl {

class SamplerObject : public Object<SamplerObject, _cl_sampler, CL_INVALID_SAMPLER> {
public:
  SamplerObject(Ref<Context> context, Sampler sampler, Properties<cl_sampler_properties> properties)
      : context(std::move(context)), sampler(sampler), properties(std::move(properties)) {}

  const Ref<Context> context;
  const Sampler sampler;
  const Properties<cl_sampler_properties> properties;
};

} // namespace krn::opencl
