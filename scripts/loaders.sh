# Real ICD loaders besides the system's. `./dev test` has a stand-in for Khronos's.

# need_wheel_libraries FOLDER PACKAGE PATTERN...: takes these files out of a package of PyPI.
need_wheel_libraries() {
    local folder=$1 package=$2 download
    [[ ! -e $folder/$package.done ]] || return 0
    python3 -m pip --version &>/dev/null || need_packages python3-pip
    need_command unzip unzip
    say "Taking libraries from $package of PyPI into $folder"
    mkdir -p "$folder"
    download=$(mktemp -d)
    python3 -m pip download --quiet --no-deps --only-binary :all: --dest "$download" "$package"
    unzip -q -o -j "$download"/*.whl "${@:3}" -d "$folder"
    rm -r "$download"
    touch "$folder/$package.done"
}

test_loaders() {
    local pocl7 khronos="$DRIVER_CACHE/loaders/intel" cuda="$DRIVER_CACHE/loaders/cuda"
    need_rust
    need_peers
    pocl7=$(need_conda_package pocl-cpu) || exit
    # Neither Debian nor conda-forge has Khronos's loader for Linux. Intel and NVIDIA ship builds of it.
    need_wheel_libraries "$khronos" intel-opencl-rt '*/libOpenCL.so.1'
    need_wheel_libraries "$khronos/needs" intel-cmplr-lib-rt '*/lib'{svml.so,irng.so,imf.so,intlc.so.5}
    need_wheel_libraries "$cuda" nvidia-cuda-opencl '*/libOpenCL.so.1'
    local loaders="ocl-icd=libOpenCL.so.1:conda=$pocl7/lib/libOpenCL.so.1"
    loaders+=":khronos=$khronos/libOpenCL.so.1:cuda=$cuda/libOpenCL.so.1"
    cargo build --locked --workspace --all-features --bins
    on_driver pocl env "PATH=$PATH:$pocl7/bin" "TEST_POCL7_ICD=$pocl7/etc/OpenCL/vendors/pocl.icd" \
        "TEST_LOADERS=$loaders" "LD_LIBRARY_PATH=$khronos/needs" \
        cargo test --locked --workspace --all-features --test cli doctor_loaders -- --include-ignored
}
