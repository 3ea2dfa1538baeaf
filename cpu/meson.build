cpu_sources = files(
  'engine.c',
  'kernels.c',
  'maps.c',
  'move.c',
  'nested.c',
  'nonsmooth.c',
  'radices.c',
  'task.c',
  'tuner.c',
  'window.c',
)
