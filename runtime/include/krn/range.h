// The shape of a launch.
#pragma once

#include <krn/api.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace krn {

/// One to three numbers: `{n}`, `{width, height}`. With none, it means "not given".
class Size {
public:
  constexpr Size() = default;
  template <std::integral... Numbers>
    requires(sizeof...(Numbers) >= 1 && sizeof...(Numbers) <= 3)
  constexpr Size(Numbers... numbers) : numbers_{uint64_t(numbers)...}, rank_(sizeof...(Numbers)) {}

  constexpr unsigned rank() const { return rank_; }
  constexpr uint64_t operator[](unsigned axis) const { return numbers_[axis]; }
  /// All three, with `filler` for those not given.
  constexpr std::array<uint64_t, 3> padded(uint64_t filler = 1) const {
    return {rank_ > 0 ? numbers_[0] : filler, rank_ > 1 ? numbers_[1] : filler, rank_ > 2 ? numbers_[2] : filler};
  }
  constexpr bool operator==(const Size &) const = default;

private:
  std::array<uint64_t, 3> numbers_{};
  unsigned rank_ = 0;
};

/// The bytes from one row of a box to the next, and from one slice to the next. 0 means that there is no gap.
struct KRN_API Pitches {
  size_t row = 0, slice = 0;

  /// For a box whose width is in bytes: the same with no 0, and with no gap where the box has one row or one slice.
  Pitches filledIn(Size box) const;
  /// From the box's first byte to its last. SIZE_MAX if its rows overlap, or no memory could hold it.
  size_t span(Size box) const;
};

/// The work-items of a launch: `{n}`, or `Range{width, height}.inGroupsOf({16, 16}).from({1, 1})`.
struct Range {
  template <std::integral... Numbers>
  constexpr Range(Numbers... numbers) : global(numbers...) {}
  constexpr Range(Size global, Size group = {}, Size offset = {}) : global(global), group(group), offset(offset) {}

  constexpr Range inGroupsOf(Size size) const { return {global, size, offset}; }
  constexpr Range from(Size first) const { return {global, group, first}; }
  constexpr bool operator==(const Range &) const = default;

  Size global;
  Size group;  ///< When not given, the kernel's reqd_work_group_size, or else what the driver suggests.
  Size offset; ///< The first global id.
};

} // namespace krn
