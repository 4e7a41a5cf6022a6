FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# Naming the target keeps static linking away from procedural macros, which cannot have it.
RUN target=$(rustc --print host-tuple) \
    && RUSTFLAGS='-C target-feature=+crt-static' cargo build --profile dist --locked --target "$target" --package holdfast \
    && cp "target/$target/dist/holdfast" /holdfast

FROM scratch
COPY --from=build /holdfast /holdfast
# By number, so that the kubelet can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["/holdfast"]
