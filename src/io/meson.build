io_sources = files(
  'contents.c',
  'file.c',
  'input.c',
  'npy.c',
  'output.c',
  'partial.c',
  'pgm.c',
  'presto.c',
  'sigmf.c',
  'types.c',
)
