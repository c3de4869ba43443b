# Any Debian-like image with Python 3.11 or newer will do.
ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/hammerprice \
    && /opt/hammerprice/bin/pip install --constraint constraints.txt .

FROM ${BASE_IMAGE}
# Kernels are compiled for the processor that they run on, so they live in a volume and not in the image.
RUN useradd --uid 10001 --no-create-home hammerprice \
    && install -d /models \
    && install -d -m 1777 /var/cache/hammerprice
COPY --from=build /opt/hammerprice /opt/hammerprice
ENV PATH=/opt/hammerprice/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/hammerprice \
    HAMMERPRICE_MODELS=/models \
    HAMMERPRICE_HOST=0.0.0.0 \
    HAMMERPRICE_PORT=8000
USER 10001
VOLUME /var/cache/hammerprice
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=180s \
    CMD ["python", "-c", "import os, sys, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ['HAMMERPRICE_PORT'])); c.request('GET', '/ready'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["hammerprice"]
CMD ["serve"]
