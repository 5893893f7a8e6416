#include "settings/table.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>

namespace segue {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct SettingsTableTest : testing::Test {
  SettingsTableTest() {
    table.Span("window", window, kMinute, 365 * kDay, "");
    table.Integer("model.k", k, 2, 10, "");
    table.Choice<int>("gate.policy", policy, {{"reward", 0}, {"static", 1}}, "");
    table.List("input.topics", topics, "");
    table.Secret("token", token, "");
  }

  std::string Load(const std::string& yaml) {
    const std::string path = testing::TempDir() + "settings_table_test.yaml";
    std::ofstream(path) << yaml;
    return std::string(table.LoadFile(path).message());
  }

  SettingsTable table;
  Duration window = 30 * kDay;
  int k = 4;
  int policy = 0;
  std::vector<std::string> topics;
  std::string token;
};

TEST_F(SettingsTableTest, ReadsNestedAndDottedKeysFromAWindowsFile) {
  EXPECT_EQ(Load("\xEF\xBB\xBFwindow: 14d\r\nmodel:\r\n  k: 6\r\ngate.policy: static\r\ninput: {topics: [a, b]}\r\n"),
            "");
  EXPECT_EQ(window, 14 * kDay);
  EXPECT_EQ(k, 6);
  EXPECT_EQ(policy, 1);
  EXPECT_THAT(topics, ElementsAre("a", "b"));
}

TEST_F(SettingsTableTest, EmptyFilesAndSectionsChangeNothing) {
  EXPECT_EQ(Load(""), "");
  EXPECT_EQ(Load("model:\n  # k: 3\n"), "");
  EXPECT_EQ(k, 4);
}

TEST_F(SettingsTableTest, ErrorsNameTheSettingTheValueAndTheRule) {
  EXPECT_EQ(table.Set("model.k=11").message(), "setting model.k: must be an integer from 2 to 10, not \"11\"");
  EXPECT_EQ(table.Set("windw=1d").message(), "unknown setting windw; did you mean window?");
  EXPECT_THAT(Load("gate: {policy: often}"), HasSubstr("one of reward, static"));
  EXPECT_THAT(Load("window: [1d\n"), HasSubstr("line 2"));
  EXPECT_EQ(k, 4);
}

TEST_F(SettingsTableTest, TheEnvironmentSetsValuesAndSecretsStayHidden) {
  setenv("SEGUE_INPUT_TOPICS", "a, b", 1);
  setenv("SEGUE_TOKEN", "hunter2", 1);
  ASSERT_TRUE(table.LoadEnvironment().ok());
  EXPECT_THAT(topics, ElementsAre("a", "b"));
  EXPECT_EQ(token, "hunter2");
  EXPECT_EQ(table.entries().back().show(), "(secret)");
}

}  // namespace
}  // namespace segue
