name: dgraphon

x-image: &image
  image: dgraphon
  pull_policy: never
  init: true

x-member: &member
  <<: *image
  environment:
    DASK_CONFIG: /tls/dask.yaml
    # Passed on from your shell, if set there.
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:
    AWS_ENDPOINT_URL:
  volumes:
    - tls:/tls:ro
    - runs:/runs
    - ${GRAPHS:?Set GRAPHS to the folder that holds your graphs}:/graphs:ro

services:
  keys:
    <<: *image
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    command: [/opt/dgraphon/make-keys.sh, /tls]
    network_mode: none
    volumes:
      - tls:/tls

  # No port is published, and a connection from this host needs the key.
  scheduler:
    <<: *image
    command: [dask, scheduler, --protocol, tls, --no-dashboard, --dashboard-address, "127.0.0.1:0"]
    environment:
      DASK_CONFIG: /tls/dask.yaml
    volumes:
      - tls:/tls:ro
    depends_on:
      keys: {condition: service_completed_successfully}
    restart: unless-stopped

  worker:
    <<: *member
    command:
      - dask
      - worker
      - tls://scheduler:8786
      - --nthreads=${WORKER_THREADS:-2}
      - --memory-limit=${WORKER_MEMORY:-4GB}
      - --no-dashboard
      - --dashboard-address=127.0.0.1:0
    scale: ${WORKERS:-2}
    depends_on: [scheduler]
    restart: unless-stopped

  client:
    <<: *member
    profiles: [client]
    depends_on: [worker]

volumes:
  tls:
  runs:
