# The package has the library linked in. Its Python files are copied beside that binary, so that
# the build folder's python/ can go on PYTHONPATH.
packaging = get_option('python_package')
modules = ['__init__.py', '_files.py', '_library.py', '_numpy_like.py', '_plan.py', 'py.typed']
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
  front_sources,
  link_whole: [api, jobs],
  dependencies: [library_dependencies, file_dependencies],
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
  install: packaging,
  install_dir: package_folder,
)
