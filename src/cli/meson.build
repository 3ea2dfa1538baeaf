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
  'prediction_text.c',
  'settings.c',
  'table.c',
  'unused_flags.c',
)

# Outside a checkout the commit is unknown. Naming the repository keeps git from taking an enclosing one.
command_sources += vcs_tag(
  command: [
    'git',
    '--git-dir=' + meson.project_source_root() / '.git',
    '--work-tree=' + meson.project_source_root(),
    'describe',
    '--always',
    '--dirty',
    '--exclude=*',
  ],
  fallback: 'unknown',
  input: 'commit.h.in',
  output: 'commit.h',
)
