cpu_sources = files(
  'engine.c',
  'kernels.c',
  'maps.c',
  'move.c',
  'nested.c',
  'piece.c',
  'radices.c',
  'rough.c',
  'tuner.c',
  'window.c',
)
