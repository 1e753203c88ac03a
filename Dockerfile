FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X hookonce/internal/version.stamped=$VERSION" -o /out/ ./cmd/...

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/local/go/lib/time/zoneinfo.zip /usr/share/
COPY --from=build /out/ /usr/local/bin/
ENV PATH=/usr/local/bin
ENV ZONEINFO=/usr/share/zoneinfo.zip
ENV HOOKONCE_CONFIG=/etc/hookonce/hookonce.yaml
ENV HOOKONCE_ADMIN_LISTEN=:9090
USER 65532:65532
EXPOSE 8080 9090
# The other programs are receiver and worker.
CMD ["hookonce", "--help"]
