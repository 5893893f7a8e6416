#include "input/vocabulary.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "input/text.h"

namespace segue::input {
namespace {

constexpr std::pair<EventKind, const char*> kKindWords[] = {
    {EventKind::kPurchase, "purchase purchased sale order buy payment paid charge receipt invoice"},
    {EventKind::kRefund, "refund refunded return returned creditnote chargeback"},
    {EventKind::kBooking, "booking booked scheduled pending upcoming"},
    {EventKind::kConfirmation, "confirmation confirmed confirm"},
    {EventKind::kReschedule, "reschedule rescheduled"},
    {EventKind::kCompleted, "completed complete attended arrived showed show done finished checkedin checkedout"},
    {EventKind::kCancellation, "cancellation cancelation cancelled canceled cancel latecancel latecancellation"},
    {EventKind::kNoShow, "noshow missed didnotattend dna absent"},
    {EventKind::kErase, "erase"},
    {EventKind::kRetract, "retract"}};

constexpr std::pair<ColumnMeaning, const char*> kColumnWords[] = {
    {{kCustomerId, false},
     "customerid customer customerno customernumber customercode customerkey customerref customeruniqueid custid "
     "custno client clientid clientno clientnumber clientcode userid memberid membernumber patientid buyerid "
     "shopperid kundennummer kundennr idcliente idclient"},
    {{kCustomerId, true},
     "user member patient buyer guestid accountid contactid customername clientname email customeremail clientemail "
     "emailaddress kunde cliente"},
    {{kTime, false},
     "time date datetime timestamp ts eventtime eventdate eventtimestamp occurredat invoicedate invoicedatetime "
     "orderdate ordertime orderdatetime ordertimestamp orderedat orderpurchasetimestamp purchasedate purchasetime "
     "purchasedat transactiondate transactiondt transactiontime transactiontimestamp transdate txndate saledate "
     "salesdate receiptdate bookedat bookedon datum fecha"},
    {{kTime, true}, "createdat created createdon createddate datecreated ordercreatedat day bookingdate scheduledday"},
    {{kKind, false}, "kind eventtype eventkind transactiontype"},
    {{kKind, true}, "type event"},
    {{kOrderId, false},
     "orderid order orderno ordernumber orderref invoice invoiceno invoiceid invoicenumber receipt receiptno "
     "receiptid receiptnumber basketid appointmentid bookingid"},
    {{kOrderId, true}, "transactionid transactionno transactionnumber txnid saleid ticketid ticketno billno"},
    {{kEventId, false}, "eventid eventuuid idempotencykey"},
    {{kAmount, false},
     "amount amountvalue total totalamount totalprice linetotal lineamount ordertotal orderamount ordervalue revenue "
     "sales salesamount saleamount netsales netamount purchaseamount transactionamount amountpaid grandtotal spend "
     "betrag importe montant"},
    {{kAmount, true}, "value subtotal"},
    {{kQuantity, false}, "quantity qty units quantityordered orderquantity lineitemquantity menge cantidad"},
    {{kUnitPrice, false}, "unitprice price priceeach priceperunit itemprice lineitemprice preis precio prix"},
    {{kCurrency, false}, "currency currencycode amountcurrency ordercurrency"},
    {{kCategory, false}, "category productcategory itemcategory categoryname service servicename"},
    {{kCategory, true}, "department productline producttype servicetype treatment"},
    {{kScheduledAt, false},
     "scheduledat scheduledfor slot slotstart appointmentdate appointmentday appointmenttime appointmentdatetime "
     "appointmentstart apptdate"},
    {{kDurationMinutes, false}, "durationminutes durationmin durationmins"},
    {{kDurationMinutes, true}, "duration"},
    {{kOutcome, false}, "outcome appointmentstatus attendance noshow"},
    {{kOutcome, true}, "status bookingstatus"}};

template <typename Meaning, size_t kSize>
auto IndexWords(const std::pair<Meaning, const char*> (&lists)[kSize]) {
  absl::flat_hash_map<std::string, Meaning> index;
  for (const auto& [meaning, words] : lists) {
    for (const absl::string_view word : absl::StrSplit(words, ' ')) index.emplace(word, meaning);
  }
  return index;
}

}  // namespace

std::optional<EventKind> KindNamed(std::string_view word) {
  if (word == "purchase") return EventKind::kPurchase;
  static const auto kinds = IndexWords(kKindWords);
  const auto found = kinds.find(Folded(word));
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

std::optional<ColumnMeaning> MeaningOf(const std::string& folded) {
  static const auto meanings = IndexWords(kColumnWords);
  const auto found = meanings.find(folded);
  return found == meanings.end() ? std::nullopt : std::optional(found->second);
}

bool HintsAtMoney(std::string_view folded) {
  constexpr std::string_view kHints[] = {"price", "amount", "amt", "total", "revenue", "spent", "spend", "cost"};
  return std::ranges::any_of(kHints, [&](std::string_view hint) { return folded.find(hint) != folded.npos; });
}

bool IsPlaceholderName(std::string_view id) {
  constexpr std::string_view kNames[] = {"walkin",    "walkins", "walkincustomer", "guest", "guestcustomer", "anon",
                                         "anonymous", "unknown", "cashcustomer",   "cash",  "nocustomer",    "none",
                                         "default",   "test",    "cashsale",       "na",    "null"};
  if (id == "-1" || id.find_first_not_of("0-") == id.npos) return true;
  return std::ranges::find(kNames, Folded(id)) != std::end(kNames);
}

}  // namespace segue::input
