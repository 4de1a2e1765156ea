# The CPU drivers that the tests run on.

DRIVERS=(pocl pocl7 intel rusticl clover oclgrind)
DRIVER_CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/cl-property"

# Prints the folder that holds the package.
need_conda_package() {
    local prefix="$DRIVER_CACHE/${1/=/-}"
    if [[ ! -d $prefix/etc/OpenCL/vendors && ! -x $prefix/bin/python3 ]]; then
        has micromamba || fail "Install micromamba, which fetches $1 from conda-forge"
        say "Installing $1 from conda-forge into $prefix"
        micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$1" >&2
    fi
    echo "$prefix"
}

# on_driver NAME COMMAND...: runs the command with that driver alone.
on_driver() {
    local name=$1 library prefix settings=()
    shift
    if ! has apt-get; then
        say "Using the installed OpenCL drivers. The tests expect PoCL and an ICD loader."
        POCL_DEVICES="pthread basic" "$@"
        return
    fi
    need_packages ocl-icd-libopencl1
    case $name in
    pocl)
        need_packages pocl-opencl-icd
        library=$(</etc/OpenCL/vendors/pocl.icd) settings=("POCL_DEVICES=pthread basic")
        ;;
    pocl7)
        prefix=$(need_conda_package pocl-cpu) || exit
        library=$(<"$prefix/etc/OpenCL/vendors/pocl.icd") settings=("PATH=$PATH:$prefix/bin")
        ;;
    intel)
        prefix=$(need_conda_package intel-opencl-rt) || exit
        library=$(<"$prefix/etc/OpenCL/vendors/intel-ocl-cpu.icd")
        ;;
    rusticl)
        need_packages mesa-opencl-icd
        library=libRusticlOpenCL.so.1 settings=(RUSTICL_ENABLE=llvmpipe)
        ;;
    clover)
        need_packages mesa-opencl-icd
        library=libMesaOpenCL.so.1 settings=(LP_CL=1)
        ;;
    oclgrind)
        need_packages oclgrind
        library=$(dpkg --search liboclgrind-rt-icd.so | sed -n '1s/.*: //p')
        ;;
    *) fail "Unknown driver $name. Choose from: ${DRIVERS[*]}" ;;
    esac
    local vendors="$PWD/target/vendors/$name"
    mkdir -p "$vendors"
    # Another command may be reading the file.
    [[ -f $vendors/$name.icd && $(<"$vendors/$name.icd") == "$library" ]] || echo "$library" >"$vendors/$name.icd"
    env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS="$vendors/" "${settings[@]}" "$@"
}
