# Debian rather than Alpine: the locks of an archive in a folder need glibc.
FROM node:24-slim AS build
WORKDIR /src
COPY . .
ENV TURBO_TELEMETRY_DISABLED=1
RUN npm ci --ignore-scripts --include-workspace-root --workspace cli --workspace web
RUN npm run build && npm pack --ignore-scripts
RUN npm install --global --prefix /opt/spoor --ignore-scripts ./spoor-*.tgz

FROM node:24-slim
COPY --from=build /opt/spoor /opt/spoor
RUN install -d -o 1000 -g 1000 /var/lib/spoor
ENV PATH=/opt/spoor/bin:$PATH SPOOR_STATE_DIR=/var/lib/spoor
# A number, so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /var/lib/spoor
EXPOSE 7766
ENTRYPOINT ["spoor"]
CMD ["--help"]
