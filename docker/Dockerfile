# From the repository's root: docker build -f docker/Dockerfile -t segue .
FROM debian:12-slim AS build
WORKDIR /src
COPY . /src
RUN ./run package

FROM debian:12-slim
COPY --from=build /src/build/segue_*.deb /tmp/
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /tmp/segue_*.deb \
 && apt-get clean && rm -rf /tmp/segue_*.deb /var/lib/apt/lists/* \
 && install -d -o 10001 -g 10001 /data
USER 10001:10001
WORKDIR /data
# Beyond loopback, Segue starts only with tokens or client certificates.
ENV SEGUE_SERVER_DATA=/data SEGUE_SERVER_GRPC=0.0.0.0:50051 SEGUE_SERVER_HTTP=0.0.0.0:8080
EXPOSE 50051 8080
ENTRYPOINT ["segue"]
CMD ["up"]
