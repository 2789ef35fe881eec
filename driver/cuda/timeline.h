// A CUDA stream, and the markers by which other threads follow its progress.
#pragma once

#include "driver/backend.h"
#include "driver/cuda/context.h"

#include <vector>

namespace krn::driver::cuda {

/// The clock of markers and of Device::now.
uint64_t hostNanoseconds();

/// Recording an event makes a short launch noticeably slower, and waiting for the whole stream does as well while
/// nothing follows the marker. So an untimed marker gets its event only if more work comes before it is reached.
class Timeline : public std::enable_shared_from_this<Timeline> {
public:
  explicit Timeline(ContextHandle context);

  ContextHandle context() const { return context_; }
  /// The stream, made ready for more work. The context must be current.
  StreamHandle extend();
  std::shared_ptr<Marker> mark(Timing timing);

private:
  class Point;

  /// CUDA gives only the time between two events, as a float. An anchor is an event whose time we know, recent enough
  /// for a float to stay precise.
  struct Anchor {
    Owned<EventHandle> event;
    uint64_t nanoseconds;
  };

  Owned<EventHandle> record(Timing timing);
  void recycle(Owned<EventHandle> event, Timing timing);
  std::shared_ptr<const Anchor> recentAnchor();

  ContextHandle context_;
  Owned<StreamHandle> stream_, anchorStream_;
  std::shared_ptr<const Anchor> anchor_;
  std::weak_ptr<Point> last_; ///< An untimed marker that nothing follows yet.
  std::mutex sparesMutex_;
  std::vector<Owned<EventHandle>> spares_[2]; ///< By Timing.
};

} // namespace krn::driver::cuda
