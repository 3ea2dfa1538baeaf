mpi_sources = files(
  'chunk_transfer.c',
  'collective.c',
  'message_queue.c',
  'redistribution.c',
  'shared.c',
  'team.c',
  'threads.c',
)
