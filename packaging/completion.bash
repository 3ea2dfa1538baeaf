#!/usr/bin/env bash
# Bash completion. The flags come from the command's own help.
_bigfft() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices
    case $previous in
    --algorithm) choices="auto pipeline soi sixstep fftw" ;;
    --layout) choices="block cyclic transposed pencil" ;;
    --kind) choices="dft dct1 dct2 dct3 dct4 dst1 dst2 dst3 dst4" ;;
    --precision) choices="double single" ;;
    --pad) choices="zero mean" ;;
    --output-format) choices="npy fft dat sigmf-data raw" ;;
    --mode) choices="full same valid circular" ;;
    --verify) choices="full bins none" ;;
    --kernels) choices="auto avx512 avx2 portable" ;;
    --accel) choices="auto none gpu opencl" ;;
    --accel-kernel) choices="stockham mm-dft mv-fft" ;;
    --accel-arithmetic) choices="native bf16 int8" ;;
    --schedule) choices="faia static dynamic" ;;
    --log2n | --size | --shape | --axes | --batch | --grid | --memory | --nodes) choices= ;; # numbers
    --input | --output | --output-dir | --kernel | --scratch | --spectrum | --machine) return ;; # file names
    *)
        choices=$("${COMP_WORDS[0]}" --help | grep -o '^  --[a-z0-9-]*')
        ((COMP_CWORD > 1)) || choices+=" filter convolve devices calibrate"
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _bigfft bigfft
