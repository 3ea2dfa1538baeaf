mpi_sources = files(
  'chunk_transfer.c',
  'collective.c',
  'memory_file.c',
  'message_queue.c',
  'redistribution.c',
  'shareable.c',
  'shared.c',
  'team.c',
  'threads.c',
)
