# The team server on PostgreSQL, for a TLS proxy on this machine. This file has not been run: see docs/team-server.md.
services:
  odoogate:
    build: .
    command: ["serve"] # add "--allow-write" for changes
    environment:
      ODOO_URL: ${ODOO_URL:?the address of your Odoo}
      ODOO_DB: ${ODOO_DB:-}
      ODOOGATE_PUBLIC_URL: ${ODOOGATE_PUBLIC_URL:-}
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1} # the proxy's address, as the container sees it
      ODOOGATE_MASTER_KEY: ${ODOOGATE_MASTER_KEY:?make one with openssl rand -hex 32}
      ODOOGATE_STORE_URL: postgresql://odoogate:${STORE_PASSWORD:?make one with openssl rand -hex 16}@store/odoogate
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      store: { condition: service_healthy }
    stop_grace_period: 60s
    restart: unless-stopped
  store:
    image: postgres:17
    environment:
      POSTGRES_USER: odoogate
      POSTGRES_PASSWORD: ${STORE_PASSWORD:?make one with openssl rand -hex 16}
    healthcheck:
      test: ["CMD", "pg_isready", "--username", "odoogate"]
      interval: 5s
    volumes: ["store:/var/lib/postgresql/data"]
    restart: unless-stopped
volumes:
  store:
