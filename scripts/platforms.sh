# Windows under wine, aarch64 under qemu, and a check for macOS, all on x86-64 Debian.

PLATFORMS=(wine arm macos)
PLATFORM_CACHE="$DRIVER_CACHE/platforms"
PLATFORM_BUILDS="$PWD/target/platforms"
CROSS_RUST_VERSION=1.94.0
CROSS_RUST="$PLATFORM_CACHE/rust-$CROSS_RUST_VERSION"
WINDOWS=x86_64-pc-windows-gnu
ARM=aarch64-unknown-linux-gnu
MACOS=aarch64-apple-darwin

# cached PATH COMMAND...: runs the command unless it has once made PATH to its end.
cached() {
    [[ ! -e $1.done || ! -e $1 ]] || return 0
    rm -rf "$1"
    mkdir -p "$(dirname "$1")"
    "${@:2}"
    touch "$1.done"
}

# A toolchain of its own, so that the user's gains no targets and need not come from rustup.
install_cross_rust() {
    has micromamba || fail "Install micromamba, which fetches Rust for other targets from conda-forge"
    say "Installing Rust $CROSS_RUST_VERSION from conda-forge into $CROSS_RUST"
    micromamba create --yes --quiet --no-deps --prefix "$CROSS_RUST" --channel conda-forge \
        rust{,-src,-std-{x86_64-unknown-linux-gnu,"$ARM","$MACOS"}}="$CROSS_RUST_VERSION"
}

use_cross_rust() {
    need_command cc gcc libc6-dev
    cached "$CROSS_RUST" install_cross_rust
    export PATH="$CROSS_RUST/bin:$PATH" CARGO_TARGET_DIR="$PLATFORM_BUILDS" CARGO_PROFILE_DEV_DEBUG=false
    unset RUSTC
}

# conda-forge has none for MinGW. In the toolchain it also serves the stand-ins, which cargo does not build.
build_windows_std() {
    local crate libraries="$CROSS_RUST/lib/rustlib/$WINDOWS/lib"
    say "Building Rust's standard library for Windows"
    crate=$(mktemp -d)
    cargo init --quiet --lib --vcs none --name empty "$crate"
    RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zforce-unstable-if-unmarked CARGO_PROFILE_RELEASE_OPT_LEVEL=1 \
        cargo build --release -Zbuild-std=std,panic_abort,test --target $WINDOWS \
        --manifest-path "$crate/Cargo.toml" --target-dir "$crate/target"
    mkdir -p "$libraries"
    find "$crate/target/$WINDOWS/release/deps" -name '*.r[lm]*' ! -name 'libempty-*' \
        -exec cp -t "$libraries" {} +
    rm -r "$crate"
}

# Debian's arm64 packages, unpacked with an apt state of their own, so that the system's stays as it is.
unpack_arm_packages() {
    local root=$1 state package
    say "Unpacking Debian's arm64 PoCL into $root"
    state=$(mktemp -d)
    mkdir -p "$state"/{lists,cache/archives}/partial
    touch "$state/status"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
        -o Dir::State::Lists="$state/lists" -o Dir::State::status="$state/status" -o Dir::Cache="$state/cache"
        -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends pocl-opencl-icd ocl-icd-opencl-dev clinfo
    for package in "$state"/cache/archives/*.deb; do dpkg --extract "$package" "$root"; done
    rm -r "$state"
}

# build_stand_ins TARGET LINKER NAME...: the tests cannot start rustc for their own target.
build_stand_ins() {
    local folder="$PLATFORM_BUILDS/$1/stand-ins" name
    mkdir -p "$folder"
    for name in "${@:3}"; do
        [[ $folder/$name -nt tests/stand_ins/$name.rs ]] ||
            rustc --edition=2024 --crate-type=cdylib -Dwarnings -Cstrip=debuginfo --target "$1" -Clinker="$2" \
                -o "$folder/$name.library" "tests/stand_ins/$name.rs"
        [[ ! -e $folder/$name.library ]] || mv "$folder/$name.library" "$folder/$name"
    done
    export BUILT_STAND_INS=$folder
}

# cross_lint TARGET [FLAG...]
cross_lint() {
    cargo clippy --locked --workspace --all-targets --all-features --target "$1" -- -D warnings "${@:2}"
}

# cross_build TARGET: what the tests run beside themselves.
cross_build() {
    cargo build --locked --workspace --exclude clprobe --all-features --bins --examples --target "$1"
    # Alone, as users build it. With the workspace's features it has ocl, for which GNU ld links the loader.
    cargo build --locked --package clprobe --target "$1"
}

# cross_test TARGET POCL_DEVICES ARGUMENT...
cross_test() {
    on_driver pocl env POCL_DEVICES="$2" \
        cargo test --locked --workspace --all-features --no-fail-fast --target "$1" "${@:3}"
}

# Rust's programs need ProcessPrng, which wine 8 has only under an older name.
make_wine_prefix() {
    local exports="$WINEPREFIX/bcryptprimitives.def"
    say "Making a wine prefix in $WINEPREFIX"
    wineboot --init
    printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$exports"
    [[ -e $WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll ]] ||
        x86_64-w64-mingw32-gcc -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" "$exports"
    # The crate ocl links the loader. MinGW needs no import library for that.
    mkdir -p "$PLATFORM_CACHE/opencl-imports"
    cp "$WINEPREFIX/drive_c/windows/system32/opencl.dll" "$PLATFORM_CACHE/opencl-imports/OpenCL.dll"
    wineserver --wait
}

use_wine() {
    need_packages wine wine64 gcc-mingw-w64-x86-64-win32
    export WINEPREFIX="$PLATFORM_CACHE/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
    export LC_ALL=C.UTF-8 TEST_MAY_WRITE_REGISTRY=1
    export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="-L $PLATFORM_CACHE/opencl-imports"
    unset DISPLAY WAYLAND_DISPLAY
    cached "$CROSS_RUST/lib/rustlib/$WINDOWS" build_windows_std
    cached "$WINEPREFIX" make_wine_prefix
    build_stand_ins x86_64-unknown-linux-gnu cc wine_signals
    export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER="env LD_PRELOAD=$BUILT_STAND_INS/wine_signals wine"
    build_stand_ins $WINDOWS x86_64-w64-mingw32-gcc cuda framework icd windows_loader
}

test_on_wine() {
    use_wine
    # For MinGW, clippy takes a thread-local that is `const` for one that is not.
    cross_lint $WINDOWS -A clippy::missing_const_for_thread_local
    cross_build $WINDOWS
    cross_test $WINDOWS "pthread basic" --bin=clprobe --test={registry,reflection,profile,cli,driver} -- "$@"
}

use_arm() {
    need_packages qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    # The default CPU has SVE, which is slow to emulate.
    export QEMU_LD_PREFIX="$PLATFORM_CACHE/arm64" QEMU_CPU=cortex-a72
    # Otherwise a child that qemu forks may inherit a lock of GLib's allocator, and hang before its exec.
    export G_SLICE=always-malloc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS="-L $PLATFORM_CACHE/arm64-tools"
    cached "$QEMU_LD_PREFIX" unpack_arm_packages "$QEMU_LD_PREFIX"
    cached "$PLATFORM_CACHE/arm64-tools" make_arm_tools "$PLATFORM_CACHE/arm64-tools"
    build_stand_ins $ARM aarch64-linux-gnu-gcc $(basename -s .rs tests/stand_ins/*.rs | grep -v -e windows -e wine -e faulty)
}

# The loader to link, and what PoCL and the tests start by name. The compilers stay native, for speed.
make_arm_tools() {
    local libraries
    libraries=$(dirname "$(aarch64-linux-gnu-gcc -print-libgcc-file-name)")
    mkdir "$1"
    ln -s "$QEMU_LD_PREFIX"/usr/{lib/aarch64-linux-gnu/libOpenCL.so,bin/clinfo} "$1"
    printf '#!/bin/sh\nexec aarch64-linux-gnu-ld -L%s -L/usr/aarch64-linux-gnu/lib "$@"\n' "$libraries" >"$1/ld"
    printf '#!/bin/sh\nunset COMPILER_PATH\nexec aarch64-linux-gnu-gcc -L%s "$@"\n' "$1" >"$1/cc"
    chmod +x "$1"/{ld,cc}
}

test_on_arm() {
    use_arm
    cross_lint $ARM
    cross_build $ARM
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="$PWD/scripts/as-aarch64"
    export ARM_TOOLS="$PLATFORM_CACHE/arm64-tools"
    local status=0
    # Each device compiles each kernel anew, which takes qemu ten seconds.
    cross_test $ARM pthread --test=driver -- "$@" || status=$?
    cross_test $ARM "pthread basic" --test={reflection,profile,cli} -- "$@" && return $status
}

# blake3's build script would otherwise need Apple's C compiler.
test_on_macos() { CARGO_FEATURE_PURE=1 cross_lint $MACOS; }

# test_platforms [PART] [FILTER...]
test_platforms() {
    local parts=("${PLATFORMS[@]}") part failed=()
    [[ $(uname -sm) == "Linux x86_64" ]] || fail "This needs x86-64 Linux. Elsewhere, run cargo test"
    if [[ " ${PLATFORMS[*]} " == *" ${1:-} "* ]]; then parts=("$1") && shift; fi
    use_cross_rust
    for part in "${parts[@]}"; do
        say "Testing for $part"
        # Not in a condition, where bash would go on after a step that fails.
        set +e
        (set -e && "test_on_$part" "$@")
        (($? == 0)) || failed+=("$part")
        set -e
    done
    ((${#failed[@]} == 0)) || fail "Failed for: ${failed[*]}"
}
