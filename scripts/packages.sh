# Proves that the library and the tool install and run outside the checkout.

# What the tool and the library are built from. With clprobe, these are the published packages.
LIBRARY_PACKAGES=(cl-profile cl-source cl-property-derive cl-runtime clprobe-layer)

# consume FOLDER MANIFEST_TAIL: builds a new crate on the library, and prints the device that it reads.
consume() {
    mkdir -p "$1/src"
    cp tests/consumers/installed.rs "$1/src/main.rs"
    printf '[package]\nname = "installed"\nedition = "2024"\n%s\n' "$2" >"$1/Cargo.toml"
    on_driver pocl cargo run --quiet --manifest-path "$1/Cargo.toml"
}

# check_installed ROOT DEVICE: the tool under ROOT must read the same device, and trace its own doctor.
check_installed() {
    local report table
    report=$(on_driver pocl "$1/bin/clprobe" info --raw)
    [[ -n $2 && $report == *"CL_DEVICE_NAME: $2"* ]] || fail "clprobe in $1 does not report '$2'"
    table=$(on_driver pocl "$1/bin/clprobe" trace -- "$1/bin/clprobe" doctor 2>&1 || true)
    [[ $table =~ \ kernel\ .*clBuildProgram ]] || fail "clprobe in $1 traces no kernel: $table"
    say "The library and clprobe both read $2, and clprobe traces a kernel on it"
}

check_crate_files() {
    local scratch=$1 name patches=() device published=("${LIBRARY_PACKAGES[@]}" clprobe)
    say "Installing from .crate files"
    # Cargo's own verification would build on its copy of this version from an earlier run.
    cargo package --quiet --locked --allow-dirty --no-verify "${published[@]/#/--package=}"
    for name in "${published[@]}"; do
        mkdir "$scratch/$name"
        tar -xf "$CARGO_TARGET_DIR/package/$name-$(version).crate" -C "$scratch/$name" --strip-components 1
        [[ -s $scratch/$name/README.md && -s $scratch/$name/LICENSE-MIT ]] ||
            fail "The package $name lacks its README or licence"
        # Archives have one fixed time, which would let cargo reuse an earlier build.
        find "$scratch/$name" -type f -exec touch {} +
    done
    # Nothing is published, so the unpacked folders stand in for the registry.
    for name in "${LIBRARY_PACKAGES[@]}"; do
        patches+=("patch.crates-io.$name.path = '$scratch/$name'")
    done
    printf '%s\n' "${patches[@]}" >"$scratch/patches.toml"
    cargo check --quiet --all-features --config "$scratch/patches.toml" \
        --manifest-path "$scratch/cl-runtime/Cargo.toml"
    device=$(consume "$scratch/from-crates" "[dependencies]
cl-runtime = '$(version)'
[patch.crates-io]
$(sed 's/^patch.crates-io.//' "$scratch/patches.toml")")
    cargo install --quiet --debug --config "$scratch/patches.toml" \
        --path "$scratch/clprobe" --root "$scratch/crates-root"
    check_installed "$scratch/crates-root" "$device"
}

# Sets DEVICE_NAME to the device that the library reads.
check_git_url() {
    local scratch=$1
    say "Installing from a git URL"
    # A repository of the working tree, so that uncommitted changes count.
    git init --quiet "$scratch/repository"
    git --git-dir "$scratch/repository/.git" --work-tree . add --all
    git -C "$scratch/repository" -c user.name=dev -c user.email=dev@localhost commit --quiet --message tree
    DEVICE_NAME=$(consume "$scratch/from-git" "[dependencies]
cl-runtime.git = 'file://$scratch/repository'")
    cargo install --quiet --debug --locked --git "file://$scratch/repository" clprobe --root "$scratch/git-root"
    check_installed "$scratch/git-root" "$DEVICE_NAME"
}

check_wheel() {
    local scratch=$1 device=$2
    say "Installing with pip"
    new_venv "$scratch/venv"
    # In this profile the wheel reuses the dependencies that the checks above have compiled.
    MATURIN_PEP517_ARGS="--profile dev" "$scratch/venv/bin/pip" wheel --quiet --wheel-dir "$scratch/wheel" .
    "$scratch/venv/bin/pip" install --quiet --no-index --find-links "$scratch/wheel" "clprobe==$(version)"
    check_installed "$scratch/venv" "$device"
}

version() { sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q}' Cargo.toml; }

check_packages() {
    need_rust
    need_peers
    need_command git git
    export CARGO_TARGET_DIR="$PWD/target/packages" CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false
    # Cargo would take our crates from an earlier run for fresh, because that run's checkout has not changed.
    rm -rf "$CARGO_TARGET_DIR"/*/.fingerprint/{cl-{profile,source,runtime,property},clprobe}*
    SCRATCH=$(mktemp -d)
    trap 'rm -rf "$SCRATCH"' EXIT
    check_crate_files "$SCRATCH"
    check_git_url "$SCRATCH"
    check_wheel "$SCRATCH" "$DEVICE_NAME"
}
