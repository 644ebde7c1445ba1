# The image that `make image` builds, for those who have Docker. From the project's root:
#   docker build -f deploy/Dockerfile -t "drover:$(cat VERSION)" .
FROM debian:bookworm-slim AS build
WORKDIR /src
COPY tools/ tools/
RUN tools/install-deps build
COPY . .
RUN make && tools/image-root build/drover /image

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/drover"]
CMD ["run"]
