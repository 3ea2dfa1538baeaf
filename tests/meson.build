mpirun = find_program('mpirun')
python = import('python').find_installation(get_option('python'), modules: ['matplotlib', 'numpy', 'pytest', 'scipy'])
oracle = dependency('fftw3l')

# Open MPI's permissions for more ranks than cores, and for containers that run as root. Naming its
# transport spares every launch the search for a fabric, and a lone process needs no daemon. MPICH's
# waiting ranks nap. Two plug-ins of hwloc, which bigfft does not use, would make MPI load the OpenCL
# drivers and X11 at every start, and so double the cost of a small run.
environment = environment({
  'OMPI_ALLOW_RUN_AS_ROOT': '1',
  'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
  'OMPI_MCA_rmaps_base_oversubscribe': '1',
  'OMPI_MCA_mpi_yield_when_idle': '1',
  'OMPI_MCA_odls_base_sigkill_timeout': '0',
  'OMPI_MCA_pml': 'ob1',
  'OMPI_MCA_ess_singleton_isolated': '1',
  'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe',
  'MPIR_CVAR_CH4_PROGRESS_THROTTLE': '1',
  'MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT': '32',
  'HWLOC_PLUGINS_BLACKLIST': 'hwloc_opencl,hwloc_gl',
  'OMP_WAIT_POLICY': 'passive',
  'BIGFFT_BUILD': meson.project_build_root(),
  'BIGFFT_OPENCL': opencl.found().to_string(),
  'BIGFFT_CLBLAST': clblast.found().to_string(),
  'BIGFFT_HDF5': hdf5.found().to_string(),
  'BIGFFT_NETPBM': netpbm.found().to_string(),
  'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl-cache',
  'PYTHONPATH': meson.project_build_root() / 'python',
  'PYTHONDONTWRITEBYTECODE': '1',
  'BIGFFT_MIN_POINTS': '0',  # or NumPy would do most of the Python tests' transforms
})
test_flags = [
  '-Wno-unused-parameter',
  '-Wno-missing-field-initializers',
  '-DMACHINES="@0@"'.format(meson.current_source_dir() / 'core/machines'),
]

# Each folder adds to these: C programs on the internals with their arguments, MPI programs on the
# library with their rank counts, libraries that inject faults through LD_PRELOAD, and pytest files.
unit_tests = {}
api_tests = {}
preloaded = []
command_tests = []
foreach folder : ['core', 'cpu', 'accel', 'mpi', 'sixstep', 'api', 'io', 'slurm', 'cli', 'bench', 'compatibility', 'fftw', 'install', 'docs']
  subdir(folder)
endforeach

# Tests of a higher priority start earlier, so that no long one is left to run alone at the end. The
# Slurm jobs come first, since they mostly wait.
priorities = {'slurm/test_jobs': 2}
foreach name : [
  'accel/test_opencl',
  'api/test_sweep',
  'cli/test_accel',
  'cli/test_failures',
  'cli/test_matrix',
  'cli/test_report',
  'cli/test_surroundings',
  'docs/test_pages',
]
  priorities += {name: 1}
endforeach

# Open MPI jobs that run at once would share one session folder, and remove it under each other. So
# each C test names its own, as conftest.py does for the others.
sessions = meson.current_build_dir() / 'sessions'

foreach name, arguments : unit_tests
  own_environment = environment
  own_environment.set('OMPI_MCA_orte_tmpdir_base', sessions / name)
  program = executable(
    name.underscorify(),
    name + '.c',
    c_args: test_flags,
    link_with: [jobs, api],
    dependencies: [cmocka, oracle, library_dependencies],
    include_directories: includes,
  )
  test(
    name,
    program,
    args: arguments,
    env: own_environment,
    timeout: 600,
    priority: priorities.get(name, 0),
  )
  if name == 'accel/test_opencl'
    test(
      'accel/oclgrind',
      find_program('accel/oclgrind.sh'),
      args: [program, '1', '5', '9', '13', '9s', '21mi', '68vbs', '26c', '660r', '35rs', '10rmi'],
      env: environment,
      timeout: 600,
      priority: priorities[name],
    )
  endif
endforeach

# Each program runs on its first rank count, and with `--suite more-ranks` on the others.
add_test_setup('usual', exclude_suites: 'more-ranks', is_default: true)
foreach name, rank_counts : api_tests
  program = executable(
    name.underscorify(),
    name + '.c',
    c_args: test_flags,
    # Two of the programs call the library's hidden functions.
    link_with: name in ['api/test_sweep', 'io/test_padded_ranges'] ? [jobs, api] : libbigfft,
    dependencies: [cmocka, oracle, library_dependencies],
    include_directories: includes,
  )
  foreach ranks : rank_counts
    own_environment = environment
    own_environment.set('OMPI_MCA_orte_tmpdir_base', sessions / name / ranks.to_string())
    test(
      '@0@ on @1@'.format(name, ranks),
      mpirun,
      args: ['-n', ranks.to_string(), program],
      env: own_environment,
      timeout: 600,
      priority: priorities.get(name, 0),
      suite: ranks == rank_counts[0] or name == 'api/test_sweep' ? 'library' : 'more-ranks',
    )
  endforeach
endforeach

wrapped = []
foreach name : ['malloc', 'calloc', 'realloc', 'aligned_alloc', 'posix_memalign', 'free', 'mmap', 'munmap']
  wrapped += '-Wl,--wrap=' + name
endforeach
program = executable(
  'api_test_memory',
  'api/test_memory.c',
  c_args: test_flags,
  link_with: api,
  link_args: wrapped,
  dependencies: [cmocka, oracle, library_dependencies],
  include_directories: includes,
)
own_environment = environment
own_environment.set('OMPI_MCA_orte_tmpdir_base', sessions / 'api/test_memory')
# With places, the topology allocates too.
test(
  'api/test_memory',
  mpirun,
  args: ['-n', '2', 'env', 'OMP_PLACES=cores', program],
  env: own_environment,
  timeout: 600,
)
test('api/symbols', find_program('api/symbols.sh'), args: libbigfft)

faults = []
foreach name : preloaded
  faults += shared_module(
    name.split('/')[1],
    name + '.c',
    dependencies: [mpi, opencl, dl],
    include_directories: includes,
  )
endforeach
faults += shared_library('nvidia-ml', 'cli/nvml.c', soversion: '1')
foreach name : command_tests
  test(
    name,
    python,
    args: ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider', files(name + '.py')],
    depends: [command, examples, faults, binding, bundle_programs, cuda_mock, drop_in, fftw_programs, fortran_modules],
    env: environment,
    timeout: 600,
    priority: priorities.get(name, 0),
    suite: name.startswith('cli/') ? 'command' : name.split('/')[0],
  )
endforeach
