#!/usr/bin/env bash
# Bash completion for bigfft and bigfft-study. The flags come from each command's own help.

# Usage: _bigfft_complete COMMAND [FIRST_WORDS]
# Completes a flag of COMMAND, which is bigfft, or a flag's value. Where it offers nothing, Bash
# completes file names.
_bigfft_complete() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help choices
    if [[ $word == = ]]; then # Bash splits --flag=value into three words
        word=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    elif [[ $previous == --compare ]]; then # its list needs the equals sign
        previous=
    fi
    case $previous in
    --algorithm) choices="auto pipeline soi sixstep fftw" ;;
    --compare) choices="pipeline soi sixstep fftw" ;;
    --layout) choices="block cyclic transposed pencil" ;;
    --kind) choices="dft dct1 dct2 dct3 dct4 dst1 dst2 dst3 dst4" ;;
    --precision) choices="double single" ;;
    --pad) choices="zero mean" ;;
    --dtype)
        choices="float32 float64 complex64 complex128 int8 uint8 int16 uint16 int32 uint32
            cu8 ci8 ci16_le cf32_le"
        ;;
    --output-format) choices="npy fft dat sigmf-data raw" ;;
    --mode) choices="full same valid circular" ;;
    --verify) choices="full bins none" ;;
    --kernels) choices="auto avx512 avx2 portable" ;;
    --accel) choices="auto none gpu opencl" ;;
    --accel-length) choices=ca ;;
    --accel-kernel) choices="stockham mm-dft mv-fft" ;;
    --accel-arithmetic) choices="native bf16 int8" ;;
    --schedule) choices="faia static dynamic" ;;
    --plan-time | --accel-timeout) choices=inf ;;
    *)
        help=$("$1" --help 2>/dev/null)
        if [[ $previous == --* ]] && grep -q -- "^  $previous [^ ]" <<<"$help"; then
            choices= # a number or a file
        else
            choices="$(grep -o '^  --[a-z0-9-]*' <<<"$help") ${2-}"
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

_bigfft() {
    local commands=
    ((COMP_CWORD > 1)) || commands="filter convolve devices calibrate"
    _bigfft_complete "${COMP_WORDS[0]}" "$commands"
}

# The help shows the actions, and the values of a flag, as {a,b}. A flag that takes several values
# ends in "...]".
_bigfft_study() {
    local word=${COMP_WORDS[COMP_CWORD]} flag='' distance=0 help entry='' choices='' i
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then # the rest goes to bigfft
            _bigfft_complete "${BIGFFT:-bigfft}"
            return
        elif [[ ${COMP_WORDS[i]} == --* ]]; then
            flag=${COMP_WORDS[i]} distance=$((COMP_CWORD - i))
        fi
    done
    help=$("${COMP_WORDS[0]}" --help 2>/dev/null)
    [[ $flag ]] && entry=$(grep -m 1 -- "^  $flag [^ ]" <<<"$help")
    if [[ $word == -* ]]; then
        choices="--help $(grep -o '^  --[a-z0-9-]*' <<<"$help")"
    elif ((COMP_CWORD == 1)); then
        choices=$(sed -n 's/^  {\([a-z,]*\)}.*/\1/p' <<<"$help")
    elif ((distance == 1)) || [[ $entry == *"...]"* ]]; then
        choices=$(sed -n 's/^  [^ ]* {\([^}]*\)}.*/\1/p' <<<"$entry")
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices//,/ }" -- "$word")
}

complete -o default -F _bigfft bigfft
complete -o default -F _bigfft_study bigfft-study
