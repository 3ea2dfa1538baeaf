core_sources = files(
  'cyclic.c',
  'factors.c',
  'layout.c',
  'pages.c',
  'phases.c',
  'region.c',
  'roots.c',
  'topology.c',
)
