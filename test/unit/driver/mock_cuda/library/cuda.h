// A stand-in for NVIDIA's driver, with one GPU that has memory and runs nothing.
#pragma once

struct MockCuda {
  int initStatus = 0, version = 13000, computeCapability = 9;
  bool hasConcurrentManagedAccess = true;
  int managedAllocations = 0, mappedAllocations = 0, contextPushes = 0;
};

/// Set it before the driver starts.
extern MockCuda mockCuda;
