#pragma once

namespace segue {

inline constexpr int kPageBytes = 8192;
// In a larger file, other pages could be mistaken for table pages.
inline constexpr int kMaxPages = 13 * (1 << 24) - 1;

// The name of an SQLite file system that blanks the unused middle of each table page on its way to the database file.
// When SQLite moves rows between pages it leaves copies there, which `secure_delete` never overwrites.
const char* ScrubbingVfs();

}  // namespace segue
