import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.google.protobuf.CodedInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;

/** Decodes an event into its customer and a fixed-size fact, with streaming parsers and no reflection. */
final class Facts {
  // A fact's fields, by offset. Names are kept as hashes, and money in millionths.
  static final int ID = 0, TIME = 8, ORDER = 16, AMOUNT = 24, CATEGORY = 32, REFUND = 36, SIZE = 37;

  private static final JsonFactory JSON = new JsonFactory();

  private byte[] customer;
  private final ByteBuffer fact = ByteBuffer.allocate(SIZE);

  static KeyValue<Bytes, byte[]> decode(byte[] record) {
    Facts facts = new Facts();
    try {
      if (record[0] == '{') {
        facts.readJson(record);
      } else {
        facts.readProtobuf(record);
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return KeyValue.pair(Bytes.wrap(facts.customer), facts.fact.array());
  }

  private void readJson(byte[] record) throws IOException {
    try (JsonParser json = JSON.createParser(record)) {
      json.nextToken();
      for (String name; (name = json.nextFieldName()) != null; ) {
        json.nextToken();
        switch (name) {
          case "customer_id" -> customer = json.getText().getBytes(StandardCharsets.UTF_8);
          case "time" -> fact.putLong(TIME, seconds(json.getText()));
          case "kind" -> setKind(json.getText());
          case "order_id" -> fact.putLong(ORDER, hash(json.getText()));
          case "event_id" -> fact.putLong(ID, hash(json.getText()));
          case "category" -> fact.putInt(CATEGORY, (int) hash(json.getText()));
          case "amount" -> setAmount(json.getDoubleValue());
          default -> json.skipChildren();
        }
      }
    }
  }

  private void readProtobuf(byte[] record) throws IOException {
    CodedInputStream in = CodedInputStream.newInstance(record);
    for (int tag; (tag = in.readTag()) != 0; ) {
      switch (tag >> 3) {
        case 1 -> customer = in.readByteArray();
        case 2 -> {
          int limit = in.pushLimit(in.readRawVarint32());
          in.readTag();
          fact.putLong(TIME, in.readInt64());
          in.skipMessage();
          in.popLimit(limit);
        }
        case 3 -> setKind(in.readString());
        case 4 -> fact.putLong(ORDER, hash(in.readString()));
        case 5 -> fact.putLong(ID, hash(in.readString()));
        case 6 -> setAmount(in.readDouble());
        case 10 -> fact.putInt(CATEGORY, (int) hash(in.readString()));
        default -> in.skipField(tag);
      }
    }
  }

  private void setKind(String kind) {
    fact.put(REFUND, (byte) (kind.equals("refund") ? 1 : 0));
  }

  private void setAmount(double amount) {
    fact.putLong(AMOUNT, Math.round(amount * 1e6));
  }

  /** Reads only the form 2024-01-31T09:30:00Z, which is several times faster than Instant.parse. */
  private static long seconds(String time) {
    long day = LocalDate.of(digits(time, 0, 4), digits(time, 5, 7), digits(time, 8, 10)).toEpochDay();
    return day * 86400 + digits(time, 11, 13) * 3600 + digits(time, 14, 16) * 60 + digits(time, 17, 19);
  }

  private static int digits(String text, int from, int to) {
    return Integer.parseInt(text, from, to, 10);
  }

  /** FNV-1a. */
  private static long hash(String name) {
    long hash = 0xcbf29ce484222325L;
    for (int i = 0; i < name.length(); i++) {
      hash = (hash ^ name.charAt(i)) * 0x100000001b3L;
    }
    return hash;
  }
}
