mpi_sources = files(
  'exchange.c',
  'shared.c',
  'team.c',
  'threads.c',
  'traffic.c',
)
