# The package has the library linked in. Its Python files are copied beside that binary, so that
# the build folder's python/ can go on PYTHONPATH.
packaging = get_option('python_package')
modules = [
  '__init__.py',
  '__main__.py',
  '_axes.py',
  '_convolution.py',
  '_files.py',
  '_lengths.py',
  '_library.py',
  '_numpy_call.py',
  '_numpy_like.py',
  '_plan.py',
  '_plan_cache.py',
  '_routing.py',
  '_scipy_backend.py',
  '_sides.py',
  '_transform.py',
  'py.typed',
]
package_folder = ''
if packaging
  interpreter = import('python').find_installation()
  package_folder = interpreter.get_install_dir(pure: false) / 'bigfft'
  interpreter.install_sources(modules, pure: false, subdir: 'bigfft')
endif
foreach name : modules
  configure_file(input: name, output: name, copy: true)
endforeach

binding = shared_module(
  'bigfft_python',
  '../binding.c',
  '../events.c',
  '../threads.c',
  front_sources,
  link_whole: [api, jobs],
  dependencies: [library_dependencies, file_dependencies],
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
  install: packaging,
  install_dir: package_folder,
)
