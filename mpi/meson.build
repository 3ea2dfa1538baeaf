mpi_sources = files(
  'exchange.c',
  'message_queue.c',
  'shared.c',
  'team.c',
  'threads.c',
)
