# The tests link to it under the libraries' names. Under those names here, it would hide a real driver.
cuda_mock = shared_module('cuda_mock', 'cuda_mock.c', c_args: test_flags, dependencies: fftw)
command_tests += ['bench/test_bundle', 'bench/test_cufft']
