// Dot products and bit fields, against the same in plain arithmetic.
// REQUIRES: foreign-producer
// RUN: %foreign %s > %t.spv
// RUN: %everywhere %t.spv --global 5000 zeros:1 --print 0 | FileCheck %s
// RUN: krn-driver-dump --ptx %t.spv | grep dp4a.s32.u32
// RUN: env KRN_CPU_TARGET=avx2 KRN_CPU_WIDTH=8 krn-driver-dump --cpu %t.spv | grep vpmaddwd
// CHECK: : 5000{{$}}

#define BUILTIN __attribute__((overloadable))
int BUILTIN __spirv_SDotKHR(int, int, int), BUILTIN __spirv_SUDotKHR(int, int, int), BUILTIN __spirv_UDotKHR(int, int, int);
int BUILTIN __spirv_SDotKHR(short2, short2), BUILTIN __spirv_SUDotAccSatKHR(char4, uchar4, int);
uint BUILTIN __spirv_UDotAccSatKHR(uchar4, uchar4, uint);
int BUILTIN __spirv_BitFieldSExtract(int, int, int), BUILTIN __spirv_BitFieldUExtract(int, int, int);
int2 BUILTIN __spirv_BitFieldInsert(int2, int2, int, int);

int sum(int4 v) { return v.x + v.y + v.z + v.w; }

kernel void check(global int *right) {
  uint i = get_global_id(0);
  int a = i % 50 ? i * 0x9E3779B1 : 0x80808080, b = i % 75 ? i * i * 0x85EBCA6B + 77 : i % 2 ? -1 : 0x80808080;
  int4 signedA = convert_int4(as_char4(a)), signedB = convert_int4(as_char4(b));
  int4 unsignedA = convert_int4(as_uchar4(a)), unsignedB = convert_int4(as_uchar4(b));
  int2 shorts = convert_int2(as_short2(a)) * convert_int2(as_short2(b >> 1));
  int count = i % 33, offset = i / 33 % (33 - count);
  long field = (1L << count) - 1, bits = (long)(uint)a >> offset & field;
  atomic_add(right, (__spirv_SDotKHR(a, b, 0) == sum(signedA * signedB)) &
                        (__spirv_SUDotKHR(a, b, 0) == sum(signedA * unsignedB)) &
                        (__spirv_UDotKHR(a, b, 0) == sum(unsignedA * unsignedB)) &
                        (__spirv_SDotKHR(as_short2(a), as_short2(b >> 1)) == shorts.x + shorts.y) &
                        (__spirv_SUDotAccSatKHR(as_char4(a), as_uchar4(b), INT_MAX - 9) == add_sat(sum(signedA * unsignedB), INT_MAX - 9)) &
                        (__spirv_UDotAccSatKHR(as_uchar4(a), as_uchar4(b), -50000U) == add_sat((uint)sum(unsignedA * unsignedB), -50000U)) &
                        (__spirv_BitFieldUExtract(a, offset, count) == (int)bits) &
                        (__spirv_BitFieldSExtract(a, offset, count) == (int)(bits > field / 2 ? bits - field - 1 : bits)) &
                        (__spirv_BitFieldInsert((int2)a, (int2)b, offset, count).y == (int)(a & ~(field << offset) | (b & field) << offset)));
}
