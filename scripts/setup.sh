# Installs what is missing on Debian and Ubuntu. Elsewhere it says what to install.

say() { echo "==> $*" >&2; }

fail() {
    echo "error: $*" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

need_packages() {
    has apt-get || fail "Install your system's equivalent of these Debian packages: $*"
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        has sudo || fail "As root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing ${missing[*]} with apt-get"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_command COMMAND PACKAGE...
need_command() { has "$1" || need_packages "${@:2}"; }

# need_rust [COMPONENT...]
need_rust() {
    PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
    need_command cc gcc libc6-dev
    if ! has cargo; then
        has apt-get || fail "Install Rust from https://rustup.rs"
        need_packages curl ca-certificates
        say "Installing Rust with rustup"
        # The tests' snapshots of compiler messages are this version's.
        curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain 1.95.0
    fi
    local component
    for component; do
        cargo "${component#rust}" --version &>/dev/null && continue
        has rustup || fail "Install $component for your Rust toolchain"
        say "Installing $component with rustup"
        rustup component add "$component"
    done
}

need_any_driver() {
    # macOS and Windows have no folder of drivers. The report says what they lack.
    [[ $(uname) == Linux ]] || return 0
    if [[ -n ${OCL_ICD_VENDORS:-}${OCL_ICD_FILENAMES:-} ]] ||
        compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null; then
        PATH="$PATH:/sbin" ldconfig -p | grep libOpenCL.so.1 >/dev/null ||
            need_packages ocl-icd-libopencl1
        # Mesa's drivers are often installed where they have no device.
        cargo run --locked --quiet --package clprobe -- info --raw | grep '^CL_DEVICE_NAME' \
            >/dev/null && return 0
    fi
    need_packages pocl-opencl-icd ocl-icd-libopencl1
}

# What the tests compare against. The ocl crate links the loader, so it needs the development files.
need_peers() {
    need_command clinfo clinfo
    if has apt-get; then need_packages oclgrind mesa-opencl-icd; fi
    if has apt-get; then need_packages ocl-icd-opencl-dev; fi
}

# What checks the HTML page: Node, the tools of package.json, and two browsers.
need_page_tools() {
    need_command npm nodejs npm
    # Ubuntu's browsers are only stubs for snaps.
    if grep -qsx ID=debian /etc/os-release; then need_packages chromium firefox-esr fonts-dejavu-core; fi
    local page=libs/cl-profile/page
    if [[ ! $page/node_modules/.package-lock.json -nt $page/package-lock.json ]]; then
        say "Installing the packages of $page/package.json with npm"
        npm --prefix "$page" ci --silent --no-audit --no-fund
    fi
}

# Other people's programs, for the tests of `clprobe trace`.
need_traced_programs() {
    need_command clpeak clpeak
    need_command mpirun openmpi-bin
    need_command c++ g++
    need_packages opencl-clhpp-headers
}
