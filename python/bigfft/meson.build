# The package has the library linked in. Its files are copied beside that, so that the build
# folder's python/ can go on PYTHONPATH.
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
  link_whole: [api, command_parts],
  dependencies: [library_dependencies, jansson],
  include_directories: includes,
  gnu_symbol_visibility: 'hidden',
  install: packaging,
  install_dir: package_folder,
)
