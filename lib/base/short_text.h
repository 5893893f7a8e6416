#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

// Most ids have 4 to 16 bytes, which two overlapping words cover in less time than a call to the C library takes.
namespace segue {
namespace short_text {

template <typename Word>
Word Load(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

template <typename Word>
bool SameEnds(const char* a, const char* b, size_t size) {
  const size_t last = size - sizeof(Word);
  return ((Load<Word>(a) ^ Load<Word>(b)) | (Load<Word>(a + last) ^ Load<Word>(b + last))) == 0;
}

template <typename Word>
void CopyEnds(std::string_view text, char* to) {
  const size_t last = text.size() - sizeof(Word);
  std::memcpy(to, text.data(), sizeof(Word));
  std::memcpy(to + last, text.data() + last, sizeof(Word));
}

}  // namespace short_text

inline bool SameShort(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  if (a.size() < 4 || a.size() > 16) return a == b;
  return a.size() < 8 ? short_text::SameEnds<uint32_t>(a.data(), b.data(), a.size())
                      : short_text::SameEnds<uint64_t>(a.data(), b.data(), a.size());
}

inline void CopyShort(std::string_view text, char* to) {
  if (text.size() < 4 || text.size() > 16) {
    text.copy(to, text.size());
  } else if (text.size() < 8) {
    short_text::CopyEnds<uint32_t>(text, to);
  } else {
    short_text::CopyEnds<uint64_t>(text, to);
  }
}

}  // namespace segue
