ARG GO_IMAGE=golang:1.26
FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /hmmd ./cmd/hmmd

FROM scratch
COPY --from=build /hmmd /hmmd
USER 65532:65532
ENV HMMD_LISTEN=:8080
EXPOSE 8080
ENTRYPOINT ["/hmmd"]
