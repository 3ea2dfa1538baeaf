command_tests += ['docs/test_links', 'docs/test_pages']
