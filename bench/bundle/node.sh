# shellcheck shell=bash disable=SC2034,SC2154 # it shares variables with run
# Fits the bundle to the node: which libraries its programs load, and how they find MPI's plug-ins,
# the OpenCL drivers and cuFFT. It changes nothing outside the folder $scratch.

shopt -s nullglob

# The folders in which containers and vendors put drivers that the loader does not know of.
driver_folders=(/usr/local/nvidia/lib64 /usr/lib/wsl/lib /opt/rocm/lib /opt/rocm/opencl/lib)

# Sets `start` to the words that go before a program, given a loader and a folder of libraries, and
# tries them. The loader's option is used because LD_LIBRARY_PATH would reach a driver's own tools.
try_loader() {
    local IFS=:
    start=("$1" --library-path "$scratch/lib:$2${3:+:$3}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:${driver_folders[*]}")
    link_missing "$2"
    LD_BIND_NOW=1 "${start[@]}" "$bundle/bin/bigfft" --version
} &>"$scratch/loader.log"

# Links into a folder the bundle's copies of the libraries that the node lacks, and of those that
# they need in turn.
link_missing() {
    local file name found linked=1
    while ((linked)); do
        linked=0
        for file in "$bundle"/bin/* "$bundle"/lib/openmpi/*; do
            while IFS=$' \t' read -r name _ found; do
                [[ $found == 'not found' && ! -L $1/$name ]] || continue
                ln -s "$bundle/lib/system/$name" "$1" && linked=1
            done < <(LD_TRACE_LOADED_OBJECTS=1 "${start[@]}" "$file")
        done
    done
}

# A driver needs a glibc and a libstdc++ as new as the node's, and the bundle's programs need ones as
# new as the bundle's. So the node's serve if they can; if not they are the older, and the bundle's
# serve both. The bundle's loader does not know where other distributions keep their libraries.
choose_libraries() {
    local loader
    loader=$(<"$bundle/loader")
    # A list of folders cannot hold a colon, which the bundle's own path might have.
    ln -s "$bundle/lib" "$scratch/lib"
    mkdir "$scratch/missing"
    glibc=node
    try_loader "$loader" "$scratch/missing" && return
    glibc=bundle
    try_loader "$bundle/lib/system/${loader##*/}" "$scratch/lib/system" /usr/lib64
}

# Open MPI would take a job's variables for a launcher's, and a site's settings name plug-ins that
# the bundle lacks. Sites also often limit OpenMP to one thread.
isolate_mpi() {
    unset "${!SLURM_@}" "${!PMI@}" "${!OMPI_@}" "${!OPAL_@}" OMP_NUM_THREADS
    export OPAL_PREFIX=$bundle OPAL_PKGDATADIR=$bundle/share/openmpi OPAL_SYSCONFDIR=$scratch
    export OMPI_MCA_mca_base_component_path=$scratch/lib/openmpi OMPI_MCA_mca_base_param_files=none
    export OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_orte_tmpdir_base=$scratch
    export HWLOC_PLUGINS_PATH=$scratch/no-plug-ins
}

# Asks the loader, which alone knows all of the places where it looks.
is_loadable() {
    [[ $(LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=$1 "${start[@]}" "$bundle/bin/report" 2>/dev/null) == *"$1 => /"* ]]
}

# Gives OpenCL the node's ICD files, and one more for each driver that has none.
list_opencl_drivers() {
    local vendors=${OCL_ICD_VENDORS:-/etc/OpenCL/vendors} file library
    written_icds=''
    # The variable may also name one file or library, which is then the user's choice.
    [[ -d $vendors || ! ${OCL_ICD_VENDORS-} ]] || return 0
    mkdir "$scratch/vendors"
    for file in "$vendors"/*.icd; do cp "$file" "$scratch/vendors"; done
    for library in libnvidia-opencl.so.1 libamdocl64.so; do
        if ! grep -qrF "${library%%.*}" "$scratch/vendors" && is_loadable $library; then
            echo $library >"$scratch/vendors/$library.icd"
            written_icds+=${written_icds:+ }$library
        fi
    done
    export OCL_ICD_VENDORS=$scratch/vendors
}

# Outside the loader's folders, cuFFT comes with the toolkit or with Python packages such as PyTorch.
find_cufft() {
    local name
    [[ ! ${BIGFFT_CUFFT-} ]] && is_loadable libcuda.so.1 || return 0
    for name in libcufft.so{.12,.11,.10,}; do
        ! is_loadable "$name" || return 0
    done
    BIGFFT_CUFFT=$(timeout 10 find -H "${CUDA_HOME:-/usr/local/cuda}" /usr/local /opt /usr/lib ~ \
        -name 'libcufft.so.[0-9][0-9]' -not -path '*/stubs/*' -print -quit 2>/dev/null)
    export BIGFFT_CUFFT
}

# Sets start, glibc and written_icds, and the programs' environment.
prepare_node() {
    isolate_mpi
    choose_libraries || return
    list_opencl_drivers
    find_cufft
    # One rank would take all of NVIDIA's GPUs, but cuFFT and the bus are timed on one.
    local visible=${CUDA_VISIBLE_DEVICES-0}
    export CUDA_VISIBLE_DEVICES=${visible%%,*} XDG_CACHE_HOME=$scratch/cache
}
