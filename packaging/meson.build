# What is installed beside the library and the command.

share = wheel ? get_option('datadir') / 'share' : get_option('datadir')
install_subdir('../slurm', install_dir: share / 'bigfft', exclude_directories: 'bigfft_study/__pycache__')
foreach name : ['bigfft', 'bigfft-study']
  install_data('completion.bash', rename: name, install_dir: share / 'bash-completion/completions')
endforeach
if wheel
  install_data('../docs/bigfft.1', install_dir: share / 'man/man1')
  subdir_done()
endif

install_man('../docs/bigfft.1')
foreach name : ['bigfft-launch', 'bigfft-study']
  install_symlink(
    name,
    install_dir: get_option('bindir'),
    pointing_to: prefix_from_commands / share / 'bigfft/slurm' / name,
  )
endforeach

fortran_sources = files('../include/bigfft.f90', '../include/bigfft_file.f90')
install_headers(
  '../include/bigfft.h',
  '../include/bigfft_device.h',
  '../include/bigfft_file.h',
  '../include/bigfft_machine.h',
  fortran_sources,
)
pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'bigfft',
  description: 'Distributed FFTs of the largest sizes; compile with mpicc',
  libraries: ['-L${libdir}', '-Wl,-rpath,${libdir}', '-lbigfft'],
)

# The compiled modules stay out of includedir, where they would hide those that a program makes from
# the sources with another compiler.
module_folder = 'bigfft/fortran'
fortran_modules = []
has_fortran = add_languages('fortran', required: get_option('fortran'), native: false)
if has_fortran
  libbigfft_fortran = static_library(
    'bigfft_fortran',
    fortran_sources,
    implicit_include_directories: false,
    install: true,
  )
  # Meson has no rule to install modules, and leaves them in the library's private folder.
  built_modules = libbigfft_fortran.full_path() + '.p'
  fortran_modules = custom_target(
    'fortran_modules',
    input: libbigfft_fortran,
    output: ['bigfft.mod', 'bigfft_file.mod'],
    command: ['cp', built_modules / 'bigfft.mod', built_modules / 'bigfft_file.mod', '@OUTDIR@'],
    install: true,
    install_dir: library_folder / module_folder,
  )
  pkgconfig.generate(
    name: 'bigfft-fortran',
    description: 'The Fortran modules of bigfft; compile with mpif90',
    requires: 'bigfft',
    libraries: ['-L${libdir}', '-lbigfft_fortran'],
    extra_cflags: '-I${libdir}' / module_folder,
  )
endif

# Meson may choose lib64 on a system whose CMake does not look there. Every CMake looks in lib.
package_folder = (library_folder == 'lib64' ? 'lib' : library_folder) / 'cmake/bigfft'
foreach name : ['bigfft-config.cmake', 'bigfft-config-version.cmake']
  configure_file(
    input: 'cmake' / name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'major_version': meson.project_version().split('.')[0],
      'libdir': get_option('prefix') / library_folder,
      'package_folder': get_option('prefix') / package_folder,
      'includedir': get_option('prefix') / get_option('includedir'),
      'module_folder': module_folder,
    },
    format: 'cmake@',
    install_dir: package_folder,
  )
endforeach
