// A damaged module is refused with a log, or compiled. It never ends the process.
#include "damage.h"
#include "fixture.h"

namespace {

constexpr const char *Source = R"(
  typedef struct { char tag; float4 weights; int list[3]; } Record;
  constant short table[] = {3, 1, 4, 1, 5};
  kernel void k(global int *out, Record record, local float *scratch, read_only image2d_t image, sampler_t sampler) {
    local int total;
    size_t i = get_local_id(0);
    scratch[i] = dot(record.weights, read_imagef(image, sampler, (float2)(i, 2)).wzyx);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int n = 0; n < record.list[i % 3]; ++n)
      switch (table[n]) {
      case 1: atomic_add(&total, convert_int_sat_rte(sqrt(scratch[n]))); break;
      case 4: vstore2(min(vload2(n, out), record.tag), i, out); break;
      default: printf("%d %f\n", total, isnan(scratch[0]) ? 1.0 : scratch[1]);
      }
  })";

TEST_F(Driver, DamagedModulesCrashNothing) {
  constexpr int Modules = 1000, Kernels = 25;
  const Words sound = compile(Source);
  int accepted = 0;
  for (int seed = 0; seed < Modules; ++seed) {
    const Build built = build(Damage(sound, seed).run());
    if (built.result != ZE_RESULT_SUCCESS) {
      EXPECT_EQ(built.result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE) << seed << ": " << built.log;
      EXPECT_NE(built.log, "") << seed;
    } else if (++accepted <= Kernels) {
      const ze_kernel_desc_t description{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, "k"};
      ze_kernel_handle_t kernel = nullptr;
      EXPECT_NE(zeKernelCreate(built.module, &description, &kernel), ZE_RESULT_ERROR_UNKNOWN)
          << seed << ": " << lastFailure();
      own(kernel, zeKernelDestroy);
    }
  }
  EXPECT_GT(accepted, Kernels); // Otherwise the damage tests only the parser.
  EXPECT_LT(accepted, Modules / 2);
}

} // namespace
