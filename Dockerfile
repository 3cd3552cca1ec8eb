ARG BUILDER=golang:1.26

FROM ${BUILDER} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
# Without gRPC's tracing pages, noded is a seventh smaller.
RUN CGO_ENABLED=0 go build -trimpath -tags grpcnotrace -ldflags "-s -w -X kindred/internal/version.release=${VERSION}" \
        -o /out/bin/ ./cmd/noded ./cmd/netctl ./deploy/testbed \
    && mkdir -p /out/mounts/data /out/mounts/credentials

FROM scratch
# For an MQTT broker with a public certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/bin/ /usr/local/bin/
# A new volume takes the owner of the folder that it is mounted on.
COPY --from=build --chown=65532:65532 /out/mounts/ /
USER 65532:65532
# Where a node with no --data-dir makes its folder.
ENV STATE_DIRECTORY=/data
EXPOSE 7400 7401 7401/udp 7402
CMD ["noded"]
