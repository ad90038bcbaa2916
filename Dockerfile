FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum go.work go.work.sum ./
COPY gate/go.mod gate/go.sum gate/
RUN go mod download
COPY api api
COPY cmd cmd
COPY gate gate
COPY internal internal
ARG TARGETOS TARGETARCH VERSION COMMIT
RUN version=github.com/capaz-project/capaz/v2/internal/version && \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -funcalign=16 -X $version.release=$VERSION -X $version.commit=$COMMIT" \
      -o /manager ./cmd/manager

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /manager /manager
# Numeric, so that a kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/manager"]
