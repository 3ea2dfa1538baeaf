core_sources = files(
  'box.c',
  'copy.c',
  'decomposition.c',
  'distribution.c',
  'factors.c',
  'layout.c',
  'messages.c',
  'pages.c',
  'phases.c',
  'problem.c',
  'roots.c',
  'topology.c',
)
