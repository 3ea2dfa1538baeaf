# The Python package shows progress and keeps measured plans as the command does.
front_sources = files('cache.c', 'console.c', 'launcher.c', 'progress.c')
command_sources = files(
  'calibrate.c',
  'devices.c',
  'dry_run.c',
  'fast_length.c',
  'file_table.c',
  'flags.c',
  'machine.c',
  'gather.c',
  'main.c',
  'settings.c',
  'table.c',
  'unused_flags.c',
)
