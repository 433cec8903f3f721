# forge-tui, headless. See docs/unattended.md. Build on this image to add what your project's checks need.
FROM python:3.13-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git openssh-client ripgrep \
    && rm -rf /var/lib/apt/lists/*

# This checkout, unless you name something else that pip can install.
ARG FORGE_TUI_SOURCE=/source
RUN --mount=target=/source python -m venv /opt/forge-tui \
    && /opt/forge-tui/bin/pip install --no-cache-dir "$FORGE_TUI_SOURCE" \
    && ln -s /opt/forge-tui/bin/forge-tui /usr/local/bin/

# The user's id is the project owner's, and is only known when the container starts.
RUN install --directory --mode=1777 /home/forge
ENV HOME=/home/forge
USER 1000:1000
WORKDIR /project
ENTRYPOINT ["forge-tui"]
CMD ["--help"]
