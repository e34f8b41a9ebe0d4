# The team server. This file has not been built: see docs/team-server.md.
FROM python:3.12-slim AS build
COPY pyproject.toml requirements.lock README.md LICENSE /project/
COPY src /project/src
COPY addons /project/addons
RUN python -m venv /opt/odoogate \
 && /opt/odoogate/bin/pip install --no-cache-dir --constraint /project/requirements.lock '/project[agent,server]'

FROM python:3.12-slim
COPY --from=build /opt/odoogate /opt/odoogate
RUN useradd --system --uid 10001 odoogate && install -d -o odoogate -m 700 /data
USER odoogate
ENV PATH=/opt/odoogate/bin:$PATH ODOOGATE_HOME=/data ODOOGATE_HOST=0.0.0.0
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/healthz', timeout=5)"]
ENTRYPOINT ["odoogate"]
CMD ["serve"]
