# The command without its entry point and subcommands, which the Python package has too.
command_sources = files(
  'cache.c',
  'console.c',
  'benchmark_case.c',
  'counters.c',
  'flags.c',
  'gather.c',
  'meter.c',
  'options.c',
  'probe.c',
  'report.c',
  'run.c',
  'settings.c',
  'source.c',
  'imbalance.c',
  'table.c',
  'task.c',
  'unused_flags.c',
  'verify.c',
  'walk.c',
)
main_sources = files(
  '../../core/factors.c', # for verify.c; the library does not export it
  'calibrate.c',
  'devices.c',
  'dry_run.c',
  'filter.c',
  'launcher.c',
  'machine.c',
  'main.c',
)
