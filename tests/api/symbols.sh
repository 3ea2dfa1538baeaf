#!/usr/bin/env bash
# The library exports the headers' functions and nothing else, among them all that were ever
# released, under the name that programs were linked with.
set -euo pipefail
here=$(dirname "$0")
export LC_ALL=C

exported() { nm -D --defined-only "$1" | awk '$3 !~ /^_(_|init|fini|end|edata)/ { print $3 }' | sort; }

diff <(exported "$1") <(grep -ho '^BIGFFT_API[^(]*(' "$here"/../../include/*.h | grep -o 'bigfft_\w*($' | tr -d '(' | sort)
diff <(exported "$1") "$here/symbols.txt"
objdump -p "$1" | grep 'SONAME *libbigfft\.so\.0$'
