#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>

#include "input/event_order.h"
#include "input/reading.h"

namespace segue {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string Read(const std::string& text, const InputOptions& options = {}) {
  return Describe(ReadText(text, options));
}

const std::string kHeader = "customer_id,time,amount\n";

TEST(EventFile, ReadsEveryLayoutAlike) {
  for (const char* text : {
           "customer_id,time,amount\na,2019-04-30,12.5\nb,2019-05-01,3\n",
           "\ufeff CUSTOMER ID ,Time,Amount\r\nb,2019-05-01,3\r\n\r\n,,\r\n a , 2019-04-30 , \"12.5\"",
           "Sales, spring\n\nClient;Date;Total\ra;30.04.2019;12,50\rb;01.05.2019;3\r",
           "Client\tNote\tDate\tQty\tPrice\na\t\"two\nlines\"\t30/04/19\t5\t2.5\nb\t12\" \xe9\t01/05/19\t1\t3\n",
           "sep=|\nuser_id|ts|revenue|\na|1556582400|$12.50|\nb|1556668800000|$3|\n",
           R"(// exported
{"customer":{"id":"\u0061"},"time":"2019-04-30","amount":1.25e1}
              {"amount":"3","customerId":"b","time":20190501,"tags":[{"amount":9}]})",
       }) {
    EXPECT_EQ(Read(text), "a 2019-04-30 purchase 12.5; b 2019-05-01 purchase 3") << text;
  }
}

TEST(EventFile, SettlesOneFormatForTheWholeFileOrAsks) {
  EXPECT_THAT(Read(kHeader + "a,01/05/19,1\n"), HasSubstr("--date-order"));
  EXPECT_THAT(Read(kHeader + "a,19-04-30,1\n"), HasSubstr("--date-order"));
  EXPECT_THAT(Read(kHeader + "a,30/04/19,1\na,04/30/19,1\n"), HasSubstr("--date-order"));
  EXPECT_EQ(Read(kHeader + "a,01/05/19,1\n", {.date_order = DateOrder::kMonthFirst}), "a 2019-01-05 purchase 1");
  const std::string semicolons = "customer;date;total\na;2019-01-01;1.234\n";
  EXPECT_THAT(Read(semicolons), HasSubstr("--decimal-mark"));
  EXPECT_EQ(Read(semicolons + "a;2019-01-02;2,5\n"), "a 2019-01-01 purchase 1234; a 2019-01-02 purchase 2.5");
}

TEST(EventFile, LetsTheLastRowOfALargeFileSettleItsDates) {
  std::string text = kHeader;
  for (int i = 0; i < 100'000; ++i) text += "a,01/05/19,1\n";
  const auto files = ReadText(text + "a,30/05/19,1\n");
  ASSERT_EQ(files->events.size(), 100'001);
  EXPECT_EQ(FormatTime(files->events.front().time), "2019-05-01T00:00:00Z");
  EXPECT_EQ(files->events[99'999].occurrence, 100'000);
}

TEST(EventFile, ReadsTimesWithoutAZoneInTheCalendarsZone) {
  const std::string text = "Client,Date,Time\na,2019-01-30,3:50 PM\na,2019-07-30,15:50\na,2019-08-01,15:50Z\n";
  EXPECT_EQ(Describe(ReadTexts({{"a.csv", text}}, {}, *Calendar::InZone(kDay, "Europe/Paris"))),
            "a 2019-01-30T14:50:00Z purchase 0; a 2019-07-30T13:50:00Z purchase 0; a 2019-08-01T15:50:00Z purchase 0");
}

TEST(EventFile, AsksWhenTwoColumnsCouldFit) {
  EXPECT_THAT(Read("CustomerID,Client,Date\n1,2,2019-01-01\n"), HasSubstr(R"("CustomerID", "Client")"));
  EXPECT_EQ(Read("Customer,Customer ID,Date\nAna,2,2019-01-01\n"), "2 2019-01-01 purchase 0");
  const std::string grocery = "TRANSACTION_DT,CUSTOMER_ID,AMOUNT,SALES_PRICE\n2000-11-01,01,2,46\n";
  EXPECT_THAT(Read(grocery), AllOf(HasSubstr("\"AMOUNT\""), HasSubstr("\"SALES_PRICE\"")));
  EXPECT_THAT(Read(grocery, {.map = {"quantity=AMOUNT"}}), HasSubstr("\"SALES_PRICE\" may hold money"));
  EXPECT_EQ(Read(grocery, {.map = {"amount=sales price"}}), "01 2000-11-01 purchase 46");
}

TEST(EventFile, FollowsRules) {
  const std::string text = "who,day,at,cents,state\na,2019-01-01,10:00,1250,P\na,2019-01-02,11:00,300,R\nb,x,,1,V\n";
  EXPECT_EQ(Read(text, {.map = {"customer_id=who", "time=day+at", "amount=cents/100",
                                "events:kind=state[*=skip,p=purchase,R=refund]"}}),
            "a 2019-01-01T10:00:00Z purchase 12.5; a 2019-01-02T11:00:00Z refund 3");
  const std::string plain = kHeader + "a,2019-01-01,1\n";
  EXPECT_EQ(Read(plain, {.map = {"kind=refund", "amount="}}), "a 2019-01-01 refund 0");
  EXPECT_THAT(Read(plain, {.map = {"amount=totl"}}), HasSubstr("\"totl\""));
  EXPECT_THAT(Read(plain, {.map = {"other.csv:kind=refund"}}), HasSubstr("fits no file"));
  EXPECT_THAT(Read(plain, {.map = {"price=amount"}}), HasSubstr("unit_price"));
  EXPECT_THAT(Describe(ReadTexts({{"a.csv", plain}, {"b.csv", plain}}, {.map = {"amount=totl"}})),
              HasSubstr("fits no file"));
}

TEST(EventFile, TakesAnyNegativeForARefund) {
  EXPECT_EQ(Read("customer_id,time,kind,quantity,unit_price,amount\na,2019-01-01,refund,,,100\na,2019-01-02,,,,-100\n"
                 "a,2019-01-03,,-2,50,\na,2019-01-04,refund,-1,,-100\n"),
            "a 2019-01-01 refund 100; a 2019-01-02 refund 100; a 2019-01-03 refund 100; a 2019-01-04 refund 100");
}

TEST(EventFile, NeverAddsTwoCurrencies) {
  const std::string text = "customer_id,time,amount,currency\na,2019-01-01,10,EUR\na,2019-01-02,\"1,000\",jpy\n";
  EXPECT_THAT(Read(text), AllOf(HasSubstr("JPY"), HasSubstr("input.rates")));
  EXPECT_EQ(Read(text, {.currency = "EUR", .rates = {{"JPY", 0.006}}}),
            "a 2019-01-01 purchase 10; a 2019-01-02 purchase 6");
  EXPECT_THAT(Describe(ReadTexts({{"a.csv", "customer,date,Total (EUR)\na,2019-01-01,10\n"},
                                  {"b.csv", kHeader + "a,2019-01-01,¥1000\n"}})),
              HasSubstr("JPY cannot be added to EUR"));
}

TEST(EventFile, ReportsSkippedRowsByReason) {
  const auto files = ReadText(kHeader +
                                  "a,2019-01-01,1\n,2019-01-01,1\nNULL,2019-01-01,1\n\"b,2019-01-01,1\nc,2019-01-01,1\n"
                                  "d,2019-01-01,1,234\nWALK_IN,2019-01-01,1\ne,2019-01-01,1\nf,2019-01-1",
                              {.ignore_customers = {"WALK_IN"}});
  EXPECT_EQ(Describe(files), "a 2019-01-01 purchase 1; c 2019-01-01 purchase 1; e 2019-01-01 purchase 1");
  EXPECT_THAT(Summary(*files),
              AllOf(HasSubstr("9 rows read, 3 applied, 6 skipped"), HasSubstr("2 as no_customer"),
                    HasSubstr("line 3: ,2019-01-01,1"), HasSubstr("3 as bad_row"), HasSubstr("1 as ignored_customer")));
}

TEST(EventFile, PointsOutIdsThatDifferOnlyInUnicodeForm) {
  for (const std::string other : {"Zoe\u0308", "\uff3ao\u00eb"}) {
    const auto files = ReadText("email,date\nZo\u00eb,2019-01-01\n" + other + ",2019-01-02\n");
    EXPECT_THAT(Summary(*files), HasSubstr("count as two customers")) << other;
  }
}

TEST(EventFile, PointsOutIdsThatDifferOnlyInCaseAndJoinsPastedLabels) {
  const auto files =
      ReadText("email,date,service\nAna@x.org,2019-01-01,Hair cut\nana@x.org,2019-01-02,Hair\u00a0cut\n");
  EXPECT_THAT(Summary(*files), HasSubstr(R"("Ana@x.org" and "ana@x.org" count as two customers)"));
  EXPECT_EQ(files->events[0].category, files->events[1].category);
}

TEST(EventFile, RefusesWhatItCannotUse) {
  EXPECT_THAT(Read(kHeader + "a,2019-01-01,1\nb,soon,1\nc,later,1\n"), HasSubstr("2 of 3 rows are unusable"));
  EXPECT_THAT(Read(kHeader), HasSubstr("found no events"));
  EXPECT_THAT(Read("PAR1...."), HasSubstr("Parquet"));
  EXPECT_THAT(Read("PK\x03\x04...."), HasSubstr(".xlsx"));
  EXPECT_THAT(Read("\x1f\x8b\x08 cut short"), HasSubstr("gzip"));
  EXPECT_THAT(Read("[\n {\"a\": 1}]"), HasSubstr("jq -c"));
  EXPECT_THAT(Read(kHeader + "a,2019-01-01," + std::string(2 << 20, '1')), HasSubstr("input.max_record_bytes"));
  EXPECT_THAT(Read(kHeader + "Zo\xeb,2019-01-01,1\n"), HasSubstr("--encoding"));
  EXPECT_EQ(Read(kHeader + "Zo\xeb,2019-01-01,1\n", {.encoding = "windows-1252"}), "Zoë 2019-01-01 purchase 1");
}

TEST(EventFile, SplitsAnAppointmentIntoItsBookingAndItsOutcome) {
  EXPECT_EQ(Read("PatientId,AppointmentID,ScheduledDay,AppointmentDay,No-show\n"
                 "1,7,2016-04-27T18:38:08Z,2016-04-29T00:00:00Z,Yes\n"),
            "1 2016-04-27T18:38:08Z booking 0; 1 2016-04-29T23:59:59.999Z no_show 0");
  EXPECT_EQ(Read("Client,Booked At,Slot,Duration,Status,Total\na,2024-03-01,2024-03-14 10:00,45,Done,38.5\n"
                 "b,2024-03-02,2024-09-01 10:00,45,Cancelled,38.5\n"),
            "a 2024-03-01 booking 0; b 2024-03-02 booking 0; a 2024-03-14T10:45:00Z purchase 38.5; "
            "b 2024-03-14T10:45:00Z cancellation 0");
}

TEST(EventFile, DatesABookingWithOnlyASlotNoLaterThanTheLastEvent) {
  const auto files = ReadTexts({{"receipts.csv", "Client,Date,Amount\na,2018-07-31,5\n"},
                                {"bookings.csv", "Code,Date,Time\na,02/15/2019,11:00:00 AM\n"},
                                {"cancellations.csv", "Cancel Date,Code,Booking Date\n05/22/2018,a,05/24/2018\n"}},
                               {.map = {"customer_id=Code"}});
  ASSERT_EQ(Describe(files), "a 2018-05-22 cancellation 0; a 2018-07-31 purchase 5; a 2018-07-31 booking 0");
  EXPECT_EQ(FormatTime(files->events[0].scheduled_at), "2018-05-24T00:00:00Z");
  EXPECT_EQ(FormatTime(files->events[2].scheduled_at), "2019-02-15T11:00:00Z");
}

TEST(EventFile, SortsLikeAStableSortHoweverMuchIsInOrder) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<Event> events(random() % 60);
    for (size_t i = 0; i < events.size(); ++i) {
      const auto back = static_cast<Duration>(random() % (1 + round % 40) == 0 ? random() % 8 : 0);
      events[i] = {.time = (static_cast<Timestamp>(i / 2) - back) * (round % 2 ? 1 : kDay), .id = i};
    }
    std::vector<Event> expected = events;
    std::ranges::stable_sort(expected, {}, &Event::time);
    input::SortByTime(events);
    ASSERT_TRUE(events == expected) << round;
  }
}

// Large enough for several chunks and threads, with quoted lines that look like rows where a chunk starts.
TEST(EventFile, CountsEachRowAsOftenAsTheFileThatHasItMost) {
  using Row = std::tuple<Timestamp, std::string, Money>;
  std::mt19937_64 random(1);
  std::map<Row, uint32_t> expected;
  std::vector<std::pair<std::string, std::string>> texts;
  for (const char* name : {"a.csv", "b.csv", "c.csv"}) {
    std::string text = "customer_id,time,amount,note\n";
    std::map<Row, uint32_t> counts;
    for (int i = 0; i < 25'000; ++i) {
      const Row row{1'500'000'000'000 + random() % 500 * 98'765'432, std::to_string(random() % 20), random() % 3};
      text += fmt::format("{},{},{},\"\nx,2019-01-01,5,\nx,2019-01-01,5,\"\n", get<1>(row), get<0>(row), get<2>(row));
      expected[row] = std::max(expected[row], ++counts[row]);
    }
    texts.emplace_back(name, text);
  }
  const auto files = ReadTexts(texts);
  std::map<Row, uint32_t> seen;
  for (const Event& event : files->events) {
    const Row row{event.time, event.customer_id, event.amount / kMoneyUnit};
    ASSERT_EQ(event.occurrence, ++seen[row]);
  }
  EXPECT_TRUE(seen == expected);
  EXPECT_TRUE(std::ranges::is_sorted(files->events, {}, &Event::time));
}

}  // namespace
}  // namespace segue
