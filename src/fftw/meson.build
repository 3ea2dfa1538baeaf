# The drop-in for FFTW-MPI. Its templates are compiled for each precision, and the planners once more
# with their names for Fortran.
drop_in_dependencies = [mpi, dl, fftw_mpi, fftw, dependency('threads')]
drop_in_templates = {
  'c': [['calls_tmpl.c', 'legacy_fortran_tmpl.c', 'memory_tmpl.c', 'planners_tmpl.c'], []],
  'fortran': [['planners_tmpl.c'], ['-DBF_FORTRAN']],
}
drop_in_parts = []
foreach real_bytes : fftw_real_bytes
  foreach language, templates : drop_in_templates
    drop_in_parts += static_library(
      'bf_drop_in_@0@_@1@'.format(language, real_bytes),
      templates[0],
      c_args: templates[1] + ['-DBF_REAL_BYTES=@0@'.format(real_bytes)],
      dependencies: drop_in_dependencies,
      include_directories: includes,
      gnu_symbol_visibility: 'hidden',
    )
  endforeach
endforeach
drop_in_sources = files('../../core/factors.c', 'comparison.c', 'layout.c', 'plan.c', 'problem.c', 'threads.c')
