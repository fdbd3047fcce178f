services:
  dragoman:
    build:
      context: .
      args:
        MODELS: ${MODELS:-google-t5/t5-small}
        PRECISION: ${PRECISION:-int8}
    image: dragoman
    ports:
      - "${DRAGOMAN_PORT:-8000}:8000"
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import http.client, sys; c = http.client.HTTPConnection('127.0.0.1', 8000);
          c.request('GET', '/ready'); sys.exit(c.getresponse().status != 200)
      interval: 10s
      timeout: 5s
      start_period: 60s
