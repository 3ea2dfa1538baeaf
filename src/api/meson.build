api_sources = files(
  'checks.c',
  'create.c',
  'describe.c',
  'execute.c',
  'layouts.c',
  'options.c',
  'predict.c',
  'query.c',
  'stream.c',
  'survey.c',
  'warnings.c',
)
