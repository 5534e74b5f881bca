FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/dreamkin UV_PYTHON_DOWNLOADS=never
# The dependencies change less often than the code, so they are a layer of their own.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY README.md LICENSE ./
COPY bot bot
COPY memory memory
COPY personality personality
RUN uv sync --locked --no-dev --no-editable

FROM python:3.12-slim-bookworm
# llama.cpp, which runs the built-in model, links against OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 dreamkin \
    && install -d -o dreamkin -g dreamkin -m 700 /dreamkin /dreamkin/data /home/dreamkin/.cache
COPY --from=build /opt/dreamkin /opt/dreamkin
ENV PATH=/opt/dreamkin/bin:$PATH DREAMKIN_HOME=/dreamkin
USER dreamkin
WORKDIR /home/dreamkin
ENTRYPOINT ["dreamkin"]
CMD ["run"]
