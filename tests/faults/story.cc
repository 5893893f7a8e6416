#include "faults/story.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/random.h"

namespace segue {

Story::Story(uint64_t seed) {
  constexpr int kCustomers = 120;
  constexpr int kOrders = 500;
  constexpr Timestamp kStart = 18'000 * kDay;
  Random random(seed);
  std::array<int64_t, kPartitions> ends{};
  const auto send = [&](std::string value, int partition) {
    records.push_back({{kTopic, partition}, "", std::move(value)});
    return ends[partition]++;
  };
  const auto anywhere = [&] { return static_cast<int>(random.Below(kPartitions)); };

  for (int order = 0; order < kOrders; ++order) {
    const Timestamp time = kStart + order * (180 * kDay / kOrders) + random.Below(12 * 3600) * kSecond;
    const auto event = [&](const std::string& customer, const std::string& fields) {
      ++applied;
      return fmt::format(R"({{"customer_id":"{}","time":"{}",{}}})", customer, FormatTime(time), fields);
    };
    const size_t rank = random.Below(1 + random.Below(kCustomers));
    const std::string customer = fmt::format("c{}", rank);
    // Half of the customers start to spend far more, which gives the gate something to decide.
    const int64_t amount = 5 + random.Below(50) + (order > kOrders / 2 && rank % 2 == 0 ? 500 : 0);
    const std::string sale = fmt::format(R"("order_id":"o{}","amount":{})", order, amount);
    last_sale = std::max(last_sale, time);
    ++customers[customer].orders;
    customers[customer].money += amount;

    if (order % 10 == 0) {
      const std::string retried = event(customer, fmt::format(R"({},"event_id":"e{}")", sale, order));
      send(retried, anywhere());
      send(retried, anywhere());
      ++duplicates;
    } else {
      send(event(customer, sale), anywhere());
    }
    if (order % 17 == 0) {
      send(event(customer, fmt::format(R"("kind":"refund","order_id":"o{}","amount":3)", order)), anywhere());
      customers[customer].money -= 3;
    }
    if (order % 23 == 0) {
      const int partition = anywhere();
      rejects.emplace(partition, send("{not json", partition));
    }
    // An erasure sets off a checkpoint and a trim. These customers never bought, so no model depends on its timing.
    if (order % 60 == 30) {
      const int partition = anywhere();
      send(event(fmt::format("erased{}", order), R"("kind":"refund","amount":1)"), partition);
      send(event(fmt::format("erased{}", order), R"("kind":"erase")"), partition);
    }
  }
}

}  // namespace segue
