import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;

/**
 * Keeps each customer's facts, dropping those whose id it has seen. As in Segue, features are computed when they are
 * read, since they change with time alone.
 *
 * <p>A customer's record holds a count of pages and their latest facts, so most events cost one get and one put. Full
 * pages and their ids move to keys of their own, which keeps a heavy customer's cost per event constant.
 */
final class Ledgers implements Processor<Bytes, byte[], Void, Void> {
  static final String STORE = "ledgers";
  static final String HEADER =
      "customer_id,recency_days,frequency,monetary,tenure_days,avg_spending,freq_30d,freq_90d,spend_30d,spend_90d,"
          + "avg_gap_days,refund_rate,unique_services";

  private static final int HEAD = 4, FULL = HEAD + 24 * Facts.SIZE;
  private static final byte PAGE_KEY = 0, ID_KEY = 1;
  private static final double DAY = 86400, UNIT = 1e6;

  private final LongAdder handled;
  private KeyValueStore<Bytes, byte[]> store;

  Ledgers(LongAdder handled) {
    this.handled = handled;
  }

  @Override
  public void init(ProcessorContext<Void, Void> context) {
    store = context.getStateStore(STORE);
  }

  @Override
  public void process(Record<Bytes, byte[]> record) {
    add(record.key(), record.value());
    handled.increment();
  }

  private void add(Bytes customer, byte[] fact) {
    byte[] stored = store.get(customer);
    ByteBuffer ledger = ByteBuffer.wrap(stored == null ? new byte[HEAD] : stored);
    long id = ByteBuffer.wrap(fact).getLong(Facts.ID);
    int pages = ledger.getInt(0);
    for (int at = HEAD; at < ledger.limit(); at += Facts.SIZE) {
      if (ledger.getLong(at + Facts.ID) == id) return;
    }
    if (pages > 0 && store.get(key(ID_KEY, customer, id)) != null) return;
    if (ledger.limit() == FULL) {
      store.put(key(PAGE_KEY, customer, pages), stored);
      for (int at = HEAD; at < FULL; at += Facts.SIZE) {
        store.put(key(ID_KEY, customer, ledger.getLong(at + Facts.ID)), new byte[1]);
      }
      ledger = ByteBuffer.allocate(HEAD).putInt(0, pages + 1);
    }
    byte[] grown = Arrays.copyOf(ledger.array(), ledger.limit() + Facts.SIZE);
    System.arraycopy(fact, 0, grown, ledger.limit(), Facts.SIZE);
    store.put(customer, grown);
  }

  private static Bytes key(byte kind, Bytes customer, long number) {
    return Bytes.wrap(ByteBuffer.allocate(9 + customer.get().length).put(kind).put(customer.get()).putLong(number).array());
  }

  static boolean isCustomer(Bytes key) {
    return key.get()[0] > ID_KEY;
  }

  /** The features of HEADER, as of `now` in seconds. */
  static double[] features(ReadOnlyKeyValueStore<Bytes, byte[]> store, Bytes customer, byte[] head, long now) {
    List<ByteBuffer> facts = new ArrayList<>();
    for (int page = 0, pages = ByteBuffer.wrap(head).getInt(0); page <= pages; page++) {
      byte[] bytes = page == pages ? head : store.get(key(PAGE_KEY, customer, page));
      for (int at = HEAD; at < bytes.length; at += Facts.SIZE) facts.add(ByteBuffer.wrap(bytes, at, Facts.SIZE).slice());
    }
    facts.sort(Comparator.comparingLong(fact -> fact.getLong(Facts.TIME)));
    Set<Long> orders = new HashSet<>();
    Set<Integer> categories = new HashSet<>();
    long first = facts.get(0).getLong(Facts.TIME), lastPurchase = first, firstOrder = 0, lastOrder = 0;
    double purchased = 0, refunded = 0, orders30 = 0, orders90 = 0, spend30 = 0, spend90 = 0;
    for (ByteBuffer fact : facts) {
      long time = fact.getLong(Facts.TIME);
      double amount = fact.getLong(Facts.AMOUNT);
      if (fact.get(Facts.REFUND) != 0) {
        refunded += amount;
        continue;
      }
      int in30 = now - time < 30 * DAY ? 1 : 0, in90 = now - time < 90 * DAY ? 1 : 0;
      lastPurchase = time;
      purchased += amount;
      spend30 += in30 * amount;
      spend90 += in90 * amount;
      if (fact.getInt(Facts.CATEGORY) != 0) categories.add(fact.getInt(Facts.CATEGORY));
      if (!orders.add(fact.getLong(Facts.ORDER))) continue;
      if (orders.size() == 1) firstOrder = time;
      lastOrder = time;
      orders30 += in30;
      orders90 += in90;
    }
    return new double[] {
      (now - lastPurchase) / DAY, orders.size(), (purchased - refunded) / UNIT, (now - first) / DAY,
      ratio(purchased / UNIT, orders.size()), orders30, orders90, spend30 / UNIT, spend90 / UNIT,
      ratio((lastOrder - firstOrder) / DAY, orders.size() - 1), refunded > purchased ? 1 : ratio(refunded, purchased),
      categories.size()
    };
  }

  private static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
  }
}
