ARG BASE
FROM ${BASE} AS build
ARG BACKEND
RUN apt-get update && apt-get install --yes ccache cmake ninja-build
COPY . /src
RUN --mount=type=cache,target=/root/.cache/ccache \
    cmake -S /src -B /build -G Ninja -DBACKEND=${BACKEND} -DCMAKE_CXX_COMPILER_LAUNCHER=ccache && cmake --build /build

FROM build AS test
ENTRYPOINT ["/bin/sh", "-c", "PATH=/build/bin:$PATH exec \"$@\"", "entrypoint"]

FROM ${BASE} AS release
COPY --from=build /build/bin /usr/local/bin
