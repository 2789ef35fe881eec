// For kernels that check themselves. `result` ends as: 1 if the kernel reached DONE, and the last line that failed.
// `zero` is an argument, so that what is computed from it is computed on the device.
// CHECK: result: 1 0
#define TEST kernel void test(global int *result, int zero)
#define EXPECT(...) ((__VA_ARGS__) ? 0 : (result[1] = __LINE__))
#define EXPECT_ALL(...) EXPECT(all(__VA_ARGS__))
#define HAS_TYPE(type, ...) ((void)(type *){(typeof(__VA_ARGS__) *)0}) // else a warning, under -Werror
#define DONE (result[0] = 1)
