# Checks that take too long for every commit.

# seed TARGET NAME: saves stdin as one of a fuzz target's first inputs.
seed() { mkdir -p "fuzz/corpus/$1" && cat >"fuzz/corpus/$1/$2"; }

seed_fuzzers() {
    local report profile words number=0
    report=$(cargo run --quiet --package clprobe -- show tests/data/report-nvidia.json --json \
        name '*e_version' '*_sizes' global_mem_size '*e_type' pci_bus_info ils_with | tr -d ' \n')
    profile=$(cat tests/data/profile.json)
    seed profiles fixture <<<"$profile"
    seed profiles trace <tests/data/trace.json
    for words in tests/data/clinfo*; do seed dumps "${words##*/}" <"$words"; done
    printf '%s\0%s' "$(sed 's/"mix_all"/"sizes"/' tests/data/capture/manifest.json)" "$(<tests/data/ptx/kernels.ptx)" | seed captures sample
    sed 's/"kind": "buffer"/"kind": "image", "image": {"shape": "image2d", "size": [8, 8], "order": "CL_RGBA", "channel_type": "CL_FLOAT", "access": "read_only"}/;T;:rest;n;b rest' \
        tests/data/capture/manifest.json | seed captures image
    printf 'record = kernel, all\nsample = 1_0 # n\ntimeline=5\nunit = "µs"\npaused = true\n' | seed settings all
    for words in 'check\n3.0\ncl_khr_fp64\nglobal_mem_size >= 4.5GiB\ntype = gpu' \
        'check\nmax_work_item_sizes[2]\n<\n0x40\nname ~ h\n--json' 'get\nname\n-d\n1.0' 'list\n--json' \
        'show\n*mem?\n--raw' 'show' 'diff\n--all'; do
        printf "$words"'\0%s\0%s' "$report" "${report//1/2}" | seed commands $((number += 1))
    done
    printf 'diff\n--threshold\n5%%\0%s\0%s' "$profile" "${profile//1/2}" | seed commands profiles
    printf '"CL_DEVICE_NAME", name = a\0#[cl_property(a::B, crate = ::c)] pub struct A<T>(T);' | seed macros wrapper
    printf 'sections("A")\0impl<T> A<T> { #[cfg(a)] #[cl_property("k")] fn a(&self) -> Result<u8> { 1 } #[cl_property(CL_A)] pub fn b(&self) -> R; }' | seed macros block
    printf '\0struct A { #[cl_property("CL_DEVICE_TYPE")] a: Option<u8>, b: u8 }' | seed macros snapshot
    printf '"CL_A", crate = c\0#[derive(InfoSource)] struct A<T> { #[cl_source(crate = c)] a: &T, b: u8 }' | seed macros source
    for words in tests/kernels/planted/*.cl; do grep -v include "$words" | seed rewrites "${words##*/}"; done
    for words in tests/kernels/*.cl examples/kernels/*.cl; do
        printf '%s\0\0define(TILE = 4, real3 = float3, AGES = 2, SPEED = 1), generic(REAL = [float, double], INDEX = [int, uchar])' "$(<"$words")" | seed kernels "${words##*/}"
    done
    printf '#define S(x, ...) #x __VA_OPT__(, x ## __VA_ARGS__)\n#if defined(A) && 1 << 2 > 0x3u ? 1 : -1\n#include S(b.h)\n#endif\n/** d */ kernel void k(global t* p, half h) {}\0#pragma once\n#pragma pack(push, 2)\ntypedef struct { int a[sizeof(long)]; } t;\0define(A), undefine(B), nullable(k.p), types(half = a::B), options = "-cl-std=CL2.0"' | seed kernels directives
}

fuzz() {
    need_rust
    need_command c++ g++
    if ! has cargo-fuzz; then
        say "Installing cargo-fuzz with cargo"
        cargo install --quiet --locked cargo-fuzz
    fi
    seed_fuzzers
    cp Cargo.lock fuzz/
    local target failed=()
    for target in $(cargo fuzz list); do
        say "Fuzzing $target"
        # The targets have no unsafe code, so overflow checks and assertions are what matters.
        RUSTC_BOOTSTRAP=1 cargo fuzz run --sanitizer none --debug-assertions "$target" -- \
            -max_total_time="$1" -timeout=10 -close_fd_mask=3 -verbosity=0 -print_funcs=0 -print_final_stats=1 ||
            failed+=("$target")
    done
    ((${#failed[@]} == 0)) || fail "Inputs that break ${failed[*]} are in fuzz/artifacts"
}

# test_combinations [NAME...]: every case of tests/src/bin/combinations, on each of those drivers.
test_combinations() {
    local names=("$@") name failed=()
    ((${#names[@]})) || names=("${DRIVERS[@]}")
    need_rust
    need_peers
    cargo build --locked --quiet --workspace --all-features --bin combinations
    for name in "${names[@]}"; do
        say "Every combination on $name"
        on_driver "$name" env POCL_DEVICES=pthread JOBS="$(nproc)" target/debug/combinations all ||
            failed+=("$name")
    done
    ((${#failed[@]} == 0)) || fail "Combinations failed on: ${failed[*]}"
}

# soak [profile | ordering] [SECONDS]
soak() {
    local part=both
    if [[ ${1:-} == profile || ${1:-} == ordering ]]; then part=$1 && shift; fi
    [[ ${1:-1} =~ ^[0-9]+$ ]] || fail "Usage: ./dev soak [profile | ordering] [SECONDS]"
    need_rust
    need_peers
    cargo build --locked --quiet --release --workspace --bins
    [[ $part == ordering ]] || on_driver pocl target/release/soak "${1:-600}"
    # Each run takes new seeds.
    [[ $part == profile ]] ||
        on_driver pocl env POCL_DEVICES=pthread target/release/model "${1:-3600}s" "$(date +%s)000"
}

diff_trial() {
    need_rust
    need_peers
    cargo build --locked --quiet --release --workspace --bins
    local machine
    for machine in quiet loaded; do
        on_driver pocl env POCL_DEVICES=pthread target/release/diff_trial "$machine" "$1"
    done
}

# test_under COMMAND...: runs the driver tests that valgrind can.
test_under() {
    # These measure memory, leak on purpose, or compare with a child, which sees the real processor.
    local skips=(memory_flat releases:: hundred_thousand forgotten model:: bad_driver:: trace:: trace_calls:: findings::
        clocks:: examples:: clinfo:: capture:: replay:: environment_overrides in_another_process)
    on_driver pocl env POCL_DEVICES=pthread cargo test --locked --workspace --all-features --test driver \
        --config "target.'cfg(unix)'.runner = [$(printf "'%s'," "$@")]" -- "${skips[@]/#/--skip=}"
}

check_with_valgrind() {
    need_rust
    need_peers
    need_command valgrind valgrind
    cargo build --locked --quiet --workspace --all-features --bins --examples
    local scenario checked=(valgrind --quiet --error-exitcode=99 --num-callers=40 --leak-check=full
        --show-leak-kinds=definite --errors-for-leak-kinds=definite "--suppressions=$PWD/tests/valgrind.supp")
    for scenario in every-command observe renamed-kernels callback-chain "gate fail" "launch 5000 poll return"; do
        say "Tracing: $scenario"
        # The scenarios leave their objects to the end of the process, so only the layer's leaks count.
        on_driver pocl target/debug/clprobe trace -- "${checked[@]}" --log-file=target/valgrind.log \
            --errors-for-leak-kinds=none target/debug/traced $scenario &>target/traced.log || (($? == 4)) ||
            fail "$(cat target/valgrind.log target/traced.log)"
        grep -q '^increment' target/traced.log || fail "Nothing was traced"
        awk -v RS='== \n' '/definitely lost/ && /libclprobe_layer/ && !/libpocl/ { print; exit 1 }' target/valgrind.log ||
            fail "The layer leaks"
    done
    # A kernel takes a minute to compile under the checks, and PoCL keeps valgrind's processor apart in its cache.
    say "Filling PoCL's cache of kernels"
    test_under valgrind --quiet --tool=none
    say "Checking the runtime's tests"
    test_under "${checked[@]}"
}
