# Traces and captures other people's programs. They are too large for `./dev test`: piglit alone is 2 GB.

# expect_kernels COUNT PROGRAM...: it must succeed, with that many kernels, all timed.
expect_kernels() {
    local expected=$1 found
    shift
    target/release/clprobe trace --csv "$SCRATCH/rows.csv" -- "$@" >"$SCRATCH/log" 2>&1 ||
        fail "$* failed under the tracer: $(tail "$SCRATCH/log")"
    found=$(awk -F, '$3 == "kernel" { count += $5; timed += $6 } END { print count, timed }' "$SCRATCH/rows.csv")
    [[ $found == "$expected $expected" ]] || fail "$* has $expected kernels. Counted and timed: $found"
    say "$*: $expected kernels, all timed"
}

# A test's verdicts and its exit status.
piglit_result() { timeout 120 "$@" 2>/dev/null | grep '^PIGLIT' || echo "status ${PIPESTATUS[0]}"; }

# expect_same_output PROGRAM...: it must print the same when it is traced, and launch something.
expect_same_output() {
    [[ $("$@") == "$(target/release/clprobe trace -- "$@" 2>"$SCRATCH/log")" ]] ||
        fail "$1 gives another result when it is traced"
    grep -q ' kernel ' "$SCRATCH/log" || fail "$1 launched nothing: $(<"$SCRATCH/log")"
    say "$1: the same result traced and untraced"
}

# expect_replay KERNEL PROGRAM...: its second launch must replay with the same results.
expect_replay() {
    local kernel=$1
    shift
    rm -rf "$SCRATCH/launch"
    target/release/clprobe capture --kernel "$kernel" --launch 2 --out "$SCRATCH/launch" -- "$@" >"$SCRATCH/log" 2>&1 &&
        target/release/clprobe replay "$SCRATCH/launch" --tolerance 0 >"$SCRATCH/log" 2>&1 ||
        fail "$kernel of $1 does not replay: $(tail "$SCRATCH/log")"
    say "$1: $kernel replays with the same results"
}

compare_piglit() {
    local test untraced same=0 passed=0
    for test in /usr/lib/*/piglit/bin/cl-{api,custom}-*; do
        untraced=$(piglit_result "$test")
        [[ $untraced == "$(piglit_result target/release/clprobe trace -- "$test")" ]] ||
            fail "$test gives another result when it is traced"
        same=$((same + 1))
        [[ $untraced != *'"result": "pass"'* ]] || passed=$((passed + 1))
    done
    ((passed > 0)) || fail "No piglit test passes, so the comparison says nothing"
    say "piglit: $same tests give the same result traced and untraced, and $passed of them pass"
}

trace_programs() {
    need_rust
    need_packages pocl-opencl-icd ocl-icd-libopencl1 clblast-tests libclblast-dev python3-pyopencl python3-venv piglit ffmpeg
    cargo build --locked --quiet --release --package clprobe
    local wheel="$DRIVER_CACHE/pyopencl"
    if ! "$wheel/bin/python" -c 'import pyopencl' 2>/dev/null; then
        say "Installing pyopencl with pip into $wheel"
        /usr/bin/python3 -m venv "$wheel"
        "$wheel/bin/pip" install --quiet pyopencl
    fi
    SCRATCH=$(mktemp -d)
    trap 'rm -rf "$SCRATCH"' EXIT
    cp /etc/OpenCL/vendors/pocl.icd "$SCRATCH"
    export OCL_ICD_VENDORS="$SCRATCH/"
    expect_kernels 144 clblast_test_xaxpy
    expect_kernels 100 /usr/bin/python3 tests/consumers/saxpy.py
    expect_kernels 100 "$wheel/bin/python" tests/consumers/saxpy.py
    expect_same_output ffmpeg -v error -init_hw_device opencl=cl:0.0 -f lavfi -i testsrc2=duration=2 \
        -vf format=rgba,hwupload,unsharp_opencl,hwdownload,format=rgba -f md5 -
    cc -O2 tests/consumers/gemm.c -o "$SCRATCH/gemm" -lclblast -lOpenCL
    expect_replay XgemmDirectTN "$SCRATCH/gemm"
    expect_replay saxpy "$wheel/bin/python" tests/consumers/saxpy.py
    expect_replay unsharp_local ffmpeg -v error -init_hw_device opencl=cl:0.0 -f lavfi -i testsrc2=duration=1 \
        -vf format=rgba,hwupload,unsharp_opencl,hwdownload,format=rgba -f md5 -
    compare_piglit
}
