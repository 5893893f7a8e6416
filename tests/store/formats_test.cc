#include <gmock/gmock.h>

#include "base/random.h"
#include "store/event_pack.h"
#include "store/journal.h"
#include "store/privacy.h"
#include "store/stored.h"

namespace segue {
namespace {

const std::string kIds[] = {"7", "007", std::string(kMaxCustomerIdBytes, 'x'), "Zoë"};

std::vector<Event> RandomEvents(Random& random, int count) {
  const auto sometimes = [&](uint64_t value) { return random.Below(2) ? value : 0; };
  const auto any_time = [&] {
    return kEarliestTime + static_cast<Duration>(random.Below(kLatestTime - kEarliestTime));
  };
  std::vector<Event> events(count);
  for (Event& event : events) {
    event = {.customer_id = kIds[random.Below(4)],
             .time = random.Below(2) ? any_time() : 0,
             .amount = static_cast<Money>(sometimes(random.Below(kMaxMoney + 1))),
             .order = sometimes(random.Below(3)),
             .id = sometimes(random()),
             .revision = static_cast<int64_t>(sometimes(random() >> 1)),
             .scheduled_at = random.Below(2) ? any_time() : kNever,
             .category = static_cast<uint32_t>(sometimes(random())),
             .occurrence = static_cast<uint32_t>(sometimes(random())),
             .duration_minutes = static_cast<uint16_t>(sometimes(random())),
             .kind = static_cast<EventKind>(sometimes(random.Below(10)))};
  }
  return events;
}

TEST(EventPack, GivesBackEveryField) {
  Random random(1);
  EventPacker packer;
  for (int round = 0; round < 100; ++round) {
    const std::vector<Event> events = RandomEvents(random, round);
    for (const Event& event : events) packer.Add(event);
    const std::string packed = packer.Take();
    std::vector<Event> unpacked;
    ASSERT_TRUE(UnpackEvents(packed, unpacked).ok());
    ASSERT_EQ(unpacked, events);
  }
}

TEST(EventPack, DamageIsRefusedOrYieldsValidEvents) {
  Random random(2);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    EventPacker packer;
    for (const Event& event : RandomEvents(random, 5)) packer.Add(event);
    std::string packed = packer.Take();
    packed[random.Below(packed.size())] = static_cast<char>(random());
    if (round % 2) packed.resize(random.Below(packed.size()));
    std::vector<Event> events;
    refused += !UnpackEvents(packed, events).ok();
    for (const Event& event : events) {
      ASSERT_TRUE(event.time >= kEarliestTime && event.time < kLatestTime && event.amount >= 0 &&
                  !event.customer_id.empty());
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(Journal, ALargeLedgerSpansRecordsThatEachNameTheirCustomer) {
  JournalWriter writer;
  writer.Select("big");
  for (int i = 0; i < 100'000; ++i)
    writer.Write({.operation = Operation::kAdd, .fact = Fact(i, EventKind::kPurchase, 1, 0, i)});
  const std::vector<std::string> records = writer.Take();
  EXPECT_GT(records.size(), 1);
  int next = 0;
  for (const std::string& operations : records) {
    EXPECT_LT(operations.size(), kMaxRecordBytes);
    JournalRecord record;
    ASSERT_TRUE(record.Read(operations).ok());
    ASSERT_EQ(record.groups().size(), 1);
    EXPECT_EQ(record.groups()[0].customer.id, "big");
    record.groups()[0].ForEachEntry([&](const JournalEntry& entry) { ASSERT_EQ(entry.fact.value(), next++); });
    EXPECT_FALSE(record.Read(operations.substr(0, operations.size() - 1)).ok());
  }
  EXPECT_EQ(next, 100'000);
}

TEST(Stored, ANewerFormatIsRefusedByName) {
  wire::Stored stored;
  stored.set_format(kStoredFormat + 1);
  const std::string bytes = stored.SerializeAsString();
  const absl::Status status = ReadStored({"segue.ledgers", 3}, {.offset = 9, .value = bytes}).status();
  EXPECT_TRUE(absl::IsFailedPrecondition(status));
  EXPECT_THAT(std::string(status.message()), testing::HasSubstr("segue.ledgers[3] at offset 9 has stored format 2"));
}

TEST(Pseudonym, IsTruncatedHmacSha256) {
  // RFC 4231, test case 2.
  EXPECT_EQ(Pseudonym("Jefe", "what do ya want for nothing?"), "5bdcc146bf60754e6a042426089575c7");
}

}  // namespace
}  // namespace segue
