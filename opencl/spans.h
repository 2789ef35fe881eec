// Sets of byte offsets.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace krn::opencl {

struct Span {
  size_t begin = 0, end = 0;

  size_t size() const { return end - begin; }
  bool isEmpty() const { return begin >= end; }
  Span within(Span other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
};

class SpanSet {
public:
  /// In order, and none touches the next.
  const std::vector<Span> &spans() const { return spans_; }

  void remove(Span gone) {
    std::vector<Span> kept;
    for (Span span : spans_)
      for (Span part : {span.within({0, gone.begin}), span.within({gone.end, span.end})})
        if (!part.isEmpty())
          kept.push_back(part);
    if (!gone.isEmpty())
      spans_ = std::move(kept);
  }

  void add(Span added) {
    if (added.isEmpty())
      return;
    auto first = std::ranges::lower_bound(spans_, added.begin, {}, &Span::end);
    auto last = std::ranges::upper_bound(spans_, added.end, {}, &Span::begin);
    if (first != last)
      added = {std::min(added.begin, first->begin), std::max(added.end, last[-1].end)};
    spans_.insert(spans_.erase(first, last), added);
  }

  /// The parts of `wanted` that are not in the set.
  std::vector<Span> missing(Span wanted) const {
    std::vector<Span> gaps;
    auto note = [&](Span gap) {
      if (!gap.isEmpty())
        gaps.push_back(gap);
    };
    for (Span span : spans_) {
      note(wanted.within({0, span.begin}));
      wanted.begin = std::max(wanted.begin, span.end);
    }
    note(wanted);
    return gaps;
  }

private:
  std::vector<Span> spans_;
};

} // namespace krn::opencl
