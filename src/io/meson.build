io_sources = files(
  'background.c',
  'container.c',
  'contents.c',
  'fatal.c',
  'file.c',
  'hdf5/update.c',
  'headers.c',
  'input.c',
  'interrupt.c',
  'means.c',
  'npy.c',
  'numbers.c',
  'output.c',
  'padding.c',
  'partial.c',
  'pgm.c',
  'power.c',
  'presto.c',
  'presto_inf.c',
  'sigmf.c',
  'sigmf_archive.c',
  'striping.c',
  'types.c',
)
if hdf5.found()
  io_sources += files(
    'hdf5/driver.c',
    'hdf5/element_type.c',
    'hdf5/filters.c',
    'hdf5/library.c',
    'hdf5/lookup.c',
    'hdf5/netcdf.c',
    'hdf5/packing.c',
    'hdf5/ranges.c',
    'hdf5/reader.c',
    'hdf5/scales.c',
    'hdf5/writer.c',
  )
else
  io_sources += files('hdf5/absent.c')
endif
