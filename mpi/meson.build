mpi_sources = files(
  'exchange.c',
  'shared.c',
  'team.c',
  'traffic.c',
)
