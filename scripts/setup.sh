# shellcheck shell=bash
# What the scripts share: install what is missing, and build. Sourcing it moves to the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH=$PATH:/usr/local/cuda/bin:/usr/sbin
python=python3
missing=()

say() { printf '%s\n' "$*" >&2; }
has_program() { command -v "$1"; }
has_library() { pkg-config --exists "$1"; }
has_hdf5() { has_library hdf5 || has_program h5cc || has_program h5pcc; }
has_header() {
    local prefixes=${CMAKE_PREFIX_PATH:-}
    CPATH=${CPATH:-}:${prefixes//://include:}/include "${CC:-cc}" -E -include "$1" -x c /dev/null
}

# Reads lines of "DEBIAN_PACKAGE PROBE..." and installs the packages whose probes fail. Probes see
# environment modules and private prefixes too, which the package database does not. What cannot be
# installed is only named: some of it is optional, and CMake has the last word on the rest.
need_packages() {
    local package probe wanted=()
    while read -r package probe; do
        eval "$probe" &>/dev/null </dev/null || wanted+=("$package")
    done
    ((${#wanted[@]})) || return 0
    if ((EUID == 0)) && has_program apt-get >/dev/null; then
        say "Installing ${wanted[*]}"
        local apt=(apt-get -qq -y -o Acquire::Retries=1 -o DPkg::Lock::Timeout=300)
        [[ -n ${has_package_lists:-} ]] || "${apt[@]}" update || true
        has_package_lists=yes
        DEBIAN_FRONTEND=noninteractive "${apt[@]}" install --no-install-recommends "${wanted[@]}" \
            >/dev/null && return 0
    fi
    missing+=("${wanted[@]}")
    name_missing
}

name_missing() {
    ((${#missing[@]} == 0)) ||
        say "Missing, by their Debian names. As root: apt-get install ${missing[*]}"
}

need_build_tools() {
    need_packages <<'LIST'
build-essential has_header stdio.h && has_program make && has_program c++
cmake           has_program cmake
pkg-config      has_program pkg-config
libhdf5-dev     has_hdf5
libopenmpi-dev  has_header mpi.h || mpicc -E -include mpi.h -x c /dev/null
openmpi-bin     has_program mpirun
libinih-dev     has_library inih || has_header ini.h
zlib1g-dev      has_header zlib.h
liblzf-dev      has_library liblzf
libcsv-dev      has_header csv.h
liberfa-dev     has_library erfa
libcfitsio-dev  has_library cfitsio
LIST
}

need_lint_tools() {
    need_packages <<'LIST'
clang-format has_program clang-format
clang-tidy   has_program clang-tidy
libomp-dev   compgen -G '/usr/lib/llvm-*/lib/clang/*/include/omp.h'
shellcheck   has_program shellcheck
LIST
}

need_packaging_tools() {
    need_packages <<'LIST'
git      has_program git
file     has_program file
dpkg-dev has_program dpkg-shlibdeps
LIST
}

# Makes .venv meet a requirements file and points $python at it. Where that cannot be done, as on a
# host without a registry, it fails and leaves $python as the one on the PATH.
need_python() {
    need_packages <<<'python3-venv python3 -c "import ensurepip"'
    [[ -x .venv/bin/pip ]] || python3 -m venv --system-site-packages .venv || return 1
    local install=(.venv/bin/python -m pip install -q --no-compile --disable-pip-version-check --retries 1)
    # Debian 12's pip backtracks into old releases of pandas, which do not build.
    "${install[@]}" 'pip>=23.2' && "${install[@]}" -r "$1" || return 1
    # shellcheck disable=SC2034 # the sourcing scripts use it
    python=$PWD/.venv/bin/python
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    cmake -S . -B "$@" --log-level=WARNING || {
        name_missing
        return 1
    }
}

# build FOLDER [CMAKE_BUILD_OPTION...]
build() {
    cmake --build "$@" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# unpack_packages FOLDER: makes a build's .deb and tarball here, and unpacks them in deb/ and tarball/.
unpack_packages() {
    cpack --config "$1/CPackConfig.cmake" >/dev/null
    dpkg-deb --extract foldfit_*.deb deb
    mkdir tarball
    tar -xf foldfit-*.tar.gz -C tarball --strip-components=1
}
