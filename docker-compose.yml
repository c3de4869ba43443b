# docker compose up                          serve models/ on localhost:8000, or the demo while it is empty
# docker compose run --rm train sales.csv    add a version to models/; with --promote it goes live at once
# docker compose up proxy                    three replicas behind nginx, on localhost:8080
name: hammerprice

x-confined: &confined
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true

x-hammerprice: &hammerprice
  <<: *confined
  build:
    context: .
    args: [BASE_IMAGE]

x-serving: &serving
  <<: *hammerprice
  command: [serve, --or-demo]
  environment:
    # Safe only because every port below is published on 127.0.0.1. Remove it before changing that.
    HAMMERPRICE_ALLOW_KEYLESS: "1"
    HAMMERPRICE_API_KEYS:
    HAMMERPRICE_ALLOWED_HOSTS:
    HAMMERPRICE_CORS_ORIGINS:
    HAMMERPRICE_WORKERS:
  volumes:
    - ./models:/models:ro
    - kernels:/var/cache/hammerprice
  restart: unless-stopped
  stop_grace_period: 70s
  logging:
    driver: local  # rotates; the default driver lets an access log fill the disk

services:
  serve:
    <<: *serving
    ports: ["127.0.0.1:${PORT:-8000}:8000"]

  train:
    <<: *hammerprice
    profiles: [train]
    # Starts as root only to become the owner of models/, so that the new files are yours.
    user: root
    cap_add: [SETUID, SETGID]
    entrypoint:
      - sh
      - -c
      - >-
        exec setpriv --reuid "$$(stat -c %u /models)" --regid "$$(stat -c %g /models)" --clear-groups
        env -C /sales hammerprice train "$$@"
      - train
    command: []
    network_mode: none
    volumes:
      - ${SALES:-.}:/sales:ro
      - ./models:/models
      - training-kernels:/var/cache/hammerprice

  replica:
    <<: *serving
    profiles: [replicas]
    deploy:
      replicas: ${REPLICAS:-3}

  proxy:
    <<: *confined
    profiles: [replicas]
    image: nginx:1.28-alpine
    user: nginx
    entrypoint: [nginx, -e, stderr, -c, /etc/nginx/nginx.conf]
    volumes: ["./deploy/nginx.conf:/etc/nginx/nginx.conf:ro"]
    ports: ["127.0.0.1:${PROXY_PORT:-8080}:8080"]
    depends_on:
      replica:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 70s

volumes:
  kernels:
  training-kernels:
