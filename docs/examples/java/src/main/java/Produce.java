import com.google.gson.Gson;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends one purchase to Kafka. Arguments: BROKERS TOPIC CUSTOMER AMOUNT */
public class Produce {
  public static void main(String[] args) throws Exception {
    var event = Map.of(
        "customer_id", args[2],
        "time", Instant.now().toString(),
        "amount", Double.parseDouble(args[3]),
        // Take these from your own system: an event that is sent again with the same id counts once.
        "order_id", UUID.randomUUID().toString(),
        "event_id", UUID.randomUUID().toString());

    Map<String, Object> settings = Map.of("bootstrap.servers", args[0]);
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.send(new ProducerRecord<>(args[1], args[2], new Gson().toJson(event))).get();
    }
  }
}
