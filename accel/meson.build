accel_sources = files(
  'adapter.c',
  'call_queue.c',
  'pass_engine.c',
  'pci.c',
  'placement.c',
  'recipe.c',
)
if opencl.found()
  accel_sources += files(
    'commands.c',
    'matrix_dft.c',
    'matrix_engine.c',
    'opencl_device.c',
    'opencl_find.c',
    'pass_kernels.c',
    'stockham.c',
  )
  foreach name : ['matrix', 'move', 'pass', 'stockham']
    embedded = configuration_data()
    embedded.set_quoted(
      'BF_@0@_SOURCE'.format(name.to_upper()),
      import('fs').read(name + '.cl').replace('\\', '\\\\').replace('\n', '\\n'),
    )
    configure_file(output: name + '_source.h', configuration: embedded)
  endforeach
else
  accel_sources += files('opencl_absent.c')
endif
