cpu_sources = files(
  'engine.c',
  'kernels.c',
  'maps.c',
  'move.c',
  'sliced_engine.c',
  'nonsmooth.c',
  'radices.c',
  'task.c',
  'task_grid.c',
  'tuner.c',
  'window.c',
)
