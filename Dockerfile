# docker build --tag errand .        See docs/deploying.md.

FROM node:22-bookworm-slim AS console
WORKDIR /console
COPY console/package.json console/package-lock.json console/.npmrc ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY console/ ./
RUN npm run build

FROM rust:1.95-bookworm AS binary
WORKDIR /source
COPY --from=console /console/dist /console
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    ERRAND_CONSOLE_DIR=/console cargo build --release --locked \
    && cp target/release/errand /errand

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data errand \
    && install --directory --owner errand --group errand --mode 0700 /data
COPY --from=binary /errand /usr/local/bin/errand
USER 10001:10001
# A SQLite workspace and its key, and the built-in models.
VOLUME /data
WORKDIR /data
ENV HOME=/data ERRAND_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=1m \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "--output", "/dev/null", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["errand"]
CMD ["serve"]
