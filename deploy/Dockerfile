# From the repository's root: docker build -f deploy/Dockerfile -t firstcopy:0.2.0 .
FROM python:3.13-slim AS build
# Add `msk` for AWS IAM: --build-arg EXTRAS=registry,msk
ARG EXTRAS=registry
COPY pyproject.toml README.md /source/
COPY src /source/src
RUN python -m venv --without-pip /opt/firstcopy \
 && python -m pip --python /opt/firstcopy/bin/python install --no-cache-dir "/source[$EXTRAS]" \
 && /opt/firstcopy/bin/python -m firstcopy.cli.precompile

FROM python:3.13-slim
COPY --from=build /opt/firstcopy /opt/firstcopy
RUN install -d -o 65532 -g 65532 /var/lib/firstcopy
# A processor that the image's kernels do not suit compiles its own into /tmp.
ENV PATH=/opt/firstcopy/bin:$PATH NUMBA_CACHE_DIR=/tmp/kernels
USER 65532:65532
WORKDIR /var/lib/firstcopy
EXPOSE 9464
ENTRYPOINT ["firstcopy"]
CMD ["run", "--listen", "0.0.0.0:9464"]
