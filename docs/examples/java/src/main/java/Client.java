import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.util.concurrent.TimeUnit;
import segue.v1.ActionsGrpc;
import segue.v1.DecideRequest;
import segue.v1.GetSegmentRequest;
import segue.v1.ScoringGrpc;
import segue.v1.Standing;

/** Asks for a customer's segment, and for an action. Arguments: HOST:PORT CUSTOMER */
public class Client {
  public static void main(String[] args) {
    var headers = new Metadata();
    var token = System.getenv("SEGUE_TOKEN");
    if (token != null) {
      headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
    }
    // Beyond this machine, use TlsChannelCredentials.
    var channel = Grpc.newChannelBuilder(args[0], InsecureChannelCredentials.create())
        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
        .build();
    try {
      var answer = ScoringGrpc.newBlockingStub(channel).withDeadlineAfter(30, TimeUnit.SECONDS)
          .getSegment(GetSegmentRequest.newBuilder().setCustomerId(args[1]).build());
      var segmented = answer.getStanding() == Standing.STANDING_SEGMENTED;
      System.out.println("segment: " + (segmented ? answer.getSegmentName() : answer.getStanding()));

      var decision = ActionsGrpc.newBlockingStub(channel).withDeadlineAfter(30, TimeUnit.SECONDS)
          .decide(DecideRequest.newBuilder().setCustomerId(args[1]).build());
      System.out.println("action: " + decision.getAction());
    } finally {
      channel.shutdownNow();
    }
  }
}
