import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;
import org.rocksdb.CompressionType;
import org.rocksdb.Options;

/**
 * Segue's peer: unkeyed events to customers' features, exactly once, in Kafka Streams.
 *
 * <p>Its arguments are the broker and a folder. One JVM runs many jobs, so that all but the first are warm. Each line
 * of standard input is a job: NAME TOPIC STORE EVENTS LIMIT_SECONDS AS_OF. The answer is the events handled, the
 * seconds and the CPU seconds; a job that finishes within its limit leaves its features in NAME.csv.
 */
public final class Features {
  /** Large, uncompressed tables, as befits a store that is written more than read. */
  public static final class RocksTuning implements RocksDBConfigSetter {
    @Override
    public void setConfig(String store, Options options, Map<String, Object> settings) {
      options.setWriteBufferSize(128 << 20).setCompressionType(CompressionType.NO_COMPRESSION);
      options.setMemtablePrefixBloomSizeRatio(0.05).setMemtableWholeKeyFiltering(true);
    }

    @Override
    public void close(String store, Options options) {}
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path folder = Path.of(arguments[1]);
    BufferedReader jobs = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = jobs.readLine()) != null; ) {
      String[] job = line.split(" ");
      int events = Integer.parseInt(job[3]);
      LongAdder handled = new LongAdder();
      KafkaStreams streams = new KafkaStreams(topology(job[1], job[2], events, handled).build(), settings(job[0], arguments));
      streams.start();
      // Joining the group and creating topics are not timed, and nor is the last commit.
      while (streams.state() != KafkaStreams.State.RUNNING) Thread.sleep(1);
      double start = seconds(), startCpu = cpuSeconds(), limit = Double.parseDouble(job[4]);
      while (handled.sum() < events && seconds() - start < limit) Thread.sleep(5);
      long done = handled.sum();
      String answer = done + " " + (seconds() - start) + " " + (cpuSeconds() - startCpu);
      if (done == events) export(streams, Long.parseLong(job[5]), folder.resolve(job[0] + ".csv"));
      streams.close(Duration.ofSeconds(60));
      System.gc();
      System.out.println(answer);
    }
  }

  private static StreamsBuilder topology(String topic, String kind, int events, LongAdder handled) {
    // The LRU store is a hash map, and much faster than the tree of inMemoryKeyValueStore. It never fills here.
    KeyValueBytesStoreSupplier supplier =
        kind.startsWith("rocksdb")
            ? Stores.persistentKeyValueStore(Ledgers.STORE)
            : Stores.lruMap(Ledgers.STORE, events / 2);
    StoreBuilder<?> store = Stores.keyValueStoreBuilder(supplier, Serdes.Bytes(), Serdes.ByteArray());
    StreamsBuilder builder = new StreamsBuilder().addStateStore(kind.endsWith("+cache") ? store.withCachingEnabled() : store);
    builder
        .stream(topic, Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .map((key, record) -> Facts.decode(record))
        .repartition(Repartitioned.with(Serdes.Bytes(), Serdes.ByteArray()))
        .process(() -> new Ledgers(handled), Ledgers.STORE);
    return builder;
  }

  private static Properties settings(String name, String[] arguments) {
    Properties settings = new Properties();
    settings.put("application.id", name);
    settings.put("bootstrap.servers", arguments[0]);
    settings.put("state.dir", arguments[1]);
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("num.stream.threads", Runtime.getRuntime().availableProcessors());
    settings.put("commit.interval.ms", Integer.getInteger("commit", 500));
    settings.put("poll.ms", 10);
    settings.put("max.task.idle.ms", -1);
    settings.put("buffered.records.per.partition", 20_000);
    settings.put("statestore.cache.max.bytes", 512L << 20);
    settings.put("rocksdb.config.setter", RocksTuning.class);
    settings.put("enable.metrics.push", false);
    settings.put("producer.batch.size", 512 << 10);
    settings.put("producer.linger.ms", 100);
    settings.put("producer.buffer.memory", 256L << 20);
    settings.put("consumer.max.poll.records", 10_000);
    settings.put("consumer.max.partition.fetch.bytes", 4 << 20);
    settings.put("consumer.fetch.max.wait.ms", 50);
    settings.put("consumer.receive.buffer.bytes", -1);
    return settings;
  }

  private static void export(KafkaStreams streams, long asOf, Path file) throws IOException {
    ReadOnlyKeyValueStore<Bytes, byte[]> store =
        streams.store(StoreQueryParameters.fromNameAndType(Ledgers.STORE, QueryableStoreTypes.keyValueStore()));
    List<KeyValue<Bytes, byte[]>> customers = new ArrayList<>();
    try (var entries = store.all()) {
      entries.forEachRemaining(entry -> { if (Ledgers.isCustomer(entry.key)) customers.add(entry); });
    }
    try (Writer out = Files.newBufferedWriter(file)) {
      out.write(Ledgers.HEADER + "\n");
      for (KeyValue<Bytes, byte[]> customer : customers) {
        out.write(new String(customer.key.get(), StandardCharsets.UTF_8));
        for (double value : Ledgers.features(store, customer.key, customer.value, asOf)) out.write("," + value);
        out.write('\n');
      }
    }
  }

  private static double seconds() {
    return System.nanoTime() / 1e9;
  }

  private static double cpuSeconds() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
  }
}
