#include "input/record_decoder.h"

#include <gmock/gmock.h>

#include <random>

#include "input/reading.h"
#include "segue/v1/event.pb.h"

namespace segue {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class RecordDecoderTest : public testing::Test {
 protected:
  void Use(const InputOptions& options) { decoder_ = *RecordDecoder::Create(options, Calendar()); }

  std::string Decode(std::string_view value, std::string_view key = "", const std::string& topic = "orders") {
    events_.clear();
    const absl::Status status = decoder_.Decode(topic, key, value, events_);
    EXPECT_TRUE(status.ok() || events_.empty());
    return status.ok() ? Describe(events_) : std::string(status.message());
  }

  std::string DecodeChange(const std::string& op, const std::string& before, const std::string& after) {
    return Decode(
        fmt::format(R"({{"before":{},"after":{},"source":{{"lsn":{}}},"op":"{}"}})", before, after, ++lsn_, op),
        R"({"id":1})");
  }

  RecordDecoder decoder_ = *RecordDecoder::Create({}, Calendar());
  std::vector<Event> events_;
  int lsn_ = 0;
};

const std::string kJson = R"({"customer_id":"a","time":"2019-04-30","amount":5})";
const std::string kDecoded = "a 2019-04-30 purchase 5";

v1::Event Message(const std::string& customer) {
  v1::Event message;
  message.set_customer_id(customer);
  message.mutable_time()->set_seconds(1556582400);
  message.set_amount(5);
  return message;
}

TEST_F(RecordDecoderTest, GivesTheSameEventFromEveryFormat) {
  std::mt19937_64 random(1);
  std::string csv =
      "customer_id,time,kind,order_id,event_id,quantity,unit_price,currency,category,scheduled_at,duration_minutes\n";
  std::vector<std::string> records;
  std::vector<v1::Event> messages;
  for (int i = 0; i < 500; ++i) {
    const Timestamp time = 1'500'000'000'007 + i * kHour;
    const double quantity = static_cast<double>(random() % 4000) / 1000 - 1;
    const double price = static_cast<double>(random() % 100'000) / (i % 2 ? 100 : 7);
    csv += fmt::format("{0}.0,{1},Sale,{0},e{0},{2},{3},EUR,thé,{4},30\n", i, FormatTime(time), quantity, price,
                       time / 1000);
    records.push_back(
        fmt::format(R"({{"customerId":{0},"time":{1},"order_id":{0},"event_id":"e{0}","quantity":{2},)"
                    R"("unit_price":"{3}","category":"th\u00e9","scheduled_at":{4},"duration_minutes":30}})",
                    i, time, quantity, price, time / 1000));
    v1::Event& message = messages.emplace_back();
    message.set_customer_id(std::to_string(i));
    message.mutable_time()->set_seconds(time / 1000);
    message.mutable_time()->set_nanos(7'000'999);
    message.set_kind("purchase");
    message.set_order_id(std::to_string(i));
    message.set_event_id(fmt::format("e{}", i));
    message.set_quantity(quantity);
    message.set_unit_price(price);
    message.set_currency("EUR");
    message.set_category("thé");
    message.mutable_scheduled_at()->set_seconds(time / 1000);
    message.set_duration_minutes(30);
  }
  const auto files = ReadText(csv);
  ASSERT_EQ(files->events.size(), records.size());
  for (size_t i = 0; i < records.size(); ++i) {
    const std::vector expected{files->events[i]};
    for (const std::string& value : {records[i], messages[i].SerializeAsString()}) {
      Decode(value);
      ASSERT_TRUE(events_ == expected) << records[i];
    }
    events_.clear();
    ASSERT_TRUE(decoder_.Decode(messages[i], events_).ok() && events_ == expected) << records[i];
  }
}

TEST_F(RecordDecoderTest, RejectsWithAReasonAndCarriesOn) {
  std::string deep;
  for (int i = 0; i < 40; ++i) deep = "{\"a\":" + (i ? deep : "1") + "}";
  for (const auto& [value, code] : std::vector<std::pair<std::string, std::string>>{
           {"{", "bad_json: "},
           {kJson + kJson, "bad_json: "},
           {"[1]", "bad_json: "},
           {"hello", "bad_format: "},
           {R"({"customer_id":"a","time":"2019-04-30","amount":"NaN"})", "bad_amount: "},
           {R"({"customer_id":"a","time":"2019-04-30","amount":[5]})", "bad_amount: "},
           {R"({"customer_id":"a","time":"2019-04-30","amount":1e13})", "bad_amount: "},
           {R"({"customer_id":"a","time":"2019-04-30","amount":"1,234"})", "ambiguous_number: "},
           {R"({"customer_id":"a","time":"2019-04-30","amount_cents":5})", "ambiguous_mapping: "},
           {R"({"customer_id":"a","time":"01/05/2019"})", "ambiguous_date: "},
           {R"({"customer_id":"a","time":"9999-01-01"})", "bad_time: "},
           {R"({"customer_id":"a","time":"2019-04-30","kind":"view"})", "bad_kind: "},
           {R"({"customer_id":"a"})", "no_time: "},
           {R"({"email":"a@example.com","time":"2019-04-30"})", "no_customer: "},
           {"{\"customer_id\":\"\xff\",\"time\":\"2019-04-30\"}", "bad_encoding: "},
           {"\x0a\x01\xff\x12\x00"s, "bad_encoding: "},
           {deep, "too_large: "},
           {std::string(2 << 20, '{'), "too_large: "}}) {
    EXPECT_THAT(Decode(value), StartsWith(code)) << value.substr(0, 80);
    EXPECT_EQ(Decode(kJson), kDecoded);
  }
}

TEST_F(RecordDecoderTest, KeepsEveryDigitOfANumericId) {
  EXPECT_THAT(Decode(R"({"customer_id":9007199254740993,"time":1556582400})"), StartsWith("9007199254740993 "));
  EXPECT_THAT(Decode(R"({"customer_id":123456789012345678901234 ,"time":1556582400})"),
              StartsWith("123456789012345678901234 2019"));
}

TEST_F(RecordDecoderTest, ReadsSchemaRegistryFraming) {
  const std::string prefix = "\0\0\0\0\x07"s;
  EXPECT_EQ(Decode(prefix + kJson), kDecoded);
  EXPECT_EQ(Decode(prefix + "\0"s + Message("a").SerializeAsString()), kDecoded);
  EXPECT_EQ(Decode(prefix + "\x04\x02\x00"s + Message("a").SerializeAsString()), kDecoded);
  EXPECT_THAT(Decode(prefix + "\x02"
                              "a\x80\xf0\x9b\xce\xcd\x5a"),
              AllOf(HasSubstr("Avro"), HasSubstr("value.converter")));
}

TEST_F(RecordDecoderTest, TellsJsonFromAMessageThatStartsLikeIt) {
  const std::string id('{', 'a');
  EXPECT_THAT(Decode(Message(id).SerializeAsString()), StartsWith(id));
  EXPECT_EQ(Decode("\n" + kJson + "\n"), kDecoded);
}

TEST_F(RecordDecoderTest, MapsEachTopicByPath) {
  Use({.mappings = {{"shop.*", {{"customer_id", "$key"}, {"time", "meta.at"}, {"amount", "cart.sum.cents/100"}}}}});
  EXPECT_EQ(Decode(R"({"meta":{"at":"2019-04-30"},"cart":{"sum":{"cents":500}}})", "a", "shop.eu"), kDecoded);
  EXPECT_THAT(Decode(R"({"meta":{"at":"2019-04-30"}})", "a", "shop.eu"), StartsWith("no_amount: "));
  EXPECT_EQ(Decode(R"({"schema":{"type":"struct"},"payload":)" + kJson + "}"), kDecoded);
}

TEST_F(RecordDecoderTest, RejectsASecondCurrency) {
  EXPECT_EQ(Decode(R"({"customer_id":"a","time":"2019-04-30","amount":5,"currency":"EUR"})"), kDecoded);
  EXPECT_THAT(Decode(R"({"customer_id":"a","time":"2019-04-30","amount":5,"currency":"JPY"})"),
              StartsWith("no_rate: JPY"));
}

TEST_F(RecordDecoderTest, FollowsARowThroughItsChanges) {
  const auto row = [](const char* customer, const char* total) {
    return fmt::format(R"({{"id":1,"customer_id":"{}","created_at":18016,"total":"{}"}})", customer, total);
  };
  ASSERT_EQ(DecodeChange("c", "null", row("a", "5.000")), kDecoded);
  const Event created = events_[0];
  ASSERT_EQ(DecodeChange("u", row("a", "5"), row("a", "7")), "a 2019-04-30 purchase 7");
  EXPECT_EQ(events_[0].id, created.id);
  EXPECT_GT(events_[0].revision, created.revision);
  EXPECT_EQ(DecodeChange("u", row("a", "7"), row("b", "7")), "b 2019-04-30 purchase 7; a 2019-04-30 retract 0");
  ASSERT_EQ(DecodeChange("d", row("b", "7"), "null"), "b 2019-04-30 retract 0");
  EXPECT_EQ(events_[0].id, created.id);
  EXPECT_EQ(Decode("", R"({"id":1})"), "");
  EXPECT_THAT(DecodeChange("d", R"({"id":1})", "null"), HasSubstr("REPLICA IDENTITY"));
  EXPECT_THAT(DecodeChange("c", "null", row("a", "AfQ=")), HasSubstr("decimal.handling.mode=string"));
}

TEST_F(RecordDecoderTest, RetractsARowThatChangesIntoOneToSkip) {
  Use({.map = {"customer_id=payload.after.who", "time=after.at", "kind=state[void=skip,*=purchase]"}});
  EXPECT_EQ(DecodeChange("u", "null", R"({"who":"a","at":18016,"state":"void"})"), "a 2019-04-30 retract 0");
}

}  // namespace
}  // namespace segue
