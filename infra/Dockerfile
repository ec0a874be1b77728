# Build from the repository's root: docker build -f infra/Dockerfile -t corrocast .
FROM python:3.11-slim AS build
WORKDIR /build
COPY requirements.txt ./
RUN python -m venv /opt/corrocast \
    && /opt/corrocast/bin/pip install --no-cache-dir --no-deps -r requirements.txt
COPY . .
RUN /opt/corrocast/bin/pip install --no-cache-dir --no-deps --no-build-isolation .

FROM python:3.11-slim
COPY --from=build /opt/corrocast /opt/corrocast
RUN useradd --uid 1000 --create-home corrocast && install -d -o corrocast /site
ENV PATH=/opt/corrocast/bin:$PATH
USER 1000
WORKDIR /site
EXPOSE 3000
# Refuses to start without CORROCAST_API_KEY, as it must listen beyond loopback.
CMD ["corrocast", "up", "--host", "0.0.0.0", "--port", "3000"]
