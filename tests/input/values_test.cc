#include <absl/time/time.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "base/money.h"
#include "input/csv_output.h"
#include "input/csv_scanner.h"
#include "input/date.h"
#include "input/identifier.h"
#include "input/number.h"

namespace segue::input {
namespace {

std::optional<Money> Amount(std::string_view text, DecimalMark assumed = DecimalMark::kPoint) {
  ParsedNumber number;
  return ParseNumber(text, assumed, number) ? RoundedProduct(number.value, kOne, 6, kMaxMoney) : std::nullopt;
}

std::string Time(std::string_view text, DateOrder order = DateOrder::kAuto) {
  ParsedTime time;
  return ParseTime(text, order, DateOrder::kMonthFirst, time) ? FormatTime(time.millis) : "invalid";
}

std::string Id(std::string_view text) {
  std::string_view id;
  const absl::Status status = ReadIdentifier(kCustomerId, {text}, id);
  return status.ok() ? std::string(id) : "rejected";
}

TEST(Number, ReadsMoneyAsPeopleWriteIt) {
  for (const char* text : {"1234.5", "$1,234.50", "1.234,50 €", "1 234,5", "1\u00a0234,50", "CHF 1'234.50", "1234,5",
                           "1.2345E+3", "+1234.50", "1234.5 EUR", "R$ 1.234,50", "1234.500000000000000000001"}) {
    EXPECT_EQ(Amount(text), 1'234'500'000) << text;
  }
  for (const char* text : {"(12.00)", "-12", "12-", "\u221212", "-$12", "$-12", "($12.00)", "$ (12.00)"}) {
    EXPECT_EQ(Amount(text), -12'000'000) << text;
  }
  EXPECT_EQ(Amount("₹12,34,567"), 1'234'567 * kMoneyUnit);
  EXPECT_EQ(Amount("0.0000005"), 1);
}

TEST(Number, RefusesWhatIsNotANumber) {
  for (const char* text :
       {"",    "-",    ".",  "NaN",   "inf",  "n/a",     "about 12", "12 pcs", "1,2,3",      "1.2.3", "12,34.5,6",
        "--1", "(-1)", "1e", "1e999", "0x10", "#DIV/0!", "$",        "12%",    "2019-04-30", "1 2"}) {
    EXPECT_EQ(Amount(text), std::nullopt) << text;
  }
}

TEST(Number, FollowsTheAssumedMarkOnlyWhenInDoubt) {
  EXPECT_EQ(Amount("1.234", DecimalMark::kPoint), 1'234'000);
  EXPECT_EQ(Amount("1.234", DecimalMark::kComma), 1'234'000'000);
  EXPECT_EQ(Amount("0.234", DecimalMark::kComma), 234'000);
  EXPECT_EQ(Amount("1,234,567", DecimalMark::kComma), 1'234'567 * kMoneyUnit);
}

TEST(Number, RoundsADoubleLikeItsText) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const double value =
        static_cast<double>(random() % 1'000'000'000) / std::pow(10, random() % 12) * (i % 3 ? 1 : 1.1);
    ASSERT_EQ(RoundedProduct(*ToDecimal(value), kOne, 6, kMaxMoney), Amount(fmt::format("{}", value))) << value;
  }
}

TEST(Date, ReadsTheUsualFormats) {
  for (const char* text : {"2019-04-30", "20190430", "30 Apr 2019", "April 30th, 2019", "30-Apr-19", "2019/04/30",
                           "30.04.2019", "30/04/19", "4/30/2019", "Tue, 30 Apr 2019", "4/30/2019 12:00 AM"}) {
    EXPECT_EQ(Time(text), "2019-04-30T00:00:00Z") << text;
  }
  for (const char* text :
       {"2019-04-30T15:50:00Z", "2019-04-30 15:50", "2019-04-30T17:50:00+02:00", "2019-04-30 10:50:00-05",
        "2019-04-30T21:20:00+0530", "4/30/2019 3:50 PM", "4/30/2019, 3:50:00\u202fpm", "2019-04-30 15:50:00 UTC",
        "20190430155000", "20190430T155000Z", "1556639400", "1556639400.0", "1556639400000", "1556639400000000",
        "1556639400000000000", "2019-04-30T17:50+02:00[Europe/Paris]"}) {
    EXPECT_EQ(Time(text), "2019-04-30T15:50:00Z") << text;
  }
  EXPECT_EQ(Time("2019-04-30T15:50:00.123456Z"), "2019-04-30T15:50:00.123Z");
  EXPECT_EQ(Time("19-04-30", DateOrder::kYearFirst), "2019-04-30T00:00:00Z");
}

TEST(Date, RefusesWhatIsNotADate) {
  for (const char* text :
       {"", "2019", "2019-02-29", "2019-13-01", "2019-04-30 25:00", "2019-04-30 15", "43585", "2019-04-30 15:50 EST",
        "31/31/2019", "0000-00-00", "Apr Apr 2019", "20191345", "19-04-30"}) {
    EXPECT_EQ(Time(text), "invalid") << text;
  }
}

TEST(Date, AgreesWithAbseil) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const Timestamp time = FloorTo(kEarliestTime + random() % (kLatestTime - kEarliestTime), kSecond);
    for (const char* format : {"%Y-%m-%d %H:%M:%S", "%d %B %Y %I:%M:%S %p %z", "%m/%d/%Y %H:%M:%S%Ez"}) {
      const int offset = format[1] == 'Y' ? 0 : (i % 47 - 23) * 1800;
      const std::string text = absl::FormatTime(format, absl::FromUnixMillis(time), absl::FixedTimeZone(offset));
      ASSERT_EQ(Time(text), FormatTime(time)) << text;
    }
  }
}

TEST(Identifier, HasOneSpelling) {
  for (const char* text : {"007", "7", "9007199254740993", "1e5", "12e45678", "1.10", "Zoë", "-5", "9377952927E-5"}) {
    EXPECT_EQ(Id(text), text);
  }
  EXPECT_EQ(Id("17850.0"), "17850");
  EXPECT_EQ(Id("NULL"), "");
  for (const char* text : {"2.98725E+13", "2,98725E+13", "3E+13", "Zo\xeb"}) EXPECT_EQ(Id(text), "rejected") << text;
  EXPECT_EQ(Id(std::string(256, 'x')), "rejected");
}

TEST(CsvOutput, KeepsFormulasAsTextAndOrdinaryIdsAsTheyAre) {
  for (const auto& [text, written] : {std::pair{"=1+1", "'=1+1"},
                                      {"@x", "'@x"},
                                      {"-1+1", "'-1+1"},
                                      {"-5", "-5"},
                                      {"+4479", "+4479"},
                                      {"o'neil", "o'neil"},
                                      {"a,\"b\"", "\"a,\"\"b\"\"\""}}) {
    std::string out;
    AppendCsvText(text, out);
    EXPECT_EQ(out, written);
  }
}

TEST(CsvOutput, ReadsBack) {
  constexpr std::string_view kLetters = "ab1,;\"'=+-@\n\r\t";
  std::mt19937_64 random(1);
  for (int file = 0; file < 50; ++file) {
    std::vector<std::vector<std::string>> rows(100);
    std::string text;
    for (std::vector<std::string>& fields : rows) {
      fields.resize(1 + random() % 9);
      for (std::string& field : fields) {
        // Some are longer than what the scanner looks at in one go.
        const size_t letters = random() % 2 ? 3 : kLetters.size(), longest = random() % 50 ? 12 : 9 << random() % 11;
        std::generate_n(std::back_inserter(field), random() % longest, [&] { return kLetters[random() % letters]; });
        AppendCsvText(field, text);
        text += ',';
      }
      text.back() = '\n';
    }
    if (file % 2 == 1) text.pop_back();
    const size_t size = text.size();
    text.append(8, 'x');
    const char* position = text.data();
    std::vector<Cell> cells;
    CsvScanner scanner(',', text.data() + size, size);
    for (const std::vector<std::string>& fields : rows) {
      ASSERT_EQ(scanner.Next(position, cells), CsvScanner::Result::kRow);
      ASSERT_TRUE(std::ranges::equal(cells, fields, {}, &Cell::text)) << testing::PrintToString(fields);
    }
    ASSERT_EQ(position, text.data() + size);
  }
}

TEST(Time, ReadsRfc3339AsAbseilWritesItAndNoticesAnyStrayByte) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 5000; ++i) {
    std::string text = FormatTime(static_cast<Timestamp>(random() % 4'000'000'000) * kSecond);
    ASSERT_EQ(Time(text), text);
    text[random() % 19] = "x;\x80\xFF?"[random() % 5];
    ASSERT_EQ(Time(text), "invalid") << text;
  }
}

}  // namespace
}  // namespace segue::input
