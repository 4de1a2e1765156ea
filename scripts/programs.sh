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
# The trace is left in trace.json.
expect_same_output() {
    local untraced traced
    untraced=$("$@") || fail "$* fails by itself"
    traced=$(target/release/clprobe trace --json "$SCRATCH/trace.json" -- "$@" 2>"$SCRATCH/log") ||
        fail "$* failed under the tracer: $(tail "$SCRATCH/log")"
    [[ -n $untraced && $untraced == "$traced" ]] || fail "$* prints '$untraced', but '$traced' when it is traced"
    grep -q ' kernel ' "$SCRATCH/log" || fail "$* launched nothing: $(<"$SCRATCH/log")"
    say "$*: the same result traced and untraced"
}

# expect_replay LAUNCH KERNEL PROGRAM...: that launch must replay with the same results.
expect_replay() {
    local launch=$1 kernel=$2
    shift 2
    rm -rf "$SCRATCH/launch"
    target/release/clprobe capture --kernel "$kernel" --launch "$launch" --out "$SCRATCH/launch" -- "$@" >"$SCRATCH/log" 2>&1 &&
        target/release/clprobe replay "$SCRATCH/launch" --tolerance 0 >"$SCRATCH/log" 2>&1 ||
        fail "$kernel of $* does not replay: $(tail "$SCRATCH/log")"
    say "$kernel replays with the same results"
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

# The script of each is in tests/consumers/python.
PYTHON_PROGRAMS=(opencv-python-headless==5.1.0.95 openmm==8.6.1 tinygrad==0.14.0 pyclesperanto==0.25.1
    pyfai==2026.9.0 pyopencl==2026.1.5 mako==1.4.3 nvtx==0.2.17)

# Each has its own layout of frames.
PYTHON_VERSIONS=(python={3.9,3.10,3.11,3.12,3.13,3.14,3.15} python-freethreading={3.13,3.14})

# expect_sites_in SCRIPT: every launch of the latest trace must have its site in that file.
expect_sites_in() {
    local strays
    strays=$(jq -r --arg script "$1" '.commands[] | select(.kind == "kernel")
        | select(.count != ([.sites[]? | select(.site.file == $script) | .count] | add)) | .name' "$SCRATCH/trace.json")
    [[ -z $strays ]] || fail "These kernels have launches without a site in $1: $strays"
    say "$1: every launch has its line"
}

# expect_source_replays KERNEL PROGRAM...: its first launch must be captured as source, and replay.
expect_source_replays() {
    expect_replay 1 "$@"
    [[ $(jq -r .code.kind "$SCRATCH/launch/manifest.json") == source ]] || fail "$1 of ${*:2} was captured without its source"
}

check_python_programs() {
    local venv script hottest
    need_command jq jq
    venv=$(need_venv python-programs "${PYTHON_PROGRAMS[@]}") || exit
    local -x OPENCV_OPENCL_DEVICE=:CPU:0 PYOPENCL_CTX=0
    # The programs' caches go into one folder of ours. pyclesperanto finds it through HOME alone.
    local -x HOME=$SCRATCH XDG_CACHE_HOME=$SCRATCH/.cache POCL_CACHE_DIR=$SCRATCH/pocl
    mkdir "$SCRATCH/.cache"
    for script in "$PWD"/tests/consumers/python/*.py; do
        local program=("$venv/bin/python" "$script")
        expect_same_output "${program[@]}"
        expect_sites_in "$script"
        hottest=$(jq -r '[.commands[] | select(.kind == "kernel")] | max_by(.total_ns).name' "$SCRATCH/trace.json")
        # The runs above have warmed the program's cache.
        expect_source_replays "$hottest" "${program[@]}"
        find "$SCRATCH/.cache" -mindepth 1 -delete
        expect_source_replays "$hottest" "${program[@]}"
    done
    expect_same_output "$venv/bin/python" "$PWD/examples/python/relax.py"
    jq -e '(.commands[0].scope == "solve") and any(.findings[]; .code == "readback-after-each-launch")' \
        "$SCRATCH/trace.json" >/dev/null || fail "The trace of relax.py lacks the scope or the finding that the docs show"
    say "relax.py: NVTX's range is the scope, and its readback is found"
}

check_versions_programs() {
    local version pythons=()
    for version in "${PYTHON_VERSIONS[@]}"; do pythons+=("$(need_conda_package "$version")/bin/python3"); done
    cargo build --locked --quiet --workspace --all-features --bins
    PYTHONS=$(IFS=: && echo "${pythons[*]}") cargo test --locked --quiet --workspace --all-features --test cli trace_python::
}

check_debian_programs() {
    local wheel
    need_packages clblast-tests libclblast-dev python3-pyopencl piglit ffmpeg
    wheel=$(need_venv pyopencl pyopencl) || exit
    expect_kernels 144 clblast_test_xaxpy
    expect_kernels 100 /usr/bin/python3 tests/consumers/saxpy.py
    expect_kernels 100 "$wheel/bin/python" tests/consumers/saxpy.py
    expect_same_output ffmpeg -v error -init_hw_device opencl=cl:0.0 -f lavfi -i testsrc2=duration=2 \
        -vf format=rgba,hwupload,unsharp_opencl,hwdownload,format=rgba -f md5 -
    cc -O2 tests/consumers/gemm.c -o "$SCRATCH/gemm" -lclblast -lOpenCL
    expect_replay 2 XgemmDirectTN "$SCRATCH/gemm"
    expect_replay 2 saxpy "$wheel/bin/python" tests/consumers/saxpy.py
    expect_replay 2 unsharp_local ffmpeg -v error -init_hw_device opencl=cl:0.0 -f lavfi -i testsrc2=duration=1 \
        -vf format=rgba,hwupload,unsharp_opencl,hwdownload,format=rgba -f md5 -
    compare_piglit
}

trace_programs() {
    local part parts=("$@")
    (($#)) || parts=(python versions debian)
    for part in "${parts[@]}"; do
        [[ $part =~ ^(python|versions|debian)$ ]] || fail "Unknown part $part. Choose from: python versions debian"
    done
    need_rust
    need_packages pocl-opencl-icd ocl-icd-libopencl1
    cargo build --locked --quiet --release --package clprobe
    SCRATCH=$(mktemp -d)
    trap 'rm -rf "$SCRATCH"' EXIT
    cp /etc/OpenCL/vendors/pocl.icd "$SCRATCH"
    export OCL_ICD_VENDORS="$SCRATCH/"
    for part in "${parts[@]}"; do "check_${part}_programs"; done
}
