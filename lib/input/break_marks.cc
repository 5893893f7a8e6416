#include "input/break_marks.h"

#include <algorithm>

// Highway includes this file again for each instruction set, so the order matters.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "input/break_marks.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace segue::input::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void MarkBreaks(std::string_view text, char separator, uint64_t* marks) {
  constexpr size_t kWord = 64;
  constexpr hn::CappedTag<uint8_t, kWord> kTag;
  const auto mark = [separator, kTag](const char* bytes) HWY_ATTR {
    uint64_t word = 0;
    for (size_t i = 0; i < kWord; i += hn::MaxLanes(kTag)) {
      const auto letters = hn::LoadU(kTag, reinterpret_cast<const uint8_t*>(bytes + i));
      const auto line_ends = hn::Or(hn::Eq(letters, hn::Set(kTag, '\n')), hn::Eq(letters, hn::Set(kTag, '\r')));
      uint64_t bits = 0;
      hn::StoreMaskBits(kTag, hn::Or(line_ends, hn::Eq(letters, hn::Set(kTag, separator))),
                        reinterpret_cast<uint8_t*>(&bits));
      word |= bits << i;
    }
    return word;
  };
  for (; text.size() >= kWord; text.remove_prefix(kWord)) *marks++ = mark(text.data());
  char rest[kWord] = {};
  std::ranges::copy(text, rest);
  *marks = mark(rest) | uint64_t{1} << text.size();
}

}  // namespace segue::input::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace segue::input {

HWY_EXPORT(MarkBreaks);

void MarkBreaks(std::string_view text, char separator, uint64_t* marks) {
  HWY_DYNAMIC_DISPATCH(MarkBreaks)(text, separator, marks);
}

}  // namespace segue::input
#endif
