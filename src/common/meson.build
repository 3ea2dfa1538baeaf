# Plumbing that the library uses and does not export, and of which the command has its own copy.
common_sources = files('handlers.c', 'warning_list.c')
