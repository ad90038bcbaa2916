# `make image` needs no container engine. This file is for those who build with one, and gives the same program:
#   docker build --build-arg VERSION=v2.1.0 --build-arg COMMIT=$(git rev-parse --short=12 HEAD) .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum go.work go.work.sum ./
COPY gate/go.mod gate/go.sum gate/
RUN go mod download
COPY api api
COPY cmd cmd
COPY gate gate
COPY internal internal
# The Makefile has the flags and the exact version of Go, which Go downloads if this image has another.
COPY Makefile ./
ARG TARGETARCH
ARG VERSION
ARG COMMIT
RUN make bin/image/linux/$TARGETARCH/manager IMAGE_PLATFORMS=linux/$TARGETARCH

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/image/linux/*/manager /manager
# Numeric, so that a kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/manager"]
