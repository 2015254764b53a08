FROM golang:1.26.8-alpine AS build
WORKDIR /src
ENV CGO_ENABLED=0
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY policies policies
ARG VERSION
RUN go build -ldflags "-s -w -X github.com/planreview/planreview/internal/render.release=$VERSION" -o planreview ./cmd/planreview

FROM alpine:3.22
# tini reaps the processes that a review leaves when it is stopped.
RUN apk add --no-cache ca-certificates git tini && adduser -D -u 10001 planreview && install -d -o 10001 -g 10001 -m 700 /data
COPY --from=build /src/planreview /usr/local/bin/planreview
USER 10001:10001
ENV PLANREVIEW_DATA_DIR=/data PLANREVIEW_LISTEN=:8080
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["tini", "--", "planreview"]
CMD ["serve"]
