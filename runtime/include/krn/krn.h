// libkrn: compiles OpenCL C kernels and runs them on any Level Zero device.
//
//   krn::Queue queue;
//   auto scale = queue.compile(source).kernel("scale");
//   auto data = queue.shared<float>(n);
//   queue.launch(scale, {n}, data, 2.0f).wait();
//
// Device, Queue, Event, Recording, Program, Kernel, Buffer and Image are handles: a copy refers to the same thing,
// which lives as long as any handle or any unfinished command needs it. All may be used from several threads at once.
#pragma once

#include <krn/argument.h>
#include <krn/device.h>
#include <krn/error.h>
#include <krn/image.h>
#include <krn/memory.h>
#include <krn/program.h>
#include <krn/queue.h>
#include <krn/range.h>
#include <krn/types.h>
