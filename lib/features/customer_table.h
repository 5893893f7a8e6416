#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/short_text.h"

namespace segue {

// For an object within two cache lines.
template <typename T>
void PrefetchObject(const T& object) {
  __builtin_prefetch(&object);
  if (sizeof object > sizeof(uint64_t)) __builtin_prefetch(reinterpret_cast<const char*>(&object + 1) - 1);
  // Without this, GCC finds that the caller has no effect, and drops every call to it.
  asm volatile("");
}

// A customer's id in 16 bytes, on the heap only when it is longer than 15.
class CustomerId {
 public:
  CustomerId() = default;
  CustomerId(CustomerId&& other) noexcept { *this = std::move(other); }
  CustomerId& operator=(CustomerId&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~CustomerId() {
    if (on_heap()) delete[] view().data();
  }

  // To an empty one.
  void Assign(std::string_view id) {
    size_ = static_cast<uint8_t>(id.size());
    char* bytes = bytes_;
    if (on_heap()) {
      bytes = new char[size_];
      std::memcpy(bytes_, static_cast<const void*>(&bytes), sizeof bytes);
    }
    CopyShort(id, bytes);
  }

  std::string_view view() const {
    const char* bytes = bytes_;
    if (on_heap()) std::memcpy(static_cast<void*>(&bytes), bytes_, sizeof bytes);
    return {bytes, size_};
  }

 private:
  bool on_heap() const { return size_ > sizeof bytes_; }

  char bytes_[15] = {};
  uint8_t size_ = 0;
};

// An id with its hash, computed once.
struct CustomerKey {
  CustomerKey() = default;
  explicit CustomerKey(std::string_view customer_id) : id(customer_id), hash(StableHash(customer_id)) {}

  // Uses the hash's high half; tables use the low one.
  int Shard(int shards) const { return static_cast<int>((hash >> 32) * shards >> 32); }

  std::string_view id;
  uint64_t hash = 0;
};

// Customers in order of arrival, with an index by id. Unlike in a general map, customers never move, their positions
// are stable (for cursors that span several calls), and both steps of a look-up can be prefetched. `Customer` has the
// members `CustomerId id` and `uint32_t position`.
template <typename Customer>
class CustomerTable {
 public:
  const Customer* Find(const CustomerKey& key) const {
    for (size_t at = Home(key.hash); index_[at].position != 0; at = (at + 1) & mask()) {
      if (index_[at].hash != static_cast<uint32_t>(key.hash)) continue;
      const Customer& customer = (*this)[index_[at].position - 1];
      if (SameShort(customer.id.view(), key.id)) return &customer;
    }
    return nullptr;
  }
  Customer* Find(const CustomerKey& key) { return const_cast<Customer*>(std::as_const(*this).Find(key)); }
  // `earlier` is what Find gave before some customers were inserted or erased.
  Customer* FindAgain(const CustomerKey& key, Customer* earlier) {
    return earlier && !earlier->id.view().empty() ? earlier : Find(key);
  }

  // The id must be absent.
  Customer& Insert(const CustomerKey& key) {
    if (4 * (positions_ + size_t{1}) > 3 * index_.size()) {
      for (const Slot& slot : std::exchange(index_, std::vector<Slot>(2 * index_.size()))) {
        if (slot.position != 0) Place(slot);
      }
    }
    if (positions_ % kPageSize == 0) pages_.push_back(std::make_unique<Customer[]>(kPageSize));
    Customer& customer = (*this)[positions_];
    customer.id.Assign(key.id);
    customer.position = positions_++;
    Place({static_cast<uint32_t>(key.hash), positions_});
    return customer;
  }

  // Leaves a blank customer, with an empty id, in its position.
  void Erase(Customer& customer) {
    customer = {.position = customer.position};
    ++erased_;
  }

  void PrefetchIndex(const CustomerKey& key) const { PrefetchObject(index_[Home(key.hash)]); }
  void PrefetchCustomer(const CustomerKey& key) const {
    size_t at = Home(key.hash);
    while (index_[at].position != 0 && index_[at].hash != static_cast<uint32_t>(key.hash)) at = (at + 1) & mask();
    if (index_[at].position != 0) PrefetchObject((*this)[index_[at].position - 1]);
  }

  // Visits the customers whose hashes' low halves lie in [from, to), in no order. Such a range is the same in every
  // copy of the table, and costs only its own size. Includes the blanks.
  template <typename Visit>
  void ForEachInHashRange(uint64_t from, uint64_t to, Visit visit) const {
    const size_t last = Home(to - 1);
    for (size_t at = Home(from); at < Home(from) + index_.size() && (at <= last || index_[at & mask()].position != 0);
         ++at) {
      const Slot& slot = index_[at & mask()];
      if (slot.position != 0 && slot.hash >= from && slot.hash < to) visit(slot.hash, (*this)[slot.position - 1]);
    }
  }

  // Positions include the blanks.
  uint32_t positions() const { return positions_; }
  Customer& operator[](uint32_t position) { return pages_[position / kPageSize][position % kPageSize]; }
  const Customer& operator[](uint32_t position) const { return pages_[position / kPageSize][position % kPageSize]; }
  size_t size() const { return positions_ - erased_; }

 private:
  static constexpr uint32_t kPageSize = 512;

  struct Slot {
    uint32_t hash = 0;
    uint32_t position = 0;  // from 1
  };

  size_t Home(uint32_t hash) const { return uint64_t{hash} * index_.size() >> 32; }
  size_t mask() const { return index_.size() - 1; }
  void Place(Slot slot) {
    size_t at = Home(slot.hash);
    while (index_[at].position != 0) at = (at + 1) & mask();
    index_[at] = slot;
  }

  std::vector<Slot> index_ = std::vector<Slot>(16);
  std::vector<std::unique_ptr<Customer[]>> pages_;
  uint32_t positions_ = 0;
  size_t erased_ = 0;
};

}  // namespace segue
