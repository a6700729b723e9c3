ARG GO_IMAGE=golang:1.26

FROM --platform=$BUILDPLATFORM ${GO_IMAGE} AS build
ARG TARGETARCH
ARG VERSION
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /out/berth ./cmd/berth && \
    mkdir /out/data

FROM scratch
# Public roots, for an etcd whose certificate has one.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/berth /usr/local/bin/berth
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
# On this address the server refuses to start without BERTH_TOKEN or BERTH_NO_AUTH.
ENV BERTH_LISTEN=:7654 BERTH_DATA=/data BERTH_LOG_FORMAT=json BERTH_DRAIN_DELAY=5s PATH=/usr/local/bin
VOLUME /data
EXPOSE 7654
HEALTHCHECK --interval=10s --timeout=6s --start-period=30s CMD ["berth", "probe"]
ENTRYPOINT ["berth"]
CMD ["serve"]
