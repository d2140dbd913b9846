# Two targets: `training` has every command, and `serving`, the default, has no training library.
# The base can be any Debian image that has Python 3.11 or later as `python3`, with venv.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS base
ENV PATH=/opt/ensemblist/bin:/usr/local/bin:/usr/sbin:/usr/bin:/bin \
    ENSEMBLIST_REGISTRY=/models \
    ENSEMBLIST_HOST=0.0.0.0
RUN useradd --uid 10001 --create-home ensemblist && install -d -o ensemblist /models
ENTRYPOINT ["ensemblist"]

FROM base AS installed
WORKDIR /source
COPY constraints.txt deploy/requirements-serving.txt ./
RUN python3 -m venv /opt/ensemblist \
 && pip install --no-cache-dir -c constraints.txt -r requirements-serving.txt
COPY . .
# -P, so that the kernels are compiled beside the installed package and not beside the source.
RUN pip install --no-cache-dir --no-deps . \
 && cp deploy/portable-kernels.pth /opt/ensemblist/lib/python3*/site-packages/ \
 && python -P -c "import ensemblist_service.app, ensemblist.graph.jit as jit; jit.warm_up()"

FROM installed AS training
# LightGBM needs OpenMP.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends libgomp1 \
 && rm -r /var/lib/apt/lists/* \
 && pip install --no-cache-dir -c constraints.txt ".[all]"
USER 10001
WORKDIR /home/ensemblist

FROM installed AS trimmed
RUN apt-get update \
 && apt-get install --yes --no-install-recommends binutils \
 && pip uninstall --yes pip setuptools \
 && cd /opt/ensemblist/lib/python3*/site-packages \
 && strip --strip-unneeded _polars_runtime_*/*.so llvmlite/binding/*.so uvloop/*.so \
 && find . -type d -name tests -prune -exec rm -r {} +

FROM base AS serving
COPY --from=trimmed /opt/ensemblist /opt/ensemblist
USER 10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=3s --start-period=60s CMD ["python", "-c", \
    "import http.client, os; probe = http.client.HTTPConnection('127.0.0.1', os.getenv('ENSEMBLIST_PORT', 8000)); probe.request('GET', '/health/ready'); exit(probe.getresponse().status != 200)"]
CMD ["serve"]
