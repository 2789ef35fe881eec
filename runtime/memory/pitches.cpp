// The arithmetic of boxes in linear memory.

#include <krn/range.h>

#include <algorithm>

namespace krn {

Pitches Pitches::filledIn(Size box) const {
  auto [width, height, depth] = box.padded();
  size_t rowBytes = row ? row : width, sliceBytes = slice ? slice : rowBytes * height;
  if (height == 1)
    rowBytes = width;
  return {rowBytes, depth == 1 ? rowBytes * height : sliceBytes};
}

size_t Pitches::span(Size box) const {
  using Wide = unsigned __int128;
  auto [width, height, depth] = box.padded();
  if (width == 0 || height == 0 || depth == 0)
    return 0;
  Pitches whole = filledIn(box);
  Wide sliceBytes = Wide(height - 1) * whole.row + width;
  if (whole.row < width || sliceBytes > whole.slice)
    return SIZE_MAX;
  return std::min<Wide>(Wide(depth - 1) * whole.slice + sliceBytes, SIZE_MAX);
}

} // namespace krn
