# Build from the repository's root: docker build -f deploy/Dockerfile -t dgraphon .
FROM python:3.12-slim

COPY pyproject.toml README.md /src/
COPY dgraphon /src/dgraphon
RUN pip install --no-cache-dir "/src[s3,formats]" && rm -r /src
COPY deploy/make-keys.sh deploy/nightly.py /opt/dgraphon/

# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 1000 --create-home dgraphon && install -d -o dgraphon /runs /tls
USER 1000
WORKDIR /runs

# With Dask's own malloc setting, every large array is paged in anew.
ENV MALLOC_TRIM_THRESHOLD_=67108864 MALLOC_MMAP_THRESHOLD_=33554432
CMD ["dgraphon", "--help"]
