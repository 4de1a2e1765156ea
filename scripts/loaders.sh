# Real ICD loaders besides the system's. `./dev test` has a stand-in for Khronos's.

# need_wheel_loader PACKAGE: prints the path of the loader in that package of PyPI.
need_wheel_loader() {
    local loader="$DRIVER_CACHE/loaders/$1/libOpenCL.so.1" download
    if [[ ! -s $loader ]]; then
        python3 -m pip --version &>/dev/null || need_packages python3-pip
        say "Taking the loader from $1 of PyPI into ${loader%/*}"
        download=$(mktemp -d)
        python3 -m pip install --quiet --no-deps --only-binary :all: --target "$download" "$1" >&2 &&
            install -D "$(find "$download" -name libOpenCL.so.1 -print -quit)" "$loader"
        rm -rf "$download"
        [[ -s $loader ]] || fail "Found no loader in $1"
    fi
    echo "$loader"
}

test_loaders() {
    local pocl7 khronos cuda
    need_rust
    need_peers
    pocl7=$(need_conda_package pocl-cpu) || exit
    # Neither Debian nor conda-forge has Khronos's loader for Linux. Intel and NVIDIA ship builds of it.
    khronos=$(need_wheel_loader intel-opencl-rt) || exit
    cuda=$(need_wheel_loader nvidia-cuda-opencl) || exit
    cargo build --locked --workspace --all-features --bins
    on_driver pocl env "PATH=$PATH:$pocl7/bin" "TEST_POCL7_ICD=$pocl7/etc/OpenCL/vendors/pocl.icd" \
        "TEST_LOADERS=ocl-icd=libOpenCL.so.1:conda=$pocl7/lib/libOpenCL.so.1:khronos=$khronos:cuda=$cuda" \
        cargo test --locked --workspace --all-features --test cli doctor_loaders -- --include-ignored
}
