mpi_sources = files(
  'message_queue.c',
  'redistribution.c',
  'shared.c',
  'team.c',
  'threads.c',
)
