// Shared virtual memory.
#include "fixture.h"

using Svm = OpenCl;

TEST_F(Svm, AKernelFollowsPointersThatTheHostStored) {
  struct Node {
    Node *next;
    int value;
  };
  auto *head = static_cast<Node *>(clSVMAlloc(context, 0, sizeof(Node), 0));
  auto *tail = static_cast<Node *>(clSVMAlloc(context, 0, sizeof(Node), 4096));
  ASSERT_TRUE(head && tail);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(tail) % 4096, 0U);
  const Node first{tail, 1}, second{nullptr, 20};
  ASSERT_CL(clEnqueueSVMMemcpy(queue, CL_FALSE, head, &first, sizeof first, 0, nullptr, nullptr));
  ASSERT_CL(clEnqueueSVMMemcpy(queue, CL_FALSE, tail, &second, sizeof second, 0, nullptr, nullptr));
  cl_kernel kernel = makeKernel(R"(struct Node { global struct Node *next; int value; };
    kernel void twice(global struct Node *node) { for (; node; node = node->next) node->value *= 2; })");
  ASSERT_CL(clSetKernelArgSVMPointer(kernel, 0, head));
  ASSERT_CL(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(void *), &tail));
  ASSERT_CL(launch(queue, kernel, {1}));
  ASSERT_CL(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, tail, sizeof(Node), 0, nullptr, nullptr));
  EXPECT_EQ(tail->value, 40);
  ASSERT_CL(clEnqueueSVMUnmap(queue, tail, 0, nullptr, nullptr));
  void *both[] = {head, tail};
  ASSERT_CL(clEnqueueSVMFree(queue, 2, both, nullptr, nullptr, 0, nullptr, nullptr));
  ASSERT_CL(clFinish(queue));
  EXPECT_EQ(launch(queue, kernel, {1}), CL_INVALID_KERNEL_ARGS);
}

TEST_F(Svm, ABufferOverItSeesTheSameBytes) {
  auto *numbers = static_cast<int *>(clSVMAlloc(context, 0, 16, 0));
  const int seven = 7;
  ASSERT_CL(clEnqueueSVMMemFill(queue, numbers, &seven, 4, 16, 0, nullptr, nullptr));
  cl_mem buffer = own(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 16, numbers, Expect()), clReleaseMemObject);
  EXPECT_TRUE(query<cl_bool>(clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
  cl_kernel kernel = makeKernel(AddSource);
  setArguments(kernel, buffer, 1);
  ASSERT_CL(launch(queue, kernel, {4}));
  ASSERT_CL(clSetKernelArgSVMPointer(kernel, 0, numbers + 2));
  ASSERT_CL(launch(queue, kernel, {2}));
  EXPECT_EQ(read(queue, buffer), (Ints{8, 8, 9, 9}));

  EXPECT_EQ(clEnqueueSVMMemcpy(queue, CL_TRUE, numbers, numbers + 1, 8, 0, nullptr, nullptr), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(clSetKernelArgSVMPointer(kernel, 0, &seven), CL_INVALID_ARG_VALUE);
  clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 20, numbers, Expect(CL_INVALID_BUFFER_SIZE));
  EXPECT_EQ(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0), nullptr);
  clSVMFree(context, numbers);
}
