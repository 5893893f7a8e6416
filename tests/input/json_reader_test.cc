#include "input/json_reader.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "input/json_template.h"

namespace segue::input {
namespace {

TEST(JsonTemplate, ReadsOtherValuesBetweenTheSameGaps) {
  JsonTemplate pattern;
  for (const char* gap : {R"({"id":)", R"(, "amount":)", "}"}) pattern.AddGap(gap);
  std::vector<Cell> cells(2);
  std::string padded;
  const auto matches = [&](std::string_view json) {
    padded = std::string(json) + std::string(8, '\0');
    return pattern.Match({padded.data(), json.size()}, cells);
  };
  ASSERT_TRUE(matches(R"({"id":"Zoë of some length", "amount":-1.5})"));
  EXPECT_EQ(cells, (std::vector<Cell>{{"Zoë of some length"}, {"-1.5", Cell::kLiteral}}));
  EXPECT_FALSE(matches(R"({"id":"a\"b", "amount":1})"));
  EXPECT_FALSE(matches(R"({"id":"a", "amount":1}})"));
  EXPECT_FALSE(matches("{\"id\":\"\xff\", \"amount\":1}"));
}

TEST(JsonReader, ARecordReadsTheSameWhateverCameBefore) {
  const std::string values[] = {"1",      "-2.50",      "1e+5",     "true",      "null", "NaN",
                                "nil",    R"("")",      "\"é\"",    R"("a\"b")", "[1]",  R"("a,}")",
                                "\"\t\"", R"({"n":1})", "\"\xff\"", "1 2",       ""};
  Random random(1);
  const auto value = [&] { return values[random.Below(random.Below(3) == 0 ? std::size(values) : 2)]; };
  JsonReader used;
  int accepted = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string json = R"({"a":)" + value() + R"( ,"b":{"c": )" + value() + "}}";
    if (random.Below(8) == 0) json[random.Below(json.size())] = static_cast<char>(random.Below(128));
    JsonReader fresh;
    const absl::Status status = fresh.Read("key", json);
    ASSERT_EQ(used.Read("key", json), status) << json;
    if (!status.ok()) continue;
    ++accepted;
    ASSERT_EQ(used.cells(), fresh.cells()) << json;
    ASSERT_EQ(used.Paths(), fresh.Paths()) << json;
  }
  EXPECT_GT(accepted, 10'000);
}

}  // namespace
}  // namespace segue::input
