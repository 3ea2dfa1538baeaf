api_sources = files(
  'checks.c',
  'create.c',
  'describe.c',
  'execute.c',
  'layouts.c',
  'local_part.c',
  'options.c',
  'predict.c',
  'query.c',
  'stream.c',
  'survey.c',
  'warnings.c',
)
