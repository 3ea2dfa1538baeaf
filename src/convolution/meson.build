convolution_sources = files(
  'circular.c',
  'create.c',
  'execute.c',
  'geometry.c',
  'planes.c',
  'query.c',
  'window.c',
)
