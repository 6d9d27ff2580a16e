# Errand on PostgreSQL, on one machine. It reads two secrets from .env beside it: see docs/deploying.md.
name: errand

services:
  errand:
    build: ..
    restart: unless-stopped
    init: true
    # A stopping server gives its work in flight up to 30 s.
    stop_grace_period: 35s
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      ERRAND_DB: postgres://errand:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/errand
      ERRAND_SECRET_KEY: ${ERRAND_SECRET_KEY:?set it in deploy/.env}
      ERRAND_PUBLIC_URL: ${ERRAND_PUBLIC_URL:-http://localhost:8080}
      # With no value here, these are passed on only when .env has them.
      ERRAND_TRUSTED_PROXIES:
      ERRAND_ALLOW_HOSTS:
      ERRAND_LOG_FORMAT:
    # For a TLS proxy on this machine. A port on every address would also get past the host's firewall.
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - data:/data
      # Uploads and exports can be too large for memory.
      - /tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    stop_grace_period: 1m
    shm_size: 256mb
    command: [postgres, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    environment:
      POSTGRES_USER: errand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # By TCP: while the image sets a new database up, it answers on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=errand]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
